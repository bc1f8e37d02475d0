package engine_test

import (
	"strings"
	"testing"
	"time"

	"agentmail/daemon/api"
)

func TestOnlyThePersonHereWritesAsTheUser(t *testing.T) {
	w := newWorld(t, unlimited)
	bob, ana := w.manual(app, "bob"), w.prompted(app, "ana")
	via := func(way api.Via) party {
		p := w.script(app)
		p.caller = api.Caller{Via: way, Place: p.caller.Place}
		return p
	}
	afar := w.person(app)
	afar.caller = afar.caller.FromAfar()
	for name, c := range map[string]struct {
		sender party
		framed bool
	}{
		"a terminal":                 {w.person(app), true},
		"the dashboard":              {via(api.ViaDashboard), true},
		"Slack":                      {via(api.ViaSlack), true},
		"a script":                   {w.script(app), false},
		"a session's tool":           {ana, false},
		"a terminal under a session": {w.shell(app, api.Shell{Terminal: true, Ancestors: []api.Process{w.spawn(), ana.host()}}), false},
		"a terminal with an id":      {w.shell(app, api.Shell{Terminal: true, IDs: []api.SessionID{{ID: "unknown"}}}), false},
		"the person as an agent":     {w.person(app).as(ana.name()), false},
		"a terminal elsewhere":       {afar, false},
	} {
		sent := must(c.sender, api.Send, api.SendRequest{To: []string{"bob"}, Body: name})
		equal(t, name, bob.message(sent.ID).FromUser, c.framed)
	}
}

func TestAnAgentAsksThePersonWhoseBroadcastWakes(t *testing.T) {
	w := newDaemonWorld(t, unlimited)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	for _, name := range []string{"user", "Human"} {
		equal(t, name, ana.send("May I?", name).Recipients[0].Name, api.Overseer)
	}
	ana.send("for everyone")
	w.pass(time.Minute)
	listed(t, "woken by a peer's broadcast", w.wakes())
	w.person(app).send("stop, all of you")
	w.pass(time.Minute)
	equal(t, "woken by the person's", len(w.wakes()), 1)
	equal(t, "the notice names the user", bob.event(api.AttendRequest{Moment: api.Prompt}).Mail.FromUser, true)
}

func TestAForgottenClaimGivesWayToAWaiter(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	bob.claim("a.go")
	must(bob, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: bob.paths("timed.go"), TTL: time.Hour})
	bob.claim("unwanted.go")
	w.pass(14 * time.Minute)
	equal(t, "granted after 14 minutes", ana.claim("a.go").Ready(), false)
	equal(t, "a claim with an end", ana.claim("timed.go").Ready(), false)
	w.pass(2 * time.Minute)
	w.sweep()
	equal(t, "claims left", len(w.claims()), 2)
	equal(t, "an edit under the other is denied", ana.edit("unwanted.go").Deny, false)
	mentions(t, strings.Join(ana.unread(), "\n"), "a.go")
	mentions(t, strings.Join(bob.unread(), "\n"), "a.go", "idle")
	equal(t, "granted after 16", ana.claim("a.go").Ready(), true)
	equal(t, "a claim with an end, then", ana.claim("timed.go").Ready(), false)
}

func TestAClaimStaysWithAHolderThatIsAtWorkOrAtADialog(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.atWork()
	bob.claim("a.go")
	w.pass(time.Hour)
	equal(t, "granted in a long turn", ana.claim("a.go").Ready(), false)
	bob.dialog(api.Asking, "a")
	w.pass(time.Hour)
	equal(t, "granted at a dialog", ana.claim("a.go").Ready(), false)
}

func TestThePersonForcesARelease(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.prompted(app, "ana"), w.manual(app, "bob")
	held := ids(ana.claim("a.go").Claim.ID)
	_, err := try(w.person(app), api.Release, api.ReleaseRequest{Selection: held})
	mentions(t, err.Error(), "--force")
	for _, other := range []party{bob, w.script(app)} {
		refused(other, api.Release, api.ReleaseRequest{Selection: held, Force: true}, api.Forbidden)
	}
	must(w.person(app), api.Release, api.ReleaseRequest{Selection: held, Force: true})
	equal(t, "claims left", len(w.claims()), 0)
	mentions(t, strings.Join(ana.unread(), "\n"), "a.go")
}

func TestOnlyThePersonHandsOnALiveAgentsWork(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.prompted(app, "ana"), w.prompted(app, "bob")
	ana.claim("a.go")
	req := api.TakeOverRequest{Name: ana.name()}
	refused(bob, api.TakeOver, req, api.Forbidden, "only the user")
	refused(w.script(app).as(bob.name()), api.TakeOver, req, api.Forbidden)
	equal(t, "claims handed on", len(must(w.person(app).as(bob.name()), api.TakeOver, req).Claims), 1)
	equal(t, "the old holder's edit is denied", ana.edit("a.go").Deny, true)
	mentions(t, strings.Join(ana.unread(), "\n"), "has taken over")
	mentions(t, strings.Join(bob.unread(), "\n"), "You have been given")
	equal(t, "who gets its mail", w.person(app).send("one", ana.name()).Recipients[0].Name, bob.name())
	equal(t, "who gets the answer to its own question", w.person(app).reply(ana.send("what next?", "user").ID, "two").Recipients[0].Name, ana.name())
}

// Codex keeps the old conversation loaded, in the same process.
func TestANewConversationIsNotLockedOutByTheOneThatItReplaces(t *testing.T) {
	w := newWorld(t)
	host := w.spawn()
	old, next := w.codex(app, host, "old"), w.codex(app, host, "new")
	old.prompt("old")
	old.claim("a.go")
	old.lease("1")
	old.lease("2")
	old.hook("old", api.AttendRequest{Moment: api.TurnEnd})
	next.prompt("new")
	equal(t, "denied while both are on show", next.edit("a.go").Deny, true)
	next.hook("new", api.AttendRequest{Moment: api.SessionStart, Displaces: true})
	equal(t, "denied once the old one is left", next.edit("a.go").Deny, false)
	equal(t, "its lease is granted", next.lease("1").Ready(), true)
	equal(t, "leases taken over", len(must(next, api.TakeOver, api.TakeOverRequest{Name: old.name()}).Claims), 1)
}
