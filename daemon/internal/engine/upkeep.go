package engine

import (
	"context"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/internal/upkeep"
)

const (
	unattendedSweep = time.Minute
	// keepRequests is far longer than any client goes on retrying.
	keepRequests = 10 * time.Minute
	// The newest stay whatever their age, since the clock may jump between a try and its retry.
	lastRequests = 100
	// Events stay for the slowest plugin, within these bounds.
	keepEventsAtLeast = time.Hour
	keepEventsAtMost  = 30 * 24 * time.Hour
	// pruneBatch keeps one sweep from holding the write lock for long.
	pruneBatch = 20_000
)

// Sweep expires mail, ends dead sessions and prunes the internal tables. When
// there is nothing to do it writes nothing.
func (e *Engine) Sweep(ctx context.Context) error {
	return e.transact(ctx, e.store.View, func(c *roster.Call) error {
		sweep(c, true)
		dropLink(c) // only a daemon is sure to have read the setting
		mail.FlagDueWakes(c)
		return nil
	})
}

// sweepIfDue lets writers do the upkeep of a store that has no daemon.
func sweepIfDue(c *roster.Call) {
	if c.Now.Sub(store.Value[api.Time](c.Tx, "SELECT swept_at FROM upkeep")).Abs() >= unattendedSweep {
		c.Exec("UPDATE upkeep SET swept_at = ?", c.Now)
		sweep(c, false)
	}
}

func sweep(c *roster.Call, attended bool) {
	c.Sweep(attended)
	mail.Sweep(c)
	claims.Sweep(c)
	sweepNotes(c)
	upkeep.Tidy(c)
	// Age counts both ways, or one row from before a clock was set back would keep all those behind it.
	prune(c, "requests", "created_at NOT BETWEEN ? AND ? AND rowid <= (SELECT max(rowid) FROM requests) - ?",
		c.Now.Add(-keepRequests), c.Now.Add(keepRequests), lastRequests)
	prune(c, "events", "created_at NOT BETWEEN ? AND ? AND (created_at < ? OR id <= coalesce((SELECT min(event_id) FROM cursors), id))",
		c.Now.Add(-keepEventsAtLeast), c.Now.Add(keepEventsAtLeast), c.Now.Add(-keepEventsAtMost))
}

// prune deletes old rows from a table that is filled in order of time, so that
// its first row says whether there are any.
func prune(c *roster.Call, table, isOld string, args ...any) {
	if store.Value[bool](c.Tx, "SELECT "+isOld+" FROM "+table+" ORDER BY rowid LIMIT 1", args...) {
		c.Exec("DELETE FROM "+table+" WHERE "+isOld+" AND rowid < (SELECT min(rowid) FROM "+table+") + ?", append(args, pruneBatch)...)
	}
}

func checkStore(c *roster.Call, _ api.None) (api.None, error) {
	// The value must differ, or SQLite would see no need to write.
	c.Exec("UPDATE upkeep SET checked_at = max(?, checked_at + 1)", c.Now)
	c.NeedRoom() // so small a write may fit where a send does not
	return api.None{}, nil
}

// Verify checks the store's invariants, and describes each one that is broken.
func (e *Engine) Verify(ctx context.Context) (problems []string, err error) {
	checks, err := upkeep.Examine(ctx, e.store)
	for _, check := range checks {
		problems = append(problems, check.Problems...)
	}
	return problems, err
}
