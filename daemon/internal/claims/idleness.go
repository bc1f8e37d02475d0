package claims

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/pattern"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// forgottenAfter is how long a holder may be idle before a claim with no end is taken to have been forgotten.
const forgottenAfter = 15 * time.Minute

// givesWay reports whether a claim with no end should stop keeping out an agent that wants its files. Wanting may be nil.
func (k *claim) givesWay(c *roster.Call, wanting *roster.Actor) bool {
	if k.Shared || k.isMirror() || (k.Kind != api.PathClaim && k.Kind != api.WorkLease) {
		return false
	}
	holder := c.Host(c.Agent(k.ownerID))
	if wanting != nil && wanting.Agent != nil && c.IsLeftFor(holder, c.Host(wanting.Agent)) {
		return true
	}
	if k.Kind != api.PathClaim || k.Expires != 0 || !c.Settings.KeepChanges || !c.IsAtRest(holder) {
		return false
	}
	presence := c.Presence(holder)
	return presence.State != api.Approval && presence.State != api.Busy && c.Now.Sub(presence.Since) >= forgottenAfter && !k.coversWorkOf(c, holder)
}

// coversWorkOf reports whether an agent may have uncommitted work under the claim.
func (k *claim) coversWorkOf(c *roster.Call, a *roster.Agent) bool {
	own := api.AnyOf(render.Each(store.Column[int64](c.Tx, "SELECT id FROM authors WHERE agent_id = ?", a.ID), func(id int64) api.Author {
		return api.Author(strconv.FormatInt(id, 10))
	})...)
	paths := k.paths(c)
	return slices.Contains(store.All(c.Tx, func(row store.Row) bool {
		var name, encoded string
		var state api.FileState
		row.Scan(&name, &encoded)
		_ = json.Unmarshal([]byte(encoded), &state) // we wrote it
		return slices.ContainsFunc(state.Shares(nil), func(s api.Share) bool { return s.Owner.Meets(own) }) &&
			slices.ContainsFunc(paths, func(p api.Path) bool {
				compiled, err := pattern.Compile(p)
				return err == nil && new(pattern.Matcher).Overlap(compiled, pattern.File(name))
			})
	}, "SELECT f.path, f.state FROM checkouts k JOIN files f ON f.checkout_id = k.id WHERE k.path = ?", paths[0].Checkout), true)
}

// yieldToWaiters ends the forgotten claims that have turned a running agent away.
func yieldToWaiters(c *roster.Call) {
	for _, k := range load(c, "WHERE id IN (SELECT claim_id FROM claim_waiters) AND +ended_at = 0 AND expires_at = 0") {
		if len(k.waiters(c)) > 0 && k.givesWay(c, nil) {
			k.finish(c, api.ClaimEnd{How: yielded})
		}
	}
}

func (k *claim) waiters(c *roster.Call) (running []*roster.Agent) {
	for _, id := range store.Column[int64](c.Tx, "SELECT agent_id FROM claim_waiters WHERE claim_id = ?", k.ID) {
		if a := c.Agent(id); id != k.ownerID && c.Presence(a).Here() {
			running = append(running, a)
		}
	}
	return running
}
