package rig

import (
	"regexp"
	"slices"
)

const claudeKey = "dummy"

// The default mode, auto, would ask a model whether to allow each tool.
var claudeFlags = []string{"--permission-mode=manual", "--allowedTools=Bash,Write"}

// Claude is Claude Code.
var Claude = &Harness{
	Name: "claude",
	wire: messagesWire{},
	prepare: func(h *Home, _ *Harness) {
		h.writeFile(".claude/settings.json", "{}\n")
		h.writeFile(".claude.json", jsonf(`{
  "hasCompletedOnboarding": true,
  "customApiKeyResponses": {"approved": [%s], "rejected": []},
  "projects": {%s: {"hasTrustDialogAccepted": true}}
}
`, claudeKey, h.Project))
	},
	env: func(modelURL string) []string {
		return []string{
			"ANTHROPIC_BASE_URL=" + modelURL,
			"ANTHROPIC_API_KEY=" + claudeKey,
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
			"DISABLE_AUTOUPDATER=1",
			"DISABLE_TELEMETRY=1",
		}
	},

	oneShot: func(s *Session, prompt string) []string {
		return slices.Concat(claudeFlags, s.resume("--resume"), []string{"--output-format=json", "-p", prompt})
	},
	id: regexp.MustCompile(`"session_id":"([^"]+)"`),

	interactive: claudeFlags,
	ready:       "manual mode on",
	asking:      func(*Home) []string { return []string{"--permission-mode=manual"} },

	mcp: func(server, tool string, args any) toolCall {
		return toolCall{name: "mcp__" + server + "__" + tool, args: args}
	},
	shell: func(command string) toolCall {
		return toolCall{name: "Bash", args: fields{"command": command}}
	},
	write: func(path, content string) toolCall {
		return toolCall{name: "Write", args: fields{"file_path": path, "content": content}}
	},
}
