package upkeep

import (
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

const (
	// pruneBatch keeps one transaction from holding the write lock for long.
	pruneBatch = 1000
	tidyEvery  = time.Hour
	// keepEnded is how long claims that are over stay, for the statistics.
	keepEnded = 90 * 24 * time.Hour
)

// stillWanted is a condition on a message m: someone has yet to read it, or to
// acknowledge it, or to be there to get it.
const stillWanted = `EXISTS (SELECT 1 FROM open_broadcasts WHERE message_id = m.id)
	OR EXISTS (SELECT 1 FROM deliveries d WHERE message_id = m.id AND disposition IN ('accepted', 'held') AND (read_at = 0
		OR (m.ack_required AND acked_at = 0 AND NOT EXISTS (SELECT 1 FROM messages r WHERE r.reply_to = m.id AND r.reply_to > 0 AND +r.sender_id = d.agent_id))))`

// Pruned is one step of a pass over the old mail.
type Pruned struct {
	Deleted, Kept int
	// Next is the id to go on from, or zero at the end.
	Next int64
}

// Prune deletes a batch of the mail from before a time that nobody still wants, or with dry only counts it.
func Prune(tx *store.Tx, before api.Time, after int64, dry bool) (p Pruned) {
	type candidate struct {
		id     int64
		wanted bool
	}
	var doomed []int64
	// A reply stays while its parent waits for acknowledgements, since it may be one of them.
	found := store.All(tx, func(row store.Row) (c candidate) {
		row.Scan(&c.id, &c.wanted)
		return c
	}, `SELECT id, EXISTS (SELECT 1 FROM messages m WHERE m.id IN (old.id, old.reply_to) AND (m.id = old.id OR m.ack_required) AND (`+stillWanted+`))
		FROM messages old WHERE id > ? AND +created_at < ? ORDER BY id LIMIT ?`, after, before, pruneBatch)
	for _, c := range found {
		p.Next = c.id
		if c.wanted {
			p.Kept++
		} else {
			doomed = append(doomed, c.id)
		}
	}
	p.Deleted = len(doomed)
	if len(found) < pruneBatch {
		p.Next = 0
	}
	if !dry && len(doomed) > 0 {
		deleteMessages(tx, store.List(doomed))
	}
	return p
}

func deleteMessages(tx *store.Tx, ids string) {
	const among = " IN (SELECT value FROM json_each(?))"
	threads := store.List(store.Column[int64](tx, "SELECT DISTINCT thread_id FROM messages WHERE id"+among, ids))
	contents := store.List(store.Column[string](tx, "SELECT DISTINCT sha256 FROM attachments WHERE message_id"+among, ids))
	// An agent that was kept for this mail is looked at again by the next sweep.
	tx.Exec(`UPDATE agents SET kept = 0 WHERE kept AND project_id IS NOT NULL AND id IN (
		SELECT sender_id FROM messages WHERE id IN (SELECT value FROM json_each(?1))
		UNION SELECT agent_id FROM deliveries WHERE message_id IN (SELECT value FROM json_each(?1)))`, ids)
	for _, table := range []string{"project_mail", "idempotency_keys", "expiries"} {
		tx.Exec("DELETE FROM "+table+" WHERE message_id"+among, ids)
	}
	tx.Exec("DELETE FROM messages WHERE id"+among, ids)
	tx.Exec("DELETE FROM threads WHERE id"+among+" AND NOT EXISTS (SELECT 1 FROM messages WHERE thread_id = threads.id)", threads)
	tx.Exec("DELETE FROM blobs WHERE sha256"+among+" AND NOT EXISTS (SELECT 1 FROM attachments WHERE sha256 = blobs.sha256)", contents)
	tx.Emit(api.MailPruned, store.About{})
}

// CompactSearch does some of the work of dropping deleted mail from the search index, and reports whether there is more.
func CompactSearch(tx *store.Tx) bool {
	before := store.Value[int](tx, "SELECT total_changes()")
	tx.Exec("INSERT INTO messages_text (messages_text, rank) VALUES ('merge', -500)")
	return store.Value[int](tx, "SELECT total_changes()")-before >= 2
}

// isArchived reports whether the archive is known to hold the mail from before a time as it now is.
// It is not if events that the archive has yet to see are gone, are about such mail, or tell of a restore.
func isArchived(tx *store.Tx, before api.Time) bool {
	return store.Value[bool](tx, `
		SELECT coalesce(seen + (SELECT count(*) FROM events WHERE id > seen) >= (SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0)
			AND NOT EXISTS (SELECT 1 FROM events e LEFT JOIN messages m ON m.id = e.message_id WHERE e.id > seen AND (m.created_at < ? OR e.kind = ?))
		FROM (SELECT max(CAST(value AS INTEGER)) AS seen FROM notes WHERE key GLOB ?)`, before, api.StoreReplaced, api.ArchiveNote+"*")
}

// Tidy keeps the store bounded: once an hour it drops old internal records and,
// a batch at each call, applies the retention setting.
func Tidy(c *roster.Call) {
	if c.Now.Sub(store.Value[api.Time](c.Tx, "SELECT tidied_at FROM upkeep")).Abs() < tidyEvery {
		return
	}
	var next int64
	if before := c.Now.Add(-c.Settings.Retention); c.Settings.Retention > 0 && (c.Settings.ArchivePath == "" || isArchived(c.Tx, before)) {
		next = Prune(c.Tx, before, store.Value[int64](c.Tx, "SELECT pruned_to FROM upkeep"), false).Next
	}
	c.Exec("UPDATE upkeep SET pruned_to = ?", next)
	if next != 0 {
		return
	}
	// An experiment's number stays used, and a forced release stays on record.
	c.Exec(
		"DELETE FROM claims WHERE ended_at BETWEEN 1 AND ? AND kind != ? AND authority = '' AND ended_how != 'done'",
		c.Now.Add(-keepEnded),
		api.ExperimentClaim,
	)
	c.Exec("DELETE FROM attempts WHERE created_at < ?", c.Now.Add(-keepEnded))
	c.Exec("DELETE FROM contacts WHERE expires_at BETWEEN 1 AND ?", c.Now)
	c.Exec("DELETE FROM volume WHERE hour < ?", c.Now.Add(-48*time.Hour)/api.Time(time.Hour.Milliseconds()))
	c.Exec("DELETE FROM warnings WHERE agent_id IN (SELECT agent_id FROM sessions WHERE ended_at > 0)")
	if !c.FreePages() {
		c.Exec("UPDATE upkeep SET tidied_at = ?", c.Now)
	}
}
