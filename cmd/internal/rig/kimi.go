package rig

import (
	"crypto/sha256"
	"fmt"
	"regexp"
)

// Kimi is Kimi Code. Its one-shot mode approves every tool, MCP tools included.
// Its terminal asks about shell and MCP calls whatever the configuration says;
// answer with [Terminal.Press].
var Kimi = &Harness{
	Name: "kimi",
	wire: chatWire{},
	prepare: func(h *Home, _ *Harness) {
		h.writeFile(".kimi-code/config.toml", "")
		sum := sha256.Sum256([]byte(h.Project))
		h.writeFile(fmt.Sprintf(".kimi-code/workspace-trust/wd_project_%x", sum[:6]), jsonf(`{"root":%s,"trustedAt":1}`, h.Project))
	},
	env: func(modelURL string) []string {
		return append(refuseHTTPS(modelURL),
			"KIMI_MODEL_BASE_URL="+modelURL+"/v1",
			"KIMI_MODEL_API_KEY=dummy",
			"KIMI_MODEL_NAME=mock",
			"KIMI_CODE_NO_AUTO_UPDATE=1",
			"KIMI_DISABLE_TELEMETRY=1",
		)
	},

	oneShot: func(s *Session, prompt string) []string {
		return append(s.resume("--session"), "--output-format=stream-json", "-p", prompt)
	},
	id: regexp.MustCompile(`"session_id":"([^"]+)"`),

	ready:  "context:",
	asking: func(*Home) []string { return nil },

	mcp: func(server, tool string, args any) toolCall {
		return toolCall{name: "mcp__" + server + "__" + tool, args: args}
	},
	shell: func(command string) toolCall {
		return toolCall{name: "Bash", args: fields{"command": command}}
	},
	write: func(path, content string) toolCall {
		return toolCall{name: "Write", args: fields{"path": path, "content": content}}
	},
}
