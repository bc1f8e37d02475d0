package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Some operations take two transactions, to keep their slow part or their
// verdict away from the write lock.

const (
	// recordPatience is how long a verdict waits for its record, and recordLimit
	// how long that record goes on waiting for the lock.
	recordPatience = 100 * time.Millisecond
	recordLimit    = 3 * time.Second
)

// readOnly runs fn on the store as it is. Nothing is settled first, so no lock is needed unless the caller's checkout has just been moved.
func (e *Engine) readOnly(ctx context.Context, caller api.Caller, fn func(*roster.Call) error) error {
	moved := false
	look := func(ifMoved bool) error {
		return e.store.HurriedView(ctx, func(tx *store.Tx) error {
			c := e.newCall(tx)
			c.Caller, c.Looking = caller, true
			moved = c.HasMoved()
			if moved && !ifMoved {
				return nil
			}
			return fn(c)
		})
	}
	if err := look(false); err != nil || !moved {
		return err
	}
	briefly, cancel := context.WithTimeout(ctx, 3*recordPatience)
	defer cancel()
	_ = e.transact(briefly, e.store.HurriedView, func(c *roster.Call) error { // a later call follows it otherwise
		c.Caller = caller
		c.FollowMove()
		return nil
	})
	return look(true)
}

// judge runs a guard, whose verdict stands whether or not its record can be written.
func (e *Engine) judge(ctx context.Context, caller api.Caller, run boundOperation) (json.RawMessage, error) {
	var result any
	var record func(*roster.Call) error
	err := e.readOnly(ctx, caller, func(c *roster.Call) (err error) {
		result, err = run.do(c)
		record = c.Afterwards
		return err
	})
	if err != nil {
		return nil, err
	}
	if record != nil {
		recorded := make(chan struct{})
		e.recording.Go(func() {
			defer close(recorded)
			defer func() { _ = recover() }() // like any other fault, it costs only the record
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordLimit)
			defer cancel()
			_ = e.transact(ctx, e.store.HurriedView, func(c *roster.Call) error {
				c.Caller = caller
				return record(c)
			})
		})
		select {
		case <-recorded:
		case <-time.After(cmp.Or(e.recordPatience, recordPatience)):
		}
	}
	return json.Marshal(result)
}

// prepare does what an operation wants done before its own transaction. That
// transaction would meet any fault again, and is the one to report it.
func (e *Engine) prepare(ctx context.Context, caller api.Caller, op operation, run boundOperation) {
	switch {
	case run.survey != nil:
		_ = e.readOnly(ctx, caller, run.survey)
	case op.is(lengthy):
		_ = e.transact(ctx, e.store.View, func(c *roster.Call) error {
			c.Caller = caller
			_, err := c.Actor()
			return err
		})
	}
}
