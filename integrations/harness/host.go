package harness

import (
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
