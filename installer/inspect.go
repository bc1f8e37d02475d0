package installer

import (
	"fmt"
	"maps"
	"slices"

	"agentmail/integrations/harness"
)

// A State is how far one part is installed.
type State string

// The states.
const (
	Installed State = "installed"
	Missing   State = "not installed"
	// Outdated is for a part that is incomplete, or runs a binary elsewhere.
	Outdated State = "outdated"
)

// Inspect says how far a part is installed.
func (in Installer) Inspect(h harness.Harness, part harness.Part) (State, error) {
	setup := h.Setup(in.Installation)
	found, current := false, true
	inPart := func(e harness.Edit) bool { return e.Part == part }
	for file, edits := range byFile(setup) {
		if !slices.ContainsFunc(edits, inPart) {
			continue
		}
		if edits[0].Marker != "" {
			there, same, err := inspectWhole(edits[0])
			if err != nil {
				return Missing, err
			}
			found, current = found || (there && !edits[0].Supporting), current && same
			continue
		}
		c, err := openConfig(file, readJournal(in.Journal)[file.Path], edits)
		if err != nil {
			return Missing, fmt.Errorf("%s: %w", file.Path, err)
		}
		found = found || slices.ContainsFunc(edits, func(e harness.Edit) bool {
			return inPart(e) && !e.Supporting && (e.Unwanted || c.has(e))
		})
		changed, err := c.apply(edits, &Choice{Add: []harness.Part{part}, Alone: true}, &Report{})
		current = current && err == nil && len(changed) == 0
	}
	switch {
	case !found:
		return Missing, nil
	case !current:
		return Outdated, nil
	}
	return Installed, nil
}

// Strays lists the files that install edited and that no harness now points to,
// because a variable such as CODEX_HOME had another value then.
func (in Installer) Strays(harnesses harness.Table) []string {
	book := readJournal(in.Journal)
	for _, h := range harnesses {
		for file := range byFile(h.Setup(in.Installation)) {
			delete(book, file.Path)
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(book)), func(path string) bool {
		return !exists(path) || book[path].Link != "" || book[path].CommitGuard
	})
}
