package api

// Operations for hooks and status lines.
var (
	// Attend records a moment in a session and returns what to tell its model.
	Attend = declare(Op[AttendRequest, Notice]{Name: "hook.attend", Remote: true})
	// Glance returns the figures of a status line. It never makes an agent.
	Glance = declare(Op[GlanceRequest, Status]{Name: "hook.glance", Remote: true})
	// CountWaiting sums up the caller's unfetched mail, and records nothing.
	CountWaiting = declare(Op[None, Waiting]{Name: "hook.count", Remote: true})
)

// A Moment is a point in a session's life at which a hook runs.
type Moment string

// The moments.
const (
	SessionStart Moment = "start"
	Prompt       Moment = "prompt"
	AfterTool    Moment = "tool"
	TurnEnd      Moment = "turn-end"
	// Interrupt is the end of a turn that was cut short, and so cannot be extended.
	Interrupt Moment = "interrupt"
	// Asking is the harness's waiting for the person to approve something or answer a question, and Answered is the end of that.
	Asking   Moment = "asking"
	Answered Moment = "answered"
	// Screen is a conversation's coming on screen, or leaving it.
	Screen Moment = "screen"
	// Bell is the harness's asking whether a bell that rang is a wake.
	Bell       Moment = "bell"
	SessionEnd Moment = "end"
	// SubagentEnd is the end of the calling subagent.
	SubagentEnd Moment = "subagent-end"
	// HostExit is an MCP server's word that its window has closed, for a daemon that cannot see it.
	HostExit Moment = "exit"
)

// AttendRequest describes a hook event in terms common to every harness.
type AttendRequest struct {
	Moment Moment `json:"moment"`
	// Silent is true if nothing that this hook prints reaches the main model.
	Silent bool `json:"silent,omitzero"`
	// Aside is true if the event may concern a conversation other than the one
	// that its window shows.
	Aside bool `json:"aside,omitzero"`
	// Fork is true if the conversation is a copy of another.
	Fork bool `json:"fork,omitzero"`
	// Automatic is true for a prompt that the person did not type, and Woken if
	// it is also one of our own wakes.
	Automatic bool `json:"automatic,omitzero"`
	Woken     bool `json:"woken,omitzero"`
	// Unprompted is true after a tool or at the end of a turn, if the harness's wakes run no prompt hook.
	Unprompted bool `json:"unprompted,omitzero"`
	// Continued is true at the end of a turn that a hook has already extended.
	Continued bool `json:"continued,omitzero"`
	// Last is true if no hook will run at the end of a turn that we extend.
	Last bool `json:"last,omitzero"`
	// Unattended is true if nobody can see the conversation, because it is a one-shot
	// run or is off screen. Mail neither wakes it nor extends its turn. Each event says so afresh.
	Unattended bool `json:"unattended,omitzero"`
	// Paused is true at an [Interrupt] after which no wake can start a turn until the next prompt.
	Paused bool `json:"paused,omitzero"`
	// Cause is [Failed] or [Limited] at an [Interrupt] that was not the person's doing.
	Cause State `json:"cause,omitzero"`
	// Dialog is the one that opens at [Asking], or that is over at [Answered] or [AfterTool].
	Dialog Dialog `json:"dialog,omitzero"`
	// Forgot is true if the model has just lost its context, by compaction or clearing.
	Forgot bool `json:"forgot,omitzero"`
	// Displaces is true if the conversation has just taken the place of every other in its process.
	Displaces bool `json:"displaces,omitzero"`
	// OnlyIfQuiet refuses the request, and so changes nothing, unless its session is known and there is nothing to tell it.
	OnlyIfQuiet bool `json:"only_if_quiet,omitzero"`
	// Alone is true if the harness says that none of the session's subagents is running.
	Alone bool `json:"alone,omitzero"`
	// Adopt is the UID of an agent that the session has just registered, or
	// reserved files as, over HTTP, where nothing said which session was calling.
	Adopt string `json:"adopt,omitzero"`
}

// A Dialog is a harness's request for approval, or its question, with the ways to tell that it is over.
type Dialog struct {
	// ID tells it from the session's others.
	ID string `json:"id,omitzero"`
	// Recorded is true if the session's [Profile] shows it, and no hook marks its end.
	Recorded bool `json:"recorded,omitzero"`
	// Variable is set if no hook marks an approval. It is an entry, as NAME=VALUE, in the environment
	// of the command that then starts. After is a [Process.Start] from before that.
	Variable string `json:"variable,omitzero"`
	After    int64  `json:"after,omitzero"`
}

// A Notice is what a hook may tell a model. Hooks speak with the system's
// authority, so it holds counts, ids and registered names, and no peer's text.
type Notice struct {
	// Name is set, once, to tell an agent that has Peers what it is called.
	Name  string `json:"name,omitzero"`
	Peers int    `json:"peers,omitzero"`
	// PeerNames lists them, each in quotes, if they are few.
	PeerNames string   `json:"peer_names,omitzero"`
	Mail      *Waiting `json:"mail,omitzero"`
	// Warning is news of lost work or of a claim, or what the guard could not say at the time.
	Warning string `json:"warning,omitzero"`
	// Wake answers a [Bell]: the session should start a turn.
	Wake bool `json:"wake,omitzero"`
	// Tools is the session's tool set, if that is known.
	Tools string `json:"tools,omitzero"`
	Now   Time   `json:"now"`
}

// Waiting sums up mail that an agent has not fetched.
type Waiting struct {
	Count  int  `json:"count"`
	Urgent int  `json:"urgent,omitzero"`
	High   int  `json:"high,omitzero"`
	Oldest Time `json:"oldest"`
	// From holds the registered names of the first few senders.
	From []string `json:"from,omitzero"`
	// FromUser is true if some is the person's own.
	FromUser bool `json:"from_user,omitzero"`
	// For names the identities that it waits for, if the session has several.
	For []string `json:"for,omitzero"`
	// Unverified is true if a sender has only a label, and Others if there are
	// more senders than From holds.
	Unverified bool `json:"unverified,omitzero"`
	Others     bool `json:"others,omitzero"`
}

// GlanceRequest asks about the calling session, or with Summary its project.
type GlanceRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	Summary bool       `json:"summary,omitzero"`
}

// Status is the figures of a status line. For a summary, Name is empty, Peers
// counts every agent here, and Unread the mail that waits for them or the person.
type Status struct {
	Name     string   `json:"name"`
	Peers    int      `json:"peers"`
	Unread   int      `json:"unread"`
	Delivery Delivery `json:"delivery"`
	Muted    bool     `json:"muted"`
	// Jobs counts the session's unprocessed weft jobs, if that is known.
	Jobs *int `json:"jobs,omitzero"`
}
