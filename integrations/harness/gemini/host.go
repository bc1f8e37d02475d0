package gemini

import (
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

// ReadHost goes by what makes Gemini run without its interface: the prompt flag,
// a redirection, or the variables of a build server.
func (Harness) ReadHost(e harness.Event, host harness.Host) harness.Event {
	args := host.Arguments()
	// Under ACP an editor shows the conversation.
	if harness.HasFlag(args, "prompt-interactive", "i") || harness.HasFlag(args, "acp", "") || harness.HasFlag(args, "experimental-acp", "") {
		return e
	}
	e.Unattended = harness.HasFlag(args, "prompt", "p") || host.Getenv("CI") == "true" || host.Getenv("GITHUB_ACTIONS") == "true" ||
		host.TerminalUse() == local.Redirected
	return e
}
