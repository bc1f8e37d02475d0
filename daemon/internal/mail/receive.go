package mail

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Receive stores one item from another machine. With an error, it has stored none of it.
func Receive(c *roster.Call, machine string, item api.Item) error {
	switch {
	case item.Letter != nil:
		err := receiveLetter(c, machine, item.Letter)
		if err != nil {
			refuseLetter(c, machine, item.Letter, err)
			return fmt.Errorf("message %.40q: %w", item.Letter.UID, err)
		}
		return nil
	case item.Receipt != nil:
		return receiveReceipt(c, machine, item.Receipt)
	}
	return api.Errorf(api.InvalidArgument, "it is neither mail nor a receipt")
}

// refuseLetter lets the sender know, if the letter says enough for that.
func refuseLetter(c *roster.Call, machine string, l *api.Letter, why error) {
	reason, _, _ := strings.Cut(why.Error(), ";")
	reason = strings.ToValidUTF8(reason[:min(len(reason), api.MaxLabel)], "")
	for _, to := range l.To[:min(len(l.To), api.MaxRecipients)] {
		if to.Machine == c.Settings.Machine() && checkEnvelope(l.UID, to.UID) == nil {
			queueRefusal(c, machine, l.UID, to.UID, reason)
		}
	}
}

func checkEnvelope(ids ...string) error {
	for _, id := range ids {
		if id == "" || api.CheckLine("", id, api.MaxLabel) != nil {
			return api.Errorf(api.InvalidArgument, "%.40q is no id", id)
		}
	}
	return nil
}

// An envelope is who a letter is for, as this machine knows them.
type envelope struct {
	here []addressee
	// elsewhere are only shown, and answered by a reply to all.
	elsewhere []addressee
	unknown   []string
}

func openEnvelope(c *roster.Call, l *api.Letter) (e envelope, err error) {
	if err := checkEnvelope(l.UID); err != nil {
		return e, err
	}
	if len(l.To) > api.MaxRecipients+api.MaxLinkedAgents {
		return e, api.Errorf(api.LimitExceeded, "it has %d recipients", len(l.To))
	}
	me, seen := c.Settings.Machine(), map[int64]bool{}
	for _, to := range l.To {
		if !slices.Contains([]string{roleTo, roleCC, roleBCC, roleAll}, to.Role) || l.Broadcast != (to.Role == roleAll) || checkEnvelope(to.UID) != nil {
			return e, api.Errorf(api.InvalidArgument, "the recipient %.40q cannot have the role %.40q", to.UID, to.Role)
		}
		list, a := &e.here, (*roster.Agent)(nil)
		if to.Machine == me {
			a = c.Addressed(to.UID)
		} else if to.Role == roleTo || to.Role == roleCC {
			list, a = &e.elsewhere, c.MirrorOf(to.Machine, to.UID)
		}
		switch {
		case a == nil && to.Machine == me:
			e.unknown = append(e.unknown, to.UID)
		case a != nil && !seen[a.ID]:
			*list, seen[a.ID] = append(*list, addressee{a, to.Role}), true
		}
	}
	if len(e.here) == 0 {
		return e, api.Errorf(api.AgentNotRegistered, unknownRecipient)
	}
	return e, nil
}

const unknownRecipient = "no such agent in a shared project there"

func receiveLetter(c *roster.Call, machine string, l *api.Letter) error {
	e, err := openEnvelope(c, l)
	if err != nil {
		return err
	}
	id := byUID(c, l.UID)
	if id != 0 {
		err = addRecipients(c, machine, id, e)
	} else {
		id, err = storeLetter(c, machine, l, e)
	}
	if err != nil {
		return err
	}
	for _, uid := range e.unknown {
		queueRefusal(c, machine, l.UID, uid, unknownRecipient)
	}
	if l.Withdrawn {
		withdraw(c, id, api.Replaced)
	}
	if l.Expires != 0 {
		Settle(c) // it may have waited too long
	}
	// Not queueReceipts: a machine's first mail can come before word of the machine.
	c.Exec(
		"INSERT INTO outbox (machine, message_id, agent_id) SELECT ?, message_id, agent_id FROM deliveries WHERE message_id = ? AND disposition != ?",
		machine, id, api.Elsewhere)
	return nil
}

// addRecipients is for a letter that has come before: a repeat, or a broadcast that more agents are to get.
func addRecipients(c *roster.Call, machine string, id int64, e envelope) error {
	m := read(c, id)
	if m.Origin.Machine != machine {
		return api.Errorf(api.Forbidden, "its id is that of another's message")
	}
	for _, to := range e.here {
		if m.Broadcast && to.role == roleAll && len(deliveries(c, "d.message_id = ? AND d.agent_id = ?", id, to.ID)) == 0 {
			deliver(c, id, to.Agent, roleAll)
			fileUnder(c, id, to.Project.ID, true)
		}
		c.Emit(api.DeliveryChanged, store.About{Agent: to.ID, Message: id})
	}
	return nil
}

func storeLetter(c *roster.Call, machine string, l *api.Letter, e envelope) (int64, error) {
	d := &draft{
		uid: l.UID, machine: machine, via: api.ViaLink, expires: l.Expires, stranger: l.Stranger, audience: e.here, unaddressed: l.Broadcast,
		private: l.Private,
		SendRequest: api.SendRequest{
			Subject: l.Subject, Body: l.Body, Thread: l.Thread, Importance: l.Importance, Type: l.Type, AckRequired: l.AckRequired,
			NoSlack: !l.Echo, Meta: l.Meta, Attachments: l.Files,
		},
	}
	if err := validate(&d.SendRequest); err != nil {
		return 0, err
	}
	if err := d.place(c, l); err != nil {
		return 0, err
	}
	if err := d.checkPace(c, l.Time); err != nil {
		return 0, err
	}
	d.tie(c, api.MessageRecord{ReplyTo: l.ReplyTo, Replaces: l.Replaces, Thread: l.Thread, ThreadOf: l.ThreadOf})
	if d.Replaces != 0 && read(c, d.Replaces).senderKey != d.senderKey {
		d.Replaces = 0
	}
	id := d.post(c, []byte{})
	d.cross(c, id)
	for _, to := range e.elsewhere {
		c.Exec("INSERT INTO deliveries (agent_id, message_id, role, importance, rouses, disposition, disposed_at) VALUES (?, ?, ?, 0, 0, ?, ?)",
			to.ID, id, to.role, api.Elsewhere, c.Now)
	}
	return id, nil
}

// place finds a letter's project and its sender, which is a mirror or a label that names its machine.
func (d *draft) place(c *roster.Call, l *api.Letter) (err error) {
	// A blind copy must not show in where the message went.
	if first := d.audience[0]; first.ID != roster.OverseerID && first.role != roleBCC {
		d.project = first.Project
	} else if d.project, err = sharedProject(c, l.Repository); err != nil {
		return err
	}
	if l.From == nil {
		prefix := labelPrefix
		if l.Stranger {
			prefix = strangerPrefix
		}
		d.senderKey = prefix + cmp.Or(l.Label, api.Anonymous) + "@" + d.machine
		return validate(&api.SendRequest{From: l.Label, Body: "only the label is checked"})
	}
	d.home = d.project
	if l.From.Repository != d.project.Repository {
		if d.home, err = sharedProject(c, l.From.Repository); err != nil {
			return err
		}
	}
	sender, err := c.Introduce(d.machine, *l.From, d.home)
	if err == nil {
		d.senderID, d.senderKey = sender.ID, sender.UID
	}
	return err
}

func sharedProject(c *roster.Call, repository string) (roster.Project, error) {
	p, err := c.ProjectOf(repository)
	if err == nil && p.Key == "" {
		err = api.Errorf(api.Forbidden, "%s is not a shared project there", repository)
	}
	return p, err
}

// checkPace applies the rate limit to the times at which mail was written, since a
// backlog arrives all at once. Those cannot run backwards or ahead, so a sender
// gains nothing by lying. Twice the limit leaves room for clocks that differ.
func (d *draft) checkPace(c *roster.Call, written api.Time) error {
	latest := store.Value[api.Time](c.Tx, "SELECT coalesce(max(created_at), 0) FROM "+d.sentBetween(), d.sender(), 0, math.MaxInt64)
	d.at = min(c.Now, max(written, latest, c.Now.Add(-365*24*time.Hour)))
	if limit := c.Settings.RateLimit; limit > 0 && store.Value[bool](c.Tx, "SELECT 1 FROM "+d.sentBetween()+" LIMIT 1 OFFSET ?",
		d.sender(), d.at.Add(-time.Minute), d.at, 2*limit-1) {
		return api.Errorf(api.RateLimited, "rate limited: message_rate_limit_per_minute is %d there", limit)
	}
	// A machine can make up senders, so there is also a bound that it cannot get round.
	const mostWaiting = 20_000
	if !slices.ContainsFunc(d.audience, func(to addressee) bool { return tallyOf(c, to.ID).waiting < mostWaiting }) {
		return api.Errorf(api.LimitExceeded, "its inbox is full, with %d messages unfetched", mostWaiting)
	}
	return nil
}
