package mail

import (
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A tally counts unread mail. What is waiting has not been fetched, and urgent and high are parts of that.
type tally struct{ unread, waiting, urgent, high int }

// A pile is the unread mail of one kind.
type pile struct {
	fetched           bool
	importance, count int
}

func scanPile(row store.Row) (p pile) {
	row.Scan(&p.fetched, &p.importance, &p.count)
	return p
}

// tallyOf counts the mail of one session's identities. Several may have a copy of a message, and it counts once.
func tallyOf(c *roster.Call, agents ...int64) (t tally) {
	if len(agents) > 1 {
		agents = slices.DeleteFunc(slices.Clone(agents), func(agent int64) bool { return tallyOf(c, agent).unread == 0 })
	}
	var piles []pile
	switch len(agents) {
	case 0:
	case 1:
		piles = store.All(c.Tx, scanPile, "SELECT fetched, importance, count FROM tallies WHERE agent_id = ?", agents[0])
	default:
		const copies, theirs = "SELECT message_id, fetched_at, importance FROM deliveries INDEXED BY ", " AND agent_id IN (SELECT value FROM json_each(?1))"
		piles = store.All(c.Tx, scanPile, `SELECT fetched, importance, count(*) FROM (SELECT min(fetched_at != 0) AS fetched, importance FROM (
				`+copies+`deliveries_waiting WHERE `+isWaiting+theirs+` UNION ALL `+copies+`deliveries_fetched WHERE `+isFetched+theirs+`
			) GROUP BY message_id) GROUP BY 1, 2`, store.List(agents))
	}
	for _, p := range piles {
		t.unread += p.count
		if p.fetched {
			continue
		}
		switch t.waiting += p.count; api.Importances[p.importance] {
		case api.Urgent:
			t.urgent += p.count
		case api.High:
			t.high += p.count
		}
	}
	return t
}

func countHeld(c *roster.Call, agents []int64) int {
	return store.Value[int](c.Tx, `SELECT count(DISTINCT message_id) FROM deliveries INDEXED BY deliveries_held
		WHERE `+isHeld+` AND agent_id IN (SELECT value FROM json_each(?))`, store.List(agents))
}

// UnreadOf counts the unread mail of those agents that have any, by UID.
func UnreadOf(c *roster.Call, agents []api.Agent) map[string]int {
	unread := map[string]int{}
	for _, a := range agents {
		if n := tallyOf(c, a.ID).unread; n > 0 {
			unread[a.UID] = n
		}
	}
	return unread
}
