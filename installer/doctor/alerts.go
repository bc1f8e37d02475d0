package doctor

import (
	"context"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// alerts checks the daemon's way to the person. Unless a test alert was asked for,
// it is no failure that they are off, or that there is no desktop.
func (d Doctor) alerts(ctx context.Context) []harness.Finding {
	const check = "alerts"
	status, err := api.Await(ctx, api.CheckAlerts, d.Daemon, api.Caller{}, api.CheckAlertsRequest{Test: d.TestAlert}, time.Minute)
	var finding harness.Finding
	switch {
	case !d.TestAlert && (err != nil || status.Via == ""):
		return nil // the daemon has its own finding
	case err != nil:
		finding = harness.Failed(check, restart, "no test alert was sent, since that needs a running daemon of this version")
	case status.Via == "":
		finding = harness.Failed(check, `run: agent-mail config set notify_command ""`, "off, so no test alert was sent")
	case status.NoDesktop && !d.TestAlert:
		cause, fix, _ := strings.Cut(status.Problem, "; ")
		finding = harness.Noted(check, fix, "%s", cause)
	case status.Problem != "":
		finding = failure(check, "see 'agent-mail logs'", status.Problem)
	case d.TestAlert:
		finding = harness.Passed(check, "sent a test alert through %s", status.Via)
	default:
		finding = harness.Passed(check, "on, through %s", status.Via)
	}
	return []harness.Finding{finding}
}
