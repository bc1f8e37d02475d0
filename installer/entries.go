package installer

import (
	"cmp"
	"errors"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// An Entry is an edit, with what stands for it in the user's file.
type Entry struct {
	harness.Edit
	// Found holds each copy of the entry: for a hook, its handler without the
	// group, and for a whole file, its text.
	Found []gjson.Result
	// Foreign is true if another program's entry has its place.
	Foreign bool
}

// Entries reads our entries back from a harness's files. Each fault is a file
// that the harness would not accept.
func (in Installer) Entries(h harness.Harness) (entries []Entry, faults []harness.Finding) {
	for file, edits := range byFile(h.Setup(in.Installation)) {
		if edits[0].Marker != "" {
			entry, err := wholeEntry(edits[0])
			if err != nil {
				faults = append(faults, unreadable(file, err))
			}
			entries = append(entries, entry)
			continue
		}
		c, err := openConfig(file, record{}, edits)
		if err != nil {
			faults = append(faults, unreadable(file, err))
			continue
		}
		if file.Strict && !c.doc.Plain() {
			faults = append(faults, harness.Failed("config", "remove its comments and trailing commas",
				"%s must be strict JSON, or %s reads none of it", file.Path, h.Traits().Title))
		}
		for _, edit := range edits {
			entry := Entry{Edit: edit, Foreign: c.isForeign(edit)}
			for _, place := range c.find(edit) {
				value := c.doc.Get(place.path)
				if edit.Handlers != "" && !place.inGroup {
					value = value.Get(edit.Handlers + ".0")
				}
				entry.Found = append(entry.Found, value)
			}
			entries = append(entries, entry)
		}
	}
	return entries, faults
}

func wholeEntry(edit harness.Edit) (Entry, error) {
	text, foreign, err := readWhole(edit)
	entry := Entry{Edit: edit, Foreign: foreign}
	if text != nil {
		entry.Found = []gjson.Result{{Type: gjson.String, Str: *text}}
	}
	return entry, err
}

func unreadable(file harness.File, err error) harness.Finding {
	return harness.Failed("config", "correct the file", "%s: %v", file.Path, cmp.Or(errors.Unwrap(err), err))
}
