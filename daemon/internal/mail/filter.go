package mail

import (
	"cmp"
	"math"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// addFiltered fills the page with the caller's mail that a filter selects, and
// reports whether there is more.
func (p *page) addFiltered(c *roster.Call, f api.MailFilter) (more bool, err error) {
	actor, err := c.NeedAgent()
	if err != nil {
		return false, err
	}
	limit := cmp.Or(p.limit, math.MaxInt32)
	if p.budget > 0 {
		limit = min(limit, p.budget/50) // no message is shorter
	}
	newest := func(from, since, order string) (ids []int64) {
		for _, agent := range actor.IDs {
			ids = append(ids, store.Column[int64](c.Tx, from+" AND "+since+" > ?2 AND m.created_at <= ?3 AND m.importance >= ?4 ORDER BY "+order+" LIMIT ?5",
				agent, f.Since, cmp.Or(f.Until, math.MaxInt64), f.Least.Rank(), limit+1)...)
		}
		return ids
	}
	received := func(index, condition string) []int64 {
		if f.Unanswered {
			condition += ` AND m.ack_required AND acked_at = 0
				AND NOT EXISTS (SELECT 1 FROM messages r WHERE r.reply_to = m.id AND r.reply_to > 0 AND +r.sender_id = ?1)`
		}
		// Until it is fetched, mail that was held or on its way is as new as its arrival, or one who polls would never see it.
		return newest("SELECT d.message_id FROM deliveries d "+index+" CROSS JOIN messages m ON m.id = d.message_id WHERE d.agent_id = ?1 AND "+condition,
			"iif((held_at > 0 OR m.machine != '') AND fetched_at = 0, disposed_at, m.created_at)", "d.message_id DESC")
	}

	var first, rest []int64
	if f.Sent || f.Both {
		rest = newest("SELECT m.id FROM messages m WHERE m.sender_id = ?1", "m.created_at", "m.created_at DESC, m.id DESC")
	}
	switch {
	case f.Sent:
	case f.Unread:
		first, rest = received("INDEXED BY deliveries_waiting", isWaiting), append(rest, received("INDEXED BY deliveries_fetched", isFetched)...)
	default:
		first, rest = received("INDEXED BY deliveries_waiting", isWaiting), append(rest, received("", "disposition = 'accepted'")...)
	}
	rest = slices.DeleteFunc(rest, func(id int64) bool { return slices.Contains(first, id) })
	more = p.fill(c, actor, slices.Concat(descending(first), descending(rest)))
	slices.SortFunc(p.messages, func(a, b api.Message) int { return cmp.Compare(b.ID, a.ID) })
	return more, nil
}

func descending(ids []int64) []int64 {
	slices.SortFunc(ids, func(a, b int64) int { return cmp.Compare(b, a) })
	return slices.Compact(ids)
}
