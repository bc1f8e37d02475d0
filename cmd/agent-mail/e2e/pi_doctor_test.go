package e2e

import (
	"strings"
	"testing"

	"agentmail/integrations/harness"
)

func TestDoctorPassesPiSettingsThatStillLoadUs(t *testing.T) {
	u := doctorUser(t)
	installWrite(u, installTree{
		".pi/agent/settings.json": `{"extensions": ["!*.js", "+extensions/agent-mail.js", "-extensions/other.js"]}`,
		"app/.pi/settings.json":   `{"extensions": ["!*.js"]}`,
		"app/.pi/mcp.json":        `{"mcpServers": {"agent-mail": {"exposure": "deferred"}}}`,
	})
	doctorWantFailures(u, []string{"--pi"})
	wantIn(t, strings.Join(doctorFindings(u, harness.Note, "--pi"), "\n"), "our tools are not listed")
}
