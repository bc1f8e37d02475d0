package engine_test

import (
	"database/sql"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// eachJump runs a test for jumps of hours and of years, forwards and backwards.
func eachJump(t *testing.T, test func(t *testing.T, jump time.Duration)) {
	for name, jump := range map[string]time.Duration{
		"hours ahead": 5 * time.Hour, "years ahead": 3650 * day, "hours back": -5 * time.Hour, "years back": -3650 * day,
	} {
		t.Run(name, func(t *testing.T) { test(t, jump) })
	}
}

func (w *world) rows(table string) (count int) {
	db, err := sql.Open("sqlite", w.path)
	check(w.t, err)
	defer db.Close()
	check(w.t, db.QueryRow("SELECT count(*) FROM "+table).Scan(&count))
	return count
}

func TestAClockJumpNeitherJamsNorLiftsTheLimitsOnSending(t *testing.T) {
	eachJump(t, func(t *testing.T, jump time.Duration) {
		w := newWorld(t, func(s *configs.Settings) { s.RateLimit = 2 })
		ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
		for range 2 {
			first := ana.send("one", "raj")
			equal(t, "a repeat", ana.send("one", "raj").ID, first.ID)
			ana.send("two", "raj")
			refusal := refused(ana, api.Send, api.SendRequest{Body: "three", To: []string{"raj"}}, api.RateLimited)
			equal(t, "the wait", refusal.RetryAfterSeconds, 60)
			w.pass(jump)
		}
		listed(t, "the mail, in the order that it was sent", raj.unread(), "one", "two", "one", "two")
	})
}

func TestAClockJumpExpiresOnlyWhatItPasses(t *testing.T) {
	eachJump(t, func(t *testing.T, jump time.Duration) {
		w := newWorld(t, unlimited)
		ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
		briefly := func(body string) int64 {
			return must(ana, api.Send, api.SendRequest{Body: body, To: []string{"raj"}, TTL: new(time.Hour)}).ID
		}
		ana.send("lasting", "raj")
		before := briefly("before")
		w.pass(jump)
		after := briefly("after")
		w.pass(time.Hour)
		listed(t, "mail from after the jump", ana.receipts(after), "spooled", "raj expired")

		// Putting the clock right revives nothing.
		w.pass(-jump - time.Hour)
		if jump > 0 {
			listed(t, "unread", raj.unread(), "lasting")
			listed(t, "what its sender can see", ana.receipts(before), "spooled", "raj expired")
		} else {
			listed(t, "unread", raj.unread(), "lasting", "before")
		}
	})
}

func TestAClockJumpGivesNoPathTwoHolders(t *testing.T) {
	eachJump(t, func(t *testing.T, jump time.Duration) {
		w := newWorld(t)
		ana, raj := w.prompted(app, "a"), w.prompted(app, "r")
		ana.prompt("a") // the claim of one that is idle would give way
		ana.claim("for the session")
		must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: ana.paths("for an hour"), TTL: time.Hour})
		for _, move := range []time.Duration{jump, -jump} {
			w.pass(move)
			w.sweep()
			equal(t, "whether a live session lost its claim", raj.claim("for the session").Ready(), false)
			equal(t, "whether the timed claim was lost", raj.claim("for an hour").Ready(), jump > 0)
			equal(t, "claims in force", len(w.claims()), 2)
		}
		if jump > 0 {
			mentions(t, ana.unread()[0], "has expired")
		}
		w.pass(jump)
		ana.exit()
		equal(t, "whether a dead owner's paths are free", raj.claim("for the session", "for an hour").Ready(), true)
	})
}

func TestAClockJumpAndASweepLoseNoUnreadMail(t *testing.T) {
	eachJump(t, func(t *testing.T, jump time.Duration) {
		w := newWorld(t, unlimited, func(s *configs.Settings) { s.Retention = 30 * day })
		ana, raj := w.manual(app, "ana"), w.prompted(app, "r")
		name := raj.name()
		read := ana.send("read", name).ID
		raj.markRead(read)
		ana.send("unread", name)
		for _, move := range []time.Duration{jump, -jump} {
			w.pass(move)
			w.sweep()
			listed(t, "unread", raj.unread(), "unread")
			equal(t, "its name", raj.name(), name)
			equal(t, "whether it is here", ana.find(name).Presence.Here(), true)
		}
		equal(t, "whether retention took the read mail", len(ana.search("read")) == 0, jump > 30*day)
	})
}

// A laptop that sleeps between a lost answer and the retry sees such a jump.
func TestARetryAcrossAClockJumpHappensOnce(t *testing.T) {
	eachJump(t, func(t *testing.T, jump time.Duration) {
		w := newWorld(t, unlimited)
		ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
		trying := ana.through(retrying{w.engine, "send"})
		first := trying.send("once", "raj")
		w.pass(jump)
		w.sweep()
		ana.send("meanwhile", "raj")
		equal(t, "the retry's message", trying.send("once", "raj").ID, first.ID)
		listed(t, "mail", raj.unread(), "once", "meanwhile")
	})
}

func TestTheInternalTablesStayBoundedAfterAClockJump(t *testing.T) {
	eachJump(t, func(t *testing.T, jump time.Duration) {
		w := newWorld(t, unlimited)
		w.script(app).send("before")
		w.pass(jump)
		w.script(app).send("after")
		w.tamper(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
			INSERT INTO requests (id, created_at, result) SELECT i, created_at, result FROM n, (SELECT * FROM requests ORDER BY rowid DESC LIMIT 1)`)
		w.pass(2 * time.Hour)
		w.sweep()
		equal(t, "events", len(w.events(0)), 0)
		if kept := w.rows("requests"); kept > 100 {
			t.Errorf("%d requests are kept", kept)
		}
	})
}

func TestAnInterruptedTurnLapsesAfterAClockJump(t *testing.T) {
	eachJump(t, func(t *testing.T, jump time.Duration) {
		w := newDaemonWorld(t)
		raj := w.sleeper("raj")
		raj.at(api.Prompt) // no hook marks its end
		w.pass(jump)
		w.pass(10 * time.Minute)
		differ(t, "its presence", w.script(app).find("raj").Presence.State, api.Busy)
	})
}

func TestASweepIsDeniedAgainAfterAClockJump(t *testing.T) {
	eachJump(t, func(t *testing.T, jump time.Duration) {
		w := newWorld(t)
		bob := w.sleeper("bob")
		checkout := api.Checkout{Place: bob.caller.Place}
		repeatable := func() []string {
			return must(bob, api.SurveyCheckout, api.SurveyRequest{Checkout: checkout, Cautions: true}).Cautions
		}
		must(bob, api.RecordChanges, api.RecordRequest{Checkout: checkout, Cautioned: []string{"denied stash"}})
		listed(t, "what may be repeated", repeatable(), "denied stash")
		w.pass(jump)
		listed(t, "after the jump", repeatable())
	})
}
