// Package weave knows who wrote which uncommitted line of a file. It works on
// lines alone, and imports only daemon/api.
package weave

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"agentmail/daemon/api"
)

// A Line is one of the committed version's, the present version's or both.
type Line struct {
	Kind api.LineKind
	By   api.Author
	// Text has its line ending. For a line that is kept it is the present one, and
	// Was the committed one: the two may differ in that ending.
	Text, Was string
	// fresh is true if the edit in hand has given it its kind.
	fresh bool
}

// A Weave is a file's diff against its committed version, with an author for each uncommitted line.
type Weave []Line

// Split cuts text into lines. Anything else is one line that no text can equal,
// so that a binary file belongs whole to its last author.
func Split(content []byte, v api.Version) []string {
	const sniffed = 8000 // as git does
	if bytes.IndexByte(content[:min(len(content), sniffed)], 0) >= 0 {
		return Opaque(v)
	}
	return slices.Collect(strings.Lines(string(content)))
}

// Opaque is the one line of a version that is not text, or cannot be read.
func Opaque(v api.Version) []string {
	if !v.Exists() {
		return nil
	}
	return []string{"\x00" + v.Hash}
}

// IsText reports whether lines are a file's own.
func IsText(lines []string) bool { return len(lines) != 1 || !strings.HasPrefix(lines[0], "\x00") }

// Join is the reverse of [Split] for text. A line that has stopped being the last gets an ending.
func Join(lines []string) []byte {
	var content []byte
	for _, line := range lines {
		if len(content) > 0 && content[len(content)-1] != '\n' {
			content = append(content, '\n')
		}
		content = append(content, line...)
	}
	return content
}

// Clean is the weave of a file with no uncommitted work.
func Clean(lines []string) Weave {
	w := make(Weave, len(lines))
	for i, text := range lines {
		w[i] = Line{Kind: api.Kept, Text: text, Was: text}
	}
	return w
}

// Load puts a weave together again. If the marks do not fit the lines, as when
// a copy is missing, each author is left with one line that any change loses.
func Load(f api.FileState, heirs api.Heirs, base, now []string) Weave {
	if f.Now.Hash == f.Base.Hash {
		return Clean(now)
	}
	w, restOfBase, restOfNow := make(Weave, 0, len(now)), base, now
	for _, run := range f.Marks.Runs() {
		inBase, inNow := run.Kind != api.Added, run.Kind != api.Removed
		if run.Lines < 0 || (inBase && run.Lines > len(restOfBase)) || (inNow && run.Lines > len(restOfNow)) {
			return vague(f, heirs, base)
		}
		by := heirs.Of(run.By)
		for range run.Lines {
			line := Line{Kind: run.Kind, By: by}
			if inBase {
				line.Text, line.Was, restOfBase = restOfBase[0], restOfBase[0], restOfBase[1:]
			}
			if inNow {
				line.Text, restOfNow = restOfNow[0], restOfNow[1:]
			}
			w = append(w, line)
		}
	}
	if len(restOfBase)+len(restOfNow) > 0 {
		return vague(f, heirs, base)
	}
	return w
}

func vague(f api.FileState, heirs api.Heirs, base []string) (w Weave) {
	shares := f.Shares(heirs)
	for _, text := range base {
		w = append(w, Line{Kind: api.Removed, By: shares[0].Owner, Text: text, Was: text})
	}
	for _, share := range shares {
		w = append(w, Line{Kind: api.Added, By: share.Owner, Text: "\x00" + f.Now.Hash + " " + string(share.Owner)})
	}
	return w
}

// Runs are the weave without its text.
func (w Weave) Runs() (runs []api.Run) {
	for _, line := range w {
		if last := len(runs) - 1; last >= 0 && runs[last].Kind == line.Kind && runs[last].By == line.By {
			runs[last].Lines++
		} else {
			runs = append(runs, api.Run{Kind: line.Kind, Lines: 1, By: line.By})
		}
	}
	return runs
}

// IsClean reports whether no line is uncommitted.
func (w Weave) IsClean() bool {
	return !slices.ContainsFunc(w, func(line Line) bool { return line.Kind != api.Kept })
}

// With returns the committed version with only some authors' work on it.
func (w Weave) With(chosen func(api.Author) bool) (lines []string) {
	for _, line := range w {
		switch {
		case line.Kind == api.Kept:
			lines = append(lines, line.Was)
		case (line.Kind == api.Added) == chosen(line.By):
			lines = append(lines, line.Text)
		}
	}
	return lines
}

// Base is the committed version.
func (w Weave) Base() []string { return w.With(func(api.Author) bool { return false }) }

// present returns the present version's lines, and where each is in the weave.
func (w Weave) present() (lines []string, at []int) {
	for i, line := range w {
		if line.Kind != api.Removed {
			lines, at = append(lines, line.Text), append(at, i)
		}
	}
	return lines, at
}

// Rebase returns the same file against another committed version. Lines that
// were committed before, and are not now, become the author's.
func (w Weave) Rebase(base []string, author api.Author) (next Weave) {
	now, at := w.present()
	// Equal lines may pair up otherwise than they did, so owners also go by text.
	added, removed := pool{}, pool{}
	pairs := align(base, now)
	for _, p := range pairs {
		if p.old >= 0 && p.new >= 0 && w[at[p.new]].Kind == api.Added {
			added.put(w[at[p.new]])
		}
	}
	for _, line := range w {
		if line.Kind == api.Removed {
			removed.put(line)
		}
	}
	for _, p := range pairs {
		switch {
		case p.new < 0:
			text := base[p.old]
			next = append(next, Line{Kind: api.Removed, By: cmp.Or(removed.take(text), author), Text: text, Was: text})
		case p.old >= 0:
			next = append(next, Line{Kind: api.Kept, Text: now[p.new], Was: base[p.old]})
		case w[at[p.new]].Kind == api.Added:
			line := w[at[p.new]]
			// A blank line or a brace may have been matched in place of its neighbour's.
			if last := len(next) - 1; last >= 0 && !hasWords(line.Text) && slices.Contains(added[squeeze(line.Text)], next[last].By) {
				line.By = next[last].By
			}
			next = append(next, line)
		default:
			next = append(next, Line{Kind: api.Added, By: cmp.Or(added.take(now[p.new]), author), Text: now[p.new]})
		}
	}
	return next.byAuthors()
}

// byAuthors puts the lines that each author has removed just before those that it
// has added, so that one author's edit can be undone without moving its neighbour's.
func (w Weave) byAuthors() Weave {
	sorted := make(Weave, 0, len(w))
	for len(w) > 0 {
		end := slices.IndexFunc(w, func(line Line) bool { return line.Kind == api.Kept })
		if end < 0 {
			end = len(w)
		}
		hunk := w[:max(end, 1)]
		w = w[len(hunk):]
		// Unless all its removals come first, the edits have left it in order.
		firstAdded := slices.IndexFunc(hunk, func(line Line) bool { return line.Kind == api.Added })
		if firstAdded <= 0 || slices.ContainsFunc(hunk[firstAdded:], func(line Line) bool { return line.Kind == api.Removed }) {
			sorted = append(sorted, hunk...)
			continue
		}
		removed := hunk[:firstAdded]
		for i, line := range hunk[firstAdded:] {
			if i == 0 || line.By != hunk[firstAdded+i-1].By {
				upTo := slices.IndexFunc(removed, func(r Line) bool { return r.By == line.By }) + 1
				for upTo > 0 && upTo < len(removed) && removed[upTo].By == line.By {
					upTo++
				}
				sorted, removed = append(sorted, removed[:upTo]...), removed[upTo:]
			}
			sorted = append(sorted, line)
		}
		sorted = append(sorted, removed...)
	}
	return sorted
}

// A pool has the owners of some lines, by their text without white space.
type pool map[string][]api.Author

func (p pool) put(line Line) { p[squeeze(line.Text)] = append(p[squeeze(line.Text)], line.By) }

// take returns the owner of one such line, or nobody.
func (p pool) take(text string) (owner api.Author) {
	key := squeeze(text)
	if owners := p[key]; len(owners) > 0 {
		owner, p[key] = owners[0], owners[1:]
	}
	return owner
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// IsVague reports whether the weave has no lines to go by, only their authors.
func (w Weave) IsVague() bool {
	return slices.ContainsFunc(w, func(line Line) bool { return line.Kind == api.Added && strings.HasPrefix(line.Text, "\x00") })
}

// RestsOn finds a chosen line that makes no sense without another author's: one within a block that the
// other has added, or that stands in for lines which only the other has removed. It returns its number, and that author.
func (w Weave) RestsOn(chosen func(api.Author) bool) (number int, other api.Author) {
	for start, end := 0, 0; start < len(w); start = end {
		for end = start + 1; end < len(w) && w[end].Kind != api.Kept && w[start].Kind != api.Kept; {
			end++
		}
		hunk := w[start:end]
		removes := func(by func(api.Author) bool) int {
			return slices.IndexFunc(hunk, func(line Line) bool { return line.Kind == api.Removed && by(line.By) })
		}
		adds := func(lines Weave, by api.Author) bool {
			return slices.ContainsFunc(lines, func(line Line) bool { return line.Kind == api.Added && line.By == by })
		}
		for i, line := range hunk {
			if line.Kind != api.Removed {
				number++
			}
			if line.Kind != api.Added || !chosen(line.By) || (i > 0 && hunk[i-1].By == line.By) {
				continue
			}
			for _, earlier := range hunk[:i] {
				if earlier.Kind == api.Added && !chosen(earlier.By) && adds(hunk[i:], earlier.By) {
					return number, earlier.By
				}
			}
			if at := removes(func(by api.Author) bool { return !chosen(by) && !adds(hunk, by) }); at >= 0 && removes(chosen) < 0 {
				return number, hunk[at].By
			}
		}
	}
	return 0, ""
}
