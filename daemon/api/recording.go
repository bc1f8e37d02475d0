package api

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"io/fs"
	"slices"
	"time"
	"unicode/utf8"
)

// Operations by which a hook or command keeps the record of a checkout. It
// asks what is known, looks at the files itself, and reports what has changed.
var (
	// SurveyCheckout returns what is known of a checkout. It only reads.
	SurveyCheckout = declare(Op[SurveyRequest, Survey]{Name: "changes.survey", Remote: true})
	// RecordChanges stores what was seen, and tells those who have lost work.
	RecordChanges = declare(Op[RecordRequest, RecordResult]{Name: "changes.record", Remote: true})
)

// A FileName is a path within a checkout. It may be any bytes, which JSON alone would mangle.
type FileName string

// rawName starts a name that is written in hexadecimal. No file's name can hold it.
const rawName = "\x00"

func (n FileName) MarshalText() ([]byte, error) {
	if utf8.ValidString(string(n)) {
		return []byte(n), nil
	}
	return hex.AppendEncode([]byte(rawName), []byte(n)), nil
}

func (n *FileName) UnmarshalText(text []byte) (err error) {
	if digits, raw := bytes.CutPrefix(text, []byte(rawName)); raw {
		text, err = hex.AppendDecode(nil, digits)
	}
	*n = FileName(text)
	return err
}

// Under reports whether the file is one of some paths, or below one. An empty path is the whole checkout.
func (n FileName) Under(paths ...FileName) bool {
	return slices.ContainsFunc(paths, func(p FileName) bool {
		return p == "" || n == p || (len(n) > len(p) && n[len(p)] == '/' && n[:len(p)] == p)
	})
}

// A Version is one content of a file, with its mode. The zero value is its absence.
type Version struct {
	// Hash is git's id for the content, and the name of its copy.
	Hash string      `json:"hash,omitzero"`
	Mode fs.FileMode `json:"mode,omitzero"`
	// NoCopy is true if it was too large to copy, or found no room.
	NoCopy bool `json:"no_copy,omitzero"`
}

// Exists reports whether there is a file.
func (v Version) Exists() bool { return v.Hash != "" }

// Matches reports whether git would see no difference between the two.
func (v Version) Matches(other Version) bool {
	const tracked = fs.ModeSymlink | 0o100
	return v.Hash == other.Hash && v.Mode&tracked == other.Mode&tracked
}

// A FileState is a file's committed and present versions, and who made the difference.
type FileState struct {
	Base  Version `json:"base,omitzero"`
	Now   Version `json:"now,omitzero"`
	Marks Marks   `json:"marks,omitzero"`
	// Last made the latest change, and so owns a difference that is in no line. ModeBy made the file executable, or not.
	Last   Author `json:"last,omitzero"`
	ModeBy Author `json:"mode_by,omitzero"`
}

// Shares says whose uncommitted work the file holds.
func (f FileState) Shares(heirs Heirs) []Share {
	if f.Now.Matches(f.Base) {
		return nil
	}
	runs := f.Marks.Runs()
	if f.ModeBy != "" {
		runs = append(runs, Run{Kind: Added, By: f.ModeBy})
	}
	if shares := Shares(runs, heirs); shares != nil {
		return shares
	}
	return []Share{{Owner: heirs.Of(cmp.Or(f.Last, ThePerson))}}
}

// A KnownFile is one that has uncommitted work or a loss, or is about to be edited.
type KnownFile struct {
	Path FileName `json:"path"`
	FileState
	// Head is the commit that Base was read from. It is empty if Base is only the first version that was seen.
	Head string `json:"head,omitzero"`
	// Stamp changes whenever the file does. If it is empty, the file must be read again.
	Stamp string `json:"stamp,omitzero"`
	// Since is when it last began to differ from Base.
	Since Time `json:"since,omitzero"`
}

// A Checkout is a working tree. Host tells apart those of callers on other machines.
type Checkout struct {
	Place
	Host string `json:"host,omitzero"`
}

// A ToolCall is one that may have changed files which nobody has looked at since.
// Its times are by the clock of the checkout's machine.
type ToolCall struct {
	ID     string `json:"id"`
	Author Author `json:"author,omitzero"`
	// Edit is true for an edit tool, and Plain for a command that runs no program which we do not know. Both change only their Targets.
	Edit  bool `json:"edit,omitzero"`
	Plain bool `json:"plain,omitzero"`
	// Targets are the files and folders that it evidently writes, and Reverts those that it has git revert.
	Targets []FileName `json:"targets,omitzero"`
	Reverts []FileName `json:"reverts,omitzero"`
	// Mentions are the files of its author's that a command names.
	Mentions []FileName `json:"mentions,omitzero"`
	// Recovers is true of a command that runs 'agent-mail recover', and Git of one that evidently has git change something.
	Recovers bool `json:"recovers,omitzero"`
	Git      bool `json:"git,omitzero"`
	// Scanned is true if every earlier change was on record when it began.
	Scanned bool `json:"scanned,omitzero"`
	Opened  Time `json:"opened"`
	// Closed is zero while it runs. What it left in the background may go on until Lingers.
	Closed  Time `json:"closed,omitzero"`
	Lingers Time `json:"lingers,omitzero"`
}

// Lingering is how long a command that was left running may be behind a change.
const Lingering = 10 * time.Minute

// SurveyRequest names a checkout.
type SurveyRequest struct {
	Checkout Checkout `json:"checkout"`
	// Paths limits the survey to these files.
	Paths []FileName `json:"paths,omitzero"`
	// Cautions asks what the caller has been warned of, or denied, already.
	Cautions bool `json:"cautions,omitzero"`
	// Objects asks who made these commits and stashes, and Users which running agents work in the checkout.
	Objects []string `json:"objects,omitzero"`
	Users   bool     `json:"users,omitzero"`
}

// A Survey is what is known of a checkout.
type Survey struct {
	// Off is true if no record is kept, and Guard is the setting edit_guard.
	Off   bool   `json:"off,omitzero"`
	Guard string `json:"guard,omitzero"`
	// Revision rises with every record, so that one made from an old survey is turned down.
	Revision int64       `json:"revision,omitzero"`
	Scan     Scan        `json:"scan,omitzero"`
	Files    []KnownFile `json:"files,omitzero"`
	Losses   []OpenLoss  `json:"losses,omitzero"`
	Calls    []ToolCall  `json:"calls,omitzero"`
	// Me is the caller, which is empty unless that is an agent, and NewAuthor if it has no id yet.
	Me      Author  `json:"me,omitzero"`
	Authors Authors `json:"authors,omitzero"`
	Heirs   Heirs   `json:"heirs,omitzero"`
	// Elsewhere are the other checkouts in which the caller has a call open.
	Elsewhere []Place           `json:"elsewhere,omitzero"`
	Cautions  []string          `json:"cautions,omitzero"`
	Refs      Refs              `json:"refs,omitzero"`
	Makers    map[string]Author `json:"makers,omitzero"`
	Users     []Author          `json:"users,omitzero"`
	// Deleted are the committed versions of some files that are gone, if one of Files is new.
	Deleted []Version `json:"deleted,omitzero"`
	// Alone is true if the project has no other checkout on record.
	Alone bool `json:"alone,omitzero"`
	// Siblings are the project's other checkouts that hold uncommitted work.
	Siblings []string `json:"siblings,omitzero"`
	// Compared is as in the last [ConflictReport] of every file, and Rivals are the checkouts that this one is in conflict with.
	Compared string   `json:"compared,omitzero"`
	Rivals   []string `json:"rivals,omitzero"`
	// TidyDue is true if it is time to delete old copies.
	TidyDue bool `json:"tidy_due,omitzero"`
}

// NewAuthor stands for a caller that the record will give an id.
const NewAuthor Author = "0"

// A Scan is a look at a whole checkout.
type Scan struct {
	Began Time `json:"began"`
	// Took is how long git needed.
	Took time.Duration `json:"took"`
	Head string        `json:"head,omitzero"`
	// LeftOut are the untracked folders that were too large.
	LeftOut []FileName `json:"left_out,omitzero"`
}

// A LossRef names what one change took from one owner.
type LossRef struct {
	Change int64  `json:"change"`
	Owner  Author `json:"owner"`
}

// An OpenLoss is one that is not over.
type OpenLoss struct {
	LossRef
	Path   FileName  `json:"path"`
	Before FileState `json:"before"`
}

// RecordRequest is what was seen in a checkout, and what is about to happen there.
type RecordRequest struct {
	Checkout Checkout `json:"checkout"`
	// Revision is that of the survey that Files were worked out from.
	Revision int64        `json:"revision,omitzero"`
	Files    []FileUpdate `json:"files,omitzero"`
	// Scan is set if every change in the checkout is now on record.
	Scan *Scan `json:"scan,omitzero"`
	// Calls are the caller's own that begin or end. An edit that has ended is forgotten.
	Calls []ToolCall `json:"calls,omitzero"`
	Move  *Move      `json:"move,omitzero"`
	// Taking are others' commits that the caller is about to take off a remote's branch, though it was denied once.
	Taking []string `json:"taking,omitzero"`
	// Gone is true if the checkout has been deleted.
	Gone bool `json:"gone,omitzero"`
	// Enlist gives the caller an id, so that a call whose first hook fails can still be its own.
	Enlist bool `json:"enlist,omitzero"`
	// More is true if further files will follow, so that telling anyone can wait.
	More bool `json:"more,omitzero"`
	// Cautioned is what the caller has now been warned of, and Spent a denial that it has repeated.
	Cautioned []string `json:"cautioned,omitzero"`
	Spent     []string `json:"spent,omitzero"`
	// Copied is the size of the new copies.
	Copied int64 `json:"copied,omitzero"`
}

// A FileUpdate is a file's new state.
type FileUpdate struct {
	KnownFile
	// Forget is true if there is no more reason to know the file.
	Forget bool       `json:"forget,omitzero"`
	Change *NewChange `json:"change,omitzero"`
	// Back are the losses whose lines have returned.
	Back []LossRef `json:"back,omitzero"`
}

// A NewChange is a file's going from one version to the next.
type NewChange struct {
	// Share has its author, and the lines that it added and removed.
	Share
	Before FileState `json:"before"`
	// Recovery is true if 'agent-mail recover' made it.
	Recovery bool `json:"recovery,omitzero"`
	// Losses are the shares that it took away.
	Losses []Share `json:"losses,omitzero"`
}

// RecordResult answers [RecordChanges].
type RecordResult struct {
	// Stale is true if nothing was stored, because the survey is out of date.
	Stale    bool  `json:"stale,omitzero"`
	Revision int64 `json:"revision"`
}
