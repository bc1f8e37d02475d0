package mcp

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

var coordinationID = param{name: "coordination_id", kind: id, required: true, about: "From list_coordination"}

func claimTools() []tool {
	return []tool{
		{
			name: "claim_path", core: true, effect: writes, run: with(claimPath),
			about: "Claim files, directories or globs before editing them, to keep other agents out.",
			scope: unnarrowed("ttl_seconds and shared set a claim's terms"),
			params: []param{
				{name: "path"}, {name: "paths", kind: texts}, {name: "directory", kind: flag, about: "They are directories"},
				{name: "reason"}, {name: "ttl_seconds", kind: seconds, about: "Default: until your session ends"},
				{name: "shared", kind: flag, about: "Only warn others"},
			},
		},
		{
			name: "release_claim", core: true, effect: writes, run: with(release),
			about:  "Release your claim.",
			params: []param{{name: "claim_id", kind: id, required: true, about: "From claim_path"}},
		},
		{
			name: "list_claims", run: with(listing("no active claims", render.ToolClaim, api.PathClaim, api.ExperimentClaim, api.BuildSlot)),
			about:  "List this project's claims.",
			params: []param{{name: "offset", kind: whole}},
		},
		{
			name: "claim_experiment", effect: writes, run: with(claimExperiment),
			about:  "Claim a lab notebook's next EXP-NNN.",
			params: []param{{name: "notebook", about: "Directory that holds experiments/"}, localParam},
		},
		{
			name: "list_coordination", core: true, run: with(listing("no active coordination", render.Coordination)),
			about: "List who holds which claims and leases.",
			params: []param{
				{name: "project"}, {name: "all_projects", kind: flag}, {name: "owner"}, {name: "offset", kind: whole},
				{name: "kind", options: []string{"path-claim", "work", "experiment-claim", "build-slot"}},
				{name: "condition", about: "Such as owner-offline"},
			},
		},
		{
			name: "recover_coordination", effect: destroys, run: with(recoverClaim),
			about:  "Release an offline owner's claim or lease.",
			params: []param{coordinationID, {name: "authority", about: "The user's permission, needed unless the owner is offline"}},
		},
	}
}

// acquire asks for a claim, and turns a refusal into an error.
func acquire(c call, req api.AcquireRequest, granted func(api.Claim) string) (string, error) {
	const mostConflicts = 3
	got, err := ask(c, api.Acquire, req)
	if err != nil {
		return "", err
	}
	if got.Ready() {
		// Each gets half a page, so that a long list of paths cannot hide an overlap.
		return strings.TrimSpace(clip(granted(*got.Claim)) + "\n" + clip(strings.Join(render.Asides(got), "\n"))), nil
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
	Directory bool          `json:"directory"`
	Reason    string        `json:"reason"`
	TTL       time.Duration `json:"ttl_seconds"`
	Shared    bool          `json:"shared"`
}

func claimPath(c call, a pathArgs) (string, error) {
	if (a.Path == "") == (len(a.Paths) == 0) {
		return "", api.Errorf(api.InvalidArgument, "give either path (one file, directory or glob) or paths (a list), and not both")
	}
	if a.Path != "" {
		a.Paths = []string{a.Path}
	}
	paths, err := c.Here.Paths(a.Paths, a.Directory)
	if err != nil {
		return "", err
	}
	return acquire(c, api.AcquireRequest{Kind: api.PathClaim, Paths: paths, Reason: a.Reason, TTL: a.TTL, Shared: a.Shared}, render.Granted)
}

type experimentArgs struct {
	Notebook string `json:"notebook"`
	Local    bool   `json:"local"`
}

func claimExperiment(c call, a experimentArgs) (string, error) {
	notebook, err := c.Here.Notebook(a.Notebook)
	if err != nil {
		return "", err
	}
	return acquire(c, api.AcquireRequest{Kind: api.ExperimentClaim, Source: notebook, Local: a.Local}, func(k api.Claim) string {
		return render.Line(fmt.Sprintf("%s claimed (claim %d). Write %s/experiments/%[1]s.md, then release the claim.", k.Key, k.ID, k.Source))
	})
}

// releaseArgs has a name for the id in each tool that ends a claim.
type releaseArgs struct {
	Claim        int64  `json:"claim_id"`
	Work         int64  `json:"work_id"`
	Coordination int64  `json:"coordination_id"`
	Authority    string `json:"authority"`
}

func release(c call, a releaseArgs) (string, error) {
	list, err := ask(c, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{cmp.Or(a.Claim, a.Work)}}})
	return clip(render.Lines(list.Claims, "", render.Released)), err
}

func recoverClaim(c call, a releaseArgs) (string, error) {
	list, err := ask(c, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{a.Coordination}}, Recover: true, Authority: a.Authority})
	return render.Lines(list.Claims, "", render.Recovered), err
}

type filterArgs struct {
	Project     string        `json:"project"`
	AllProjects bool          `json:"all_projects"`
	Kind        api.ClaimKind `json:"kind"`
	Type        string        `json:"resource_type"`
	Owner       string        `json:"owner"`
	Condition   api.Condition `json:"condition"`
	Offset      int           `json:"offset"`
}

// listing makes a tool that lists some kinds of claim, or with none all.
func listing(none string, line func(api.Claim) string, kinds ...api.ClaimKind) func(call, filterArgs) (string, error) {
	return func(c call, a filterArgs) (string, error) {
		req := api.ListClaimsRequest{
			Project: c.Ref(a.Project), AllProjects: a.AllProjects, Kinds: kinds, Type: a.Type, Owner: a.Owner, Condition: a.Condition,
		}
		if a.Kind != "" {
			req.Kinds = []api.ClaimKind{a.Kind}
		}
		list, err := ask(c, api.ListClaims, req)
		return page(list.Claims, a.Offset, none, line), err
	}
}
