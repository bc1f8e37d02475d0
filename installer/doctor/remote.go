package doctor

import (
	"context"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// examineRemote is [Doctor.examineSelf] for a daemon elsewhere, which leaves
// this machine no store, service or socket to check.
func (d Doctor) examineRemote(ctx context.Context) ([]harness.Finding, []api.Agent) {
	const there = "run 'agent-mail doctor' on the daemon's machine"
	findings := d.settings(configs.Load(d.Paths.Config))
	daemon, err := api.DaemonStatus.Call(ctx, d.Daemon, api.Caller{}, api.None{})
	if err != nil {
		return append(findings, failure("daemon", there, err.Error())), nil
	}
	findings = append(findings, harness.Passed("daemon", "answers at %s", d.Remote))
	if daemon.Version != d.Version {
		findings = append(findings,
			harness.Noted("version", "install the same one on both machines", "the daemon is %s and this command is %s", daemon.Version, d.Version))
	}
	agents, err := d.useStore(ctx, daemon)
	if err != nil {
		findings = append(findings, harness.Failed("store", there, "%v", err))
	} else {
		findings = append(findings, harness.Passed("store", "the daemon's can be written"))
	}
	return append(findings, harness.Noted("waking", "have an agent that expects an answer call wait_for_mail",
		"the daemon is elsewhere, so an idle session sees mail at its next prompt")), agents
}
