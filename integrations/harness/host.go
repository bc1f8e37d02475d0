package harness

import (
	"os"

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

// A RunningHost is the [Host] of this process.
type RunningHost local.Process

func (h RunningHost) Arguments() []string            { return local.Arguments(h.PID) }
func (RunningHost) Getenv(name string) string        { return os.Getenv(name) }
func (h RunningHost) TerminalUse() local.TerminalUse { return local.TerminalUseOf(h.PID) }
