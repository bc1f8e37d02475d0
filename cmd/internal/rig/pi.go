package rig

import (
	"regexp"
	"strings"
)

// Pi is the pi coding agent. It asks for no approval, unless an extension does.
var Pi = &Harness{
	Name: "pi",
	wire: chatWire{},
	prepare: func(h *Home, _ *Harness) {
		h.writeFile(".pi/agent/settings.json", `{"defaultProvider": "mock", "defaultModel": "scripted", "retry": {"baseDelayMs": 1}}`)
		// Only an extension can take a provider's address from the environment.
		h.writeFile(".pi/agent/extensions/rig-model.js", `export default (pi) => pi.registerProvider("mock", {
  baseUrl: process.env.RIG_MODEL_URL + "/v1", apiKey: "dummy", api: "openai-completions",
  models: [{
    id: "scripted", name: "scripted", reasoning: false, input: ["text"], contextWindow: 200000, maxTokens: 4096,
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  }],
});
`)
	},
	env: func(modelURL string) []string {
		return append(refuseHTTPS(modelURL), "RIG_MODEL_URL="+modelURL, "PI_OFFLINE=1")
	},

	oneShot: func(s *Session, prompt string) []string {
		return append(s.resume("--session"), "--mode", "json", "-p", prompt)
	},
	id: regexp.MustCompile(`"type":"session",[^}]*"id":"([^"]+)"`),

	ready: "scripted",
	asking: func(h *Home) []string {
		h.writeFile(".pi/agent/extensions/rig-approval.js", `export default (pi) => pi.on("tool_call", async ({ input }, ctx) => {
  if (input.command?.startsWith("sh ") && !(await ctx.ui.confirm("Run this command?", input.command))) return { block: true };
});
`)
		return nil
	},

	mcp: func(server, tool string, args any) toolCall {
		return toolCall{name: "mcp__" + strings.ReplaceAll(server, "-", "_") + "__" + tool, args: args}
	},
	shell: func(command string) toolCall {
		return toolCall{name: "bash", args: fields{"command": command}}
	},
	write: func(path, content string) toolCall {
		return toolCall{name: "write", args: fields{"path": path, "content": content}}
	},
}
