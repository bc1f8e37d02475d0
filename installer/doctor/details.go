package doctor

import (
	"context"
	"slices"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/harness"
)

// project reports on one project's agents, and on what is stuck there.
func (d Doctor) project(ctx context.Context) []harness.Finding {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	o, err := api.GetOverview.Call(ctx, d.Store, api.Caller{}, api.OverviewRequest{Project: d.Project})
	if err != nil {
		return []harness.Finding{failure("project", "see 'agent-mail logs'", err.Error())}
	}
	findings := []harness.Finding{harness.Passed("project", "%s online, %s, %s",
		render.Count(len(o.Agents), "agent"), render.Count(len(o.Claims), "claim"), render.Count(o.Totals.Messages, "message"))}
	for _, claim := range o.Claims {
		if claim.Owner.Status == api.OwnerOffline {
			findings = append(findings, harness.Noted("claims", "none is needed, since it blocks nobody; 'agent-mail coordination recover' ends it",
				"the owner of claim %d, %s, is offline", claim.ID, claim.Owner.Name))
		}
	}
	for _, need := range o.Needs {
		findings = append(findings, harness.Noted(string(need.Kind), "see 'agent-mail dashboard --open'", "%s", need.Text))
	}
	return findings
}

func (d Doctor) details() []harness.Finding {
	findings := []harness.Finding{
		harness.Passed("binary", "%s", d.Service.Exe), harness.Passed("socket", "%s", d.Paths.Socket), harness.Passed("log", "%s", d.Paths.Log),
	}
	loaded, _ := configs.Load(d.Paths.Config) // its faults are among the other findings
	for _, v := range slices.DeleteFunc(loaded.Values, func(v configs.Value) bool { return v.Source == "default" }) {
		findings = append(findings, harness.Passed("setting", "%s = %s (%s)", v.Key, configs.Literal(v.Value), v.Source))
	}
	return findings
}
