package mail

import (
	"cmp"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// cross finds the mail from a new message's recipients that its sender has not
// seen, and has the copies on both sides name each other.
func (d *draft) cross(c *roster.Call, id int64) (crossed []int64) {
	var audience []int64
	for _, to := range d.audience {
		if to.ID != d.senderID {
			audience = append(audience, to.ID)
		}
	}
	if d.senderID == 0 || d.senderID == roster.OverseerID || len(audience) == 0 {
		return nil
	}
	type unseen struct{ message, sender int64 }
	// Only the newest are looked at, so that a backlog neither slows a send nor lengthens its answer.
	const mostCrossed = 5
	newestFirst := store.All(c.Tx, func(row store.Row) (u unseen) {
		row.Scan(&u.message, &u.sender)
		return u
	}, `SELECT message_id, sender_id FROM (SELECT message_id, sender_id FROM deliveries INDEXED BY deliveries_waiting
			WHERE agent_id = ? AND `+isWaiting+` ORDER BY message_id DESC LIMIT 100)
		WHERE sender_id IN (SELECT value FROM json_each(?)) LIMIT ?`, d.senderID, store.List(audience), mostCrossed*len(audience))
	slices.SortFunc(newestFirst, func(a, b unseen) int { return cmp.Compare(b.message, a.message) })

	link := func(agent, message, other int64) bool {
		return c.Exec("UPDATE deliveries SET crossed = ? WHERE agent_id = ? AND message_id = ? AND crossed = 0 AND disposition != ?",
			other, agent, message, api.Refused) > 0
	}
	// A sender's mail is marked as far back as the first that already is.
	marking := map[int64]bool{}
	for _, u := range newestFirst {
		crossed = append(crossed, u.message)
		if _, met := marking[u.sender]; !met {
			marking[u.sender] = link(u.sender, id, u.message)
		}
		marking[u.sender] = marking[u.sender] && link(d.senderID, u.message, id)
	}
	slices.Reverse(crossed)
	return crossed
}
