package rig

import "regexp"

// Copilot is GitHub Copilot CLI. It approves every tool, MCP tools included,
// except under [Home.OpenAsking]. COPILOT_MODEL in the home's environment
// chooses its edit tools: OpenAI's newer models get apply_patch alone.
var Copilot = &Harness{
	Name: "copilot",
	wire: chatWire{},
	prepare: func(h *Home, _ *Harness) {
		h.writeFile(".copilot/config.json", jsonf(`{"trustedFolders":[%s]}`, h.Project))
		h.Env = append(h.Env, "COPILOT_MODEL=mock")
	},
	env: func(modelURL string) []string {
		return append(refuseHTTPS(modelURL), "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+modelURL+"/v1")
	},

	oneShot: func(s *Session, prompt string) []string {
		return append(s.resume("--resume"), "--allow-all-tools", "--allow-all-paths", "-p", prompt)
	},
	id: regexp.MustCompile(`copilot --resume=([\w-]+)`),

	interactive: []string{"--allow-all-tools", "--allow-all-paths"},
	ready:       "? help",
	asking:      func(*Home) []string { return nil },

	mcp: func(server, tool string, args any) toolCall {
		return toolCall{name: server + "-" + tool, args: args}
	},
	shell: func(command string) toolCall {
		return toolCall{name: "bash", args: fields{"command": command, "description": "run it"}}
	},
	write: func(path, content string) toolCall {
		return toolCall{name: "create", args: fields{"path": path, "file_text": content}}
	},
}
