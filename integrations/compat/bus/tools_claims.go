package bus

import (
	"context"
	"fmt"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/core"
	"agentmail/integrations/mcp/tool"
)

func claimTools() []tool.Tool {
	return []tool.Tool{
		{Name: "list_claims", Run: tool.Text(listClaims), About: "List this project's claims."},
		{Name: "claim_experiment", Effect: tool.Writes, Run: tool.Text(claimExperiment), About: "Claim a lab notebook's next EXP-NNN."},
		{Name: "recover_coordination", Effect: tool.Destroys, Run: tool.Text(recoverClaim), About: "Release an offline owner's claim or lease."},
	}
}

type pageArgs struct {
	Offset int `json:"offset"`
}

func listClaims(ctx context.Context, c tool.Client, a pageArgs) (string, error) {
	kinds := []api.ClaimKind{api.PathClaim, api.ExperimentClaim, api.BuildSlot}
	list, err := tool.Ask(ctx, c, api.ListClaims, api.ListClaimsRequest{Kinds: kinds})
	return tool.Page(list.Claims, a.Offset, "no active claims", render.ToolClaim), err
}

type experimentArgs struct {
	Notebook string `json:"notebook" about:"Directory that holds experiments/"`
	Local    bool   `json:"local" about:"This machine only"`
}

func claimExperiment(ctx context.Context, c tool.Client, a experimentArgs) (string, error) {
	req, err := c.Here.Experiment(api.AcquireRequest{Kind: api.ExperimentClaim, Source: a.Notebook, Local: a.Local})
	if err != nil {
		return "", err
	}
	return core.Acquire(ctx, c, req, func(k api.Claim) string {
		return render.Line(fmt.Sprintf("%s claimed (claim %d). Write %s/experiments/%[1]s.md, then release the claim.", k.Key, k.ID, k.Source))
	})
}

type coordinationRef struct {
	ID int64 `json:"coordination_id" is:"required,claim" about:"From list_coordination"`
}

type recoverArgs struct {
	coordinationRef
	Authority string `json:"authority" about:"The user's permission, needed unless the owner is offline"`
}

func recoverClaim(ctx context.Context, c tool.Client, a recoverArgs) (string, error) {
	req := api.ReleaseRequest{Selection: api.Selection{IDs: []int64{a.ID}}, Recover: true, Authority: a.Authority}
	list, err := tool.Ask(ctx, c, api.Release, req)
	return render.Lines(list.Claims, "", Recovered), err
}
