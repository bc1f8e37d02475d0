package copilot

import (
	"path/filepath"
	"slices"
	"strings"

	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

// ReadHost goes by what makes Copilot run without its interface: the prompt flag,
// or a redirection, as under its SDK. It also finds the transcript, which few payloads name.
func (Harness) ReadHost(e harness.Event, host harness.Host) harness.Event {
	if !e.Aside {
		e.Transcript = filepath.Join(configFolder(host.Getenv), "session-state", e.SessionID, "events.jsonl")
	}
	args := host.Arguments()
	// Under ACP an editor shows the conversation.
	e.Unattended = !slices.Contains(args, "--acp") && (slices.ContainsFunc(args, isPromptFlag) || host.TerminalUse() == local.Redirected)
	return e
}

// isPromptFlag allows for a value that is joined on, and for -s, the one letter that could come first in a group.
func isPromptFlag(arg string) bool {
	flag, _, _ := strings.Cut(arg, "=")
	return flag == "--prompt" || strings.HasPrefix(flag, "-p") || strings.HasPrefix(flag, "-sp")
}
