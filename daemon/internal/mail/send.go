package mail

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Send implements [api.Send].
func Send(c *roster.Call, req api.SendRequest) (api.Sent, error) {
	if err := validate(&req); err != nil {
		return api.Sent{}, err
	}
	actor, err := c.Actor()
	if err != nil {
		return api.Sent{}, err
	}
	if actor.InSession {
		c.Disinherit(actor.Agent) // the answer is for the one that asks
	}
	sent, err := newDraft(c, actor, req).send(c, actor)
	if err == nil && !req.KeepRefused {
		err = refusedByAll(sent) // which undoes the send
	}
	return sent, err
}

// refusedByAll makes a failure of direct mail that reaches nobody.
func refusedByAll(sent api.Sent) error {
	var refusals []string
	for _, r := range sent.Recipients {
		if r.Disposition != api.Refused {
			return nil
		}
		if r.Reason == byInboundPolicy {
			r.Reason = "inbound policy refuse"
		}
		refusals = append(refusals, fmt.Sprintf("%s (%s)", r.Name, r.Reason))
	}
	if sent.Broadcast || len(refusals) == 0 {
		return nil
	}
	return api.Errorf(api.ContactBlocked,
		"not sent: it is refused by %s; write to another agent, or to %s if it matters", strings.Join(refusals, ", "), api.Overseer)
}

func (d *draft) send(c *roster.Call, actor *roster.Actor) (api.Sent, error) {
	for _, key := range d.keys() {
		earlier := store.Value[int64](c.Tx, "SELECT message_id FROM idempotency_keys WHERE sender_key = ? AND key = ?", d.senderKey, key.text)
		if earlier == 0 {
			continue
		}
		if differs := d.differsFrom(c, actor, earlier); differs != "" {
			return api.Sent{}, api.Errorf(api.InvalidArgument, "not sent: the key %q was used for message %d, which has %s; give new mail a new key",
				strings.TrimSpace(key.text), earlier, differs)
		}
		return d.report(c, earlier, key.reason), nil
	}
	if err := d.address(c, actor); err != nil {
		return api.Sent{}, err
	}
	if d.project.Key == "" {
		return api.Sent{}, api.Errorf(api.ProjectNotFound, "the message has nowhere to go; name an agent or a project")
	}
	signature := d.signature()
	if earlier := d.recentTwin(c, signature); earlier != 0 {
		d.keepKey(c, earlier)
		return d.report(c, earlier, "signature"), nil
	}
	if err := d.checkRate(c); err != nil {
		return api.Sent{}, err
	}

	if err := d.chargeReply(c, actor); err != nil {
		return api.Sent{}, err
	}
	d.refill(c)
	if d.old != nil {
		withdraw(c, d.old.ID, api.Replaced) // first, to free its place among held mail
	}
	id := d.post(c, signature)
	if d.parent != nil && d.From == "" {
		mark(c, actor, d.parent.ID, false)
		review(c, d.parent.ID)
	}
	d.watch(c, id)
	if d.expires != 0 {
		Settle(c) // a time to live of zero is due already
	}

	sent := d.report(c, id, "")
	sent.Crossed, sent.AlreadyHad = d.cross(c, id), d.alreadyHad(c)
	return sent, nil
}

// post stores the draft and delivers it.
func (d *draft) post(c *roster.Call, signature []byte) int64 {
	id := d.insert(c, signature)
	d.keepKey(c, id)
	// First, since a delivery can give rise to a notice, which must follow it in the log.
	c.Emit(api.MessageSent, store.About{Project: d.project.ID, Agent: d.senderID, Message: id})
	d.distribute(c, id)
	return id
}

func (d *draft) insert(c *roster.Call, signature []byte) int64 {
	d.project = c.Save(d.project)
	if d.home.Key != "" {
		d.home = c.Save(d.home)
	}
	if d.TTL != nil {
		d.expires = c.Now.Add(*d.TTL)
	} else if c.Settings.DefaultTTL > 0 && d.uid == "" {
		d.expires = c.Now.Add(c.Settings.DefaultTTL)
	}

	thread := d.thread(c)
	d.sharePrivacy(c, thread)
	id := c.Insert(`INSERT INTO messages (uid, thread_id, project_id, from_project_id, sender_id, sender_key, via, machine, broadcast,
			reply_to, replaces, importance, type, ack_required, no_slack, stranger, audit_to, signature, created_at, expires_at,
			from_user, idempotency_key, meta, subject, body)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		cmp.Or(d.uid, roster.NewUID()), thread, d.project.ID, store.OrNull(d.home.ID), store.OrNull(d.senderID), d.senderKey, d.via, d.machine, d.broadcast(),
		d.ReplyTo, d.Replaces, d.Importance.Rank(), d.Type, d.AckRequired, d.NoSlack, d.stranger, d.AuditTo, signature, cmp.Or(d.at, c.Now), d.expires,
		d.fromUser, d.IdempotencyKey, encodeMeta(d.Meta), d.Subject, d.Body)
	extendThread(c, thread, id)
	c.AtCommit(store.IndexNewMail)

	if d.expires != 0 {
		c.Exec("INSERT INTO expiries VALUES (?, ?)", d.expires, id)
	}
	for _, file := range d.Attachments {
		sum := fmt.Sprintf("%x", sha256.Sum256(file.Data))
		c.Exec("INSERT OR IGNORE INTO blobs VALUES (?, coalesce(?, x''))", sum, file.Data)
		c.Exec("INSERT INTO attachments VALUES (?, ?, ?, ?)", id, file.Name, len(file.Data), sum)
	}
	return id
}

// distribute makes the recipients' copies, and files the message under the
// projects that it touches.
func (d *draft) distribute(c *roster.Call, id int64) {
	fileUnder(c, id, d.project.ID, true)
	crosses := false
	for _, to := range d.audience {
		deliver(c, id, to.Agent, to.role)
		crosses = crosses || to.IsMirror()
		if inClone := to.IsMirror() && to.Project.Repository == d.project.Repository; to.role != roleBCC && to.Project.ID != d.project.ID && !inClone {
			fileUnder(c, id, to.Project.ID, true)
		}
	}
	if d.home.ID != d.project.ID {
		fileUnder(c, id, d.home.ID, false)
	}
	// Who gets another machine's broadcast is for that machine to say.
	if d.broadcast() && d.machine == "" {
		c.Exec("INSERT INTO open_broadcasts VALUES (?, ?)", id, d.project.ID)
		for _, agent := range c.Here(d.project) {
			if agent != d.senderID {
				if to := c.Agent(agent); !to.IsMirror() || !isPrivate(c, d.senderID) {
					deliver(c, id, to, roleAll)
					crosses = crosses || to.IsMirror()
				}
			}
		}
	}
	if crosses {
		queue(c, id)
	}
}

func fileUnder(c *roster.Call, message, project int64, inbound bool) {
	if project != 0 {
		c.Exec("INSERT OR IGNORE INTO project_mail (project_id, message_id, inbound) VALUES (?, ?, ?)", project, message, inbound)
	}
}
