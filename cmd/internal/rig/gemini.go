package rig

import "regexp"

// Gemini is Gemini CLI.
var Gemini = &Harness{
	Name: "gemini",
	wire: generateWire{},
	prepare: func(h *Home, _ *Harness) {
		h.writeFile(".gemini/settings.json", `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}
`)
		h.writeFile(".gemini/trustedFolders.json", jsonf(`{%s: "TRUST_FOLDER"}`, h.Project))
		h.writeFile(".gemini/policies/rig.toml", `[[rule]]
toolName = ["run_shell_command", "write_file"]
decision = "allow"
priority = 100
allowRedirection = true
allowCommandSubstitution = true
`)
	},
	env: func(modelURL string) []string {
		return []string{
			"GOOGLE_GEMINI_BASE_URL=" + modelURL,
			"GEMINI_API_KEY=dummy",
			// With no model named, each prompt first asks a routing model.
			"GEMINI_MODEL=gemini-2.5-flash",
		}
	},

	oneShot: func(s *Session, prompt string) []string {
		return append(s.resume("--resume"), "--output-format=stream-json", "-p", prompt)
	},
	id: regexp.MustCompile(`"session_id":"([^"]+)"`),

	ready: "Type your message",
	asking: func(h *Home) []string {
		h.writeFile(".gemini/policies/rig.toml", "")
		return nil
	},

	mcp: func(server, tool string, args any) toolCall {
		return toolCall{name: "mcp_" + server + "_" + tool, args: args}
	},
	shell: func(command string) toolCall {
		return toolCall{name: "run_shell_command", args: fields{"command": command}}
	},
	write: func(path, content string) toolCall {
		return toolCall{name: "write_file", args: fields{"file_path": path, "content": content}}
	},
}
