package mail

import (
	"cmp"
	"encoding/json"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A queued is a row of the outbox: a message, an agent's receipt for one, or a refusal.
type queued struct {
	machine        string
	message, agent int64
	echo           bool
	refusal        string
}

// Outgoing implements [api.Outgoing].
func Outgoing(c *roster.Call, req api.OutgoingRequest) (out api.Outbound, err error) {
	var places []int64
	rows := store.All(c.Tx, func(row store.Row) (q queued) {
		places = append(places, 0)
		row.Scan(&places[len(places)-1], &q.machine, &q.message, &q.agent, &q.echo, &q.refusal)
		return q
	}, `SELECT id, machine, message_id, agent_id, echo, refusal FROM outbox
		WHERE machine = (SELECT machine FROM outbox NOT INDEXED WHERE machine NOT IN (SELECT value FROM json_each(?)) ORDER BY id LIMIT 1)
		ORDER BY id LIMIT ?`, store.List(req.Except), api.MaxParcelItems)

	size := 0
	for i, q := range rows {
		// An item is made from the present state, so one does for all rows like it.
		if !slices.Contains(rows[:i], q) {
			size += q.size(c)
			if i > 0 && size > req.Budget {
				break
			}
			if q.isLetter() && q.isUnshared(c) {
				bounce(c, noLongerShared, "id = ?", places[i])
			} else if item := q.item(c); item != (api.Item{}) {
				out.Items = append(out.Items, item)
			}
		}
		out.Machine, out.Through = q.machine, places[i]
	}
	return out, nil
}

func (q queued) isLetter() bool { return q.agent == 0 && q.refusal == "" }

// isUnshared reports whether a project at either end has stopped being shared while the message waited.
func (q queued) isUnshared(c *roster.Call) bool {
	return store.Value[bool](c.Tx, `SELECT 1 FROM agents a CROSS JOIN projects p ON p.id = a.project_id WHERE p.repository = '' AND a.id IN (
		SELECT sender_id FROM messages WHERE id = ?1
		UNION ALL SELECT agent_id FROM deliveries d WHERE message_id = ?1 AND (SELECT machine FROM agents WHERE id = d.agent_id) = ?2) LIMIT 1`, q.message, q.machine)
}

func (q queued) size(c *roster.Call) int {
	const overhead = 600
	if !q.isLetter() {
		return overhead
	}
	return overhead + store.Value[int](c.Tx, `SELECT octet_length(subject) + octet_length(body) + octet_length(meta)
		+ (SELECT coalesce(sum(size), 0) FROM attachments WHERE message_id = ?1) * 4 / 3 FROM messages WHERE id = ?1`, q.message)
}

// item is empty if what the row was about has been pruned.
func (q queued) item(c *roster.Call) (item api.Item) {
	switch {
	case q.isLetter():
		item.Letter = letterOf(c, q)
	case q.refusal != "":
		_ = json.Unmarshal([]byte(q.refusal), &item.Receipt) // we wrote it
	default:
		for _, d := range deliveries(c, "d.message_id = ? AND d.agent_id = ?", q.message, q.agent) {
			item.Receipt = &api.LinkedReceipt{
				Message: store.Value[string](c.Tx, "SELECT uid FROM messages WHERE id = ?", q.message), Agent: c.FormerUIDs(c.Agent(q.agent)),
				Disposition: d.disposition, Reason: d.reason, Notified: d.notified, Pushed: d.pushed, Fetched: d.fetched, Read: d.read, Acknowledged: d.acked,
			}
		}
	}
	return item
}

func letterOf(c *roster.Call, q queued) *api.Letter {
	m := read(c, q.message)
	if m == nil {
		return nil
	}
	l := &api.Letter{
		UID: m.UID, Time: m.Time, Broadcast: m.Broadcast, Subject: m.Subject, Body: m.Body, Importance: m.Importance, Type: m.Type,
		AckRequired: m.AckRequired, Meta: m.Meta, Expires: m.Expires, Stranger: m.isStrangers(), Echo: q.echo && !m.NoSlack,
		Private: m.NoSlack && isPrivateThread(c, m.threadID),
	}
	var ties api.MessageRecord
	addTies(c, m, &ties)
	l.Thread, l.ThreadOf, l.ReplyTo, l.Replaces = ties.Thread, ties.ThreadOf, ties.ReplyTo, ties.Replaces
	for _, d := range deliveriesOf(c, m.ID) {
		a := c.Agent(d.agent)
		switch {
		case a.Machine == q.machine:
			l.Repository = cmp.Or(l.Repository, a.Project.Repository)
			l.Withdrawn = l.Withdrawn || d.disposition == api.Replaced
		case m.Broadcast || d.role == roleBCC || (a.Project.Repository == "" && a.ID != roster.OverseerID):
			continue
		}
		l.To = append(l.To, api.Addressee{Machine: cmp.Or(a.Machine, c.Settings.Machine()), UID: a.Stamp().UID, Role: d.role})
	}
	if m.Unverified || m.senderID == roster.PostmasterID {
		l.Label = m.From
	} else {
		l.From = new(c.Agent(m.senderID).Stamp())
		l.From.Repository = cmp.Or(l.From.Repository, l.Repository) // the person has no project
	}
	for _, a := range attachmentsOf(c, m.ID) {
		l.Files = append(l.Files, contentOf(c, a))
	}
	return l
}

// Dispatch implements [api.Dispatch].
func Dispatch(c *roster.Call, req api.Dispatched) (api.None, error) {
	if req.Refusal != "" {
		bounce(c, req.Refusal, "machine = ? AND id <= ?", req.Machine, req.Through)
	}
	c.Exec("DELETE FROM outbox WHERE machine = ? AND id <= ?", req.Machine, req.Through)
	return api.None{}, nil
}
