package gemini

import (
	"slices"
	"strings"

	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

// ReadHost goes by what makes Gemini run without its interface: the prompt flag,
// a redirection, or the variables of a build server.
func (Harness) ReadHost(e harness.Event, host harness.Host) harness.Event {
	args := host.Arguments()
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	// Under ACP an editor shows the conversation.
	if hasFlag(args, "prompt-interactive", "i") || hasFlag(args, "acp", "") || hasFlag(args, "experimental-acp", "") {
		return e
	}
	e.Unattended = hasFlag(args, "prompt", "p") || host.Getenv("CI") == "true" || host.Getenv("GITHUB_ACTIONS") == "true" ||
		host.TerminalUse() == local.Redirected
	return e
}

// hasFlag also finds a flag's letter at the end of a group, as in -yp.
func hasFlag(args []string, long, letter string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(flag, "--") {
			return flag == "--"+long
		}
		return letter != "" && strings.HasPrefix(flag, "-") && strings.HasSuffix(flag, letter) && !strings.Contains(flag, " ")
	})
}
