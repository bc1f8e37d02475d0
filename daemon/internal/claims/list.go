package claims

import (
	"cmp"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// conditionOf leaves a claim's files to the caller, who looks at them in its own process.
func conditionOf(k api.Claim) api.Condition {
	switch k.Owner.Status {
	case api.OwnerOffline:
		return api.ConditionOwnerOffline
	case api.OwnerUnverifiable:
		return api.ConditionOwnerUnverifiable
	}
	return api.ConditionHealthy
}

func commaList[Word ~string](words []Word) string {
	list := make([]string, len(words))
	for i, word := range words {
		list[i] = string(word)
	}
	return strings.Join(list, ", ")
}

func checkFilter(req api.ListClaimsRequest) error {
	kinds := []api.ClaimKind{api.PathClaim, api.WorkLease, api.ExperimentClaim, api.BuildSlot}
	switch {
	case slices.ContainsFunc(req.Kinds, func(kind api.ClaimKind) bool { return !slices.Contains(kinds, kind) }):
		return api.Errorf(api.InvalidArgument, "the kind must be one of %s", commaList(kinds))
	case req.AllProjects && req.Project != (api.ProjectRef{}):
		return api.Errorf(api.InvalidArgument, "ask for one project or for all, not both")
	}
	return nil
}

// ListClaims implements [api.ListClaims].
func ListClaims(c *roster.Call, req api.ListClaimsRequest) (api.ClaimList, error) {
	const mostEnded = 200
	if err := checkFilter(req); err != nil {
		return api.ClaimList{}, err
	}
	if _, err := c.Actor(); err != nil {
		return api.ClaimList{}, err
	}
	scope, err := c.Scope(req.Project, req.AllProjects || req.ID != 0)
	if err != nil {
		return api.ClaimList{}, err
	}
	var found []*claim
	switch {
	case req.ID != 0:
		found = load(c, "WHERE id = ?", req.ID)
	case req.Ended:
		found = load(c, "WHERE ended_at > 0 AND "+roster.InScope("project_id")+" ORDER BY ended_at DESC, id DESC LIMIT ?2", scope.Arg(), mostEnded)
		slices.Reverse(found)
	default:
		found = load(c, "INDEXED BY claims_active WHERE ended_at = 0 AND "+roster.InScope("project_id")+" ORDER BY id", scope.Arg())
		for _, clone := range scope.Clones {
			found = append(found, load(c, activeMirrors+"project_id = ? ORDER BY id", clone)...)
		}
	}
	if req.Owner != "" {
		// A name may be in use in several projects, and an unknown one owns nothing.
		project, _ := c.Project(req.Project)
		addressed, _ := c.Find(project, req.Owner)
		found = slices.DeleteFunc(found, func(k *claim) bool {
			return (addressed == nil || addressed.ID != k.ownerID) && roster.Fold(ownerOf(c, k.ownerID).Name) != roster.Fold(roster.NameFor(req.Owner))
		})
	}
	list := describeAll(c, slices.DeleteFunc(found, func(k *claim) bool {
		return (len(req.Kinds) > 0 && !slices.Contains(req.Kinds, k.Kind)) || (req.Type != "" && k.Type != req.Type)
	}))
	if req.Covering != "" {
		list.Claims = append([]api.Claim{}, onlyCovering(c, list.Claims, req.Covering)...)
	}
	addWaiters(c, list.Claims)
	return list, nil
}

// ListAgents implements [api.ListAgents], adding what each is working on.
func ListAgents(c *roster.Call, req api.ListAgentsRequest) (api.AgentList, error) {
	list, err := roster.ListAgents(c, req)
	work := map[string][]string{}
	for _, k := range load(c, "INDEXED BY claims_active WHERE ended_at = 0 AND kind = ? ORDER BY id", api.WorkLease) {
		uid := c.Agent(k.ownerID).UID
		work[uid] = append(work[uid], k.Type+":"+k.Key)
	}
	for i, a := range list.Agents {
		list.Agents[i].Work = work[a.UID]
		list.Agents[i].Holds, list.Agents[i].HoldsMore = holdingsOf(c, a.ID)
	}
	return list, err
}

func holdingsOf(c *roster.Call, agent int64) (held []api.Holding, more int) {
	const most, active = 3, "INDEXED BY claims_by_owner WHERE owner_id = ? AND ended_at = 0"
	count := store.Value[int](c.Tx, "SELECT count(*) FROM claims "+active, agent)
	if count == 0 {
		return nil, 0
	}
	for _, k := range load(c, active+" ORDER BY id DESC LIMIT ?", agent, most) {
		k.Paths = k.paths(c)
		held = append(held, api.Holding{Claim: k.ID, Subject: render.Subject(k.Claim), Why: cmp.Or(k.Reason, k.Activity, k.Label)})
	}
	return held, count - len(held)
}
