// Package engine implements every operation of daemon/api on one store. The
// daemon runs it, and so does any client that finds no daemon, so every rule
// lives inside a transaction and none in this process's memory. It imports the
// other packages of daemon/internal, and the leaves.
package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// Options configure an [Engine].
type Options struct {
	Database string
	Settings configs.Settings
	// Profile reads what a harness records about a session. It may be nil.
	Profile func(harness, file string) (api.Profile, bool)
	// Attended promises that the owner calls Sweep and Poll regularly, and sends
	// the wakes. Otherwise writers sweep and waiters poll for themselves.
	Attended bool

	// RecordPatience is how long a guard's verdict waits for its record. The default is a tenth of a second.
	RecordPatience time.Duration
	// Delegate, if set, starts a process that will migrate a store of an older format.
	Delegate func()
	// Now, Check and HasStarted stand in for the clock and the kernel in tests.
	Now   func() time.Time
	Check func(api.Process) local.Liveness

	HasStarted func(parent local.Process, after int64, variable string) bool
}

// An Engine is an [api.Service] on a database file.
type Engine struct {
	store    *store.Store
	attended bool
	settings atomic.Pointer[configs.Settings]
	profile  func(harness, file string) (api.Profile, bool)
	link     atomic.Pointer[api.Link]
	presence presenceCache
	events   eventSignal

	hasStarted     func(parent local.Process, after int64, variable string) bool
	recordPatience time.Duration
	recording      sync.WaitGroup
}

// New returns an engine. It opens its database at the first request.
func New(opts Options) *Engine {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Check == nil {
		pulses := local.Pulses(configs.Paths{Database: opts.Database}.Pulses())
		opts.Check = func(p api.Process) local.Liveness { return pulses.Check(local.Process(p)) }
	}
	if opts.Profile == nil {
		opts.Profile = func(string, string) (api.Profile, bool) { return api.Profile{}, false }
	}
	e := &Engine{store: store.New(opts.Database, opts.Now), attended: opts.Attended, profile: opts.Profile, recordPatience: opts.RecordPatience}
	e.store.Delegate, e.presence.check = opts.Delegate, opts.Check
	if e.hasStarted = opts.HasStarted; e.hasStarted == nil {
		e.hasStarted = local.HasStarted
	}
	e.Configure(opts.Settings)
	return e
}

// Configure replaces the settings, from the next transaction on.
func (e *Engine) Configure(s configs.Settings) { e.settings.Store(&s) }

// Close closes the database, once the guards' records are written or given up.
func (e *Engine) Close() error {
	e.recording.Wait()
	return e.store.Close()
}

// Do implements [api.Service].
func (e *Engine) Do(ctx context.Context, req api.Request) (json.RawMessage, error) {
	op, ok := operations()[req.Op]
	if !ok || req.Revision > api.Revision {
		return nil, api.Errorf(api.VersionSkew, "this version of agent-mail is too old for the request %q; run 'agent-mail restart'", req.Op)
	}
	req.Caller = withProcesses(req.Caller)
	run, err := op.bind(req)
	if err != nil {
		return nil, err
	}
	if op.is(verdict) {
		return e.judge(ctx, req.Caller, run)
	}
	var deadline <-chan time.Time
	if req.Wait > 0 {
		deadline = time.After(req.Wait)
	}
	for {
		changed, looked := e.events.next(), time.Now()
		e.prepare(ctx, req.Caller, op, run)
		result, ready, err := e.decide(ctx, req, op, run)
		if err != nil || ready || req.Wait <= 0 {
			return result, err
		}
		if again, err := e.awaitChange(ctx, op, changed, deadline); !again {
			return result, err
		}
		if op.is(patient) {
			time.Sleep(patientGap - time.Since(looked))
		}
	}
}

// once runs a request in one transaction.
func (e *Engine) once(ctx context.Context, req api.Request, op operation, run boundOperation,
	granted roster.Grant) (encoded json.RawMessage, ready bool, err error) {
	transaction := e.store.View
	switch {
	case op.mutation && !op.is(unsynced):
		transaction = e.store.Update
	case req.Caller.Via == api.ViaHook:
		transaction = e.store.HurriedView
	}
	var refusal roster.Recorded
	err = e.transact(ctx, transaction, func(c *roster.Call) error {
		c.Caller, c.World.Granted = req.Caller, granted
		c.Caller.Via = cmp.Or(c.Caller.Via, api.ViaInternal)
		c.FollowMove()
		c.NotePlace()
		if op.is(cached) && !c.Writing() {
			c.World.Check = func(p api.Process) local.Liveness { return e.presence.recent(p, c.Now) }
		}
		if req.ID != "" {
			encoded = store.Value[[]byte](c.Tx, "SELECT result FROM requests WHERE id = ?", req.ID)
			if encoded != nil {
				ready = true
				return nil
			}
		}
		result, err := run.do(c)
		refusal, _ = errors.AsType[roster.Recorded](err)
		if refusal.Err != nil {
			return nil
		}
		if err != nil {
			return err
		}
		c.NoteFolder()
		awaited, ok := result.(api.Awaited)
		ready = !ok || awaited.Ready()
		if encoded, err = json.Marshal(result); err != nil {
			return err
		}
		if req.ID != "" && (c.LastEmitted() != 0 || !op.is(polled)) {
			c.Exec("INSERT INTO requests VALUES (?, ?, ?)", req.ID, c.Now, []byte(encoded))
		}
		return nil
	})
	return encoded, ready, cmp.Or(err, refusal.Err)
}

func (e *Engine) newCall(tx *store.Tx) *roster.Call {
	return &roster.Call{
		Tx: tx, Settings: e.settings.Load(), Keeper: roster.Keepers{mail.Keeper{}, claims.Keeper{}},
		World: roster.World{Check: askOnce(e.presence.check), HasStarted: e.hasStarted, Profile: e.profile, Waking: e.attended, Link: e.Link()},
	}
}

// transact runs fn after settling what is due, and then wakes the waiters.
func (e *Engine) transact(ctx context.Context, transaction func(context.Context, func(*store.Tx) error) error, fn func(*roster.Call) error) error {
	var lastEvent int64
	err := transaction(ctx, func(tx *store.Tx) error {
		c := e.newCall(tx)
		mail.Settle(c)
		claims.Settle(c)
		if !e.attended && c.Writing() {
			sweepIfDue(c)
		}
		err := fn(c)
		lastEvent = tx.LastEmitted()
		return err
	})
	if err == nil && lastEvent != 0 {
		e.events.saw(lastEvent)
	}
	return err
}
