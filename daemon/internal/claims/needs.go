package claims

import (
	"cmp"
	"fmt"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// Needs finds the running agents that a claim stands in the way of.
func Needs(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	type wait struct {
		claim, agent int64
		since        api.Time
		asked        bool
		wanted       string
	}
	for _, w := range store.All(c.Tx, func(row store.Row) (w wait) {
		row.Scan(&w.claim, &w.agent, &w.since, &w.asked, &w.wanted)
		return w
	}, `SELECT claim_id, agent_id, min(created_at), max(asked), max(wanted) FROM (SELECT claim_id, agent_id, created_at, 0 AS asked, wanted FROM claim_waiters
			UNION ALL SELECT claim_id, requester_id, created_at, 1, '' FROM transfers `+openTransfers+`TRUE)
		WHERE `+roster.InScope("(SELECT project_id FROM claims WHERE id = claim_id)")+" GROUP BY 1, 2", scope.Arg()) {
		k, a := byID(c, w.claim).describe(c), c.Agent(w.agent)
		if k.Owner.Status == api.OwnerOffline || k.Owner.UID == a.UID || c.Liveness(a) == local.Dead {
			continue
		}
		text := fmt.Sprintf("%s was turned away from %s, which %s holds", a.Name, cmp.Or(render.Line(w.wanted), render.Subject(k)), k.Owner.Name)
		if w.asked {
			text = fmt.Sprintf("%s has asked %s to hand over %s", a.Name, k.Owner.Name, render.Subject(k))
		}
		needs = append(needs, api.Need{Kind: api.NeedConflict, Text: text, Since: w.since, Project: k.Project, Agent: a.Name, AgentUID: a.UID, Claim: k.ID})
	}
	for _, k := range load(c, "WHERE id IN (SELECT claim_id FROM contests) AND "+roster.InScope("project_id"), scope.Arg()) {
		if rivals := k.contesters(c); len(rivals) > 0 && !k.isDead(c) {
			mine, theirs := k.describe(c), rivals[0].describe(c)
			text := fmt.Sprintf("%s has reserved %s, which %s held first", mine.Owner.Name, render.Subject(mine), theirs.Owner.Name)
			needs = append(needs, api.Need{
				Kind: api.NeedConflict, Text: text, Since: mine.Created, Project: mine.Project, Agent: mine.Owner.Name, AgentUID: mine.Owner.UID, Claim: theirs.ID,
			})
		}
	}
	return needs
}
