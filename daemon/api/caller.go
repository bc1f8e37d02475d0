package api

// A Caller is the evidence that a process gathers about itself. The engine
// decides from it, on every call, which agent is acting.
type Caller struct {
	// Via is the surface that the call came through.
	Via Via `json:"via,omitzero"`
	// Place is where the caller works.
	Place Place `json:"place,omitzero"`
	// As names the agent to act as, and wins over everything below.
	As string `json:"as,omitzero"`
	// AsLocal insists that As is an agent of Place's own project.
	AsLocal bool `json:"as_local,omitzero"`
	// Session is set by callers that a harness started itself: hooks, the MCP
	// server and the status line.
	Session *Session `json:"session,omitzero"`
	// Shell is set by callers that may or may not run inside a harness.
	Shell *Shell `json:"shell,omitzero"`
	// Subagent is the harness's id for the subagent that is calling, if it says. Otherwise
	// ToolCall, its id for this use of a tool, may be one that a hook has seen a subagent begin.
	Subagent string `json:"subagent,omitzero"`
	ToolCall string `json:"tool_call,omitzero"`
	// Stranger is true for a caller who showed no token. All such callers share
	// one rate limit, and their mail wakes nobody.
	Stranger bool `json:"stranger,omitzero"`
	// Remote is set by [Caller.FromAfar].
	Remote bool `json:"remote,omitzero"`
	// JSON has budgets measure messages as JSON, and not as rows of text.
	JSON bool `json:"json,omitzero"`
}

// A Lineage is all that a process knows of itself where a sandbox hides the process table. The daemon looks up the rest.
type Lineage struct {
	PID    int `json:"pid"`
	Parent int `json:"parent"`
	// Window is what [Session.Window] would be, were the host known.
	Window bool `json:"window,omitzero"`
}

// FromAfar returns the evidence of a caller on another machine, or in a
// container, with nothing left in it that would be looked up on this one.
func (c Caller) FromAfar() Caller {
	c.Remote, c.Place.Identity, c.Place.RootIdentity = true, "", ""
	if c.Session != nil {
		s := *c.Session
		s.Host, s.ProfileFile, s.WakeAddress, s.Lineage = s.Host.FromAfar(), "", "", Lineage{}
		c.Session = &s
	}
	if c.Shell != nil {
		shell := *c.Shell
		shell.Ancestors, shell.Lineage = make([]Process, len(c.Shell.Ancestors)), Lineage{}
		for i, p := range c.Shell.Ancestors {
			shell.Ancestors[i] = p.FromAfar()
		}
		c.Shell = &shell
	}
	return c
}

// Via names a surface.
type Via string

// The surfaces.
const (
	ViaCLI      Via = "cli"
	ViaMCP      Via = "mcp"
	ViaHook     Via = "hook"
	ViaAudit    Via = "native-audit"
	ViaInternal Via = "internal"
	ViaHTTP     Via = "http"
	// ViaLink is for mail from another machine.
	ViaLink Via = "link"
	// A call through either of these two is the person's. The surface has made sure.
	ViaDashboard Via = "dashboard"
	ViaSlack     Via = "slack"
)

// A Place is a directory, resolved to its project and working tree.
type Place struct {
	// Project is the project's key: its root, or the name in its marker file.
	Project  string `json:"project,omitzero"`
	Checkout string `json:"checkout,omitzero"`
	// Marked is the directory whose marker file named the project, if one did.
	Marked string `json:"marked,omitzero"`
	// Fault says why the marker file cannot be read. Nobody acts from such a place, or in it.
	Fault string `json:"fault,omitzero"`
	// Identity stays the same if the checkout is moved, and RootIdentity if the project's own folder is.
	Identity     string `json:"identity,omitzero"`
	RootIdentity string `json:"root_identity,omitzero"`
	// GitDir is the repository's folder, unless that plainly belongs to this working tree. It ties together trees that cannot find each other.
	GitDir string `json:"git_dir,omitzero"`
	// Remote is what other machines know the project by. Names are all that it is called here, a line each, and
	// MarkedNames those of the Marked directory. Names is empty if the caller has not looked.
	Remote      string `json:"remote,omitzero"`
	Names       string `json:"names,omitzero"`
	MarkedNames string `json:"marked_names,omitzero"`
}

// A ProjectRef names a project. The zero value means the caller's own.
type ProjectRef struct {
	// Place is set when the name is an existing directory.
	Place Place `json:"place,omitzero"`
	// Name is otherwise a path, slug or base name of a known project.
	Name string `json:"name,omitzero"`
	// Exact keeps a path from matching another project by its base name.
	Exact bool `json:"exact,omitzero"`
	// Product stands for all of its projects, in an operation that lists or searches.
	Product string `json:"product,omitzero"`
}

// A Process identifies one process for all time, as the kernel tells it.
type Process struct {
	PID       int    `json:"pid"`
	Start     int64  `json:"start"`
	Boot      string `json:"boot"`
	Namespace string `json:"namespace,omitzero"`
}

// FromAfar returns a process that is still told from every other, and that no
// kernel will be asked about: with no boot, it is unverifiable.
func (p Process) FromAfar() Process {
	if p.Boot != "" {
		p.Boot, p.Namespace = "", p.Boot+" "+p.Namespace
	}
	return p
}

// A Session describes the harness conversation that a call belongs to.
type Session struct {
	// Harness is empty for an MCP client that we have no integration for.
	Harness string `json:"harness,omitzero"`
	// Client is the name that the harness gives itself over MCP.
	Client string `json:"client,omitzero"`
	// ID is the harness's own id for the conversation, if the call carries one.
	ID string `json:"id,omitzero"`
	// Alias is the id that whoever launched a window gave it, in AGENT_SESSION_ID.
	Alias string `json:"alias,omitzero"`
	// Host is the process whose death ends the session.
	Host Process `json:"host,omitzero"`
	// Lineage stands in for a Host that could not be seen.
	Lineage Lineage `json:"lineage,omitzero"`
	// Window is true if Host shows one conversation at a time, and so
	// identifies the session even when ID is missing.
	Window bool `json:"window,omitzero"`
	// ProfileFile is where the harness keeps the session's [Profile], if it does.
	ProfileFile string `json:"profile_file,omitzero"`
	// MidTurn is true if the harness lets a hook speak after a tool call.
	MidTurn bool `json:"mid_turn,omitzero"`
	// WakeAddress is how to wake the session, in terms that only its harness's
	// integration reads. It is kept until the session ends.
	WakeAddress string `json:"wake_address,omitzero"`
	// Channel and NativePeer are reported by the MCP server, and kept likewise.
	Channel    Channel `json:"channel,omitzero"`
	NativePeer bool    `json:"native_peer,omitzero"`
	// Tools is the tool set that its MCP server offers, so that a hook can name the right tool.
	Tools string `json:"tools,omitzero"`
	// Inbound is the policy for a new agent, if the session's environment sets one.
	Inbound Policy `json:"inbound,omitzero"`
}

// A Profile is what a harness itself records about a session.
type Profile struct {
	// Title is the name that the person gave the session, if any.
	Title string
	// Dir is where the session is now, if it can move and leave its MCP server behind.
	Dir string
	// Busy is nil if the harness does not say.
	Busy *bool
	// Asking is true while the harness waits for the person's approval or answer.
	Asking bool
	// Settled is when it last recorded that none of its tool calls was waiting, if it records that.
	Settled Time
	// Stopped is [Failed] or [Limited] if its last turn ended so, and no hook says it.
	Stopped State
	// Updated is when the harness last wrote the profile.
	Updated Time
}

// Shell is the evidence of a command that anyone may have started.
type Shell struct {
	// Ancestors are the caller's parent, its parent and so on.
	Ancestors []Process `json:"ancestors,omitzero"`
	// Lineage stands in for Ancestors that could not be seen.
	Lineage Lineage `json:"lineage,omitzero"`
	// IDs are the session ids in its environment, most trusted first.
	IDs []SessionID `json:"ids,omitzero"`
	// AgentName is the value of AGENT_NAME.
	AgentName string `json:"agent_name,omitzero"`
	// Terminal is true if a person is typing.
	Terminal bool `json:"terminal,omitzero"`
}

// A SessionID is an id with the harness whose variable held it.
type SessionID struct {
	Harness string `json:"harness,omitzero"`
	ID      string `json:"id"`
}
