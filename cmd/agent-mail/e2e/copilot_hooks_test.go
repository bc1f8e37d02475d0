package e2e

import (
	"strings"
	"testing"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// VS Code runs the hooks in Copilot CLI's folder, with payloads of its own.
func TestCopilotsHooksIgnoreAChatInVSCode(t *testing.T) {
	t.Parallel()
	u := guardRepository(t)
	u.run("claim", "--as", "alice", "held.txt")
	before := len(decode[api.AgentList](u, "agents", "list").Agents)
	w := u.window("copilot")
	for event, command := range map[string]string{"SessionStart": "remind", "UserPromptSubmit": "remind", "PreToolUse": "guard", "Stop": "remind"} {
		payload := harness.JSON(map[string]any{
			"hook_event_name": event, "session_id": "chat", "sessionId": "chat", "timestamp": "2030-01-01T09:00:00.000Z", "cwd": u.cwd,
			"prompt": "hello", "tool_name": "create_file", "tool_input": map[string]string{"filePath": "held.txt"},
		})
		wantSame(t, "the reply to "+event, w.order(relayOrder{Args: []string{command, "--harness", "copilot"}, Stdin: payload}), "")
	}
	wantSame(t, "the number of agents", len(decode[api.AgentList](u, "agents", "list").Agents), before)
}

func TestDoctorSaysWhetherCopilotCanBeWoken(t *testing.T) {
	u := doctorUser(t)
	notes := func() string { return strings.Join(doctorFindings(u, harness.Note, "--copilot"), "\n") }
	wantIn(t, notes(), "copilot waking:", "copilot config experimental on")
	installSet(u, ".copilot/settings.json", "experimental", "true")
	wantNotIn(t, notes(), "copilot waking:")
	installSet(u, ".copilot/settings.json", "extensions.disabledExtensions", `["user:agent-mail"]`)
	wantIn(t, notes(), "our extension is switched off")
}
