package claims

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

func conditionOf(k api.Claim, remote bool) api.Condition {
	absent := func(path string) bool {
		_, err := os.Lstat(path)
		return err != nil
	}
	switch {
	case k.Owner.Status == api.OwnerOffline:
		return api.ConditionOwnerOffline
	case k.Owner.Status == api.OwnerUnverifiable:
		return api.ConditionOwnerUnverifiable
	case remote: // its files are not here to look at
	case k.Kind == api.ExperimentClaim:
		if numbers, _ := experimentsIn(k.Source); slices.Contains(numbers, experimentNumber(k.Key)) {
			return api.ConditionMaterialized
		}
		return api.ConditionAwaiting
	case k.Source != "" && absent(k.Source):
		return api.ConditionSourceMissing
	case slices.ContainsFunc(k.Paths, func(p api.Path) bool { return p.Kind != api.GlobPath && absent(filepath.Join(p.Checkout, p.Path)) }):
		return api.ConditionTargetAbsent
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
	conditions := []api.Condition{
		api.ConditionOwnerOffline, api.ConditionOwnerUnverifiable, api.ConditionSourceMissing, api.ConditionTargetAbsent,
		api.ConditionMaterialized, api.ConditionAwaiting, api.ConditionHealthy,
	}
	switch {
	case slices.ContainsFunc(req.Kinds, func(kind api.ClaimKind) bool { return !slices.Contains(kinds, kind) }):
		return api.Errorf(api.InvalidArgument, "the kind must be one of %s", commaList(kinds))
	case req.Condition != "" && !slices.Contains(conditions, req.Condition):
		return api.Errorf(api.InvalidArgument, "the condition must be one of %s", commaList(conditions))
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
	list.Claims = slices.DeleteFunc(list.Claims, func(k api.Claim) bool { return req.Condition != "" && k.Condition != req.Condition })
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
