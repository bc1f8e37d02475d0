package harness

import (
	"strings"
	"unicode"
)

// patchedFiles lists the files that the text of an apply_patch call adds,
// changes, deletes or moves onto, and says of each whether all that it held goes.
func patchedFiles(patch string) map[string]bool {
	files, updating := map[string]bool{}, false
	for line := range strings.Lines(patch) {
		// A header may be indented, except where that would make it a line of context.
		if !updating {
			line = strings.TrimSpace(line)
		}
		header, isHeader := strings.CutPrefix(line, "*** ")
		if !isHeader {
			continue
		}
		switch action, file, _ := strings.Cut(header, ":"); action {
		case "Add File", "Delete File", "Update File", "Move to":
			updating = action == "Update File" || action == "Move to"
			// To Codex, any further space is the start of the name.
			file = strings.TrimPrefix(strings.TrimRightFunc(file, unicode.IsSpace), " ")
			if file != "" {
				files[file] = files[file] || action != "Update File"
			}
		}
	}
	return files
}
