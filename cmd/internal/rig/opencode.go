package rig

import "regexp"

// OpenCode is OpenCode. By default it runs MCP tools without approval.
var OpenCode = &Harness{
	Name: "opencode",
	wire: chatWire{},
	prepare: func(h *Home, _ *Harness) {
		// OpenCode rewrites a file that has no $schema. It does not fetch it.
		h.writeFile(".config/opencode/opencode.json", `{
  "$schema": "https://opencode.ai/config.json",
  "model": "mock/m",
  "autoupdate": false,
  "share": "disabled",
  "provider": {
    "mock": {
      "npm": "@ai-sdk/openai-compatible",
      "models": {"m": {}},
      "options": {"baseURL": "{env:RIG_MODEL_URL}/v1", "apiKey": "dummy"}
    }
  }
}
`)
	},
	env: func(modelURL string) []string {
		return []string{
			"RIG_MODEL_URL=" + modelURL,
			"OPENCODE_DISABLE_AUTOUPDATE=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
			"OPENCODE_DISABLE_MODELS_FETCH=1",
			"OPENCODE_DISABLE_SHARE=1",
			// With a plugin present, start-up waits for an npm install.
			"npm_config_offline=true",
		}
	},

	oneShot: func(s *Session, prompt string) []string {
		return append([]string{"run", "--title=test", "--format=json", prompt}, s.resume("--session")...)
	},
	id: regexp.MustCompile(`"sessionID":"([^"]+)"`),

	ready: "Ask anything",
	asking: func(h *Home) []string {
		h.writeFile(".config/opencode/config.json", `{"$schema": "https://opencode.ai/config.json", "permission": {"bash": "ask"}}`)
		return nil
	},

	mcp: func(server, tool string, args any) toolCall {
		return toolCall{name: server + "_" + tool, args: args}
	},
	shell: func(command string) toolCall {
		return toolCall{name: "bash", args: fields{"command": command, "description": "Run a command"}}
	},
	write: func(path, content string) toolCall {
		return toolCall{name: "write", args: fields{"filePath": path, "content": content}}
	},
}
