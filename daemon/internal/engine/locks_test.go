package engine_test

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"testing"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/engine"
)

// lock takes the write lock, as another process would.
func (w *world) lock() (unlock func()) {
	db, err := sql.Open("sqlite", w.path)
	check(w.t, err)
	db.SetMaxOpenConns(1)
	_, err = db.Exec("BEGIN IMMEDIATE")
	check(w.t, err)
	unlock = sync.OnceFunc(func() { check(w.t, db.Close()) })
	w.t.Cleanup(unlock)
	return unlock
}

// hurried is an engine that does not wait for a verdict's record.
func (w *world) hurried() *engine.Engine {
	return w.anotherEngine(func(o *engine.Options) { o.RecordPatience = time.Nanosecond })
}

func TestTheGuardsNeedNoWriteLock(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	ana.claim("held")
	must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: ana.paths("expired"), TTL: time.Minute})
	w.pass(10 * time.Minute)
	ana.setProfile(api.Profile{Title: "renamed"})

	unlock, e := w.lock(), w.hurried()
	bob, stranger := bob.through(e), w.window(app).withID("new").through(e)
	equal(t, "a known session", outcome(bob.edit("held")), "deny")
	equal(t, "one that has no agent yet", outcome(stranger.edit("held")), "deny")
	equal(t, "the holder", outcome(ana.through(e).edit("held")), "pass")
	equal(t, "the holder, in a cleared conversation", outcome(ana.withID("cleared").through(e).edit("held")), "pass")
	equal(t, "a claim whose time is up", outcome(bob.edit("expired")), "pass")
	equal(t, "a commit", outcome(must(bob, api.GuardCommit, bob.targets("held"))), "deny")
	differ(t, "who asks of a checkout", must(bob, api.SurveyCheckout, api.SurveyRequest{Checkout: api.Checkout{Place: bob.caller.Place}}).Me, "")
	unlock()
}

func TestADenialIsRecordedOnceTheLockIsFree(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	id := ana.claim("held").Claim.ID
	unlock, e := w.lock(), w.hurried()
	equal(t, "verdict", outcome(bob.through(e).edit("held")), "deny")
	unlock()
	ana.release(id) // which may come before the record, or after it
	check(t, e.Close())
	mentions(t, bob.unread()[0], "try again")
}

func TestAClaimMadeDuringAComparisonIsNotMissed(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(ana party)
		holders   []string
	}{
		"made": {func(ana party) { ana.claim("new.go") }, []string{"ana", "ana"}},
		"narrowed": {func(ana party) {
			must(ana, api.Release, api.ReleaseRequest{Selection: api.Selection{Paths: ana.paths("old.go")}})
		}, nil},
		"released": {func(ana party) { ana.release(1) }, nil},
		"nothing":  {func(party) {}, []string{"ana"}},
	} {
		w := newWorld(t)
		ana, bob := w.sleeper("ana"), w.sleeper("bob")
		ana.claim("old.go", "old.md")
		w.pass(time.Second)
		// The clock is first read as the comparison's transaction begins.
		meanwhile := sync.OnceFunc(func() { test.meanwhile(ana) })
		e := w.anotherEngine(func(o *engine.Options) {
			o.Now = func() time.Time {
				meanwhile()
				return w.now()
			}
		})
		listed(t, name, holders(bob.through(e).claim("*.go").Conflicts), test.holders...)
	}
}

func TestPatternsAreComparedWithoutTheWriteLock(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	ana.claim("x.go")
	w.lock()
	ctx, cancel := context.WithCancel(t.Context())
	// With the lock held elsewhere, only a transaction that needs none can read the clock.
	e := w.anotherEngine(func(o *engine.Options) {
		o.Now = func() time.Time {
			cancel()
			return w.now()
		}
	})
	_, err := api.Acquire.Call(ctx, e, bob.caller, api.AcquireRequest{Kind: api.PathClaim, Paths: bob.paths("*.go")})
	equal(t, "the error", err, context.Canceled)
}

func TestARefusalDescribesAHundredClaimsAndCountsTheRest(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	var files []string
	for i := range 250 {
		files = append(files, fmt.Sprintf("src/%d.go", i))
	}
	must(ana, api.Reserve, api.AcquireRequest{Paths: ana.paths(files...)})
	got := bob.claim("**/*.go")
	equal(t, "listed and counted", fmt.Sprint(len(got.Conflicts), got.Unlisted), "100 150")
	equal(t, "each of many files", len(bob.edit(append(files, "free.go")...).Obstacles), 250)
}
