package doctor

import (
	"context"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/harness"
)

// link checks the way to other machines, if there is to be one. A machine that
// is silent may only be asleep, so that is no failure.
func (d Doctor) link(ctx context.Context, s configs.Settings) (findings []harness.Finding) {
	status, silent := api.GetLink.Call(ctx, d.Daemon, api.Caller{}, api.None{})
	switch {
	case !status.Linked && s.NATSURL == "":
		return nil
	case silent != nil:
		findings = append(findings, harness.Failed("link", restart, "needs the daemon, so mail for other machines is queued here"))
	case !status.Linked:
		findings = append(findings, harness.Failed("link", "run 'agent-mail graceful'", "the daemon has not read nats_url"))
	case status.Problem != "":
		findings = append(findings, failure("link", "see 'agent-mail logs'", status.Problem))
	case !status.Connected:
		findings = append(findings, harness.Noted("link", "run this again in a moment", "still connecting to %s", status.Server))
	default:
		findings = append(findings, harness.Passed("link", "connected to %s as %s", status.Server, status.Machine))
	}
	list, _ := api.ListMachines.Call(ctx, d.Store, api.Caller{}, api.None{}) // the store has its own check
	for _, m := range list.Machines {
		switch line := render.Machine(m, list.Now); {
		case !m.Reporting:
			findings = append(findings,
				harness.Noted("machine", "start its daemon or, if it is gone for good, run 'agent-mail machines unlink "+m.Name+"'", "%s", line))
		default:
			findings = append(findings, harness.Passed("machine", "%s", line))
		}
	}
	return findings
}
