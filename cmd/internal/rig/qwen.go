package rig

import (
	"regexp"
	"slices"
)

// The default mode, auto, would ask a model whether to allow each tool.
var qwenFlags = []string{"--approval-mode=auto-edit", "--allowed-tools=run_shell_command"}

// Qwen is Qwen Code.
var Qwen = &Harness{
	Name: "qwen",
	wire: chatWire{},
	prepare: func(h *Home, _ *Harness) {
		// Memories and suggestions come from further requests, which would use up the script.
		h.writeFile(".qwen/settings.json", `{
  "security": {"auth": {"selectedType": "openai"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false},
  "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
  "ui": {"enableFollowupSuggestions": false}
}
`)
	},
	env: func(modelURL string) []string {
		return []string{"OPENAI_BASE_URL=" + modelURL + "/v1", "OPENAI_API_KEY=dummy", "OPENAI_MODEL=mock"}
	},

	oneShot: func(s *Session, prompt string) []string {
		return slices.Concat(qwenFlags, s.resume("--resume"), []string{"--output-format=stream-json", "-p", prompt})
	},
	id: regexp.MustCompile(`"session_id":"([^"]+)"`),

	interactive: qwenFlags,
	ready:       "Type your message",
	asking:      func(*Home) []string { return []string{"--approval-mode=default"} },

	mcp: func(server, tool string, args any) toolCall {
		return toolCall{name: "mcp__" + server + "__" + tool, args: args}
	},
	shell: func(command string) toolCall {
		return toolCall{name: "run_shell_command", args: fields{"command": command}}
	},
	write: func(path, content string) toolCall {
		return toolCall{name: "write_file", args: fields{"file_path": path, "content": content}}
	},
}
