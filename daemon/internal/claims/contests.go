package claims

import (
	"fmt"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A reservation is granted whoever holds its paths, so two active claims can
// conflict. One of them then yields to the other, and is contested: it blocks
// nobody. A claim yields only from its start, or to one that yields to nobody,
// so there is never a circle.

// contesters returns the claims of living owners that k yields to.
func (k *claim) contesters(c *roster.Call) []*claim {
	// Nearly every claim has none, and this is the quick way to find that out.
	if !store.Value[bool](c.Tx, "SELECT 1 FROM contests WHERE claim_id = ? LIMIT 1", k.ID) {
		return nil
	}
	return slices.DeleteFunc(load(c, "WHERE id IN (SELECT rival_id FROM contests WHERE claim_id = ?)", k.ID),
		func(rival *claim) bool { return rival.isOverdue(c) || rival.isDead(c) })
}

func (k *claim) isContested(c *roster.Call) bool { return len(k.contesters(c)) > 0 }

// yielding returns the claims of living owners that yield to k.
func (k *claim) yielding(c *roster.Call) []*claim {
	return slices.DeleteFunc(load(c, "WHERE id IN (SELECT claim_id FROM contests WHERE rival_id = ?)", k.ID),
		func(other *claim) bool { return other.isDead(c) })
}

// place grants the bid: behind its rivals if one of them blocks it, and otherwise ahead of them.
func (b *bid) place(c *roster.Call, rivals []meeting, blocked bool) *claim {
	if blocked && b.same != nil && b.same.Shared != b.Shared {
		b.same.finish(c, api.ClaimEnd{How: released}) // on other terms it joins the end of the queue
		b.same = nil
	}
	k := b.grant(c)
	switch {
	case k.Kind != api.PathClaim:
	case !blocked:
		c.Exec("DELETE FROM contests WHERE claim_id = ?", k.ID)
		for _, rival := range rivals {
			c.Exec("INSERT OR IGNORE INTO contests VALUES (?, ?)", rival.ID, k.ID)
		}
		k.reviewContests(c)
	case b.same == nil:
		for _, rival := range rivals {
			c.Exec("INSERT INTO contests VALUES (?, ?)", k.ID, rival.ID)
		}
		c.Emit(api.ClaimRefused, store.About{Project: k.projectID, Agent: k.ownerID})
	}
	return k
}

// endContests lets the claims that yielded to k, which is over, move up.
func (k *claim) endContests(c *roster.Call) {
	behind := k.yielding(c)
	c.Exec("DELETE FROM contests WHERE claim_id = ?1 OR rival_id = ?1", k.ID)
	for _, next := range behind {
		next.tellIfInForce(c)
	}
}

// reviewContests is for a claim that may now be in fewer others' way.
func (k *claim) reviewContests(c *roster.Call) {
	for _, next := range k.yielding(c) {
		met, err := searchAmong(c, []int64{k.ID}).meetings(next.projectID, next.paths(c))
		stillMeets := slices.ContainsFunc(met, func(m meeting) bool { return m.ID == k.ID && !m.elsewhere })
		if err == nil && (!stillMeets || (k.Shared && next.Shared)) {
			c.Exec("DELETE FROM contests WHERE claim_id = ? AND rival_id = ?", next.ID, k.ID)
			next.tellIfInForce(c)
		}
	}
}

func (k *claim) tellIfInForce(c *roster.Call) {
	if !k.isContested(c) {
		k.tell(c, k.ownerID, true, fmt.Sprintf("Your %s is no longer contested: the earlier claim is out of its way, and the paths are yours.", k.title(c)))
	}
}
