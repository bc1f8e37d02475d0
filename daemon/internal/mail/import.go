package mail

import (
	"cmp"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

func byUID(c *roster.Call, uid string) int64 {
	if uid == "" {
		return 0
	}
	return store.Value[int64](c.Tx, "SELECT id FROM messages WHERE uid = ?", uid)
}

// ImportMessage stores a record unless it is known, and reports whether it was new.
// With an error it has stored none of the message.
func ImportMessage(im *roster.Importer, r api.MessageRecord) (bool, error) {
	c := im.Call
	known := byUID(c, r.UID)
	if known == 0 && c.Imported(api.OfMessage, r.UID) != 0 {
		return false, nil // it has been pruned since
	}
	d, err := draftOf(im, r)
	if err != nil {
		return false, err
	}
	recipients := make([]int64, len(r.Deliveries))
	for i, to := range r.Deliveries {
		if recipients[i], err = im.Agent(to.Agent, r.Time); err != nil {
			return false, err
		}
	}
	if known != 0 {
		addMarks(c, known, r, recipients)
		return false, nil
	}

	d.unaddressed = len(recipients) == 0 || r.Broadcast
	id := d.insert(c, []byte{})
	c.NoteImported(api.OfMessage, r.UID, id)
	for _, key := range d.keys() { // the other tool may have let one be used twice
		c.Exec("INSERT OR IGNORE INTO idempotency_keys VALUES (?, ?, ?)", d.senderKey, key.text, id)
	}
	fileUnder(c, id, d.project.ID, true)
	for i, to := range r.Deliveries {
		role := cmp.Or(to.Role, roleTo)
		if r.Broadcast {
			role = roleAll
		}
		to = arriving(c.Agent(recipients[i]), to, r.Time)
		c.Exec(`INSERT OR IGNORE INTO deliveries (agent_id, message_id, role, sender_id, importance, rouses, disposition, reason,
				disposed_at, held_at, notified_at, pushed_at, fetched_at, read_at, acked_at)
			VALUES (?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, recipients[i], id, role, store.OrNull(d.senderID),
			d.Importance.Rank(), to.Disposition, to.Reason, to.Disposed, to.Held, to.Notified, to.Pushed, to.Fetched, to.Read, to.Acknowledged)
		if role != roleBCC && to.Agent.Project != r.Project {
			fileUnder(c, id, c.Agent(recipients[i]).Project.ID, true)
		}
	}
	fileUnder(c, id, d.home.ID, false)
	if d.broadcast() && !wasSeen(r) {
		c.Exec("INSERT INTO open_broadcasts VALUES (?, ?)", id, d.project.ID)
	}
	if d.Replaces != 0 {
		closeBroadcast(c, d.Replaces)
	}
	if r.ReadAt != 0 {
		c.Exec("UPDATE project_mail SET read_at = ? WHERE message_id = ?", r.ReadAt, id)
	}
	if r.Resolved != 0 {
		c.Exec("UPDATE threads SET resolved_at = ? WHERE id = (SELECT thread_id FROM messages WHERE id = ?)", r.Resolved, id)
	}
	c.Emit(api.MessageImported, store.About{Project: d.project.ID, Agent: d.senderID, Message: id})
	return true, nil
}

// arriving fits a copy to its recipient as that is now.
func arriving(a *roster.Agent, to api.DeliveryRecord, sent api.Time) api.DeliveryRecord {
	to.Disposition, to.Disposed = cmp.Or(to.Disposition, api.Accepted), cmp.Or(to.Disposed, sent)
	// A policy that ended with the other tool's process must not hold mail for good.
	if to.Disposition == api.Held && to.Reason == "" && a.Inbound != api.Hold {
		to.Disposition = api.Accepted
	}
	// A channel pushes whatever was accepted since it opened, and a push starts a turn.
	if to.Disposition == api.Accepted && a.Session != nil && a.Session.Ended == 0 {
		to.Disposed = 1
	}
	return to
}

// wasSeen counts a push too, or months of broadcasts would greet the next agent to arrive.
func wasSeen(r api.MessageRecord) bool {
	return r.ReadAt != 0 || slices.ContainsFunc(r.Deliveries, func(to api.DeliveryRecord) bool { return to.Pushed+to.Fetched+to.Read != 0 })
}

// draftOf checks a record as a send is checked, but for the length of its body.
func draftOf(im *roster.Importer, r api.MessageRecord) (d *draft, err error) {
	c := im.Call
	d = &draft{uid: r.UID, at: r.Time, expires: r.Expires, via: cmp.Or(r.Via, api.ViaCLI), SendRequest: api.SendRequest{
		Subject: r.Subject, Body: "checked without it", Thread: r.Thread, Importance: r.Importance, Type: r.Type, AckRequired: r.AckRequired,
		NoSlack: r.NoSlack, AuditTo: r.AuditTo, IdempotencyKey: r.IdempotencyKey, Meta: r.Meta, Attachments: r.Files,
	}}
	err = cmp.Or(validate(&d.SendRequest), checkRecord(r))
	d.Body = r.Body
	if err != nil {
		return nil, err
	}
	if d.project, err = im.Project(r.Project); err == nil && r.FromProject != "" {
		d.home, err = im.Project(r.FromProject)
	}
	if roster.Fold(r.Label) == roster.Fold(api.Overseer) { // the other tool did not reserve it
		r.Label += "-imported"
	}
	d.senderKey = labelPrefix + cmp.Or(r.Label, "unknown")
	if err == nil && r.From != nil {
		if d.senderID, err = im.Agent(*r.From, r.Time); err == nil {
			d.senderKey = store.Value[string](c.Tx, "SELECT uid FROM agents WHERE id = ?", d.senderID)
		}
	}
	d.tie(c, r)
	return d, err
}

// tie joins the draft to those of a record's relations that are in this store.
func (d *draft) tie(c *roster.Call, r api.MessageRecord) {
	d.ReplyTo, d.Replaces = byUID(c, r.ReplyTo), byUID(c, r.Replaces)
	if earlier := byUID(c, r.ThreadOf); earlier != 0 || (r.Thread == "" && d.ReplyTo != 0) {
		d.parent, d.Thread = read(c, cmp.Or(earlier, d.ReplyTo)), ""
	}
}

func checkRecord(r api.MessageRecord) error {
	if r.UID == "" || r.Time <= 0 {
		return api.Errorf(api.InvalidArgument, "it has no id, or no time")
	}
	if strings.ContainsFunc(string(r.Via), func(c rune) bool { return c != '-' && (c < 'a' || c > 'z') }) || len(r.Via) > 20 {
		return api.Errorf(api.InvalidArgument, "%.40q is no transport", r.Via)
	}
	for _, to := range r.Deliveries {
		if !slices.Contains([]string{"", roleTo, roleCC, roleBCC, roleAll, roleSubscriber}, to.Role) ||
			!slices.Contains([]api.Disposition{"", api.Accepted, api.Held, api.Refused, api.Expired, api.Replaced, api.Elsewhere}, to.Disposition) {
			return api.Errorf(api.InvalidArgument, "a recipient has the unknown role %.40q or state %.40q", to.Role, to.Disposition)
		}
		if err := api.CheckLine("a receipt's reason", to.Reason, api.MaxLabel); err != nil {
			return err
		}
	}
	return cmp.Or(api.CheckLine("its id", r.UID, 4*api.MaxPattern), api.CheckLine("its sender's label", r.Label, 4*api.MaxPattern))
}

// addMarks brings over what has been read in the other tool since an earlier import.
func addMarks(c *roster.Call, id int64, r api.MessageRecord, recipients []int64) {
	for i, to := range r.Deliveries {
		if c.Exec(
			`UPDATE deliveries SET fetched_at = iif(fetched_at, fetched_at, ?1), read_at = iif(read_at, read_at, ?2), acked_at = iif(acked_at, acked_at, ?3),
				disposition = iif(`+isHeldByPolicy+`, 'accepted', disposition)
			WHERE agent_id = ?4 AND message_id = ?5 AND ((?1 AND NOT fetched_at) OR (?2 AND NOT read_at) OR (?3 AND NOT acked_at))`,
			to.Fetched,
			to.Read,
			to.Acknowledged,
			recipients[i],
			id,
		) > 0 {
			changed(c, recipients[i], id)
		}
	}
	if r.Broadcast && wasSeen(r) {
		closeBroadcast(c, id)
	}
	if r.ReadAt != 0 {
		c.Exec("UPDATE project_mail SET read_at = ? WHERE message_id = ? AND read_at = 0", r.ReadAt, id)
	}
}
