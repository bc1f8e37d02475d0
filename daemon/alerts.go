package daemon

import (
	"context"
	"encoding/json"

	"agentmail/daemon/api"
)

// checkAlerts implements [api.CheckAlerts].
func (d *daemon) checkAlerts(ctx context.Context, args json.RawMessage) (api.AlertStatus, error) {
	var req api.CheckAlertsRequest
	if err := json.Unmarshal(args, &req); err != nil {
		return api.AlertStatus{}, api.Errorf(api.InvalidArgument, "the request is malformed: %v", err)
	}
	for _, runner := range d.optional.Load().runners {
		if alerter, ok := runner.(api.Alerter); ok {
			return alerter.CheckAlerts(ctx, req), nil
		}
	}
	return api.AlertStatus{}, nil
}
