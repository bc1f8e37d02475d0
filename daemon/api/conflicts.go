package api

// Operations on merge conflicts between a project's checkouts. Callers do the merging.
var (
	// SurveyNeighbours returns what is known of a checkout and of the project's others. It only reads.
	SurveyNeighbours = declare(Op[NeighboursRequest, Neighbours]{Name: "conflicts.survey", Remote: true})
	// RecordConflicts stores a checkout's conflicts, and tells the authors of those that are new.
	RecordConflicts = declare(Op[ConflictReport, None]{Name: "conflicts.record", Remote: true})
	// ListConflicts lists a project's.
	ListConflicts = declare(Op[ConflictsRequest, ConflictList]{Name: "conflicts.list", Remote: true, Dashboard: true})
)

// NeighboursRequest names a checkout.
type NeighboursRequest struct {
	Checkout Checkout `json:"checkout"`
	// Paths limits the files to these, and to those that the checkout has deleted.
	Paths []FileName `json:"paths,omitzero"`
}

// Neighbours answers [SurveyNeighbours].
type Neighbours struct {
	Own    []KnownFile `json:"own,omitzero"`
	Others []Neighbour `json:"others,omitzero"`
	Heirs  Heirs       `json:"heirs,omitzero"`
	// Conflicted are the checkout's files that are in conflict already.
	Conflicted []FileName `json:"conflicted,omitzero"`
}

// A Neighbour is another checkout, with its uncommitted files.
type Neighbour struct {
	Checkout string      `json:"checkout"`
	Refs     Refs        `json:"refs"`
	Files    []KnownFile `json:"files,omitzero"`
}

// A ConflictReport replaces what is known of a checkout's conflicts.
type ConflictReport struct {
	Checkout Checkout `json:"checkout"`
	// Paths are the files that were compared. With none, all were, and Compared names the commits that they were compared at.
	Paths    []FileName `json:"paths,omitzero"`
	Compared string     `json:"compared,omitzero"`
	// Skipped are the checkouts that are in the middle of a merge, whose conflicts stay as they are.
	Skipped []string        `json:"skipped,omitzero"`
	Found   []FoundConflict `json:"found,omitzero"`
}

// A FoundConflict is one file that two sides have changed in ways that git could not merge.
type FoundConflict struct {
	Path  FileName        `json:"path"`
	Sides [2]ConflictSide `json:"sides"`
	// Hunks names the copy that holds the lines, as a list of [ConflictHunk].
	Hunks string `json:"hunks,omitzero"`
}

// A ConflictSide is a checkout or, if it has none, the default branch.
type ConflictSide struct {
	Checkout string `json:"checkout,omitzero"`
	Branch   string `json:"branch,omitzero"`
	// Default is true if the conflict is with what the default branch has committed.
	Default bool `json:"default,omitzero"`
	// Did is what it has done to the file: edited, added, deleted or renamed.
	Did string `json:"did"`
	// Authors wrote the lines that are in conflict, and so did whoever made Commits, none of which is older than Since.
	Authors []Author `json:"authors,omitzero"`
	Commits []string `json:"commits,omitzero"`
	Since   Time     `json:"since,omitzero"`
}

// A ConflictHunk is what each side has at one place in a file.
type ConflictHunk struct {
	// Line is where the first side has it.
	Line  int       `json:"line"`
	Sides [2]string `json:"sides"`
}

// ConflictsRequest narrows a list of conflicts.
type ConflictsRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	// Wide is as in [ChangesRequest].
	Wide  bool   `json:"wide,omitzero"`
	Paths []Path `json:"paths,omitzero"`
}

// A MergeConflict is a [FoundConflict] as it is listed. Its arrays have an entry for each side.
type MergeConflict struct {
	Path    FileName `json:"path"`
	Project string   `json:"project"`
	// Agents are the names on both sides, and Authors those of each.
	Agents    []string    `json:"agents"`
	Authors   [2][]string `json:"authors"`
	Branches  [2]string   `json:"branches"`
	Checkouts [2]string   `json:"checkouts"`
	Did       [2]string   `json:"did"`
	Since     Time        `json:"since"`
	// Copy is as Hunks in [FoundConflict]. A caller that has the copy can fill in Hunks.
	Copy  string         `json:"copy,omitzero"`
	Hunks []ConflictHunk `json:"hunks,omitzero"`
}

// A ConflictList is the answer to [ListConflicts].
type ConflictList struct {
	Conflicts []MergeConflict `json:"conflicts"`
	Now       Time            `json:"now"`
}
