package render

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"agentmail/daemon/api"
)

// Who names an author in a sentence for a model.
func Who(author api.Author, authors api.Authors) string {
	return strings.Join(Each(author.Each(), func(one api.Author) string {
		if one == api.ThePerson {
			return "the user"
		}
		return strconv.Quote(authors[one].Name)
	}), " or ")
}

// An Amount adds up uncommitted work in some files.
type Amount struct {
	Lines int
	Files []api.FileName
	// NoCopy counts the files that could not be recovered.
	NoCopy int
}

// Add counts one share of a file.
func (a *Amount) Add(path api.FileName, share api.Share, noCopy bool) {
	a.Lines += share.Added + share.Removed
	if last := len(a.Files) - 1; last < 0 || a.Files[last] != path {
		a.Files = append(a.Files, path)
		if noCopy {
			a.NoCopy++
		}
	}
}

// String names no file, since a hook may say only the names that its hearer knows.
func (a Amount) String() string { return a.in(Count(len(a.Files), "file")) }

// Named is for a hearer that has itself changed the files.
func (a Amount) Named() string { return a.in(a.Names()) }

// Names lists the first few files.
func (a Amount) Names() string {
	const most = 3
	names := Each(a.Files[:min(len(a.Files), most)], func(f api.FileName) string { return QuotePath(string(f)) })
	if more := len(a.Files) - most; more > 0 {
		names = append(names, "and "+Count(more, "more file"))
	}
	return strings.Join(names, ", ")
}

func (a Amount) in(files string) string {
	if a.Lines == 0 {
		return "uncommitted work in " + files
	}
	return Count(a.Lines, "uncommitted line") + " in " + files
}

// Remedy ends a notice of a loss. It promises only what there are copies for.
func (a Amount) Remedy(advice string) string {
	const why = " (a file over 5 MiB, or a full disk)"
	switch a.NoCopy {
	case 0:
		return advice
	case len(a.Files):
		return "No copy could be kept" + why + ", so we cannot bring that back."
	}
	return fmt.Sprintf("No copy could be kept of %d of the files%s. For the others: %s", a.NoCopy, why, advice)
}

// QuotePath keeps the end of a long path, which is the part that tells it apart.
func QuotePath(path string) string {
	const most = 200
	if path == "" {
		return "a file that your command reaches"
	}
	if runes := []rune(path); len(runes) > most {
		path = "…" + string(runes[len(runes)-most:])
	}
	return strconv.Quote(path)
}

// Change writes one author's work on one file.
func Change(c api.Change, now api.Time) string {
	return strings.Join(ChangeCells(c, now), " ")
}

// ChangeCells are the parts of [Change], for a table.
func ChangeCells(c api.Change, now api.Time) []string {
	state := string(c.State) + when(c.By != "", " (taken by %s)", c.By) + when(c.NoCopy, ", no copy")
	id := cmp.Or(when(c.ID != 0, "%d", c.ID), "-")
	return []string{id, Line(c.Agent), fmt.Sprintf("+%d -%d", c.Added, c.Removed), Line(string(c.Path)), Line(state), Age(now.Sub(c.Time)) + " ago"}
}

// LeftOut says that a folder's files are not looked after, and what to do about it.
func LeftOut(l api.LeftOut) (problem, remedy string) {
	folder, loose := strings.CutSuffix(string(l.Folder), "*")
	remedy = "commit them, or add the line /" + folder + "/ to .gitignore"
	if loose {
		remedy = "commit them, or add a pattern for them to .gitignore"
	}
	return Line(path.Join(l.Checkout, folder) + " has too many untracked files to keep copies of"), Line(remedy)
}

// Side names one side of a conflict by its authors and its branch.
func Side(c api.MergeConflict, i int) string {
	where := Line(cmp.Or(c.Branches[i], c.Checkouts[i]))
	if len(c.Authors[i]) == 0 {
		return where
	}
	return Line(strings.Join(c.Authors[i], ", ")) + " on " + where
}

// MergeConflict writes one in a line.
func MergeConflict(c api.MergeConflict, now api.Time) string {
	return fmt.Sprintf("conflict in %s: %s by %s, and %s by %s (%s ago)", Line(string(c.Path)), c.Did[0], Side(c, 0), c.Did[1], Side(c, 1), Age(now.Sub(c.Since)))
}
