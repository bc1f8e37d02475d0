package doctor

import (
	"context"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/harness"
)

// data examines what the store holds.
func (d Doctor) data(ctx context.Context) (findings []harness.Finding) {
	checks, err := d.ExamineData(ctx)
	if err != nil {
		return nil // the store's own check has said why
	}
	for _, check := range checks {
		fix := "run 'agent-mail doctor repair'"
		if !check.Repairable {
			fix = "run 'agent-mail restore FILE' with one from 'agent-mail backup list'; it keeps the present store"
		}
		if len(check.Problems) > 0 {
			findings = append(findings, harness.Failed(check.Name, fix, "%s", strings.Join(check.Problems, "; ")))
		} else {
			findings = append(findings, harness.Passed(check.Name, "%s", check.Detail))
		}
	}
	// Listing them also settles any that have expired.
	all, _ := api.ListClaims.Call(ctx, d.Store, api.Caller{}, api.ListClaimsRequest{AllProjects: true})
	dormant := slices.DeleteFunc(all.Claims, func(k api.Claim) bool { return k.Condition != api.ConditionOwnerOffline })
	if n := len(dormant); n > 0 {
		findings = append(findings, harness.Noted("claims", "none is needed; they go after a week, or with 'agent-mail coordination recover'",
			"%s of sessions that have ended, blocking nobody", render.Count(n, "claim")))
	}
	return findings
}
