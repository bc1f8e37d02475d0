package claims

import (
	"cmp"
	"fmt"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// isOn reports whether the claim is on a name. A task's is the same in any case.
func (k *claim) isOn(kind, key string) bool {
	if k.Kind == api.WorkLease {
		return strings.EqualFold(k.Type, kind) && strings.EqualFold(k.Key, key)
	}
	return k.Type == kind && k.Key == key
}

// finished returns the lease with which a bid's task was done, or nil.
func (b *bid) finished(c *roster.Call) *claim {
	for _, k := range store.All(c.Tx, func(row store.Row) *claim {
		k := &claim{Claim: api.Claim{Kind: api.WorkLease}}
		row.Scan(&k.ID, &k.Type, &k.Key)
		return k
	}, "SELECT id, type, key FROM claims INDEXED BY claims_done WHERE ended_how = 'done' AND project_id = ?", b.projectID) {
		if k.isOn(b.Type, b.Key) {
			return byID(c, k.ID)
		}
	}
	return nil
}

func (b *bid) checkNotDone(c *roster.Call, reopen bool) error {
	k := b.finished(c)
	switch {
	case k == nil:
	case reopen:
		k.end.How = reopened
		k.save(c)
	default:
		return api.Errorf(api.ClaimConflict, "%s is done: %s finished it %s ago%s; to do it again, ask to reopen it (--reopen, or reopen in the tool)",
			render.Subject(k.Claim), k.end.By, render.Age(c.Now.Sub(k.end.Time)), k.note())
	}
	return nil
}

func (k *claim) note() string {
	if k.Activity == "" {
		return ""
	}
	return fmt.Sprintf(", with the note %q", k.Activity)
}

// FinishWork implements [api.FinishWork]. A task that nobody has leased can be done too.
func FinishWork(c *roster.Call, req api.FinishWorkRequest) (api.ClaimList, error) {
	lease := api.AcquireRequest{Acting: req.Acting, Kind: api.WorkLease, Type: req.Type, Key: req.Key, Activity: req.Note}
	b, err := newBid(c, lease)
	if err == nil {
		err = b.forWork(c, lease)
	}
	if err != nil {
		return api.ClaimList{}, err
	}
	k := cmp.Or(b.same, b.claim)
	for _, rival := range b.rivals {
		mayEnd := b.actor.Person || rival.isDead(c) || rival.givesWay(c, b.actor) || holds(c, b.actor, rival.claim)
		if rival.isMirror() || !mayEnd {
			return api.ClaimList{}, notYours(c, rival.claim, "tell it that the task is done, or request a transfer")
		}
		k = rival.claim
	}
	if k.ID == 0 {
		k.save(c)
	}
	k.Activity = req.Note
	k.finish(c, api.ClaimEnd{How: done, By: b.actor.Name()})
	return describeAll(c, []*claim{k}), nil
}
