package api

import (
	"time"

	"agentmail/daemon/plaintext"
)

// Operations on claims.
var (
	// Acquire grants a claim whole or not at all. A conflict is a result, not an
	// error. With [Await], it waits its turn.
	Acquire = declare(Op[AcquireRequest, Acquired]{Name: "claims.acquire", Mutation: true, Remote: true})
	// Reserve grants a claim on each path, whoever else holds it. A later claim
	// is contested, and blocks nobody until the earlier ends.
	Reserve = declare(Op[AcquireRequest, []Acquired]{Name: "claims.reserve", Mutation: true, Remote: true})
	// Release ends claims, and returns them.
	Release = declare(Op[ReleaseRequest, ClaimList]{Name: "claims.release", Mutation: true, Remote: true, Dashboard: true})
	// Renew restarts the time of the caller's claims, and returns them.
	Renew = declare(Op[RenewRequest, ClaimList]{Name: "claims.renew", Mutation: true, Remote: true})
	// UpdateWork changes a work lease's state or activity.
	UpdateWork = declare(Op[UpdateWorkRequest, ClaimList]{Name: "claims.update", Mutation: true, Remote: true})
	// FinishWork ends a task's lease, and keeps the task from being leased again.
	FinishWork = declare(Op[FinishWorkRequest, ClaimList]{Name: "claims.finish", Mutation: true, Remote: true})
	// ListClaims lists claims with their conditions.
	ListClaims = declare(Op[ListClaimsRequest, ClaimList]{Name: "claims.list", Remote: true, Dashboard: true})
	// CheckPaths says who else holds some paths. It is ready once nobody blocks them.
	CheckPaths = declare(Op[CheckRequest, Checked]{Name: "claims.check", Remote: true})

	// RequestTransfer asks for another's work lease. Unanswered by its deadline, it is granted.
	RequestTransfer = declare(Op[TransferRequest, Transfer]{Name: "transfers.request", Mutation: true, Remote: true})
	// AnswerTransfer is the holder's answer.
	AnswerTransfer = declare(Op[TransferAnswer, Transfer]{Name: "transfers.answer", Mutation: true, Remote: true})
	// ListTransfers lists requests, oldest first.
	ListTransfers = declare(Op[ListTransfersRequest, TransferList]{Name: "transfers.list", Remote: true})
)

// Limits on claims.
const (
	MaxClaimPaths = 1000
	MaxPattern    = 1 << 10
	MaxExpansions = 256
	// MaxNote bounds a reason, label, activity or response, in characters.
	MaxNote = 1000
)

// A ClaimKind says what a claim is on.
type ClaimKind string

// The kinds of claim.
const (
	PathClaim       ClaimKind = "path-claim"
	WorkLease       ClaimKind = "work"
	ExperimentClaim ClaimKind = "experiment-claim"
	BuildSlot       ClaimKind = "build-slot"
)

// A PathKind says how a claimed path is matched.
type PathKind string

// The kinds of path.
const (
	FilePath      PathKind = "file"
	DirectoryPath PathKind = "directory"
	GlobPath      PathKind = "glob"
)

// A Path is a file, directory or glob in one checkout.
type Path struct {
	Checkout string `json:"checkout"`
	// Path is relative to the checkout, with no "." or ".." steps. The checkout itself is ".".
	Path string   `json:"path"`
	Kind PathKind `json:"kind"`
	// Folding is that of the checkout's volume.
	Folding plaintext.Folding `json:"folding,omitzero"`
}

// A Claim is a path claim, a work lease, an experiment number or a build slot.
// Its reason, label, key and paths are its owner's text, and untrusted.
type Claim struct {
	ID      int64     `json:"id"`
	Kind    ClaimKind `json:"kind"`
	Project Project   `json:"project"`
	Owner   Owner     `json:"owner"`
	Shared  bool      `json:"shared"`
	// Machine is set if it is held on another. Local is true if it was asked to hold on this one only.
	Machine string `json:"machine,omitzero"`
	Local   bool   `json:"local,omitzero"`
	// Contested is true while an earlier claim keeps this one from blocking anybody.
	Contested bool   `json:"contested,omitzero"`
	Reason    string `json:"reason,omitzero"`
	Paths     []Path `json:"paths,omitzero"`
	// Type and Key name a lease's resource. Key is also a slot's name, or an
	// experiment's EXP-001.
	Type  string `json:"type,omitzero"`
	Key   string `json:"key,omitzero"`
	Label string `json:"label,omitzero"`
	// Source is a lease's source file or an experiment's notebook, as a full path.
	Source   string `json:"source,omitzero"`
	State    string `json:"state,omitzero"`
	Activity string `json:"activity,omitzero"`
	Revision int    `json:"revision"`
	Created  Time   `json:"created"`
	Updated  Time   `json:"updated"`
	// Expires is zero for a claim that lasts as long as its owner's session.
	Expires   Time      `json:"expires,omitzero"`
	Condition Condition `json:"condition,omitzero"`
	// Afar is true if its files are not where the caller is.
	Afar bool `json:"afar,omitzero"`
	// End is set once the claim is over.
	End *ClaimEnd `json:"end,omitzero"`
	// In a list, Waiting has those that it has turned away, and Matching its paths that cover the one asked about.
	Waiting  []Waiter `json:"waiting,omitzero"`
	Matching []string `json:"matching,omitzero"`
}

// A Waiter is an agent that a claim has turned away.
type Waiter struct {
	Name string `json:"name"`
	// Wanted is the path that it asked for, if any.
	Wanted string `json:"wanted,omitzero"`
}

// An Owner is who holds a claim, or asks for one.
type Owner struct {
	UID     string `json:"uid"`
	Name    string `json:"name"`
	Session string `json:"session_id,omitzero"`
	PID     int    `json:"pid,omitzero"`
	// Status is live, offline, manual (it has no process) or unverifiable.
	Status   string   `json:"status"`
	Presence Presence `json:"presence"`
	Started  Time     `json:"started,omitzero"`
	You      bool     `json:"you,omitzero"`
}

// The statuses of an owner.
const (
	OwnerLive         = "live"
	OwnerOffline      = "offline"
	OwnerManual       = "manual"
	OwnerUnverifiable = "unverifiable"
)

// A ClaimEnd says how a claim ended.
type ClaimEnd struct {
	Time Time `json:"ts"`
	// How is released, expired, taken (from a dead owner), recovered, forced, yielded (by an idle one), done or reopened.
	How string `json:"how"`
	// By and Authority are set if someone other than the owner ended it.
	By        string `json:"by,omitzero"`
	Authority string `json:"authority,omitzero"`
}

// A Condition is the first thing that is wrong with a claim, if anything is.
type Condition string

// The conditions. Only the first lets anyone recover the claim.
const (
	ConditionOwnerOffline      Condition = "owner-offline"
	ConditionOwnerUnverifiable Condition = "owner-unverifiable"
	ConditionSourceMissing     Condition = "source-missing"
	ConditionTargetAbsent      Condition = "target-absent"
	ConditionMaterialized      Condition = "materialized"
	ConditionAwaiting          Condition = "awaiting-materialization"
	ConditionHealthy           Condition = "healthy"
)

// Acting says in which project, and as whom, a request on claims is made.
type Acting struct {
	Project ProjectRef `json:"project,omitzero"`
	// Owner is the session bus's label for a script. It acts as the agent of
	// that name, which is made if there is none.
	Owner string `json:"owner,omitzero"`
}

// AcquireRequest asks for one claim. Kind says which other fields count.
type AcquireRequest struct {
	Acting
	Kind   ClaimKind `json:"kind"`
	Shared bool      `json:"shared,omitzero"`
	Reason string    `json:"reason,omitzero"`
	// TTL is zero for as long as the session, or a day for an owner with none.
	TTL   time.Duration `json:"ttl,omitzero"`
	Paths []Path        `json:"paths,omitzero"`

	Type     string `json:"type,omitzero"`
	Key      string `json:"key,omitzero"`
	Label    string `json:"label,omitzero"`
	Source   string `json:"source,omitzero"`
	State    string `json:"state,omitzero"`
	Activity string `json:"activity,omitzero"`

	// Highest is the greatest number among a notebook's files, as they were at Looked.
	Highest int  `json:"highest,omitzero"`
	Looked  Time `json:"looked,omitzero"`
	// Reopen asks for a task even if it is done.
	Reopen bool `json:"reopen,omitzero"`
	// Local asks for a lease or an experiment number that holds on this machine only.
	Local bool `json:"local,omitzero"`
	// Process ties a slot to the command that holds it. The slot is then free
	// once that dies, and keeps out the same owner's other commands too.
	Process *Process `json:"process,omitzero"`
	// Waiting says that the caller is waiting itself, and needs no mail when the holder lets go.
	Waiting bool `json:"waiting,omitzero"`
}

// MaxConflicts is how many claims a refusal describes, and has the caller wait for.
const MaxConflicts = 100

// Acquired is the result of asking for a claim.
type Acquired struct {
	// Claim is absent if it was refused, and Conflicts say why. For a reservation they are only reported.
	Claim     *Claim     `json:"claim,omitzero"`
	Conflicts []Conflict `json:"conflicts"`
	// Overlaps are claims on the same paths in other checkouts, which block nothing.
	Overlaps []Conflict `json:"overlaps,omitzero"`
	// Unlisted counts the conflicts and overlaps past the first [MaxConflicts] of each.
	Unlisted int `json:"unlisted,omitzero"`
	// Taken are the claims of dead owners that had to go.
	Taken []Claim `json:"taken,omitzero"`
	Now   Time    `json:"now"`
	// Underway is the work that running agents have in the files of a new claim.
	Underway []Underway `json:"underway,omitzero"`
}

// Ready reports whether the claim was granted.
func (a Acquired) Ready() bool { return a.Claim != nil }

// A Conflict is someone else's claim on what the caller asked about.
type Conflict struct {
	// Path is the first of the caller's paths that it meets, if it is on paths.
	Path  string `json:"path,omitzero"`
	Claim Claim  `json:"claim"`
	// Elsewhere is true if it is in another checkout of the project.
	Elsewhere bool `json:"elsewhere,omitzero"`
}

// Blocks reports whether it forbids an edit.
func (c Conflict) Blocks() bool { return !c.Elsewhere && !c.Claim.Shared && !c.Claim.Contested }

// A Selection picks claims by id, or the caller's own by path or all together.
type Selection struct {
	Acting
	IDs   []int64 `json:"ids,omitzero"`
	Paths []Path  `json:"paths,omitzero"`
	All   bool    `json:"all,omitzero"`
	// Loose lets Paths select whatever they cover, even if that is nothing.
	Loose bool `json:"loose,omitzero"`
	// Kind narrows All, and Key narrows it to one slot or lease.
	Kind ClaimKind `json:"kind,omitzero"`
	Key  string    `json:"key,omitzero"`
}

// ReleaseRequest ends the selected claims. A path leaves the rest of its claim standing.
type ReleaseRequest struct {
	Selection
	// Recover allows another's claim if its owner is dead.
	Recover bool `json:"recover,omitzero"`
	// Force allows the person anyone's.
	Force bool `json:"force,omitzero"`
	// Authority allows anyone's. It is recorded, unverified, and the owner is told.
	Authority string `json:"authority,omitzero"`
}

// RenewRequest restarts the selected claims' time.
type RenewRequest struct {
	Selection
	// TTL is zero for the time that each was given before.
	TTL time.Duration `json:"ttl,omitzero"`
	// Extend adds to the time that each has left, instead.
	Extend time.Duration `json:"extend,omitzero"`
}

// UpdateWorkRequest changes a lease. An empty Activity clears it.
type UpdateWorkRequest struct {
	Acting
	ID       int64   `json:"id"`
	State    string  `json:"state,omitzero"`
	Activity *string `json:"activity,omitzero"`
	// AnyOwner is for the session bus's command, which checks none.
	AnyOwner bool `json:"any_owner,omitzero"`
}

// FinishWorkRequest names a task that is done.
type FinishWorkRequest struct {
	Acting
	Type string `json:"type"`
	Key  string `json:"key"`
	// Note is for whoever asks for the task later. It becomes the lease's Activity.
	Note string `json:"note,omitzero"`
}

// ListClaimsRequest filters claims. Empty fields match everything.
type ListClaimsRequest struct {
	Project     ProjectRef  `json:"project,omitzero"`
	AllProjects bool        `json:"all_projects,omitzero"`
	Kinds       []ClaimKind `json:"kinds,omitzero"`
	Type        string      `json:"type,omitzero"`
	// Owner is any address of an agent.
	Owner string `json:"owner,omitzero"`
	// ID selects one claim, active or over, in any project.
	ID int64 `json:"id,omitzero"`
	// Covering keeps the claims on a path, which may be absolute, or relative to any checkout.
	Covering string `json:"covering,omitzero"`
	// Ended lists the claims that ended last, in place of the active ones.
	Ended bool `json:"ended,omitzero"`
}

// A ClaimList is claims, oldest first.
type ClaimList struct {
	Claims []Claim `json:"claims"`
	Now    Time    `json:"now"`
}

// CheckRequest asks about paths.
type CheckRequest struct {
	Acting
	Paths []Path `json:"paths,omitzero"`
}

// Checked lists the claims that meet the paths, but for those of dead owners.
type Checked struct {
	// Free is true if none of Conflicts blocks an edit.
	Free      bool       `json:"free"`
	Conflicts []Conflict `json:"conflicts"`
	Own       []Conflict `json:"own,omitzero"`
	// Underway is the uncommitted work that other running agents have there.
	Underway []Underway `json:"underway,omitzero"`
	Now      Time       `json:"now"`
}

// Ready reports whether the paths are free.
func (c Checked) Ready() bool { return c.Free }
