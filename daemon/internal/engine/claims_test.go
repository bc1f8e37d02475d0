package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/resolve"
)

// paths reads each text as a glob, a directory with its slash, or a file, in the party's checkout.
func (p party) paths(texts ...string) []api.Path {
	return each(texts, func(text string) api.Path {
		path := api.Path{Checkout: p.caller.Place.Checkout, Path: strings.TrimSuffix(text, "/"), Kind: api.FilePath}
		if local.IsGlob(text) {
			path.Kind = api.GlobPath
		} else if strings.HasSuffix(text, "/") {
			path.Kind = api.DirectoryPath
		}
		return path
	})
}

func (p party) claim(texts ...string) api.Acquired {
	p.w.t.Helper()
	return must(p, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: p.paths(texts...)})
}

func (p party) lease(key string) api.Acquired {
	p.w.t.Helper()
	return must(p, api.Acquire, api.AcquireRequest{Kind: api.WorkLease, Type: "plan", Key: key})
}

func ids(id ...int64) api.Selection { return api.Selection{IDs: id} }

func (p party) release(id int64) {
	p.w.t.Helper()
	must(p, api.Release, api.ReleaseRequest{Selection: ids(id)})
}

func (p party) inWorktree(checkout string) party {
	p.caller.Place.Checkout = checkout
	return p
}

func (w *world) claims() []api.Claim {
	w.t.Helper()
	return must(w.script(app), api.ListClaims, api.ListClaimsRequest{}).Claims
}

func holders(conflicts []api.Conflict) []string {
	return each(conflicts, func(c api.Conflict) string { return c.Claim.Owner.Name })
}

func TestC1OneOfTwentyWinsAndTheRestAreToldWho(t *testing.T) {
	w := newWorld(t)
	results := make([]api.Acquired, 20)
	var racing sync.WaitGroup
	for i := range results {
		p := w.manual(app, fmt.Sprint("agent", i)).through(w.anotherEngine())
		racing.Go(func() { results[i] = p.claim("src/x.go") })
	}
	racing.Wait()
	equal(t, "claims", len(w.claims()), 1)
	winner := w.claims()[0].Owner.Name
	for i, result := range results {
		if fmt.Sprint("agent", i) != winner {
			listed(t, "told", holders(result.Conflicts), winner)
		}
	}
}

func TestC2ADeadOwnerBlocksNobodyButKeepsWhatNobodyTook(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	lost := must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: ana.paths("a"), TTL: time.Hour}).Claim
	kept := ana.claim("b").Claim
	ana.exit()
	equal(t, "condition", w.claims()[0].Condition, api.ConditionOwnerOffline)
	equal(t, "b is free", must(bob, api.CheckPaths, api.CheckRequest{Paths: bob.paths("b")}).Free, true)
	equal(t, "taken", bob.claim("a").Taken[0].ID, lost.ID)
	w.sweep()

	ana = w.prompted(app, "ana")
	equal(t, "after the resume, b is held by", bob.claim("b").Conflicts[0].Claim.ID, kept.ID)
	equal(t, "notices", len(ana.unread()), 1)
	mentions(t, ana.unread()[0], `was taken by "bob"`)

	ana.exit()
	w.sweep()
	w.pass(8 * 24 * time.Hour)
	w.sweep()
	listed(t, "a week on", each(w.claims(), func(k api.Claim) string { return k.Owner.Name }), "bob")
}

func TestC3AnAgentDoesNotConflictWithItself(t *testing.T) {
	w := newWorld(t)
	ana := w.sleeper("ana")
	first := ana.claim("src/").Claim
	differ(t, "a wider claim", ana.claim("src/a.go", "**/*.go").Claim.ID, first.ID)
	equal(t, "the same again", ana.claim("src/").Claim.ID, first.ID)
	ana.register("anna")
	equal(t, "a further identity's claim", ana.as("anna").claim("docs/*.md").Ready(), true)
	equal(t, "is the session's own", ana.claim("docs/x.md").Ready(), true)
}

func TestC4AHolderIsToldOnceOfLosingAClaim(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: ana.paths("a"), TTL: time.Minute})
	id := ana.claim("b").Claim.ID
	w.pass(time.Minute)
	refused(bob, api.Release, api.ReleaseRequest{Selection: ids(id)}, api.Forbidden, `"ana"`)
	refused(bob, api.Release, api.ReleaseRequest{Selection: ids(id), Recover: true, Authority: " "}, api.Forbidden, "live")
	must(bob, api.Release, api.ReleaseRequest{Selection: ids(id), Authority: "the user said so"})
	refused(ana, api.Release, api.ReleaseRequest{Selection: ids(id)}, api.NotFound, "forced")
	w.pass(time.Hour)
	w.sweep()

	notices := ana.unread()
	equal(t, "notices", len(notices), 2)
	mentions(t, notices[0], `("a") has expired`)
	mentions(t, notices[1], `"bob"`, "the user said so")
	listed(t, "wakes", w.wakes())
	end := must(bob, api.ListClaims, api.ListClaimsRequest{Ended: true}).Claims[1].End
	equal(t, "the record", *end, api.ClaimEnd{Time: end.Time, How: "forced", By: "bob", Authority: "the user said so"})
}

func TestAClaimIsWholeOrNothing(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	ana.claim("src/**/*.ts")
	result := bob.claim("free.go", "src/auth/*")
	equal(t, "the path in conflict", result.Conflicts[0].Path, "src/auth/*")
	equal(t, "the other is still free", ana.claim("free.go").Ready(), true)

	elsewhere := bob.inWorktree("/elsewhere").claim("src/auth/*")
	equal(t, "in another checkout", elsewhere.Ready(), true)
	listed(t, "with the overlap", holders(elsewhere.Overlaps), "ana")
	ana.lease("x")
	listed(t, "a lease holds in every checkout", holders(bob.inWorktree("/elsewhere").lease("x").Conflicts), "ana")
}

func TestARefusedAgentIsToldWhenTheHolderLetsGo(t *testing.T) {
	for name, letGo := range map[string]func(w *world, ana party, id int64){
		"released": func(_ *world, ana party, id int64) { ana.release(id) },
		"narrowed": func(_ *world, ana party, _ int64) {
			must(ana, api.Release, api.ReleaseRequest{Selection: api.Selection{Paths: ana.paths("a")}})
		},
		"expired": func(w *world, _ party, _ int64) { w.pass(time.Hour) },
		"exited":  func(_ *world, ana party, _ int64) { ana.exit() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newDaemonWorld(t)
			ana, bob := w.sleeper("ana"), w.sleeper("bob")
			id := must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: ana.paths("a", "b"), TTL: time.Hour}).Claim.ID
			bob.claim("a")
			bob.claim("a")
			letGo(w, ana, id)
			w.sweep()
			listed(t, "wakes", w.wakes(), "bob")
			equal(t, "its claim now", bob.claim("a").Ready(), true)
			equal(t, "notices", len(bob.unread()), 1)
			mentions(t, bob.unread()[0], `"ana"`, "try again")
		})
	}
}

func TestARefusedAgentIsToldWhenTheClaimIsTakenOrShared(t *testing.T) {
	for want, change := range map[string]func(w *world, ana party){
		"is over (taken)": func(w *world, ana party) {
			cy := w.sleeper("cy")
			ana.exit()
			cy.claim("b")
		},
		"is now shared": func(_ *world, ana party) {
			must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: ana.paths("a", "b"), Shared: true})
		},
	} {
		w := newWorld(t)
		ana, bob := w.sleeper("ana"), w.sleeper("bob")
		ana.claim("a", "b")
		bob.edit("a")
		change(w, ana)
		w.sweep()
		equal(t, "notices", len(bob.unread()), 1)
		mentions(t, bob.unread()[0], want)
		equal(t, "the edit is denied", bob.edit("a").Deny, false)
	}
}

func TestAManualOwnersClaimLastsADayUnlessRenewed(t *testing.T) {
	w := newWorld(t)
	script := w.script(app)
	request := api.AcquireRequest{Kind: api.PathClaim, Paths: script.paths("a")}
	refused(script, api.Acquire, request, api.AgentNotRegistered, "--owner")
	request.Owner = "nightly job"
	k := must(script, api.Acquire, request).Claim
	equal(t, "owner", k.Owner.Name+" "+k.Owner.Status, "nightly-job manual")
	equal(t, "listed by its label", len(must(script, api.ListClaims, api.ListClaimsRequest{Owner: "cli:Nightly Job"}).Claims), 1)

	w.pass(23 * time.Hour)
	must(script, api.Renew, api.RenewRequest{Selection: api.Selection{Acting: request.Acting, All: true}})
	w.pass(23 * time.Hour)
	equal(t, "renewed", len(w.claims()), 1)
	w.pass(time.Hour)
	equal(t, "a day later", len(w.claims()), 0)
}

func TestExperimentNumbersAndConditions(t *testing.T) {
	w := newWorld(t)
	root, other := t.TempDir(), t.TempDir()
	ana := w.prompted(root, "ana")
	look := func(p party) api.AcquireRequest {
		req, err := resolve.Site{Place: p.caller.Place}.Experiment(api.AcquireRequest{Kind: api.ExperimentClaim})
		check(t, err)
		req.Looked = api.At(w.now())
		return req
	}
	next := func(p party) *api.Claim {
		w.pass(time.Second)
		return must(p, api.Acquire, look(p)).Claim
	}
	write := func(path string) {
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, nil, 0o600))
	}
	conditions := func() []api.Condition {
		held := must(ana, api.ListClaims, api.ListClaimsRequest{}).Claims
		resolve.Examine(held)
		return each(held, func(k api.Claim) api.Condition { return k.Condition })
	}
	_, err := resolve.Site{Place: ana.caller.Place}.Experiment(api.AcquireRequest{})
	equal(t, "whether a notebook with no experiments is refused", api.Is(err, api.InvalidArgument), true)
	for _, name := range []string{"EXP-007-warm-up.md", "EXP-3.md", "EXP-900.txt"} {
		write(filepath.Join(root, "experiments", name))
		write(filepath.Join(other, "experiments", name))
	}
	eight, nine := next(ana), next(ana)
	listed(t, "numbers", []string{eight.Key, nine.Key}, "EXP-008", "EXP-009")
	write(filepath.Join(root, "experiments", "EXP-009-x.md"))
	ana.claim("missing.go")
	ana.claim("experiments/", "*.new")
	must(ana, api.Acquire, api.AcquireRequest{Kind: api.WorkLease, Type: "plan", Key: "p", Source: filepath.Join(root, "gone.md")})
	listed(t, "conditions", conditions(), api.ConditionAwaiting, api.ConditionMaterialized, api.ConditionTargetAbsent, api.ConditionHealthy, api.ConditionSourceMissing)

	ana.release(nine.ID)
	equal(t, "in a worktree that lacks the file", next(ana.inWorktree(other)).Key, "EXP-010")

	stale := look(ana)
	eleven := next(ana)
	write(filepath.Join(root, "experiments", "EXP-011.md"))
	ana.release(eleven.ID)
	equal(t, "after a file that the caller had not seen", must(ana, api.Acquire, stale).Claim.Key, "EXP-012")
	w.setLiveness(ana.host(), local.Unverifiable)
	equal(t, "unseen owner", conditions()[0], api.ConditionOwnerUnverifiable)
	refused(w.script(root), api.Release, api.ReleaseRequest{Selection: ids(eight.ID), Recover: true}, api.Forbidden, "unverifiable")
	ana.exit()
	equal(t, "recovery", must(w.script(root), api.Release, api.ReleaseRequest{Selection: ids(eight.ID), Recover: true}).Claims[0].End.How, "recovered")
}

func TestASlotBelongsToItsCommand(t *testing.T) {
	w := newWorld(t)
	script := w.script(app)
	first, second := w.spawn(), w.spawn()
	slot := func(p api.Process) api.AcquireRequest {
		return api.AcquireRequest{Kind: api.BuildSlot, Key: "build", Process: &p, Waiting: true}
	}
	equal(t, "the first", must(script, api.Acquire, slot(first)).Ready(), true)
	listed(t, "the same owner's second", holders(must(script, api.Acquire, slot(second)).Conflicts), "cli")

	// A death makes no event, and the waiter must notice it all the same.
	time.AfterFunc(10*time.Millisecond, func() { w.setLiveness(first, local.Dead) })
	got, err := api.Await(context.Background(), api.Acquire, w.engine, script.caller, slot(second), time.Minute)
	check(t, err)
	script.release(got.Claim.ID)
	equal(t, "messages", w.stored(), 0)
}

func TestClaimLimits(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	var many []string
	for i := range api.MaxClaimPaths + 1 {
		many = append(many, fmt.Sprint("src/", i))
	}
	slow := "*" + strings.Repeat("a", 50)
	ana.claim("slow/" + slow + strings.Repeat("{b,c}", 8) + "?")
	for i := range 50 {
		ana.claim(fmt.Sprintf("**/*.ext%d", i))
	}
	for words, texts := range map[string][]string{
		"1000": many, "1 KiB": {strings.Repeat("a", 1025)}, "256": {strings.Repeat("{a,b}", 9)}, "intricate": {"slow/" + slow + strings.Repeat("{d,e}", 8) + "?"},
	} {
		refused(bob, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: bob.paths(texts...)}, api.LimitExceeded, words)
	}
	refused(bob, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: bob.paths("../x")}, api.InvalidArgument)
	equal(t, "just under", bob.claim(many[1:]...).Ready() && bob.claim("d/"+strings.Repeat("a", 1022)).Ready(), true)
}

func TestAFileInANestedRepositoryHasOneHolder(t *testing.T) {
	w := newWorld(t)
	outer, inner, beside := w.manual(app, "outer"), w.manual(app+"/sub", "inner"), w.manual(app+"-sub", "beside")
	outer.claim("sub/f", "**/*.md")
	inner.claim("src/*.go")
	for _, test := range []struct {
		who  party
		path string
		want []string
	}{
		{inner, "f", []string{"outer"}}, {inner, "docs/", []string{"outer"}}, {inner, "g", nil},
		{outer, "sub/src/a.go", []string{"inner"}}, {outer, "sub/src/", []string{"inner"}}, {outer, "src/a.go", nil},
		{beside, "f", nil},
	} {
		listed(t, test.who.name()+" claiming "+test.path, holders(test.who.claim(test.path).Conflicts), test.want...)
	}
}

func TestAnUnansweredRequestGivesNothingToARequesterThatHasExited(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	must(bob, api.RequestTransfer, api.TransferRequest{Claim: ana.lease("x").Claim.ID})
	bob.exit()
	w.pass(5 * time.Minute)
	equal(t, "holder", w.claims()[0].Owner.Name, "ana")
}
