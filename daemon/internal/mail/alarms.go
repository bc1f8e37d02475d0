package mail

import (
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// PressingNeeds is the part of [Needs] that is worth an alert. It reads no message's text.
func PressingNeeds(c *roster.Call, scope roster.Scope) []api.Need {
	stuck := slices.DeleteFunc(stuckAgents(c, scope), func(n api.Need) bool {
		return n.Kind == api.NeedApproval && c.Now.Sub(n.Since) < briefApproval
	})
	return slices.Concat(stuck, stoppedLoops(c, scope), newestFromEachAgent(c, scope))
}

// newestFromEachAgent looks at the person's unread mail. It leaves out our own notices, and senders that are only a label.
func newestFromEachAgent(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	type letter struct {
		id, sender int64
		sent       api.Time
	}
	for _, m := range store.All(c.Tx, func(row store.Row) (m letter) {
		row.Scan(&m.id, &m.sender, &m.sent)
		return m
	}, `SELECT max(m.id), m.sender_id, m.created_at FROM (SELECT message_id FROM deliveries INDEXED BY deliveries_to_person
			WHERE `+isToPerson+` ORDER BY message_id DESC LIMIT ?4) d CROSS JOIN messages m ON m.id = d.message_id
		WHERE `+MessageInScope+` AND m.sender_id NOT IN (?2, ?3) GROUP BY m.sender_id`,
		scope.Arg(), roster.OverseerID, roster.PostmasterID, needSample) {
		if a := c.Agent(m.sender); a != nil {
			need := needOf(api.NeedAnswer, a, nil, "%s wrote to you", a.Name)
			need.Message, need.Since = m.id, m.sent
			needs = append(needs, need)
		}
	}
	return needs
}
