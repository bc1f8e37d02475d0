package engine

import (
	"cmp"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/changes"
	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// mostOfOneNeed keeps a flood of one kind from hiding the others.
const mostOfOneNeed = 20

// getOverview implements [api.GetOverview].
// Its cost grows with agents, claims and unread mail, and must not with mail that has been read.
func getOverview(c *roster.Call, req api.OverviewRequest) (api.Overview, error) {
	o := api.Overview{Now: c.Now, Event: store.Value[int64](c.Tx, selectLatestEvent), Projects: []api.Project{}}
	actor, err := c.Actor()
	if err != nil {
		return o, err
	}
	scope, err := c.ScopeOrAll(req.Project)
	if err != nil {
		return o, err
	}
	all := scope.All
	agents, errAgents := listAgents(c, api.ListAgentsRequest{Project: req.Project, AllProjects: all})
	held, errClaims := claims.ListClaims(c, api.ListClaimsRequest{Project: req.Project, AllProjects: all})
	transfers, errTransfers := claims.ListTransfers(c, api.ListTransfersRequest{Project: req.Project, AllProjects: all})
	preview := api.PreviewLength
	if req.WholeBodies {
		preview = 0
	}
	log, errLog := mail.ListMessages(c, api.ListMessagesRequest{Window: api.Window{Project: req.Project, Limit: api.LogLength}, Preview: preview})
	if err := cmp.Or(errAgents, errClaims, errTransfers, errLog); err != nil {
		return o, err
	}
	o.Agents, o.Claims, o.Transfers, o.Log = agents.Agents, held.Claims, transfers.Transfers, log.Messages
	o.Unread, o.Routes, o.Volume = mail.UnreadOf(c, o.Agents), mail.Routes(c, scope), mail.Volume(c, scope)
	// Neither of these has an error of its own.
	o.Products, _ = roster.ListProducts(c, "")
	projects, _ := roster.ListProjects(c, api.None{})
	for _, p := range projects {
		o.Projects = append(o.Projects, p.Project)
	}

	o.Totals = totals(c, scope, o)
	needs, unlisted := mail.Needs(c, scope)
	needs = slices.Concat(needs, claims.Needs(c, scope), changes.Needs(c, scope), changes.ConflictNeeds(c, scope))
	o.Needs, o.Totals.Needs = mostPressing(needs), len(needs)+unlisted
	if actor.Agent != nil {
		for i := range o.Needs {
			o.Needs[i].Preview = "" // it may be of mail that is held back from agents
		}
	}
	return o, nil
}

func totals(c *roster.Call, scope roster.Scope, o api.Overview) api.Totals {
	t := store.First(c.Tx, func(row store.Row) (t api.Totals) {
		row.Scan(&t.Projects, &t.Messages, &t.Threads)
		return t
	}, "SELECT count(*), coalesce(sum(messages), 0), coalesce(sum(threads), 0) FROM projects WHERE "+roster.InScope("id"), scope.Arg())
	t.Agents = len(o.Agents)
	for _, a := range o.Agents {
		if a.Presence.State == api.Busy {
			t.Busy++
		}
	}
	for _, k := range o.Claims {
		if k.Kind == api.WorkLease {
			t.Work++
		} else {
			t.Claims++
		}
	}
	return t
}

// mostPressing orders needs by kind, and within a kind the newest first.
func mostPressing(needs []api.Need) []api.Need {
	slices.SortStableFunc(needs, func(a, b api.Need) int { return cmp.Compare(b.Since, a.Since) })
	listed := []api.Need{}
	for _, kind := range api.NeedKinds {
		ofKind := slices.DeleteFunc(slices.Clone(needs), func(n api.Need) bool { return n.Kind != kind })
		listed = append(listed, ofKind[:min(len(ofKind), mostOfOneNeed)]...)
	}
	return listed
}
