package mail

import (
	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Keeper looks after agents' mail as they come and go.
type Keeper struct{}

// Arrived hands over the project's broadcasts that nobody has fetched.
func (Keeper) Arrived(c *roster.Call, a *roster.Agent) {
	projects := []int64{a.Project.ID}
	if a.IsMirror() {
		projects = append(projects, c.Clones(a.Project)...)
	}
	for _, message := range store.Column[int64](c.Tx, `SELECT b.message_id FROM open_broadcasts b JOIN messages m ON m.id = b.message_id
		WHERE b.project_id IN (SELECT value FROM json_each(?1)) AND m.sender_id IS NOT ?2
			AND NOT EXISTS (SELECT 1 FROM deliveries WHERE agent_id = ?2 AND message_id = b.message_id)
		ORDER BY b.message_id`, store.List(projects), a.ID) {
		if a.IsMirror() && isPrivate(c, read(c, message).senderID) {
			continue
		}
		deliver(c, message, a, roleAll)
		if a.IsMirror() {
			queueAgain(c, a.Machine, message)
		}
		changed(c, a.ID, message)
	}
}

// Left tells the senders of mail that the agent has left unanswered.
func (Keeper) Left(c *roster.Call, agent int64) {
	for _, message := range store.Column[int64](c.Tx,
		"SELECT w.message_id FROM watched w CROSS JOIN deliveries d ON d.agent_id = ? AND d.message_id = w.message_id", agent) {
		reviewAfter(c, message, agent)
	}
	reportLosses(c, agent, collect(c, []int64{agent}, "INDEXED BY deliveries_held WHERE agent_id = ? AND "+isHeld, -1))
	followUpOn(c, agent)
}

func (Keeper) Merged(c *roster.Call, from, into *roster.Agent) {
	c.Exec("UPDATE deliveries SET sender_id = ? WHERE message_id IN (SELECT id FROM messages WHERE sender_id = ?)", into.ID, from.ID)
	c.Exec("UPDATE messages SET sender_id = ?, sender_key = ? WHERE sender_id = ?", into.ID, into.UID, from.ID)
	c.Exec("UPDATE OR IGNORE contacts SET from_id = ?1 WHERE from_id = ?2 AND to_id != ?1", into.ID, from.ID)
	c.Exec("UPDATE OR IGNORE contacts SET to_id = ?1 WHERE to_id = ?2 AND from_id != ?1", into.ID, from.ID)
	c.Exec("UPDATE OR IGNORE idempotency_keys SET sender_key = ? WHERE sender_key = ?", into.UID, from.UID)

	type inherited struct {
		message int64
		role    string
		outlook api.Outlook
	}
	// What it has not seen is delivered afresh, under the other's policy, unless
	// that is a broadcast of the other's own.
	unseen := store.All(c.Tx, func(row store.Row) (d inherited) {
		row.Scan(&d.message, &d.role, &d.outlook)
		return d
	}, `SELECT d.message_id, d.role, d.outlook FROM deliveries d JOIN messages m ON m.id = d.message_id
		WHERE d.agent_id = ?1 AND `+isWithdrawable+` AND fetched_at = 0 AND NOT (m.broadcast AND m.sender_id IS ?2)
			AND NOT EXISTS (SELECT 1 FROM deliveries WHERE agent_id = ?2 AND message_id = d.message_id)`, from.ID, into.ID)
	c.Exec("DELETE FROM deliveries WHERE agent_id = ? AND "+isWithdrawable+" AND fetched_at = 0", from.ID)
	for _, d := range unseen {
		deliver(c, d.message, into, d.role)
		c.Exec("UPDATE deliveries SET outlook = ? WHERE agent_id = ? AND message_id = ?", d.outlook, into.ID, d.message)
		changed(c, into.ID, d.message)
	}
	// Of two copies, the one that it has seen stays. REPLACE would not run the triggers.
	c.Exec(`DELETE FROM deliveries WHERE agent_id = ? AND message_id IN (
		SELECT message_id FROM deliveries WHERE agent_id = ? AND (fetched_at > 0 OR read_at > 0))`, into.ID, from.ID)
	c.Exec("UPDATE OR IGNORE deliveries SET agent_id = ? WHERE agent_id = ?", into.ID, from.ID)
	c.Exec("DELETE FROM deliveries WHERE agent_id = ?", from.ID)
}

func (Keeper) Keeps(c *roster.Call, a *roster.Agent) bool {
	return store.Value[bool](c.Tx,
		"SELECT EXISTS (SELECT 1 FROM deliveries WHERE agent_id = ?1) OR EXISTS (SELECT 1 FROM messages WHERE sender_id = ?1)", a.ID)
}
