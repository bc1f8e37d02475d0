package api

// Operations for the edit guard and the commit guard. Their results reach a
// model through a hook, so they hold no peer's text: only ids, names and the
// caller's own paths.
var (
	// GuardEdit judges an edit that is about to happen. Unless it denies it, it
	// records who is editing what.
	GuardEdit = declare(Op[GuardRequest, Verdict]{Name: "guard.edit", Remote: true})
	// GuardCommit judges the files of a commit. It records no edit.
	GuardCommit = declare(Op[GuardRequest, Verdict]{Name: "guard.commit", Remote: true})
	// GuardGit finds the live agents' edits that a git command would sweep up or discard.
	GuardGit = declare(Op[GitRequest, Verdict]{Name: "guard.sweep", Remote: true})
	// ConfirmTraces takes git's word on the traces of a [Verdict].
	ConfirmTraces = declare(Op[Confirmation, None]{Name: "guard.confirm", Remote: true})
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

// GitRequest describes a git command that acts on work that it does not name as its own.
type GitRequest struct {
	Checkout string `json:"checkout"`
	// Scope limits it to some paths. If empty, it acts on the whole checkout.
	Scope []Path `json:"scope,omitzero"`
	// Key is equal for commands that count as a repeat of one another.
	Key string `json:"key"`
}

// A Verdict is what stands in the way of a change.
type Verdict struct {
	// Deny is true if the change must not happen because of Obstacles. For a sweep,
	// it is true if it must not happen should any of Traces prove uncommitted.
	// For a commit by anyone but an agent it is never true.
	Deny      bool       `json:"deny"`
	Obstacles []Obstacle `json:"holds,omitzero"`
	// Traces are others' edits that the caller has not been warned of. It must ask
	// git whether they are still uncommitted, and then call ConfirmTraces.
	Traces []Trace `json:"traces,omitzero"`
	Now    Time    `json:"now"`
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

// A Trace is the record that an agent edited a file.
type Trace struct {
	ID int64 `json:"id"`
	// Checkout and Path are for asking git, and never for telling a model.
	Checkout string `json:"checkout"`
	Path     string `json:"path"`
	// Written is the target that met it, as the caller gave it. A sweep has none.
	Written string `json:"written,omitzero"`
	Agent   string `json:"agent"`
	Time    Time   `json:"ts"`
	// Heard is set if the caller has been warned of it. Git is still asked, so
	// that a commit is noticed and later work is warned of afresh.
	Heard bool `json:"heard,omitzero"`
}

// A Confirmation sorts traces by what git said of their files.
type Confirmation struct {
	Uncommitted []int64 `json:"uncommitted,omitzero"`
	Clean       []int64 `json:"clean,omitzero"`
	// Key is the [GitRequest]'s, if the traces came from one.
	Key string `json:"key,omitzero"`
}

// A Warning is text that a hook composed, for the calling session's model.
type Warning struct {
	Text string `json:"text"`
}
