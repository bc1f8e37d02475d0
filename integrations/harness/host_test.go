package harness_test

import (
	"strings"
	"testing"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

// A launch is how a harness was started, and one variable that it gives its hooks.
type launch struct {
	line     string
	use      local.TerminalUse
	variable string
}

func (l launch) Arguments() []string            { return strings.Fields(l.line) }
func (l launch) TerminalUse() local.TerminalUse { return l.use }

func (l launch) Getenv(name string) string {
	if value, found := strings.CutPrefix(l.variable, name+"="); found {
		return value
	}
	return ""
}

func (l launch) at(moment api.Moment) harness.Event {
	reader := table.Named(l.Arguments()[0]).(harness.HostReader)
	return reader.ReadHost(harness.Event{AttendRequest: api.AttendRequest{Moment: moment}}, l)
}

const codexDaemon = "codex app-server --listen unix:// --analytics-default-enabled --managed-daemon"

func TestOneShotRunsAreToldFromWatchedOnes(t *testing.T) {
	for unattended, launches := range map[bool][]launch{
		true: {
			{"claude -p hi", local.Printing, "CLAUDE_CODE_SESSION_ATTENDED=0"},
			{"codex exec hi", local.Printing, ""},
			{"codex -c model=x --search e resume --last", local.Redirected, ""},
			{"codex review", local.Printing, ""},
			{"codex mcp-server", local.Redirected, ""},
			{"codex app-server", local.Redirected, ""},
			{"codex app-server --listen stdio://", local.Redirected, "CODEX_INTERNAL_ORIGINATOR_OVERRIDE=a-script"},
			{"gemini -p hi", local.TakingKeys, ""},
			{"gemini -yp hi", local.TakingKeys, ""},
			{"gemini --prompt=hi", local.UnknownUse, ""},
			{"gemini hi", local.TakingKeys, "CI=true"},
			{"gemini", local.Redirected, ""},
			{"kimi", local.Printing, ""},
			{"kimi", local.Redirected, ""},
			{"copilot -sp hi", local.Printing, ""},
			{"copilot --prompt=hi", local.UnknownUse, ""},
			{"copilot --headless --stdio", local.Redirected, ""},
			{"qwen -p hi", local.UnknownUse, ""},
			{"qwen hi", local.Printing, ""},
			{"qwen --input-format stream-json", local.Redirected, ""},
		},
		false: {
			{"claude", local.TakingKeys, "CLAUDE_CODE_SESSION_ATTENDED=1"},
			{"claude --input-format stream-json", local.Redirected, "CLAUDE_CODE_SESSION_ATTENDED=1"},
			{codexDaemon, local.Redirected, ""},
			{"codex app-server --listen=ws://127.0.0.1:4500", local.Printing, ""},
			{"codex app-server", local.Redirected, "CODEX_INTERNAL_ORIGINATOR_OVERRIDE=Codex Desktop"},
			{"codex --no-daemon -C review -p e", local.TakingKeys, ""},
			{"gemini", local.Printing, ""},
			{"gemini -i hi", local.TakingKeys, "CI=true"},
			{"gemini --acp", local.Redirected, ""},
			{"gemini -- -p", local.TakingKeys, ""},
			{"kimi", local.TakingKeys, ""},
			{"kimi", local.UnknownUse, ""},
			{"copilot --plan -i hi", local.TakingKeys, ""},
			{"copilot --acp", local.Redirected, ""},
			{"qwen -i hi", local.TakingKeys, ""},
			{"qwen --acp", local.Redirected, ""},
		},
	} {
		for _, l := range launches {
			if l.at(api.TurnEnd).Unattended != unattended {
				t.Errorf("%+v: want unattended to be %v", l, unattended)
			}
		}
	}
}

func TestOnlyCodexsDaemonCanBeWokenAfterAnInterruption(t *testing.T) {
	alone, shared := launch{line: "codex --no-daemon"}, launch{line: codexDaemon}
	if !alone.at(api.Interrupt).Paused || alone.at(api.TurnEnd).Paused || shared.at(api.Interrupt).Paused {
		t.Error("want a pause only where a Codex with no daemon was interrupted")
	}
}
