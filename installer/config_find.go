package installer

import (
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"agentmail/installer/splice"
	"agentmail/integrations/harness"
)

// An entry is where an edit's value stands in the file.
type entry struct {
	path splice.Path
	// inGroup is true if it is one handler in a group that also holds the user's.
	inGroup bool
}

// find returns the places of the edit's entry, last first, so that deleting one
// does not move the next.
func (c *config) find(edit harness.Edit) (found []entry) {
	ours := edit.Ours
	switch {
	case edit.Wrap != nil:
		ours = func(command gjson.Result) bool {
			_, is := harness.UnwrapStatusLine(command.Str)
			return is
		}
	case ours == nil:
		ours = func(value gjson.Result) bool { return equal(value, gjson.Parse(edit.Value)) }
	}
	value := c.doc.Get(edit.Path)
	if !edit.InList {
		if value.Exists() && ours(value) {
			return []entry{{path: edit.Path}}
		}
		return nil
	}
	if !value.IsArray() {
		return nil
	}
	for i, element := range slices.Backward(value.Array()) {
		at := below(edit.Path, strconv.Itoa(i))
		if edit.Handlers == "" {
			if ours(element) {
				found = append(found, entry{path: at})
			}
			continue
		}
		handlers := element.Get(edit.Handlers).Array()
		if len(handlers) == 1 && ours(handlers[0]) {
			found = append(found, entry{path: at})
			continue
		}
		for j, handler := range slices.Backward(handlers) {
			if ours(handler) {
				found = append(found, entry{path: below(at, edit.Handlers, strconv.Itoa(j)), inGroup: true})
			}
		}
	}
	return found
}

// has reports whether the file holds the edit's entry, put there by us.
func (c *config) has(edit harness.Edit) bool {
	return len(c.find(edit)) > 0 && (isMarked(edit) || c.record.added(edit))
}

// holdsOurs reports whether any entry of ours is left in the file.
func (c *config) holdsOurs(edits []harness.Edit) bool {
	return slices.ContainsFunc(slices.Concat(edits, c.staleEdits(edits)), c.has)
}

// isForeign reports whether another program's entry has our name.
func (c *config) isForeign(edit harness.Edit) bool {
	return edit.Ours != nil && !edit.InList && c.doc.Get(edit.Path).Exists() && !c.has(edit)
}
