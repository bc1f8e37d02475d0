package installer

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"agentmail/integrations/harness"
)

// readWhole returns the text of a file that is all ours, or nil if there is no
// such file. Foreign is true if someone else's has its name.
func readWhole(edit harness.Edit) (text *string, foreign bool, err error) {
	data, err := os.ReadFile(edit.File.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, false, nil
	case err != nil:
		return nil, false, err
	case !strings.Contains("\n"+string(data), "\n"+edit.Marker):
		return nil, true, nil
	}
	return new(string(data)), false, nil
}

func inspectWhole(edit harness.Edit) (found, current bool, err error) {
	text, _, err := readWhole(edit)
	return text != nil, text != nil && *text == edit.Value, err
}

// rewriteWhole writes, repairs or removes a file that is all ours.
func (in Installer) rewriteWhole(edit harness.Edit, choice Choice, report *Report) error {
	was, foreign, err := readWhole(edit)
	adding := slices.Contains(choice.Add, edit.Part)
	repairing := was != nil && !choice.Alone && len(choice.Remove) == 0
	var now *string
	switch {
	case err != nil:
		return err
	case foreign && adding:
		return errors.New("it is not ours; rename it and run this again")
	case was != nil && slices.Contains(choice.Remove, edit.Part):
	case (adding || repairing) && (was == nil || *was != edit.Value):
		now = &edit.Value
	default:
		return nil
	}
	if !in.DryRun {
		if err := in.commitWhole(edit.File.Path, now); err != nil {
			return err
		}
	}
	report.Changes = append(report.Changes, Change{edit.File.Path, []harness.Part{edit.Part}, Diff(edit.File.Path, was, now)})
	return nil
}

// commitWhole writes the file, or with no text removes it and the directories made for it.
func (in Installer) commitWhole(path string, text *string) error {
	book := readJournal(in.Journal)
	created := book[path].Created
	if text != nil {
		if missing := missingPaths(path); len(missing) > 0 {
			created = missing
		}
		book[path] = record{Created: created}
		if err := book.save(in.Journal); err != nil {
			return err
		}
		return replaceFile(path, []byte(*text))
	}
	delete(book, path)
	if slices.Contains(created, target(path)) {
		path = target(path) // we wrote through the user's link, which stays
	}
	if err := os.Remove(path); err != nil {
		return err
	}
	if len(created) > 0 {
		book.removeFolders(created[1:])
	}
	return book.save(in.Journal)
}
