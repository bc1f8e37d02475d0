package qwen

import (
	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

// ReadHost goes by the terminal as well as the prompt flag, since a bare argument also makes a one-shot run.
func (Harness) ReadHost(e harness.Event, host harness.Host) harness.Event {
	args := host.Arguments()
	if servesEditor(args) {
		// There, the results of tools do not pass through the prompt hook, and only a tool that succeeds can add to its own.
		e.Silent = e.Silent && (e.Name != "PostToolUse" || e.Subagent != "")
		return e
	}
	// A session may start before the interface has taken the keyboard.
	use := host.TerminalUse()
	e.Unattended = harness.HasFlag(args, "prompt", "p") || use == local.Redirected || (use == local.Printing && e.Moment != api.SessionStart)
	return e
}

func servesEditor(args []string) bool {
	return harness.HasFlag(args, "acp", "") || harness.HasFlag(args, "experimental-acp", "")
}
