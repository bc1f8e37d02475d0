package mail

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A repeatKey marks a later send as a repeat, for the given reason.
type repeatKey struct{ text, reason string }

func (d *draft) keys() (keys []repeatKey) {
	if d.AttemptKey != "" {
		keys = append(keys, repeatKey{"\n" + d.AttemptKey, "attempt-key"}) // no idempotency key holds a line break
	}
	if d.IdempotencyKey != "" {
		keys = append(keys, repeatKey{d.IdempotencyKey, "idempotency-key"})
	}
	return keys
}

func (d *draft) keepKey(c *roster.Call, message int64) {
	for _, key := range d.keys() {
		c.Exec("INSERT INTO idempotency_keys VALUES (?, ?, ?)", d.senderKey, key.text, message)
	}
}

// sentBetween finds the sender's earlier mail, given d.sender() and two times.
// The later of those leaves out mail from before a clock was set back.
func (d *draft) sentBetween() string {
	const between = " AND created_at > ? AND created_at <= ?"
	if d.senderID == 0 {
		return "messages INDEXED BY messages_by_label WHERE sender_id IS NULL AND sender_key = ?" + between
	}
	return "messages INDEXED BY messages_by_sender WHERE sender_id = ?" + between
}

func (d *draft) sender() any {
	if d.senderID == 0 {
		return d.senderKey
	}
	return d.senderID
}

// differsFrom says what sets an earlier message apart from the draft, or "" if the draft is a retry of it.
func (d *draft) differsFrom(c *roster.Call, actor *roster.Actor, id int64) string {
	m := read(c, id)
	switch {
	case m.Body != d.Body:
		return "another text"
	case m.Subject != d.Subject && (d.Subject != "" || m.ReplyTo == 0):
		return "another subject"
	case m.Importance != d.Importance || m.AckRequired != d.AckRequired || m.Type != d.Type || m.Replaces != d.Replaces,
		d.NoSlack && !m.NoSlack:
		return "other options"
	case d.Thread != "" && !strings.EqualFold(d.Thread, m.Thread) && findThread(c, d.Thread, m.projectID) != m.threadID:
		return "another thread"
	case !sameFiles(attachmentsOf(c, id), d.Attachments):
		return "other attachments"
	}
	// A retry is answered even if its thread has moved on, or a name has stopped being clear.
	retry := *d
	if d.ToThread || retry.address(c, actor) != nil {
		return ""
	}
	copies := deliveriesOf(c, id)
	lacks := func(to addressee) bool {
		return !slices.ContainsFunc(copies, func(d delivery) bool { return d.agent == to.ID })
	}
	switch {
	case m.ReplyTo != retry.ReplyTo:
		return "another place in a thread"
	case m.Broadcast != retry.broadcast() || (m.Broadcast && m.projectID != retry.project.ID),
		!m.Broadcast && (len(copies) != len(retry.audience) || slices.ContainsFunc(retry.audience, lacks)):
		return "other recipients"
	}
	return ""
}

func sameFiles(stored []api.Attachment, files []api.File) bool {
	return len(stored) == len(files) && !slices.ContainsFunc(files, func(f api.File) bool {
		return !slices.Contains(stored, api.Attachment{Name: f.Name, Size: len(f.Data), SHA256: fmt.Sprintf("%x", sha256.Sum256(f.Data))})
	})
}

// recentTwin returns the sender's latest message if the draft only repeats it.
func (d *draft) recentTwin(c *roster.Call, signature []byte) int64 {
	// The person means a repeat: two answers of "yes" may arrive at once when Slack catches up.
	meant := d.senderID == roster.OverseerID && d.IdempotencyKey != ""
	if meant || c.Settings.DuplicateWindow == 0 || d.AuditTo != "" {
		return 0
	}
	twin := store.Value[int64](c.Tx, "SELECT iif(signature = ?, id, 0) FROM "+d.sentBetween()+" ORDER BY created_at DESC, id DESC LIMIT 1",
		signature, d.sender(), c.Now.Add(-c.Settings.DuplicateWindow), c.Now)
	if twin == 0 {
		return 0
	}
	// After an answer, the same words say something new.
	if store.Value[bool](c.Tx, "SELECT 1 FROM deliveries WHERE agent_id = ? AND message_id > ? AND fetched_at + read_at > 0 LIMIT 1", d.senderID, twin) {
		return 0
	}
	// One that nobody has had, or can have, must not swallow a second try.
	copies := deliveriesOf(c, twin)
	if len(copies) == 0 || slices.ContainsFunc(copies, func(d delivery) bool { return d.reached() || d.disposition == api.Held }) {
		return twin
	}
	return 0
}

func (d *draft) checkRate(c *roster.Call) error {
	limit := c.Settings.RateLimit
	var oldest api.Time
	switch minuteAgo := c.Now.Add(-time.Minute); {
	case limit == 0:
	case d.stranger:
		oldest = store.Value[api.Time](c.Tx, `SELECT created_at FROM messages WHERE stranger AND machine = '' AND created_at > ? AND created_at <= ?
			ORDER BY created_at DESC LIMIT 1 OFFSET ?`, minuteAgo, c.Now, limit-1)
	case d.AuditTo == "": // a record is of something that has happened already
		oldest = store.Value[api.Time](c.Tx, "SELECT created_at FROM "+d.sentBetween()+" AND audit_to = '' ORDER BY created_at DESC LIMIT 1 OFFSET ?",
			d.sender(), minuteAgo, c.Now, limit-1)
	}
	if oldest == 0 {
		return nil
	}
	wait := int(math.Ceil(oldest.Add(time.Minute).Sub(c.Now).Seconds()))
	return &api.Error{Code: api.RateLimited, RetryAfterSeconds: wait, Message: fmt.Sprintf(
		"rate limited; retry in %ds (nothing was sent: message_rate_limit_per_minute is %d)", wait, limit)}
}

// signature is equal for two drafts that the duplicate window treats as one.
func (d *draft) signature() []byte {
	audience := render.Each(d.audience, func(a addressee) string { return fmt.Sprint(a.ID, a.role) })
	slices.Sort(audience)
	h := sha256.New()
	fmt.Fprintf(h, "%q %t %q %q ", d.Importance, d.AckRequired, d.Type, encodeMeta(d.Meta))
	fmt.Fprintf(h, "%t %d ", d.NoSlack, *cmp.Or(d.TTL, new(time.Duration(-1))))
	fmt.Fprintf(h, "%q %v %q %d %d %q %q %d ", d.project.Key, audience, d.AuditTo, d.ReplyTo, d.Replaces, d.Thread, d.Subject, len(d.Body))
	h.Write([]byte(d.Body))
	for _, file := range d.Attachments {
		fmt.Fprintf(h, "%q %x", file.Name, sha256.Sum256(file.Data))
	}
	return h.Sum(nil)[:12]
}
