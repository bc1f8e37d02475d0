package mail

import (
	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// How a recipient was addressed.
const (
	roleTo         = "to"
	roleCC         = "cc"
	roleBCC        = "bcc"
	roleAll        = "all"
	roleSubscriber = "subscriber"
)

// Conditions on deliveries, each spelled so that its partial index is used.
const (
	isUnread   = "disposition = 'accepted' AND read_at = 0"
	isWaiting  = isUnread + " AND fetched_at = 0"
	isFetched  = isUnread + " AND fetched_at > 0"
	isToPerson = "agent_id = 1 AND " + isUnread
	isRousing  = isWaiting + " AND rouses > 0"
	// isUnannounced lists every value of rouses, which comes before notified_at in the index.
	isUnannounced = isWaiting + " AND rouses IN (0, 1, 2) AND notified_at = 0"
	isUnpushed    = isWaiting + " AND pushed_at = 0"
	isHeld        = "disposition = 'held'"
	// isHeldByPolicy leaves out mail that waits for a contact to be approved.
	isHeldByPolicy = isHeld + " AND reason = ''"
	// isWithdrawable is mail that expiry or a replacement may still take back.
	isWithdrawable = "disposition IN ('accepted', 'held') AND read_at = 0"
)

// A delivery is one recipient's copy of a message.
type delivery struct {
	message     int64
	sender      int64
	agent       int64
	name        string
	machine     string
	role        string
	disposition api.Disposition
	reason      string
	rouses      int
	outlook     api.Outlook
	crossed     int64

	disposed, held, notified, pushed, fetched, read, acked api.Time
}

// reached reports whether the recipient has had, or can have, the message.
func (d delivery) reached() bool { return d.disposition == api.Accepted || d.fetched != 0 }

func (d delivery) seen() bool { return d.fetched != 0 || d.read != 0 }

func deliveries(c *roster.Call, where string, args ...any) []delivery {
	return store.All(c.Tx, func(row store.Row) (d delivery) {
		row.Scan(&d.message, &d.sender, &d.agent, &d.name, &d.machine, &d.role, &d.disposition, &d.reason, &d.rouses, &d.outlook, &d.crossed,
			&d.disposed, &d.held, &d.notified, &d.pushed, &d.fetched, &d.read, &d.acked)
		return d
	}, `SELECT d.message_id, coalesce(d.sender_id, 0), d.agent_id, a.name, a.machine, d.role, d.disposition, d.reason, d.rouses, d.outlook, d.crossed,
			d.disposed_at, d.held_at, d.notified_at, d.pushed_at, d.fetched_at, d.read_at, d.acked_at
		FROM deliveries d JOIN agents a ON a.id = d.agent_id WHERE `+where, args...)
}

func deliveriesOf(c *roster.Call, message int64) []delivery {
	return deliveries(c, "d.message_id = ? ORDER BY d.agent_id", message)
}

// deliver gives an agent its copy, as its policies have it.
func deliver(c *roster.Call, message int64, to *roster.Agent, role string) {
	disposition, reason := admit(c, message, to, role)
	held := api.Time(0)
	if disposition == api.Held {
		held = c.Now
	}
	c.Exec(`INSERT INTO deliveries (agent_id, message_id, role, sender_id, importance, rouses, disposition, reason, disposed_at, held_at)
		SELECT ?, id, ?, sender_id, importance, iif(stranger, 0, iif(broadcast AND importance < ? AND sender_id IS NOT ?, ?, ?)), ?, ?, ?, ? FROM messages WHERE id = ?`,
		to.ID, role, api.Urgent.Rank(), roster.OverseerID, rousesIfAll, rousesByDefault, disposition, reason, c.Now, held, message)
	if disposition == api.Held {
		trimHeld(c, to)
	}
}

// trimHeld keeps what an inbound policy holds within the limit. Our notices have
// a limit of their own, or news of one loss would cause the next.
func trimHeld(c *roster.Call, a *roster.Agent) {
	for _, ours := range []bool{false, true} {
		oldest := store.Column[int64](c.Tx, "SELECT message_id FROM deliveries INDEXED BY deliveries_held WHERE agent_id = ? AND "+
			isHeldByPolicy+" AND (sender_id IS ?) = ? ORDER BY message_id DESC LIMIT -1 OFFSET ?", a.ID, roster.PostmasterID, ours, c.Settings.HeldLimit)
		for _, message := range oldest {
			dispose(c, a.ID, message, api.Refused, queueFull)
			review(c, message)
		}
		reportLosses(c, a.ID, oldest)
	}
}

func dispose(c *roster.Call, agent, message int64, disposition api.Disposition, reason string) {
	c.Exec("UPDATE deliveries SET disposition = ?, reason = ?, disposed_at = ? WHERE agent_id = ? AND message_id = ?",
		disposition, reason, c.Now, agent, message)
	changed(c, agent, message)
}

func changed(c *roster.Call, agent, message int64) {
	c.Emit(api.DeliveryChanged, store.About{Agent: agent, Message: message})
	if agent != 0 && message != 0 {
		queueReceipts(c, "WHERE agent_id = ? AND message_id = ?", agent, message)
	}
}

// withdraw takes a message back from everyone who has not marked it read.
func withdraw(c *roster.Call, message int64, why api.Disposition) {
	copies := deliveries(c, "d.message_id = ? AND "+isWithdrawable, message)
	for _, d := range copies {
		dispose(c, d.agent, message, why, "")
		if d.machine != "" && why == api.Replaced {
			queueAgain(c, d.machine, message)
		}
	}
	closeBroadcast(c, message)
	if why == api.Replaced {
		unwatch(c, message)
	}
	review(c, message)
	for _, d := range copies {
		reportLosses(c, d.agent, []int64{message})
	}
}

func closeBroadcast(c *roster.Call, message int64) {
	c.Exec("DELETE FROM open_broadcasts WHERE message_id = ?", message)
}

// Settle expires the mail that is due, and reports what has gone unseen. Every
// transaction starts with it, so no other query need think about deadlines.
func Settle(c *roster.Call) {
	due := store.Column[int64](c.Tx, "SELECT message_id FROM expiries WHERE due_at <= ?", c.Now)
	for _, message := range due {
		withdraw(c, message, api.Expired)
		c.Emit(api.MessageExpired, store.About{Message: message})
	}
	if len(due) > 0 {
		c.Exec("DELETE FROM expiries WHERE due_at <= ?", c.Now)
	}
	for _, message := range store.Column[int64](c.Tx, "SELECT message_id FROM watched WHERE due_at > 0 AND due_at <= ?", c.Now) {
		review(c, message)
	}
}
