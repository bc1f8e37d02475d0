package api

// A Diff is the changed lines of one file, with a few on either side.
type Diff struct {
	Lines []DiffLine `json:"lines"`
	// Lacking says why there are no lines, or not all of them.
	Lacking string `json:"lacking,omitzero"`
}

// A DiffLine is one line of a [Diff].
type DiffLine struct {
	// Kind is =, + or -, and Number its place in the newer version. A removed line has none.
	Kind   string `json:"kind"`
	Number int    `json:"number,omitzero"`
	Text   string `json:"text"`
	Agent  string `json:"agent,omitzero"`
	// Gap is true if unchanged lines were left out before it.
	Gap bool `json:"gap,omitzero"`
}
