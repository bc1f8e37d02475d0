package engine_test

import (
	"strings"
	"testing"
	"time"

	"agentmail/daemon/api"
)

func (p party) askFor(lease api.Acquired) {
	p.w.t.Helper()
	must(p, api.RequestTransfer, api.TransferRequest{Claim: lease.Claim.ID})
}

func TestALiveHoldersTimeRunsFromWhenItIsTold(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.puller("ana"), w.sleeper("bob")
	bob.askFor(ana.lease("plan"))
	for range 6 { // one long tool call
		w.pass(5 * time.Minute)
		equal(t, "holder", w.claims()[0].Owner.Name, "ana")
	}
	equal(t, "notices to the requester", len(bob.unread()), 1)
	mentions(t, bob.unread()[0], `"ana" keeps the lease`, "not been told yet")

	w.pass(time.Minute)
	equal(t, "told", ana.at(api.AfterTool), 1)
	equal(t, "deadline", must(bob, api.ListTransfers, api.ListTransfersRequest{}).Transfers[0].Deadline, api.At(w.now().Add(5*time.Minute)))
	w.pass(5*time.Minute - time.Second)
	equal(t, "just in time", w.claims()[0].Owner.Name, "ana")
	w.pass(time.Second)
	equal(t, "after its silence", w.claims()[0].Owner.Name, "bob")
}

func TestAHolderThatCannotBeToldKeepsItsLease(t *testing.T) {
	for why, test := range map[string]struct {
		attention api.AttentionRequest
		closedIn  time.Duration
	}{
		"muted":          {api.AttentionRequest{Muted: new(true)}, 5 * time.Minute},
		"inbound policy": {api.AttentionRequest{Inbound: api.Hold}, 5 * time.Minute},
		"refused":        {api.AttentionRequest{Inbound: api.Refuse}, 0},
		"next prompt":    {api.AttentionRequest{}, day + time.Minute},
	} {
		w := newDaemonWorld(t)
		ana, bob := w.puller("ana"), w.sleeper("bob")
		must(ana, api.SetAttention, test.attention)
		bob.askFor(ana.lease("plan"))
		w.pass(test.closedIn)
		equal(t, why, must(bob, api.ListTransfers, api.ListTransfersRequest{}).Transfers[0].Status, "declined")
		equal(t, why+": holder", w.claims()[0].Owner.Name, "ana")
		mentions(t, strings.Join(bob.unread(), "\n"), "could not be told", why)
	}
}

func TestSilenceStillTakesALeaseFromAScriptOrTheDead(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	bob.askFor(ana.lease("one"))
	bob.askFor(w.manual(app, "script").lease("two"))
	ana.exit()
	w.pass(5 * time.Minute)
	listed(t, "holders", each(w.claims(), func(k api.Claim) string { return k.Owner.Name }), "bob", "bob")
}
