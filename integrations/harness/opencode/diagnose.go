package opencode

import (
	"context"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// ReadCommand takes the plugin for the command that it relays to.
func (Harness) ReadCommand(part harness.Part, entry gjson.Result) harness.Command {
	if part == harness.Server {
		return harness.ReadServer(entry, "environment")
	}
	return harness.ReadScript(entry.Str, name)
}

// Diagnose finds our server switched off, and rules that stop our tools.
func (h Harness) Diagnose(_ context.Context, exam harness.Examination) (findings []harness.Finding) {
	for _, file := range configFiles(h.Setup(exam.Installation).Signs[0], exam.Server()) {
		if harness.ReadConfig(file).Get("mcp."+exam.Server()+".enabled").Type == gjson.False {
			findings = append(findings, harness.Failed("enabled", `remove "enabled": false from our entry in `+file, "our server is switched off"))
		}
	}
	return append(findings, permissionFindings(exam.Installation, exam.Dir)...)
}
