package mail

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// owed returns the recent direct mail that an agent has seen, and that still wants its answer: a question, or a request for acknowledgement.
func owed(c *roster.Call, a *roster.Agent, questions bool) (debts []*message) {
	const sample, recently = 50, 24 * time.Hour
	for _, id := range store.Column[int64](c.Tx, `SELECT m.id FROM (SELECT * FROM deliveries WHERE agent_id = ?1 ORDER BY message_id DESC LIMIT ?2) d
		CROSS JOIN messages m ON m.id = d.message_id
		WHERE d.disposition = 'accepted' AND d.fetched_at + d.read_at > 0 AND d.acked_at = 0 AND m.created_at > ?3 AND m.sender_id NOT IN (?1, ?4)
			AND (m.ack_required OR (?5 AND d.role = 'to' AND instr(m.subject || m.body, '?')))
			AND NOT EXISTS (SELECT 1 FROM messages r WHERE r.reply_to = m.id AND r.reply_to > 0 AND +r.sender_id = ?1)
		ORDER BY m.id`, a.ID, sample, c.Now.Add(-recently), roster.PostmasterID, questions) {
		debts = append(debts, read(c, id))
	}
	return debts
}

func (m *message) asker() string {
	if m.FromUser {
		return "your user"
	}
	return fmt.Sprintf("%q", m.From)
}

// Debts lists whom an agent owes an answer, or is empty.
func Debts(c *roster.Call, a *roster.Agent) string {
	const most = 3
	var debts []string
	for _, m := range slices.Backward(owed(c, a, true)) {
		if len(debts) < most {
			debts = append(debts, fmt.Sprintf("%s (message %d)", m.asker(), m.ID))
		}
	}
	return strings.Join(debts, ", ")
}

// Unacknowledged tells an agent, once for each, of the mail that asks for its acknowledgement.
func Unacknowledged(c *roster.Call, a *roster.Agent) (news []string) {
	const most = 3
	for _, m := range owed(c, a, false) {
		about := fmt.Sprint("unacknowledged ", m.ID)
		if len(news) < most && !store.Value[bool](c.Tx, "SELECT 1 FROM cautions WHERE agent_id = ? AND about = ?", a.ID, about) {
			c.Exec("INSERT INTO cautions VALUES (?, ?, ?)", a.ID, about, c.Now)
			news = append(news, fmt.Sprintf("Message %d from %s asks you to acknowledge it; reply to it, or mark it read with ack.", m.ID, m.asker()))
		}
	}
	return news
}

// Bequeath gives the mail that one agent has not read, or not answered, to another, as new, and counts it.
func Bequeath(c *roster.Call, from, to *roster.Agent) (count int) {
	unanswered := store.List(render.Each(owed(c, from, true), func(m *message) int64 { return m.ID }))
	for _, d := range deliveries(c, "d.agent_id = ? AND (("+isWithdrawable+") OR d.message_id IN (SELECT value FROM json_each(?))) ORDER BY d.message_id",
		from.ID, unanswered) {
		// Our own notices say "you", and would be false of the heir.
		if d.sender == to.ID || d.sender == roster.PostmasterID || len(deliveries(c, "d.agent_id = ? AND d.message_id = ?", to.ID, d.message)) > 0 {
			continue
		}
		c.Exec("DELETE FROM deliveries WHERE agent_id = ? AND message_id = ?", from.ID, d.message)
		deliver(c, d.message, to, d.role)
		changed(c, to.ID, d.message)
		count++
	}
	c.Exec("UPDATE warnings SET agent_id = ?, subagent_id = 0 WHERE agent_id = ? AND loss > 0", to.ID, from.ID)
	return count
}

// An Occasion is a moment at which a session may need reminding of its affairs.
type Occasion int

const (
	// Beginning is the start of a new session, Forgetting the loss of the model's context, and Pausing the end of a turn.
	Beginning Occasion = iota
	Forgetting
	Pausing
)

// Reminders say what an agent should hear on an occasion.
type Reminders func(*roster.Call, *roster.Agent, Occasion) []string

// remind is for a hook that the model will hear.
func (v *visit) remind(reminders Reminders) (texts []string) {
	switch {
	case v.agent.Muted:
	case v.Moment == api.TurnEnd:
		texts = reminders(v.Call, v.agent, Pausing)
	case v.session.Forgot:
		texts, v.session.Forgot = reminders(v.Call, v.agent, Forgetting), false
		v.session.Introduced = v.session.Introduced || len(texts) > 0
	case !v.session.Prompted && v.Moment != api.AfterTool:
		texts = reminders(v.Call, v.agent, Beginning)
	}
	return texts
}
