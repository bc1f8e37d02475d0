package mail

import (
	"fmt"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// The types of our own notices.
const (
	plainNotice  = "notice"
	loopNotice   = "loop-notice"
	spokenNotice = "brief-notice"
)

// Notify sends a notice of our own, and returns its id. Unless wake is set, it
// waits for the recipient's next prompt or tool call.
func Notify(c *roster.Call, to *roster.Agent, project roster.Project, text string, wake bool) int64 {
	return notifyAs(c, to, project, plainNotice, text, wake)
}

// NotifyAloud is [Notify] for a notice whose first line is all that its recipient needs, and has nothing that a
// peer wrote. A hook says that line, which spares the recipient a call to fetch it.
func NotifyAloud(c *roster.Call, to *roster.Agent, project roster.Project, text string, wake bool) int64 {
	return notifyAs(c, to, project, spokenNotice, text, wake)
}

func notifyAs(c *roster.Call, to *roster.Agent, project roster.Project, kind, text string, wake bool) int64 {
	id := notify(c, to, project, nil, kind, text)
	if !wake {
		quieten(c, to, id)
	}
	return id
}

// quieten keeps a message from waking its recipient.
func quieten(c *roster.Call, to *roster.Agent, message int64) {
	c.Exec("UPDATE deliveries SET rouses = 0 WHERE agent_id = ? AND message_id = ?", to.ID, message)
}

// notify makes a notice about a message a reply to it, so that whoever waits for
// the answer gets the bad news instead.
func notify(c *roster.Call, to *roster.Agent, project roster.Project, about *message, kind, text string) int64 {
	d := &draft{
		SendRequest: api.SendRequest{Body: text, Importance: api.High, Type: kind},
		senderID:    roster.PostmasterID, senderKey: "postmaster", via: api.ViaInternal,
		project: project, parent: about, audience: []addressee{{to, roleTo}},
	}
	if about != nil {
		d.ReplyTo = about.ID
	}
	return d.post(c, d.signature())
}

// watch starts following a message whose sender needs it to be seen.
func (d *draft) watch(c *roster.Call, id int64) {
	if d.senderID != 0 && d.AuditTo == "" && (d.AckRequired || d.Importance == api.Urgent) {
		c.Exec("INSERT INTO watched VALUES (?, ?)", id, c.Now.Add(c.Settings.UnseenAfter))
		review(c, id)
	}
}

func isWatched(c *roster.Call, message int64) bool {
	return store.Value[bool](c.Tx, "SELECT 1 FROM watched WHERE message_id = ?", message)
}

func unwatch(c *roster.Call, message int64) {
	c.Exec("DELETE FROM watched WHERE message_id = ?", message)
}

// review looks at a watched message after anything has happened to it. It tells
// the sender of the first trouble, and stops watching then or once all is well.
func review(c *roster.Call, id int64) { reviewAfter(c, id, 0) }

// reviewAfter is [review] at the moment that the agent leaver's session ends.
func reviewAfter(c *roster.Call, id, leaver int64) {
	due := store.Value[*api.Time](c.Tx, "SELECT due_at FROM watched WHERE message_id = ?", id)
	if due == nil {
		return
	}
	m, overdue := read(c, id), *due != 0 && *due <= c.Now
	copies := deliveriesOf(c, id)
	var troubles []string
	open := len(copies) == 0 // a broadcast that is waiting for someone to arrive
	if open && (overdue || (m.Expires != 0 && m.Expires <= c.Now)) {
		troubles = append(troubles, "nobody has been in the project to get it")
	}
	for _, d := range copies {
		if d.answered(c, m) {
			continue
		}
		open = true
		if trouble := d.trouble(c, d.agent == leaver, overdue); trouble != "" {
			troubles = append(troubles, fmt.Sprintf("%q %s", d.name, trouble))
		}
	}

	switch {
	case len(troubles) > 0:
		unwatch(c, id)
		c.Exec("UPDATE deliveries SET outlook = '' WHERE message_id = ?", id) // its sender is told once
		const most = 10
		if len(troubles) > most {
			troubles = append(troubles[:most], fmt.Sprintf("and %d more", len(troubles)-most))
		}
		notify(c, c.Agent(m.senderID), m.sendersProject(c), m, plainNotice, fmt.Sprintf("Your message %d, sent %s ago, has not been dealt with: %s.",
			id, render.Age(c.Now.Sub(m.Time)), strings.Join(troubles, "; ")))
	case !open:
		unwatch(c, id)
	case overdue:
		c.Exec("UPDATE watched SET due_at = 0 WHERE message_id = ?", id) // seen, and yet to be acknowledged
	}
}

// answered reports whether the recipient has done what the message asked.
func (d delivery) answered(c *roster.Call, m *message) bool {
	if !m.AckRequired {
		return d.seen()
	}
	return d.acked != 0 || store.Value[bool](c.Tx, "SELECT 1 FROM messages WHERE reply_to = ? AND reply_to > 0 AND +sender_id = ? LIMIT 1", m.ID, d.agent)
}

// trouble says what is wrong with an unanswered copy, or "" if there is still hope.
func (d delivery) trouble(c *roster.Call, left, overdue bool) string {
	to := c.Agent(d.agent)
	session := to.Session
	switch {
	case d.disposition == api.Refused:
		return "refused it (" + d.reason + ")"
	case d.disposition == api.Expired:
		return "let it expire"
	case left:
		return "has exited; it waits in case that session is resumed"
	case !overdue || d.seen():
		return d.setback(c, to)
	case d.reason == inTransit:
		return "is on a machine that it has not reached yet"
	case d.disposition == api.Held && d.reason == awaitingContact:
		return "has not approved you as a contact"
	case d.disposition == api.Held:
		return "is holding its mail"
	case session != nil && session.Ended != 0:
		return "is offline, and has not seen it"
	}
	return "has not seen it"
}
