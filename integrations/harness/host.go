package harness

import (
	"slices"
	"strings"

	"agentmail/daemon/local"
)

// A HostReader is a harness whose payloads leave out what its process shows,
// such as that nobody is watching it.
type HostReader interface {
	// ReadHost runs in every hook, and returns the event with those facts added.
	ReadHost(Event, Host) Event
}

// A Host is the process that runs a hook. Nothing is looked up until it is asked for.
type Host interface {
	Arguments() []string
	// Getenv reads the environment that it gave the hook.
	Getenv(name string) string
	TerminalUse() local.TerminalUse
}

// A RunningHost is the [Host] of a real hook.
type RunningHost struct {
	local.Process
	Hook Self
}

func (h RunningHost) Arguments() []string            { return local.Arguments(h.PID) }
func (h RunningHost) Getenv(name string) string      { return h.Hook.Getenv(name) }
func (h RunningHost) TerminalUse() local.TerminalUse { return local.TerminalUseOf(h.PID) }

// HasFlag looks among the arguments before any "--". It also finds a flag's letter at the end of a group, as in -yp.
func HasFlag(args []string, long, letter string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.ContainsFunc(args, func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(flag, "--") {
			return flag == "--"+long
		}
		return letter != "" && strings.HasPrefix(flag, "-") && strings.HasSuffix(flag, letter) && !strings.Contains(flag, " ")
	})
}
