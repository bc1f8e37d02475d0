package installer

import (
	"slices"

	"agentmail/installer/splice"
	"agentmail/integrations/harness"
)

// isMarked reports whether an edit's entry shows by itself that it is ours.
func isMarked(edit harness.Edit) bool { return edit.Ours != nil || edit.Wrap != nil }

// A plain entry, such as an approval, looks the same whoever wrote it, so only
// the journal can say that it is ours.
type plain struct {
	Part   harness.Part `json:"part"`
	Path   splice.Path  `json:"path"`
	InList bool         `json:"in_list,omitzero"`
	Value  string       `json:"value"`
}

func plainOf(edit harness.Edit) plain {
	return plain{edit.Part, edit.Path, edit.InList, edit.Value}
}

func (p plain) is(edit harness.Edit) bool {
	return !isMarked(edit) && slices.Equal(p.Path, edit.Path) && p.Value == edit.Value
}

func (r record) added(edit harness.Edit) bool {
	return slices.ContainsFunc(r.Added, func(p plain) bool { return p.is(edit) })
}

func (c *config) noteAdded(edit harness.Edit) {
	if !c.record.added(edit) {
		c.record.Added = append(c.record.Added, plainOf(edit))
	}
}

// staleEdits are the plain entries that we added for another tool set or release.
func (c *config) staleEdits(current []harness.Edit) (stale []harness.Edit) {
	for _, p := range c.record.Added {
		if !slices.ContainsFunc(current, p.is) {
			stale = append(stale, harness.Edit{Part: p.Part, File: c.File, Path: p.Path, InList: p.InList, Value: p.Value})
		}
	}
	return stale
}

// lostJournal reports whether a harness has entries of ours that the journal
// does not know of, as when its files were copied from another machine.
func (in Installer) lostJournal(setup harness.Setup) bool {
	book := readJournal(in.Journal)
	for file, edits := range byFile(setup) {
		if _, known := book[file.Path]; known || edits[0].Marker != "" {
			continue
		}
		if c, err := openConfig(file, record{}, edits); err == nil && c.holdsOurs(edits) {
			return true
		}
	}
	return false
}

// adopt stands in for a lost journal: whatever looks like ours is taken to be,
// along with the lists and objects around it.
func (c *config) adopt(edits []harness.Edit) {
	for _, edit := range edits {
		if len(c.find(edit)) == 0 {
			continue
		}
		containers := len(edit.Path) - 1
		if edit.InList {
			containers++
		}
		for depth := range containers {
			c.record.note(before{Path: edit.Path[:depth+1], Container: true})
		}
		switch {
		case edit.Wrap != nil:
			c.adoptWrapped(edit)
		case edit.Ours == nil:
			c.noteAdded(edit)
		}
	}
}
