package core

import (
	"context"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/tool"
	"agentmail/integrations/resolve"
)

func (m Manner) claimTools() []tool.Tool {
	return []tool.Tool{
		{
			Name: "claim_path", Effect: tool.Writes, Run: tool.Text(claimPath),
			About: "Claim files, directories or globs before editing them, to keep other agents out.",
			Scope: tool.Strict("ttl_seconds and shared set a claim's terms"),
		},
		{
			Name: "release_claim", Effect: tool.Writes, Run: tool.Text(m.releaseClaim), About: "Release your claims: by claim_id, by path, or all.",
			Scope: tool.Strict("give claim_id, path or all"),
		},
		{Name: "list_coordination", Run: tool.Text(m.listCoordination), About: "List who holds which claims and leases."},
	}
}

// Acquire asks for a claim, and turns a refusal into an error.
func Acquire(ctx context.Context, c tool.Client, req api.AcquireRequest, granted func(api.Claim) string) (string, error) {
	const mostConflicts = 3
	got, err := tool.Ask(ctx, c, api.Acquire, req)
	if err != nil {
		return "", err
	}
	if got.Ready() {
		// Each gets half a page, so that a long list of paths cannot hide an overlap.
		return strings.TrimSpace(tool.Clip(granted(*got.Claim)) + "\n" + tool.Clip(strings.Join(render.Asides(got), "\n"))), nil
	}
	var reasons []string
	for _, conflict := range got.Conflicts[:min(len(got.Conflicts), mostConflicts)] {
		reasons = append(reasons, render.Conflict(conflict, got.Now))
	}
	if more := len(got.Conflicts) + got.Unlisted - mostConflicts; more > 0 {
		reasons = append(reasons, "list_coordination shows "+render.Count(more, "more conflict"))
	}
	return "", api.Errorf(api.ClaimConflict, "%s. Nothing was claimed; you will be told when the holder lets go.", strings.Join(reasons, ". "))
}

type pathArgs struct {
	Path      string        `json:"path"`
	Paths     []string      `json:"paths"`
	Directory bool          `json:"directory" about:"They are directories"`
	Reason    string        `json:"reason"`
	TTL       time.Duration `json:"ttl_seconds" about:"Default: until your session ends"`
	Shared    bool          `json:"shared" about:"Only warn others"`
}

func claimPath(ctx context.Context, c tool.Client, a pathArgs) (string, error) {
	if (a.Path == "") == (len(a.Paths) == 0) {
		return "", api.Errorf(api.InvalidArgument, "give either path (one file, directory or glob) or paths (a list), and not both")
	}
	if a.Path != "" {
		a.Paths = []string{a.Path}
	}
	paths, err := c.Here.Claimed(a.Paths, a.Directory)
	if err != nil {
		return "", err
	}
	return Acquire(ctx, c, api.AcquireRequest{Kind: api.PathClaim, Paths: paths, Reason: a.Reason, TTL: a.TTL, Shared: a.Shared}, render.Granted)
}

type releaseArgs struct {
	ID    int64    `json:"claim_id" is:"claim"`
	Path  string   `json:"path"`
	Paths []string `json:"paths"`
	All   bool     `json:"all"`
}

func (m Manner) releaseClaim(ctx context.Context, c tool.Client, a releaseArgs) (text string, err error) {
	var chosen api.Selection
	if a.Path != "" {
		a.Paths = append(a.Paths, a.Path)
	}
	switch {
	case a.ID != 0 && len(a.Paths) == 0 && !a.All:
		chosen.IDs = []int64{a.ID}
	case a.ID == 0 && len(a.Paths) > 0 && !a.All:
		chosen.Paths, err = c.Here.Claimed(a.Paths, false)
	case a.ID == 0 && len(a.Paths) == 0 && a.All:
		chosen.All, chosen.Kind = true, api.PathClaim
	default:
		err = api.Errorf(api.InvalidArgument, "give path, claim_id or all: true, and only one of them")
	}
	if err != nil {
		return "", err
	}
	list, err := tool.Ask(ctx, c, api.Release, api.ReleaseRequest{Selection: chosen})
	return tool.Clip(render.Lines(list.Claims, "you held nothing", m.Released)), err
}

// Release ends a claim or lease of the client's.
func Release(ctx context.Context, c tool.Client, id int64) (string, error) {
	list, err := tool.Ask(ctx, c, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{id}}})
	return tool.Clip(render.Lines(list.Claims, "", render.Released)), err
}

// A ClaimFilter is the arguments that narrow a list of claims.
type ClaimFilter struct {
	Project     string `json:"project"`
	AllProjects bool   `json:"all_projects"`
	Owner       string `json:"owner"`
	Offset      int    `json:"offset"`
}

// Request asks for the claims that pass the filter.
func (f ClaimFilter) Request(c tool.Client) api.ListClaimsRequest {
	return api.ListClaimsRequest{Project: c.Ref(f.Project), AllProjects: f.AllProjects, Owner: f.Owner}
}

type coordinationArgs struct {
	ClaimFilter
	Kind      api.ClaimKind `json:"kind" enum:"path-claim,work,experiment-claim,build-slot"`
	Condition api.Condition `json:"condition" about:"Such as owner-offline"`
}

func (m Manner) listCoordination(ctx context.Context, c tool.Client, a coordinationArgs) (string, error) {
	req := a.Request(c)
	if a.Kind != "" {
		req.Kinds = []api.ClaimKind{a.Kind}
	}
	list, err := tool.Ask(ctx, c, api.ListClaims, req)
	if err != nil {
		return "", err
	}
	if c.Here.Dir != "" { // over HTTP this is the daemon
		resolve.Examine(list.Claims)
	}
	list.Claims, err = resolve.InCondition(list.Claims, a.Condition)
	return tool.Page(list.Claims, a.Offset, "no active coordination", func(k api.Claim) string {
		return m.Claim(k, c.Here.Place, list.Now)
	}), err
}
