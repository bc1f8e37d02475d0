// Package mail stores messages and follows each recipient's copy from the send
// to its acknowledgement. It imports the roster, the store and the leaves.
package mail

import (
	"encoding/json"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A message is a stored message, with the row ids that callers do not see.
type message struct {
	api.Message
	threadID  int64
	projectID int64
	senderID  int64
	senderKey string
}

// One of these starts the sender key of mail that no agent or person vouches
// for. Strangers have their own, so that they cannot use up a script's keys.
const (
	labelPrefix    = ":"
	strangerPrefix = "?"
)

func senderKey(actor *roster.Actor) string {
	switch {
	case actor.Agent != nil:
		return actor.Agent.UID
	case actor.Person:
		return "overseer"
	}
	return labelPrefix + api.Anonymous
}

func (m *message) sentBy(c *roster.Call, actor *roster.Actor) bool {
	return actor.Is(m.senderID) || (m.senderKey == senderKey(actor) && c.SeesAll(actor))
}

func (m *message) isStrangers() bool { return strings.HasPrefix(m.senderKey, strangerPrefix) }

// sendersProject is where its sender looks for news of it.
func (m *message) sendersProject(c *roster.Call) roster.Project {
	if m.FromProject != "" {
		return c.ProjectAt(api.Place{Project: m.FromProject})
	}
	return c.ProjectByID(m.projectID)
}

func read(c *roster.Call, id int64) *message {
	return store.First(c.Tx, func(row store.Row) *message {
		var m message
		var rank int
		var meta []byte
		row.Scan(&m.ID, &m.UID, &m.Time, &m.threadID, &m.Thread, &m.projectID, &m.Project, &m.FromProject,
			&m.senderID, &m.From, &m.senderKey, &m.Origin.Transport, &m.Origin.Machine, &m.Broadcast, &m.ReplyTo, &m.Replaces,
			&rank, &m.Type, &m.AckRequired, &m.Expires, &m.AuditTo, &m.Origin.Session, &m.NoSlack, &m.FromUser, &m.IdempotencyKey, &meta, &m.Subject, &m.Body)
		if len(meta) > 0 {
			_ = json.Unmarshal(meta, &m.Meta) // we wrote it
		}
		m.Importance = api.Importances[rank]
		switch m.senderID {
		case 0:
			m.From, m.Unverified, m.Origin.Kind = m.senderKey[len(labelPrefix):], true, "automation"
		case roster.OverseerID:
			m.Origin.Kind = "human"
		case roster.PostmasterID:
			m.Origin.Kind = "automation"
		default:
			m.Origin.Kind = "agent"
		}
		return &m
	}, `SELECT m.id, m.uid, m.created_at, t.id, t.key, p.id, p.key, coalesce(f.key, ''),
			coalesce(a.id, 0), coalesce(a.name, ''), m.sender_key, m.via, m.machine, m.broadcast, m.reply_to, m.replaces,
			m.importance, m.type, m.ack_required, m.expires_at, m.audit_to, coalesce(s.conversation, ''),
			m.no_slack, m.from_user, m.idempotency_key, m.meta, m.subject, m.body
		FROM messages m JOIN threads t ON t.id = m.thread_id JOIN projects p ON p.id = m.project_id
			LEFT JOIN projects f ON f.id = m.from_project_id LEFT JOIN agents a ON a.id = m.sender_id
			LEFT JOIN sessions s ON s.agent_id = m.sender_id
		WHERE m.id = ?`, id)
}

// view returns a message as the actor may see it, or nil. An agent sees what it
// sent, what it was given, and what anyone else was openly given; never mail that is
// held back, and no blind copy but its own.
func view(c *roster.Call, actor *roster.Actor, id int64) *message {
	m := read(c, id)
	if m == nil {
		return nil
	}
	var copies []delivery
	if m.Broadcast {
		copies = deliveries(c, "d.message_id = ? AND d.agent_id IN (SELECT value FROM json_each(?))", id, store.List(actor.IDs))
	} else {
		copies = deliveriesOf(c, id)
	}

	addressed, given, public := false, false, m.Broadcast
	for _, d := range copies {
		own := actor.Is(d.agent)
		public = public || (d.reached() && d.role != roleBCC)
		if own || (c.SeesAll(actor) && d.role != roleBCC) {
			m.CrossedWith = max(m.CrossedWith, d.crossed)
		}
		if own {
			addressed, given = true, given || d.reached()
			m.Read, m.Acknowledged = m.Read || d.read != 0, m.Acknowledged || d.acked != 0
			m.ReadAt, m.AcknowledgedAt, m.ToYou = max(m.ReadAt, d.read), max(m.AcknowledgedAt, d.acked), !m.Broadcast
		}
		switch {
		case d.role == roleTo || d.role == roleSubscriber:
			m.To = append(m.To, d.name)
			if len(m.To) == 1 {
				m.ToSession = store.Value[string](c.Tx, "SELECT conversation FROM sessions WHERE agent_id = ?", d.agent)
			}
		case d.role == roleCC:
			m.CC = append(m.CC, d.name)
		case d.role == roleBCC && (own || actor.Person || m.sentBy(c, actor)):
			m.BCC = append(m.BCC, d.name)
		}
	}
	if visible := c.SeesAll(actor) || m.sentBy(c, actor) || given || (public && !addressed); !visible {
		return nil
	}
	if !addressed {
		m.Read = store.Value[bool](c.Tx, "SELECT 1 FROM project_mail WHERE message_id = ? AND read_at > 0 LIMIT 1", id)
		if m.AckRequired {
			for _, d := range m.shown(deliveriesOf(c, id)) {
				m.AcksWanted++
				m.Acks += min(1, int(d.acked))
			}
			m.Acknowledged = m.Acks > 0 && m.Acks == m.AcksWanted
		}
	}
	if !m.Read {
		m.Disposition = m.obstacle(c, slices.DeleteFunc(copies, func(d delivery) bool { return addressed && !actor.Is(d.agent) }))
	}
	m.Attachments = attachmentsOf(c, id)
	return m
}

// obstacle says what became of these copies of an unread message, unless one of them got through.
func (m *message) obstacle(c *roster.Call, copies []delivery) api.Disposition {
	switch {
	case slices.ContainsFunc(copies, func(d delivery) bool { return d.disposition == api.Accepted || d.disposition == api.Elsewhere }):
		return ""
	case len(copies) > 0:
		return copies[0].disposition
	case m.Expires != 0 && m.Expires <= c.Now:
		return api.Expired
	}
	return store.Value[api.Disposition](c.Tx, "SELECT disposition FROM deliveries WHERE message_id = ? AND disposition = 'replaced' LIMIT 1", m.ID)
}

// mustView is [view] for an id that the caller gave.
func mustView(c *roster.Call, actor *roster.Actor, id int64) (*message, error) {
	if m := view(c, actor, id); m != nil {
		return m, nil
	}
	return nil, api.Errorf(api.NotFound, "there is no message %d that you can see; use the number that starts its inbox row", id)
}

// shown leaves out the blind copies that the viewer may not know of.
func (m *message) shown(copies []delivery) []delivery {
	return slices.DeleteFunc(copies, func(d delivery) bool { return d.role == roleBCC && !slices.Contains(m.BCC, d.name) })
}
