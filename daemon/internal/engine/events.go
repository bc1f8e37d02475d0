package engine

import (
	"context"
	"sync"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// eventSignal tells waiters that the event log has moved.
type eventSignal struct {
	mu     sync.Mutex
	latest int64
	signal chan struct{}
}

// next returns a channel that closes at the next change.
func (c *eventSignal) next() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.signal == nil {
		c.signal = make(chan struct{})
	}
	return c.signal
}

func (c *eventSignal) saw(event int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if event != c.latest && c.signal != nil {
		close(c.signal)
		c.signal = nil
	}
	c.latest = event
}

// How soon a waiter with no daemon notices mail.
const (
	unattendedPoll = 50 * time.Millisecond
	patientPoll    = time.Second
)

// patientGap keeps a burst of events from costing a look for each, in every open session.
const patientGap = 200 * time.Millisecond

// recheckEvery is how soon a waiter for a claim notices that its holder has died.
const recheckEvery = 500 * time.Millisecond

// awaitChange reports whether something changed before the deadline.
func (e *Engine) awaitChange(ctx context.Context, op operation, changed <-chan struct{}, deadline <-chan time.Time) (bool, error) {
	var poll, recheck <-chan time.Time
	if op.is(restless) {
		recheck = time.After(recheckEvery)
	}
	switch {
	case e.attended:
	case op.is(patient):
		poll = time.Tick(patientPoll)
	default:
		poll = time.Tick(unattendedPoll)
	}
	for {
		select {
		case <-changed:
			return true, nil
		case <-recheck:
			return true, nil
		case <-deadline:
			return false, nil
		case <-ctx.Done():
			return false, ctx.Err()
		case <-poll:
			if err := e.Poll(ctx); err != nil {
				return false, err
			}
		}
	}
}

const selectLatestEvent = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0)"

// Poll notices what other processes have committed, and wakes the waiters.
func (e *Engine) Poll(ctx context.Context) error {
	return e.store.View(ctx, func(tx *store.Tx) error {
		e.events.saw(store.Value[int64](tx, selectLatestEvent))
		return nil
	})
}

func listEvents(c *roster.Call, req api.EventsRequest) (api.EventList, error) {
	const batch = 500
	latest := store.Value[int64](c.Tx, selectLatestEvent)
	switch {
	case req.After < 0:
		req.After = latest
	case req.After > latest:
		req.After = 0 // the cursor is from a store that this one has replaced
	}
	return api.EventList{Latest: latest, Events: store.All(c.Tx, func(row store.Row) (e api.Event) {
		row.Scan(&e.ID, &e.Time, &e.Kind, &e.Project, &e.Agent, &e.Message)
		return e
	}, `SELECT e.id, e.created_at, e.kind, coalesce(p.key, ''), coalesce(a.name, ''), e.message_id
		FROM events e LEFT JOIN projects p ON p.id = e.project_id LEFT JOIN agents a ON a.id = e.agent_id
		WHERE e.id > ? ORDER BY e.id LIMIT ?`, req.After, batch)}, nil
}

// OpenCursors returns how far each plugin has got. A new one starts at the
// present, and the cursors of all others are dropped, so that a plugin that is
// turned off holds no events back and replays none when turned on.
func (e *Engine) OpenCursors(ctx context.Context, plugins []string) ([]int64, error) {
	cursors := make([]int64, len(plugins))
	return cursors, e.store.Update(ctx, func(tx *store.Tx) error {
		tx.Exec("DELETE FROM cursors WHERE plugin NOT IN (SELECT value FROM json_each(?))", store.List(plugins))
		for i, name := range plugins {
			tx.Exec("INSERT OR IGNORE INTO cursors VALUES (?, ("+selectLatestEvent+"))", name)
			cursors[i] = store.Value[int64](tx, "SELECT event_id FROM cursors WHERE plugin = ?", name)
		}
		return nil
	})
}

// SaveCursor records that a plugin has handled the events up to an id.
func (e *Engine) SaveCursor(ctx context.Context, plugin string, event int64) error {
	return e.store.View(ctx, func(tx *store.Tx) error {
		tx.Exec("REPLACE INTO cursors VALUES (?, ?)", plugin, event)
		return nil
	})
}
