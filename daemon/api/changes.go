package api

import "time"

// Operations on the record of uncommitted work, for those who read it. The
// record holds no file's content: copies stay with the caller, by their hashes.
var (
	// ListChanges lists what is uncommitted or lost in a project.
	ListChanges = declare(Op[ChangesRequest, ChangeList]{Name: "changes.list", Remote: true, Dashboard: true})
	// DismissLosses ends losses that nobody wants back. Their copies stay.
	DismissLosses = declare(Op[DismissRequest, int]{Name: "changes.dismiss", Mutation: true, Remote: true, Dashboard: true})
	// PruneChanges forgets changes, and says which copies are still needed.
	PruneChanges = declare(Op[PruneChangesRequest, NeededCopies]{Name: "changes.prune", Remote: true})
)

// A ChangeState says what has become of a change.
type ChangeState string

const (
	Uncommitted ChangeState = "uncommitted"
	Committed   ChangeState = "committed"
	// Superseded is a change whose lines have been rewritten or taken back since, with no loss.
	Superseded ChangeState = "replaced"
	// Ignored is a change to a file that git has since been told to ignore.
	Ignored ChangeState = "ignored"
	// Discard is a change that reverted a file, or deleted one that was never committed.
	Discard ChangeState = "discard"
	// Lost is work that another's change took away. It ends as Recovered or Dismissed.
	Lost      ChangeState = "lost"
	Recovered ChangeState = "recovered"
	Dismissed ChangeState = "dismissed"
)

// ChangesRequest narrows a list of changes. With nothing set, it is all that is uncommitted or lost.
type ChangesRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	// Wide lets Project be a product, or empty for every project.
	Wide  bool   `json:"wide,omitzero"`
	Paths []Path `json:"paths,omitzero"`
	// Mine is the caller's own work, and Agent another's.
	Mine  bool   `json:"mine,omitzero"`
	Agent string `json:"agent,omitzero"`
	Lost  bool   `json:"lost,omitzero"`
	// Since lists each change from that long ago on, whatever has become of it.
	Since time.Duration `json:"since,omitzero"`
	// FirstID and LastID list each change between them, in any project.
	FirstID int64 `json:"first_id,omitzero"`
	LastID  int64 `json:"last_id,omitzero"`
	// Versions asks for what it takes to make a patch, or to recover.
	Versions bool `json:"versions,omitzero"`
}

// A Change is one author's work on one file.
type Change struct {
	ID       int64    `json:"id"`
	Path     FileName `json:"path"`
	Checkout string   `json:"checkout"`
	Project  string   `json:"project"`
	// Agent is whose work it is: a name, or several with "or" between them.
	Agent   string      `json:"agent"`
	Added   int         `json:"added"`
	Removed int         `json:"removed"`
	State   ChangeState `json:"state"`
	// By is whose change took it away, if it was lost.
	By   string `json:"by,omitzero"`
	Time Time   `json:"ts"`
	// NoCopy is true if the content that matters was too large to copy, or found no room.
	NoCopy   bool            `json:"no_copy,omitzero"`
	Versions *ChangeVersions `json:"versions,omitzero"`
}

// ChangeVersions are the contents behind a [Change].
type ChangeVersions struct {
	// Owner is Agent, and Actor is who made the change, as the marks have them.
	Owner Author `json:"owner"`
	Actor Author `json:"actor"`
	// File is the file before the change or, in a list of what is uncommitted, as it is now.
	File  FileState `json:"file"`
	After Version   `json:"after,omitzero"`
	// Present is the file as it is now, for work that was lost.
	Present FileState `json:"present,omitzero"`
	// Heirs is as in [Survey].
	Heirs Heirs `json:"heirs,omitzero"`
}

// A ChangeList is the answer to [ListChanges].
type ChangeList struct {
	Changes []Change  `json:"changes"`
	LeftOut []LeftOut `json:"left_out,omitzero"`
	// ForAgent is true if the caller is an agent, and Off if no record is being kept.
	ForAgent bool `json:"for_agent,omitzero"`
	Off      bool `json:"off,omitzero"`
	Now      Time `json:"now"`
}

// A LeftOut is an untracked folder that is too large to look after.
type LeftOut struct {
	Checkout string `json:"checkout"`
	// Folder ends in a star if it is a tracked folder's own untracked files that are meant.
	Folder FileName `json:"folder"`
}

// DismissRequest names the changes whose losses to end.
type DismissRequest struct {
	IDs []int64 `json:"ids"`
	// Agent, as a [Change] has it, leaves the losses of others.
	Agent string `json:"agent,omitzero"`
}

// PruneChangesRequest says what to forget, besides what has grown too old.
type PruneChangesRequest struct {
	// Before takes the changes that are older, but for losses that are not over.
	Before Time    `json:"before,omitzero"`
	IDs    []int64 `json:"ids,omitzero"`
	// Paths are forgotten wholly, with every version of every file below them.
	Paths []Path `json:"paths,omitzero"`
	// Gone are idle checkouts that no longer exist.
	Gone   []string `json:"gone,omitzero"`
	Host   string   `json:"host,omitzero"`
	DryRun bool     `json:"dry_run,omitzero"`
}

// NeededCopies says which copies the record refers to.
type NeededCopies struct {
	// Forgotten counts the changes that went, and Freed has their copies, which others may still need.
	Forgotten int      `json:"forgotten"`
	Freed     []string `json:"freed,omitzero"`
	// Pinned are of work that is still uncommitted.
	Pinned []string `json:"pinned,omitzero"`
	// History is in the order in which to give it up: oldest first, and losses last.
	History []ChangeCopies `json:"history,omitzero"`
	// Idle are the checkouts that nobody has looked at for a month.
	Idle []string `json:"idle,omitzero"`
}

// ChangeCopies are the copies that one change needs.
type ChangeCopies struct {
	ID     int64    `json:"id"`
	Hashes []string `json:"hashes"`
}

// An Underway is a running agent's uncommitted work on files that another is claiming.
type Underway struct {
	Agent string `json:"agent"`
	Files int    `json:"files"`
}
