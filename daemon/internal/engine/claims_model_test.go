package engine_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentmail/daemon/api"
)

// The things to claim, each with the files or names that it covers.
var coverage = map[string][]string{
	"a/x.go": {"ax"}, "a/y.md": {"ay"}, "b/x.go": {"bx"}, "a/": {"ax", "ay"}, "*/*.go": {"ax", "bx"},
	"one": {"one"}, "two": {"two"},
}

type modelClaim struct {
	id           int64
	owner, thing string
	shared       bool
	expires      time.Time
}

type modelTransfer struct {
	id                        int64
	claim                     *modelClaim
	holder, requester, status string
	timeout                   time.Duration
	// deadline is when it is next looked at, and told when its holder heard of it.
	deadline, told time.Time
}

// claimModel states the rules of claims and transfers as plainly as they can be.
type claimModel struct {
	w         *world
	agents    map[string]party
	dead      map[string]bool
	claims    []*modelClaim
	transfers []*modelTransfer
}

func isLease(thing string) bool { return thing == "one" || thing == "two" }

func (m *claimModel) supersede(k *modelClaim) {
	for _, t := range m.transfers {
		if t.claim == k && t.status == "requested" {
			t.status = "superseded"
		}
	}
}

func (m *claimModel) end(k *modelClaim) {
	m.claims = slices.DeleteFunc(m.claims, func(other *modelClaim) bool { return other == k })
	m.supersede(k)
}

func (m *claimModel) handOver(t *modelTransfer, status string) {
	t.status, t.claim.owner = status, t.requester
	m.supersede(t.claim)
}

func (m *claimModel) living(t *rapid.T) (string, party) {
	name := rapid.SampledFrom([]string{"ana", "bob", "cy"}).Draw(t, "agent")
	if m.dead[name] {
		m.dead[name], m.agents[name] = false, m.w.prompted(app, name)
		m.tell(name)
	}
	return name, m.agents[name]
}

func (m *claimModel) tell(holder string) {
	for _, t := range m.transfers {
		if t.holder == holder && t.told.IsZero() {
			t.told = m.w.now()
		}
	}
}

func (m *claimModel) prompt(t *rapid.T) {
	name, p := m.living(t)
	p.prompt(name)
	m.tell(name)
}

func (m *claimModel) acquire(t *rapid.T) {
	name, p := m.living(t)
	want := &modelClaim{owner: name, thing: rapid.SampledFrom([]string{"a/x.go", "a/y.md", "b/x.go", "a/", "*/*.go", "one", "one", "two"}).Draw(t, "thing")}
	req := api.AcquireRequest{Kind: api.WorkLease, Type: "plan", Key: want.thing}
	if !isLease(want.thing) {
		want.shared = rapid.Bool().Draw(t, "shared")
		req = api.AcquireRequest{Kind: api.PathClaim, Paths: p.paths(want.thing), Shared: want.shared}
		if req.TTL = rapid.SampledFrom([]time.Duration{0, time.Minute}).Draw(t, "ttl"); req.TTL > 0 {
			want.expires = m.w.now().Add(req.TTL)
		}
	}
	var rivals []*modelClaim
	var blockers []string
	for _, k := range m.claims {
		overlaps := slices.ContainsFunc(coverage[k.thing], func(file string) bool { return slices.Contains(coverage[want.thing], file) })
		if overlaps && k.owner != name && (!k.shared || !want.shared) {
			if rivals = append(rivals, k); !m.dead[k.owner] {
				blockers = append(blockers, k.owner)
			}
		}
	}
	got := must(p, api.Acquire, req)
	listed(t, "conflicts", holders(got.Conflicts), blockers...)
	if len(blockers) > 0 {
		return
	}
	for _, k := range rivals {
		m.end(k)
	}
	if i := slices.IndexFunc(m.claims, func(k *modelClaim) bool { return k.owner == name && k.thing == want.thing }); i >= 0 {
		m.claims[i].shared, m.claims[i].expires = want.shared, want.expires
		m.supersede(m.claims[i])
		return
	}
	want.id = got.Claim.ID
	m.claims = append(m.claims, want)
}

func (m *claimModel) release(t *rapid.T) {
	name, p := m.living(t)
	if len(m.claims) == 0 {
		return
	}
	k := rapid.SampledFrom(m.claims).Draw(t, "claim")
	req := api.ReleaseRequest{Selection: ids(k.id), Recover: rapid.Bool().Draw(t, "recover"), Authority: rapid.SampledFrom([]string{"", "", "user"}).Draw(t, "authority")}
	allowed := k.owner == name || req.Authority != "" || (req.Recover && m.dead[k.owner])
	_, err := try(p, api.Release, req)
	if equal(t, "released", err == nil, allowed); allowed {
		m.end(k)
	}
}

func (m *claimModel) request(t *rapid.T) {
	name, p := m.living(t)
	if len(m.claims) == 0 {
		return
	}
	k := rapid.SampledFrom(m.claims).Draw(t, "claim")
	timeout := rapid.SampledFrom([]time.Duration{30 * time.Second, 90 * time.Second}).Draw(t, "timeout")
	got, err := try(p, api.RequestTransfer, api.TransferRequest{Claim: k.id, Timeout: timeout})
	equal(t, "requested", err == nil, isLease(k.thing) && k.owner != name)
	if err == nil && !slices.ContainsFunc(m.transfers, func(t *modelTransfer) bool { return t.claim == k && t.requester == name && t.status == "requested" }) {
		m.transfers = append(m.transfers, &modelTransfer{got.ID, k, k.owner, name, "requested", timeout, m.w.now().Add(timeout), time.Time{}})
	}
}

func (m *claimModel) answer(t *rapid.T) {
	name, p := m.living(t)
	if len(m.transfers) == 0 {
		return
	}
	asked := m.transfers[len(m.transfers)-1-rapid.IntRange(0, min(1, len(m.transfers)-1)).Draw(t, "request")]
	decision := rapid.SampledFrom([]string{"accept", "decline"}).Draw(t, "decision")
	_, err := try(p, api.AnswerTransfer, api.TransferAnswer{ID: asked.id, Decision: decision})
	switch equal(t, "answered", err == nil, name == asked.holder); {
	case err != nil || asked.status != "requested":
	case decision == "accept":
		m.handOver(asked, "accepted")
	default:
		asked.status = "declined"
	}
}

func (m *claimModel) wait(t *rapid.T) {
	m.w.pass(rapid.SampledFrom([]time.Duration{20 * time.Second, 2 * time.Minute}).Draw(t, "time"))
	for _, k := range slices.Clone(m.claims) {
		if !k.expires.IsZero() && !k.expires.After(m.w.now()) {
			m.end(k)
		}
	}
	for _, due := range slices.SortedFunc(slices.Values(m.transfers), func(a, b *modelTransfer) int { return cmp.Or(a.deadline.Compare(b.deadline), int(a.id-b.id)) }) {
		switch {
		case due.status != "requested" || due.deadline.After(m.w.now()):
		case m.dead[due.requester]:
			due.status = "superseded"
		case !m.dead[due.holder] && due.told.IsZero():
			due.deadline = m.w.now().Add(due.timeout)
		case !m.dead[due.holder] && due.told.Add(due.timeout).After(m.w.now()):
			due.deadline = due.told.Add(due.timeout)
		default:
			m.handOver(due, "timed-out")
		}
	}
}

func (m *claimModel) exit(t *rapid.T) {
	name, p := m.living(t)
	p.exit()
	m.dead[name] = true
}

func (m *claimModel) check(t *rapid.T) {
	listed(t, "claims",
		each(m.w.claims(), func(k api.Claim) string {
			return fmt.Sprint(k.ID, k.Owner.Name, k.Shared, k.Condition == api.ConditionOwnerOffline)
		}),
		each(m.claims, func(k *modelClaim) string { return fmt.Sprint(k.id, k.owner, k.shared, m.dead[k.owner]) })...)
	listed(t, "transfers",
		each(must(m.w.script(app), api.ListTransfers, api.ListTransfersRequest{}).Transfers, func(t api.Transfer) string { return fmt.Sprint(t.ID, t.Status) }),
		each(m.transfers, func(t *modelTransfer) string { return fmt.Sprint(t.id, t.status) })...)
}

func TestClaimsAndTransfersFollowTheModel(t *testing.T) {
	reached := map[string]bool{}
	rapid.Check(t, func(t *rapid.T) {
		m := &claimModel{w: newWorld(t), agents: map[string]party{}, dead: map[string]bool{}}
		for _, name := range []string{"ana", "bob", "cy"} {
			m.agents[name] = m.w.sleeper(name)
		}
		m.claims = []*modelClaim{{id: m.agents["cy"].lease("one").Claim.ID, owner: "cy", thing: "one"}}
		t.Repeat(map[string]func(*rapid.T){
			"acquire": m.acquire, "release": m.release, "request": m.request, "answer": m.answer, "wait": m.wait, "exit": m.exit,
			"prompt": m.prompt, "": m.check,
		})
		for _, asked := range m.transfers {
			reached[asked.status] = true
		}
	})
	equal(t, "statuses reached", len(reached), 5)
}

func TestBothSidesHearOfATransfer(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	id := ana.lease("release").Claim.ID
	asked := must(bob, api.RequestTransfer, api.TransferRequest{Claim: id, Reason: "I have the context"})
	listed(t, "wakes", w.wakes(), "ana")
	mentions(t, ana.unread()[0], fmt.Sprint("request ", asked.ID), "within 5m0s", "I have the context")
	ana.answerWake()

	w.pass(5 * time.Minute)
	k := w.claims()[0]
	equal(t, "the lease", fmt.Sprint(k.ID, " ", k.Owner.Name, " ", k.State, " ", k.Activity, " ", k.Revision), fmt.Sprint(id, " bob working Transferred from ana 2"))
	mentions(t, ana.unread()[1], "timed-out")
	mentions(t, bob.unread()[0], `"bob" now holds`)
	listed(t, "its work", ana.find("bob").Work, "plan:release")
	refused(ana, api.UpdateWork, api.UpdateWorkRequest{ID: id, State: "waiting"}, api.Forbidden)
}
