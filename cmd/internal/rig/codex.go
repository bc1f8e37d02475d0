package rig

import (
	"regexp"
	"strings"
)

// Codex is OpenAI's Codex CLI.
var Codex = &Harness{
	Name: "codex",
	wire: responsesWire{},
	prepare: func(h *Home, codex *Harness) {
		prepareCodexDaemon(h, codex)
		h.writeFile(".codex/config.toml", jsonf(`model_provider = "mock"
check_for_update_on_startup = false
# Wait for slow MCP servers, or the first request goes without their tools.
mcp_optional_startup_grace_ms = 30000

[analytics]
enabled = false

[features]
plugins = false

[model_providers.mock]
name = "mock"
base_url = %s
request_max_retries = 0
stream_max_retries = 0

[projects.%s]
trust_level = "trusted"
`, h.codexModel.url+"/v1", h.Project))
	},
	env: refuseHTTPS,

	oneShot: func(s *Session, prompt string) []string {
		args := []string{"exec", "--json", "--dangerously-bypass-hook-trust", "-c", "model_providers.mock.base_url=" + s.model.url + "/v1"}
		if !s.Sandboxed {
			args = append(args, "--sandbox=danger-full-access")
		}
		return append(append(args, s.resume("resume")...), prompt)
	},
	id: regexp.MustCompile(`"thread_id":"([^"]+)"`),

	interactive: []string{"--sandbox=danger-full-access"},
	ready:       "· ~/project", // the footer; the prompt shows before there is a thread
	openModel:   openCodexModel,
	asking: func(h *Home) []string {
		h.writeFile(".codex/rules/rig.rules", `prefix_rule(pattern=["sh"], decision="prompt")`)
		return []string{"--sandbox=workspace-write", "--ask-for-approval=on-request"}
	},

	mcp: func(server, tool string, args any) toolCall {
		return toolCall{namespace: "mcp__" + strings.ReplaceAll(server, "-", "_"), name: tool, args: args}
	},
	shell: func(command string) toolCall {
		return toolCall{name: "exec_command", args: fields{"cmd": command}}
	},
	write: func(path, content string) toolCall {
		lines := strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+")
		return toolCall{name: "apply_patch", input: "*** Begin Patch\n*** Add File: " + path + "\n+" + lines + "\n*** End Patch\n"}
	},
}
