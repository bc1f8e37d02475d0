package codex

import (
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

// ReadHost goes by the command that Codex was started with.
func (Harness) ReadHost(e harness.Event, host harness.Host) harness.Event {
	args := host.Arguments()
	switch command(args) {
	case "exec", "e", "review", "mcp-server":
		e.Unattended = true
	case "app-server":
		// Terminals share a server that listens. Any other belongs to the program that started it.
		client := host.Getenv("CODEX_INTERNAL_ORIGINATOR_OVERRIDE")
		e.Unattended = listensAt(args) == ownPipes && client != "Codex Desktop" && client != "codex_vscode"
	}
	// A server has many terminals, and itself ends a conversation a minute after the last has left it.
	e.Displaces = e.Displaces && command(args) != "app-server" && host.TerminalUse() == local.TakingKeys
	// An interruption pauses the thread's queue, which only the daemon can be asked to start.
	e.Paused = e.Moment == api.Interrupt && !isDaemon(args)
	return e
}

// command returns the first word that is neither a flag nor a flag's value.
func command(args []string) string {
	takesValue := []string{
		"-a", "--ask-for-approval", "-C", "--cd", "-c", "--config", "-i", "--image", "-m", "--model", "-p", "--profile",
		"-s", "--sandbox", "--add-dir", "--disable", "--enable", "--env", "--local-provider", "--remote", "--remote-auth-token-env",
	}
	for i := 1; i < len(args) && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
		if slices.Contains(takesValue, args[i]) {
			i++
		}
	}
	return ""
}

const ownPipes = "stdio://"

// listensAt returns where an app server takes its clients.
func listensAt(args []string) string {
	for i, arg := range args {
		if address, found := strings.CutPrefix(arg, "--listen="); found {
			return address
		}
		if arg == "--listen" && i+1 < len(args) {
			return args[i+1]
		}
	}
	return ownPipes
}

// isDaemon reports whether a host listens on the control socket in Codex's folder.
func isDaemon(args []string) bool {
	return command(args) == "app-server" && listensAt(args) == "unix://"
}
