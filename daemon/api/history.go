package api

// TakeBranchNews returns what the caller has yet to hear about its branch, which it must before it commits.
var TakeBranchNews = declare(Op[None, string]{Name: "changes.branch-news", Remote: true})

// Refs say where a checkout stands in its repository's history.
type Refs struct {
	Head string `json:"head,omitzero"`
	// Branch is empty if the head is detached.
	Branch string `json:"branch,omitzero"`
	// Stamp changes whenever any branch does, or the stash.
	Stamp string `json:"stamp,omitzero"`
	// Merging is true in the middle of a merge or a rebase.
	Merging bool `json:"merging,omitzero"`
}

// A Move is a checkout's going from some refs to others.
type Move struct {
	From Refs   `json:"from"`
	To   Refs   `json:"to"`
	By   Author `json:"by"`
	// Made are the new commits and stashes. Rewrites has, for one that takes the place of another, that other.
	Made     []string          `json:"made,omitzero"`
	Rewrites map[string]string `json:"rewrites,omitzero"`
	// Dropped are the commits that have left the checkout's branch, Orphaned those that are no longer on any, and Unstashed the stashes that are gone.
	Dropped   []string `json:"dropped,omitzero"`
	Orphaned  []string `json:"orphaned,omitzero"`
	Unstashed []string `json:"unstashed,omitzero"`
}
