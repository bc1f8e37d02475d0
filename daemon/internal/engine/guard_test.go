package engine_test

import (
	"slices"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

func (p party) targets(names ...string) api.GuardRequest {
	return api.GuardRequest{Targets: each(names, func(name string) api.Target {
		return api.Target{Written: name, Path: p.caller.Place.Checkout + "/" + name, Place: p.caller.Place}
	})}
}

func (p party) edit(names ...string) api.Verdict {
	p.w.t.Helper()
	return must(p, api.GuardEdit, p.targets(names...))
}

// outcome sums a verdict up.
func outcome(v api.Verdict) string {
	switch {
	case v.Deny:
		return "deny"
	case len(v.Obstacles) > 0:
		return "warn"
	}
	return "pass"
}

func traced(v api.Verdict) []string {
	unheard := slices.DeleteFunc(slices.Clone(v.Traces), func(t api.Trace) bool { return t.Heard })
	return each(unheard, func(t api.Trace) string { return t.Agent + " " + t.Path })
}

func TestOnlyAnExclusiveClaimInTheSameCheckoutDeniesAnEdit(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	id := ana.claim("src/**/*.go").Claim.ID
	must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: ana.paths("docs/"), Shared: true})
	twice := func(p party, name string) []string { return []string{outcome(p.edit(name)), outcome(p.edit(name))} }

	listed(t, "claimed", twice(bob, "src/a/x.go"), "deny", "deny")
	listed(t, "by its holder", twice(ana, "src/a/x.go"), "pass", "pass")
	listed(t, "beside it", twice(bob, "src/a/x.md"), "pass", "pass")
	listed(t, "shared", twice(bob, "docs/x.md"), "warn", "pass")
	listed(t, "in a worktree inside the checkout", twice(bob.inWorktree(app+"/src/tree"), "src/x.go"), "warn", "pass")
	equal(t, "in a plain directory or repository below it", outcome(must(bob, api.GuardEdit, w.script(app+"/src/nested").targets("x.go"))), "deny")
	equal(t, "who", bob.edit("ok.txt", "src/x.go").Obstacles[0].Holder, "ana")
	listed(t, "a denied edit leaves no trace", traced(ana.edit("ok.txt")))

	ana.release(id)
	mentions(t, bob.unread()[0], "try again")
	listed(t, "released", twice(bob, "src/b.go"), "pass", "pass")
	ana.claim("src/")
	ana.exit()
	listed(t, "its holder dead", twice(bob, "src/b.go"), "pass", "pass")
}

func TestTheGuardCanBeSoftenedOrTurnedOff(t *testing.T) {
	for setting, want := range map[string]string{"warn": "warn", "off": "pass"} {
		w := newWorld(t, func(s *configs.Settings) { s.EditGuard = setting })
		ana, bob := w.sleeper("ana"), w.sleeper("bob")
		ana.claim("x")
		ana.edit("x")
		equal(t, setting, outcome(bob.edit("x")), want)
		sweep := must(bob, api.GuardGit, api.GitRequest{Checkout: app, Key: "stash"})
		equal(t, setting+": a sweep is denied", sweep.Deny, false)
		equal(t, setting+": a sweep is warned of", len(sweep.Traces) > 0, setting == "warn")
	}
}

func TestC5UnclaimedWorkIsWarnedOfOnce(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	ana.edit("x", "y")
	pending := bob.edit("x").Traces[0].ID
	must(bob, api.ConfirmTraces, api.Confirmation{Clean: []int64{pending}}) // it has not reached the file yet, and is kept
	w.pass(10 * time.Minute)
	listed(t, "in another checkout", traced(bob.inWorktree("/elsewhere").edit("x")))
	v := bob.edit("x", "y")
	listed(t, "traces", traced(v), "ana x", "ana y")
	must(bob, api.ConfirmTraces, api.Confirmation{Uncommitted: []int64{v.Traces[0].ID}, Clean: []int64{v.Traces[1].ID}})
	listed(t, "again", traced(bob.edit("x", "y")))
	listed(t, "a third agent", traced(w.sleeper("cy").edit("x", "y")), "ana x", "bob x", "bob y")
}

func TestC5ASweepIsDeniedOnce(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	sweep := func(key string, scope ...string) api.Verdict {
		return must(bob, api.GuardGit, api.GitRequest{Checkout: app, Key: key, Scope: bob.paths(scope...)})
	}
	bob.edit("mine")
	equal(t, "of its own work", sweep("stash").Deny, false)
	ana.edit("src/x")
	equal(t, "of another directory", sweep("add docs", "docs/").Deny, false)
	v := sweep("add src", "src/")
	listed(t, "traces", traced(v), "ana src/x")
	must(bob, api.ConfirmTraces, api.Confirmation{Key: "add src", Uncommitted: []int64{v.Traces[0].ID}})
	equal(t, "repeated", sweep("add src", "src/").Deny, false)
	equal(t, "another command", sweep("stash").Deny, true)
	w.pass(10 * time.Minute)
	equal(t, "much later", sweep("add src", "src/").Deny, true)
	ana.exit()
	equal(t, "a dead agent's work", sweep("stash").Deny, false)
}

func TestACommitIsBlockedOnlyForAnAgent(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.manual(app, "ana"), w.manual(app, "bob")
	ana.claim("x")
	for want, p := range map[string]party{"pass": ana, "deny": bob, "warn": w.person(app)} {
		equal(t, "the commit of "+p.name(), outcome(must(p, api.GuardCommit, p.targets("x"))), want)
	}
}

func TestADeferredWarningIsGivenOnceByTheNextHookThatCanSpeak(t *testing.T) {
	w := newWorld(t)
	bob := w.sleeper("bob")
	must(bob, api.DeferWarning, api.Warning{Text: "careful"})
	equal(t, "to a subagent", bob.event(api.AttendRequest{Moment: api.AfterTool, Silent: true}).Warning, "")
	equal(t, "at the turn's end", bob.event(api.AttendRequest{Moment: api.TurnEnd}).Warning, "careful")
	equal(t, "state, with the turn extended", bob.find("bob").Presence.State, api.Busy)
	equal(t, "again", bob.event(api.AttendRequest{Moment: api.Prompt}).Warning, "")
}

func TestEveryFileOfACommitIsNamed(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.manual(app, "ana"), w.manual(app, "bob")
	ana.claim("src/")
	v := must(bob, api.GuardCommit, bob.targets("src/a", "free", "src/b"))
	listed(t, "files", each(v.Obstacles, func(o api.Obstacle) string { return o.Written }), "src/a", "src/b")
}
