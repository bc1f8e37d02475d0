package engine_test

import (
	"testing"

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
		equal(t, setting, outcome(bob.edit("x")), want)
	}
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
