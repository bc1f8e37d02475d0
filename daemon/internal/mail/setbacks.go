package mail

import (
	"fmt"
	"maps"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A copy of direct mail keeps the outlook that its sender was given. If that does
// not come true, the sender is told once.

// promise records what a send's result says of each copy.
func (d *draft) promise(c *roster.Call, id, agent int64, outlook api.Outlook) {
	if d.senderID != 0 && d.senderID != agent && !d.broadcast() && outlook != api.Never {
		c.Exec("UPDATE deliveries SET outlook = ? WHERE agent_id = ? AND message_id = ? AND role != ?", outlook, agent, id, roleSubscriber)
	}
}

// setback says what has become of a copy's outlook, or "" if it still holds.
func (d delivery) setback(c *roster.Call, to *roster.Agent) string {
	if d.outlook == "" || d.seen() {
		return ""
	}
	switch now := outlook(c, to, d, false); {
	case d.disposition == api.Refused && d.reason == contactDenied:
		return "" // the answer to the request says so
	case d.disposition == api.Refused:
		return "refused it (" + d.reason + ")"
	case d.disposition == api.Expired:
		return "let it expire"
	case to.IsMirror() && !c.IsReporting(to.Machine):
		return "" // nothing is known of its session
	case now == api.Never:
		return "" // its sender has replaced it
	case to.Session != nil && to.Session.Ended != 0 && d.outlook != api.WhenResumed:
		return "has exited; it waits in case that session is resumed"
	case now == api.WhenUnstuck && c.Presence(to).State == api.Approval && c.Now.Sub(c.Presence(to).Since) < briefApproval:
		return ""
	case now == d.outlook || now == api.WhenResumed:
		return "" // a session that has died is soon ended, and looked at then
	case now == api.BudgetSpent || (d.outlook.Soon() && !now.Soon() && d.notified == 0):
		return "has not seen it after all: " + render.Outlook(api.Recipient{Outlook: now, Presence: c.Presence(to)}, c.Now)
	}
	return ""
}

// followUp looks at the mail that waits for a session, after a change that may have put it off.
func followUp(c *roster.Call, a *roster.Agent) {
	for _, agent := range c.Identities(a) {
		followUpOn(c, agent)
	}
}

func followUpOn(c *roster.Call, agent int64) {
	// Only the newest are looked at, so that a backlog does not slow a hook.
	const sample = 200
	reportSetbacks(c, agent, deliveries(c, `d.agent_id = ?1 AND d.outlook != '' AND d.message_id IN (
		SELECT message_id FROM deliveries INDEXED BY deliveries_waiting WHERE agent_id = ?1 AND `+isWaiting+` ORDER BY message_id DESC LIMIT ?2)
		ORDER BY d.message_id`, agent, sample))
}

// Sweep finds the outlooks that have failed with no hook to say so, as when a turn goes silent.
func Sweep(c *roster.Call) {
	for _, id := range store.Column[int64](c.Tx, `WITH open AS (SELECT agent_id AS id FROM sessions INDEXED BY sessions_open WHERE ended_at = 0)
		SELECT id FROM (SELECT id FROM open UNION ALL SELECT a.id FROM open CROSS JOIN agents a ON a.owner_id = open.id) listener
		WHERE EXISTS (SELECT 1 FROM (SELECT outlook, notified_at FROM deliveries INDEXED BY deliveries_waiting
			WHERE agent_id = listener.id AND `+isWaiting+` ORDER BY message_id DESC LIMIT 20) WHERE notified_at = 0 AND outlook IN (?, ?, ?))`,
		api.WakingNow, api.AfterItsTool, api.AtTurnEnd) {
		followUpOn(c, id)
	}
}

// reportSetbacks sends one notice for each sender and setback among some of an agent's copies.
func reportSetbacks(c *roster.Call, agent int64, copies []delivery) {
	if len(copies) == 0 {
		return
	}
	type news struct {
		sender  int64
		setback string
	}
	to, found := c.Agent(agent), map[news][]int64{}
	for _, d := range copies {
		switch setback := d.setback(c, to); {
		case setback == "":
		case isWatched(c, d.message):
			review(c, d.message)
		default:
			c.Exec("UPDATE deliveries SET outlook = '' WHERE agent_id = ? AND message_id = ?", agent, d.message)
			found[news{d.sender, setback}] = append(found[news{d.sender, setback}], d.message)
		}
	}
	for _, n := range slices.SortedFunc(maps.Keys(found), func(a, b news) int { return int(found[a][0] - found[b][0]) }) {
		const mostListed = 20
		ids := found[n]
		m, earlier := read(c, ids[len(ids)-1]), ids[:len(ids)-1]
		text := fmt.Sprintf("Your message %d, sent %s ago, has not been seen: %q %s.", m.ID, render.Age(c.Now.Sub(m.Time)), to.Name, n.setback)
		if len(earlier) > 0 {
			text += fmt.Sprintf(" The same goes for %s (%s).", render.Count(len(earlier), "earlier message"),
				render.IDs(earlier[max(0, len(earlier)-mostListed):]))
		}
		sender := c.Agent(n.sender)
		quieten(c, sender, notify(c, sender, m.sendersProject(c), m, plainNotice, text))
	}
}

// reportLosses is [reportSetbacks] for some messages that an agent has just lost.
func reportLosses(c *roster.Call, agent int64, messages []int64) {
	if len(messages) > 0 {
		reportSetbacks(c, agent, deliveries(c, "d.agent_id = ? AND d.message_id IN (SELECT value FROM json_each(?)) ORDER BY d.message_id",
			agent, store.List(messages)))
	}
}
