package api

// Operations for the edit guard and the commit guard. Their results reach a
// model through a hook, so they hold no peer's text: only ids, names and the
// caller's own paths.
var (
	// GuardEdit judges an edit that is about to happen, by the claims on its files.
	GuardEdit = declare(Op[GuardRequest, Verdict]{Name: "guard.edit", Remote: true})
	// GuardCommit judges the files of a commit.
	GuardCommit = declare(Op[GuardRequest, Verdict]{Name: "guard.commit", Remote: true})
	// NoteSubagentCall records that a subagent begins or ends a call of one of our own tools or commands.
	NoteSubagentCall = declare(Op[SubagentCall, None]{Name: "guard.subagent", Remote: true})
	// DeferWarning keeps a warning for the next hook that can speak.
	DeferWarning = declare(Op[Warning, None]{Name: "guard.defer", Remote: true})
)

// A Target is a file that the caller is about to change.
type Target struct {
	// Written is the path as the caller gave it.
	Written string `json:"written"`
	// Path is its full path, with links followed, and Place where that lies.
	// With no Path it stands for any file of that checkout.
	Path  string `json:"path"`
	Place Place  `json:"place"`
}

// GuardRequest lists the files of one edit or commit.
type GuardRequest struct {
	Targets []Target `json:"targets,omitzero"`
	// Provisional asks only whether to deny, and records nothing. A full request follows.
	Provisional bool `json:"provisional,omitzero"`
}

// A Verdict is what stands in the way of a change.
type Verdict struct {
	// Deny is true if the change must not happen. For a commit by anyone but an agent it is never true.
	Deny      bool       `json:"deny"`
	Obstacles []Obstacle `json:"holds,omitzero"`
	Now       Time       `json:"now"`
}

// An Obstacle is another agent's claim on a target. One that is only worth a warning
// is reported once to each agent.
type Obstacle struct {
	// Written is the target, as the caller gave it.
	Written   string   `json:"written"`
	Claim     int64    `json:"claim"`
	Holder    string   `json:"holder"`
	Presence  Presence `json:"presence"`
	Expires   Time     `json:"expires,omitzero"`
	Shared    bool     `json:"shared,omitzero"`
	Elsewhere bool     `json:"elsewhere,omitzero"`
}

// A SubagentCall is a use of one of our tools or, with Shell, a command line that runs us.
type SubagentCall struct {
	ID    string `json:"id"`
	Shell bool   `json:"shell,omitzero"`
	Over  bool   `json:"over,omitzero"`
}

// A Warning is text that a hook composed, for the calling session's model.
type Warning struct {
	Text string `json:"text"`
}
