// Package harness is the contract between agent-mail and a coding harness, with
// the forms that several harnesses share. Each harness is one package below this
// one, and one row in the table that main holds. This package may import
// daemon/api, daemon/local and integrations/shell, and no harness.
package harness

import (
	"slices"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

// A Harness is all that is known about one coding tool. It describes, decodes
// and encodes; it changes no file and talks to no store.
type Harness interface {
	Traits() Traits
	// Setup describes our entries in the harness's configuration.
	Setup(Installation) Setup
	// Recognizes reports whether a hook payload is this harness's.
	Recognizes(payload gjson.Result) bool
	// Decode translates a hook payload. Moment is empty for an event that we do not use.
	Decode(payload gjson.Result) Event
	// Encode returns what a hook must print for the reply to have its effect.
	Encode(Event, Reply) string
	// DecodeTool translates the payload of a hook that runs before or after a tool.
	DecodeTool(payload gjson.Result) ToolUse
	// EncodeDenial returns what the hook before a tool must print to keep the tool from running.
	EncodeDenial(reason string) string
}

// Traits are the plain facts about a harness.
type Traits struct {
	// Name is the value of --harness, and Title what people call it.
	Name, Title string
	// Client is the name that it gives in an MCP handshake.
	Client string
	// Window is true if one process shows one conversation at a time.
	// Otherwise only ids tell its sessions apart.
	Window bool
	// MidTurn is true if a hook can speak to the model after a tool call.
	MidTurn bool
	// WatchesBell is true if a wake only changes a file: see [WakeSite.Bell].
	WatchesBell bool
	// IdleAdvice tells the model how to wait for mail, if nothing can wake it.
	IdleAdvice string
	// SessionVariables hold the session id in its shell commands.
	SessionVariables []string
	// HostVariable holds its pid in hooks, if it has such a variable.
	HostVariable string
	// HookRunner is the first arguments of a process that it puts between itself and some hooks.
	HookRunner []string
	// SandboxVariables are set, one or more, in a shell command that its sandbox may confine.
	SandboxVariables []string
	// PromptEvent is its name for the hook at a prompt, if that differs from Claude Code's.
	PromptEvent string
	// WakesByStatus is true if a hook starts a turn by exiting with [WakeStatus].
	WakesByStatus bool
	// Channel is nil unless mail can be pushed to it over MCP.
	Channel *Channel
}

// An Event is a hook's input in common terms.
type Event struct {
	api.AttendRequest
	// Name is the harness's own name for the event.
	Name      string
	SessionID string
	// Subagent is the id of the one whose event it is, if the harness says.
	Subagent string
	Dir      string
	// Transcript is the file that a [Profiler] reads, if only a payload names it.
	Transcript string
}

// A Reply is a hook's output in common terms.
type Reply struct {
	// Context is text for the model. At the end of a turn, it extends the turn.
	Context string
	// WakeAddress is what [Waker.WakeAddress] gave for this event.
	WakeAddress string
	// Wake answers an [api.Bell]: the session should start a turn.
	Wake bool
}

// WakeStatus is the exit status by which a hook tells its wrapper to wake the
// session. No crash or flag error has it.
const WakeStatus = 75

// A CallIdentifier is a harness whose MCP calls say which session they are from.
type CallIdentifier interface {
	SessionOfCall(meta, arguments gjson.Result) string
}

// A SubagentIdentifier is a harness whose MCP calls can be traced to a subagent:
// by its id, or by that of the call, which a hook has seen.
type SubagentIdentifier interface {
	SubagentOfCall(meta, arguments gjson.Result) (subagent, call string)
}

// A Profiler is a harness whose files show what its hooks leave out.
type Profiler interface {
	// ProfileFile names the file about a running process, or is "" if only a payload can: see [Event.Transcript].
	ProfileFile(getenv func(string) string, pid int) string
	ReadProfile(file string) (api.Profile, bool)
}

// A StatusReader is a harness that runs a command to draw its status line.
type StatusReader interface {
	// DecodeStatus reports false for a payload that is not this harness's.
	DecodeStatus(payload gjson.Result) (StatusInput, bool)
}

// StatusInput is a status line's input in common terms.
type StatusInput struct {
	SessionID, Dir, Model string
	// KeepsLastLine is true if printing nothing leaves the old line on screen.
	KeepsLastLine bool
}

// A Table lists the harnesses. Earlier rows win when several recognize a payload.
type Table []Harness

// Find returns the first harness that fits, or nil.
func (t Table) Find(fits func(Harness) bool) Harness {
	if i := slices.IndexFunc(t, fits); i >= 0 {
		return t[i]
	}
	return nil
}

// Named returns the harness of that name, or nil.
func (t Table) Named(name string) Harness {
	return t.Find(func(h Harness) bool { return h.Traits().Name == name })
}

// Names lists the harnesses' names in alphabetical order.
func (t Table) Names() []string {
	var names []string
	for _, h := range t {
		names = append(names, h.Traits().Name)
	}
	slices.Sort(names)
	return names
}

// Profile reads a session's profile through its harness, for the engine.
func (t Table) Profile(harness, file string) (api.Profile, bool) {
	if profiler, ok := t.Named(harness).(Profiler); ok {
		return profiler.ReadProfile(file)
	}
	return api.Profile{}, false
}
