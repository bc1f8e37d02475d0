package doctor

import (
	"context"

	"agentmail/configs"
	"agentmail/installer"
	"agentmail/integrations/harness"
)

// sessionBus is a group only for those who still have the bus.
func (d Doctor) sessionBus(ctx context.Context, patients []Patient) []Group {
	var traces []installer.Trace
	for _, p := range patients {
		traces = append(traces, p.BusEntries(p.Harness)...)
	}
	loaded, _ := configs.Load(d.Paths.Config) // with an error it holds the defaults
	group := Group{Name: "session-bus", Title: "The session bus (osteele/agent-mail)"}
	for _, trace := range append(traces, installer.BusPrograms(ctx, d.Service.Home, loaded.Settings.Port)...) {
		group.Findings = append(group.Findings, harness.Failed("in use", trace.Fix, "%s, so mail splits between two stores", trace.What))
	}
	if group.Findings == nil {
		return nil
	}
	return []Group{group}
}
