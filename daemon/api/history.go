package api

// TakeBranchNews returns what the caller has yet to hear about its branch, which it must before it commits.
var TakeBranchNews = declare(Op[None, string]{Name: "changes.branch-news", Remote: true})

// Refs say where a checkout stands in its repository's history.
type Refs struct {
	Head string `json:"head,omitzero"`
	// Branch is empty if the head is detached.
	Branch string `json:"branch,omitzero"`
	// Stash is the newest entry, which every worktree shares.
	Stash string `json:"stash,omitzero"`
	// Merging is true in the middle of a merge or a rebase.
	Merging bool `json:"merging,omitzero"`
}

// A Move is a checkout's going from some refs to others.
type Move struct {
	From Refs   `json:"from"`
	To   Refs   `json:"to"`
	By   Author `json:"by"`
	// Made are the new commits and stashes, Dropped the commits that have left the branch, and Orphaned those of them that are on no other.
	Orphaned []string `json:"orphaned,omitzero"`
	Made     []string `json:"made,omitzero"`
	Dropped  []string `json:"dropped,omitzero"`
}
