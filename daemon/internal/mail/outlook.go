package mail

import (
	"cmp"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// report says who has a message, and how soon each will see it.
func (d *draft) report(c *roster.Call, id int64, duplicate string) api.Sent {
	var project int64
	var stranger bool
	sent := store.First(c.Tx, func(row store.Row) (sent api.Sent) {
		row.Scan(&sent.Thread, &sent.Broadcast, &project, &stranger)
		return sent
	}, "SELECT t.key, m.broadcast, m.project_id, m.stranger FROM messages m JOIN threads t ON t.id = m.thread_id WHERE m.id = ?", id)
	sent.ID, sent.Duplicate, sent.Project, sent.Recipients, sent.Now = id, duplicate, c.ProjectByID(project).Project, []api.Recipient{}, c.Now
	for _, given := range deliveriesOf(c, id) {
		a := d.recipient(c, given.agent)
		r := api.Recipient{Name: a.Name, Disposition: given.disposition, Reason: given.reason, Outlook: outlook(c, a, given, stranger), Presence: c.Presence(a)}
		sent.Recipients = append(sent.Recipients, r)
		if duplicate == "" {
			d.promise(c, id, a.ID, r.Outlook)
		}
	}
	return sent
}

// recipient spares the loading of an agent that the draft has already.
func (d *draft) recipient(c *roster.Call, id int64) *roster.Agent {
	if i := slices.IndexFunc(d.audience, func(to addressee) bool { return to.ID == id }); i >= 0 {
		return d.audience[i].Agent
	}
	return c.Agent(id)
}

func outlook(c *roster.Call, a *roster.Agent, d delivery, stranger bool) api.Outlook {
	host := c.Host(a)
	s := a.Session
	switch {
	case d.seen():
		return api.AlreadySeen
	case d.disposition == api.Held && d.reason == awaitingContact:
		return api.WhenApproved
	case d.disposition == api.Held:
		return api.WhenAccepted
	case d.disposition != api.Accepted:
		return api.Never
	case d.reason == inTransit && !c.LinkIsUp():
		return api.Queued
	case d.reason == inTransit && !c.IsReporting(a.Machine):
		return api.WhenItReturns
	case a.IsMirror() && (c.Liveness(a) != local.Dead || a.Stamp().UID == api.PersonUID):
		return api.OnItsWay
	case isStopped(c, host) && c.Liveness(a) != local.Dead:
		return api.BudgetSpent
	case s == nil:
		return api.WhenItAsks
	case c.Liveness(a) == local.Dead:
		return api.WhenResumed
	case a.Muted || host.Muted:
		return api.WhenUnmuted
	case !s.Hooked && s.Channel != api.ChannelAuthorized:
		return api.WhenItChecks
	case s.Unattended:
		return api.Unattended
	case c.Presence(host).Stuck():
		return api.WhenUnstuck
	}

	rouses, inTurn := d.rouses >= leastRousing(c) && isWakeable(host), c.InTurn(host)
	wakes := (rouses && c.CanWake(s)) || (s.Channel == api.ChannelAuthorized && isWakeable(host) && !stranger)
	switch {
	case inTurn && s.MidTurn:
		return api.AfterItsTool
	case !inTurn && wakeOutstanding(c, a) && c.Now.Sub(s.Woken) >= wakeLapse:
		return api.AtNextPrompt // it is stuck behind a silent turn, and no other will be sent
	case !inTurn && wakeOutstanding(c, a) && c.CanWake(s):
		return api.WakingNow // for earlier mail, and it will find this too
	case !wakes && (!inTurn || !rouses):
		return api.AtNextPrompt
	case budgetSpent(c, host):
		return api.BudgetSpent
	case inTurn:
		return api.AtTurnEnd
	}
	return api.WakingNow
}

func (d *draft) alreadyHad(c *roster.Call) (names []string) {
	if d.old != nil {
		for _, sent := range deliveriesOf(c, d.old.ID) {
			if sent.seen() {
				names = append(names, sent.name)
			}
		}
	}
	return names
}

// A Telling is how far an agent is from knowing of a message.
type Telling struct {
	// Told is when a hook announced it or the agent saw it, or zero.
	Told    api.Time
	Outlook api.Outlook
	// Why is the outlook in words.
	Why string
}

// TellingOf describes an agent's copy of a message.
func TellingOf(c *roster.Call, a *roster.Agent, message int64) Telling {
	d := cmp.Or(append(deliveries(c, "d.agent_id = ? AND d.message_id = ?", a.ID, message), delivery{disposition: api.Expired})...)
	t := Telling{Told: cmp.Or(d.notified, d.fetched, d.read), Outlook: outlook(c, a, d, false)}
	if a.Muted && t.Outlook == api.WhenItAsks {
		t.Outlook = api.WhenUnmuted
	}
	t.Why = render.Outlook(api.Recipient{Name: a.Name, Disposition: d.disposition, Reason: d.reason, Outlook: t.Outlook, Presence: c.Presence(a)}, c.Now)
	return t
}
