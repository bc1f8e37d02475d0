package mail

import (
	"fmt"
	"slices"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

const (
	// lookBack is how long mail that nobody deals with goes on being pointed out.
	lookBack = 3 * 24 * time.Hour
	// needSample bounds the messages that are looked at for each kind of need, and agentSample for each agent.
	needSample  = 100
	agentSample = 20
)

// Needs finds the mail that waits for the person or is stuck. It also counts what it leaves out.
func Needs(c *roster.Call, scope roster.Scope) (needs []api.Need, unlisted int) {
	needs, unlisted = forThePerson(c, scope)
	return slices.Concat(
		needs,
		stuckAgents(c, scope),
		stoppedLoops(c, scope),
		pendingContacts(c, scope),
		overdueAcks(c, scope),
		unseenMail(c, scope),
		heldMail(c, scope),
	), unlisted
}

func needOf(kind api.NeedKind, a *roster.Agent, m *message, format string, args ...any) api.Need {
	need := api.Need{Kind: kind, Text: fmt.Sprintf(format, args...), Project: a.Project.Project, Agent: a.Name, AgentUID: a.UID, Since: a.Seen}
	if m != nil {
		need.Message, need.Since, need.Preview = m.ID, m.Time, render.Preview(m.Message)
	}
	return need
}

func forThePerson(c *roster.Call, scope roster.Scope) (needs []api.Need, unlisted int) {
	// A stopped loop is listed for as long as it lasts, and not again for its notice.
	const unread = "FROM deliveries d INDEXED BY deliveries_to_person CROSS JOIN messages m ON m.id = d.message_id WHERE " +
		MessageInScope + " AND " + isToPerson + " AND NOT (m.sender_id IS ?2 AND m.type = ?3)"
	args := []any{scope.Arg(), roster.PostmasterID, loopNotice}
	for _, id := range store.Column[int64](c.Tx, "SELECT m.id "+unread+" ORDER BY d.message_id DESC LIMIT ?4", append(args, needSample)...) {
		m := read(c, id)
		sender, verb := &roster.Agent{Name: m.From}, "wrote to you"
		switch {
		case m.Unverified:
			verb = "(unverified) wrote to you"
		case m.senderID == roster.PostmasterID:
			verb = "has a notice for you"
		case m.senderID != roster.OverseerID:
			sender = c.Agent(m.senderID)
		}
		need := needOf(api.NeedAnswer, sender, m, "%s %s", m.From, verb)
		need.Project = c.ProjectByID(m.projectID).Project
		needs = append(needs, need)
	}
	if len(needs) == needSample {
		unlisted = store.Value[int](c.Tx, "SELECT count(*) "+unread, args...) - needSample
	}
	return needs, unlisted
}

func stoppedLoops(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	for _, a := range agentsIn(c, scope, store.Column[int64](c.Tx, "SELECT id FROM agents INDEXED BY agents_stopped WHERE stopped")) {
		if isStopped(c, a) && c.Presence(a).State != api.Offline {
			need := needOf(api.NeedStopped, a, nil,
				"%s may be in a reply loop: mail kept it going %s, and no longer does until you prompt it", a.Name, render.Count(c.Budget(a).Rounds, "time"))
			need.Since = c.Budget(a).At // which stays the same for as long as it is stopped
			needs = append(needs, need)
		}
	}
	return needs
}

func overdueAcks(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	for _, id := range store.Column[int64](c.Tx, `SELECT id FROM messages m INDEXED BY messages_to_acknowledge
		WHERE ack_required AND created_at BETWEEN ?2 AND ?3 AND `+MessageInScope+` ORDER BY created_at DESC LIMIT ?4`,
		scope.Arg(), c.Now.Add(-lookBack), c.Now.Add(-c.Settings.UnseenAfter), needSample) {
		asking := &message{Message: api.Message{ID: id, AckRequired: true}}
		late := slices.DeleteFunc(deliveriesOf(c, id), func(d delivery) bool {
			return d.disposition != api.Accepted || d.agent == roster.OverseerID || d.answered(c, asking)
		})
		if len(late) == 0 {
			continue
		}
		m, who := read(c, id), late[0].name+" has"
		if len(late) > 1 {
			who = late[0].name + " and " + render.Count(len(late)-1, "other") + " have"
		}
		needs = append(needs, needOf(api.NeedAck, c.Agent(late[0].agent), m, "%s not acknowledged a message from %s", who, m.From))
	}
	return needs
}

// havingAny lists the agents that have a row in a partial index of deliveries.
// It skips from one to the next, so a backlog costs nothing.
func havingAny(c *roster.Call, scope roster.Scope, index, condition string) []*roster.Agent {
	return agentsIn(c, scope, store.Column[int64](c.Tx, `WITH RECURSIVE next (id) AS (VALUES (?2)
		UNION ALL SELECT (SELECT min(agent_id) FROM deliveries INDEXED BY `+index+` WHERE `+condition+` AND agent_id > next.id) FROM next WHERE id IS NOT NULL)
		SELECT a.id FROM next CROSS JOIN agents a ON a.id = next.id WHERE a.id > ?2 AND `+roster.InScope("a.project_id")+`
			AND (SELECT created_at FROM messages WHERE id = (SELECT max(message_id) FROM deliveries INDEXED BY `+index+` WHERE `+condition+` AND agent_id = a.id)) >= ?3`,
		scope.Arg(), roster.PostmasterID, c.Now.Add(-lookBack)))
}

func agentsIn(c *roster.Call, scope roster.Scope, ids []int64) (agents []*roster.Agent) {
	for _, id := range ids {
		if a := c.Agent(id); scope.Has(a.Project.ID) && !a.IsMirror() { // its own machine points it out
			agents = append(agents, a)
		}
	}
	return agents
}

// unseenMail is direct mail that has waited too long. A broadcast or a notice of
// ours is meant to wait for the next prompt, and an overdue acknowledgement has its own entry.
func unseenMail(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	newestOverdue := store.Value[int64](c.Tx,
		"SELECT id FROM messages WHERE created_at <= ? ORDER BY created_at DESC, id DESC LIMIT 1", c.Now.Add(-c.Settings.UnseenAfter))
	for _, a := range havingAny(c, scope, "deliveries_waiting", isWaiting) {
		ids := store.Column[int64](c.Tx, `SELECT m.id FROM (SELECT message_id FROM deliveries INDEXED BY deliveries_waiting
				WHERE agent_id = ? AND `+isWaiting+` AND message_id <= ? ORDER BY message_id DESC LIMIT ?) w CROSS JOIN messages m ON m.id = w.message_id
			WHERE m.created_at >= ? AND (NOT m.broadcast OR m.importance = ?) AND NOT m.ack_required AND m.sender_id IS NOT ? LIMIT ?`,
			a.ID, newestOverdue, needSample, c.Now.Add(-lookBack), api.Urgent.Rank(), roster.PostmasterID, agentSample)
		if len(ids) > 0 {
			count := render.Count(len(ids), "message")
			if len(ids) == agentSample {
				count = "at least " + count
			}
			needs = append(needs, needOf(api.NeedUnseen, a, read(c, slices.Min(ids)), "%s has not seen %s%s", a.Name, count, whyUnseen(c, a)))
		}
	}
	return needs
}

func whyUnseen(c *roster.Call, a *roster.Agent) string {
	switch state := c.Presence(a).State; {
	case a.Session == nil:
		return "; it has no session, and must ask for its mail"
	case state == api.Offline:
		return "; it is offline"
	case a.Muted:
		return "; it is muted"
	case state != api.Busy && c.Delivery(a) != api.Push:
		return "; it cannot be woken, so prompt it"
	}
	return ""
}

func heldMail(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	for _, a := range havingAny(c, scope, "deliveries_held", isHeldByPolicy) {
		ids := collect(c, []int64{a.ID}, "INDEXED BY deliveries_held WHERE agent_id = ? AND "+isHeldByPolicy, -1)
		needs = append(needs, needOf(api.NeedHeld, a, read(c, ids[0]), "%s is holding %s", a.Name, render.Count(len(ids), "message")))
	}
	return needs
}

func pendingContacts(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	for _, k := range loadContacts(c, `INDEXED BY contacts_pending WHERE status = 'pending'
		AND `+roster.InScope("(SELECT project_id FROM agents WHERE id = to_id)")+" ORDER BY updated_at DESC LIMIT ?2", scope.Arg(), needSample) {
		d := k.describe(c)
		if d.Held == 0 && c.Now.Sub(d.Updated) > lookBack {
			continue
		}
		need := needOf(api.NeedContact, c.Agent(k.to), nil, "%s (%s) asks to write to %s", d.From.Name, d.From.Project.Label, d.To.Name)
		need.Since, need.PeerUID, need.Preview = d.Updated, d.From.UID, render.Shorten(d.Reason, 120)
		if d.Held > 0 {
			m := read(c, heldFrom(c, k.from, k.to)[0])
			need.Text += ", with " + render.Count(d.Held, "message") + " waiting"
			need.Message, need.Preview = m.ID, render.Preview(m.Message)
		}
		needs = append(needs, need)
	}
	return needs
}
