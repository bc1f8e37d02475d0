package weave

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"agentmail/daemon/api"
)

// An Edit is the outcome of a file's going to its next version.
type Edit struct {
	Weave Weave
	// Added and Removed count the lines that differ between the two versions.
	Added, Removed int

	by     api.Author
	before Weave
	// gone has the places in before of the uncommitted lines that did not survive.
	gone map[int]bool
	// origin has each line's place in before, or -1. It is good until lines cancel.
	origin []int
	// inherited has, for as long, the old lines that a new one is but for white space.
	inherited map[int][]int
}

// Edit works out who owns each line once an author has made next of the file.
func (w Weave) Edit(next []string, by api.Author) *Edit {
	e := &Edit{by: by, before: w, gone: map[int]bool{}, inherited: map[int][]int{}}
	_, at := w.present()
	carried := 0
	// carry keeps the lines that were removed earlier, up to a place in the old weave.
	carry := func(upTo int) {
		for ; carried < upTo; carried++ {
			e.add(w[carried], carried)
		}
		carried++
	}
	for hunk := range hunks(w.pairsWith(next, by)) {
		var taken []int
		first := len(e.Weave)
		for _, p := range hunk {
			switch {
			case p.matched():
				carry(at[p.old])
				line := w[at[p.old]]
				line.Text = next[p.new]
				e.add(line, at[p.old])
			case p.new < 0:
				carry(at[p.old])
				e.remove(at[p.old])
				taken = append(taken, at[p.old])
			default:
				e.Added++
				e.add(Line{Kind: api.Added, By: by, Text: next[p.new], fresh: true}, -1)
			}
		}
		e.followLayout(taken, first)
	}
	carry(len(w))
	e.cancel()
	if slices.EqualFunc(w.Base(), next, SameLine) {
		e.revert(next)
	}
	e.followMoves()
	return e
}

func (e *Edit) add(line Line, origin int) {
	line.fresh = line.fresh && origin < 0
	e.Weave, e.origin = append(e.Weave, line), append(e.origin, origin)
}

func (e *Edit) remove(i int) {
	e.Removed++
	line := e.before[i]
	if line.Kind == api.Added {
		e.gone[i] = true
		return
	}
	e.add(Line{Kind: api.Removed, By: e.by, Text: line.Was, Was: line.Was, fresh: true}, -1)
}

// followLayout leaves lines with their owners where a hunk has only changed white
// space, even if it has joined or split them. The hunk starts at first in the new weave.
func (e *Edit) followLayout(taken []int, first int) {
	var was, is strings.Builder
	var ends []int
	for _, i := range taken {
		was.WriteString(squeeze(e.before[i].Text))
		ends = append(ends, was.Len())
	}
	for _, line := range e.Weave[first:] {
		if line.fresh && line.Kind == api.Added {
			is.WriteString(squeeze(line.Text))
		}
	}
	if was.Len() == 0 || is.Len() == 0 {
		return
	}
	if was.String() != is.String() {
		e.followIndents(taken, first)
		return
	}
	start, source := 0, 0
	for i := first; i < len(e.Weave); i++ {
		line := &e.Weave[i]
		if !line.fresh || line.Kind != api.Added {
			continue
		}
		end := start + len(squeeze(line.Text))
		for source < len(taken)-1 && ends[source] <= start {
			source++
		}
		for k := source; k < len(taken) && (k == source || ends[k-1] < end); k++ {
			if e.before[taken[k]].Kind == api.Added {
				e.inherit(i, taken[k])
			}
		}
		start = end
	}
	for _, i := range taken {
		delete(e.gone, i)
	}
}

// cancel makes one kept line of a removed one and an equal added one beside it.
func (e *Edit) cancel() {
	var next Weave
	for start := 0; start < len(e.Weave); {
		end := start
		for end < len(e.Weave) && e.Weave[end].Kind != api.Kept {
			end++
		}
		next = append(next, e.cancelWithin(start, end)...)
		if end < len(e.Weave) {
			next = append(next, e.Weave[end])
		}
		start = end + 1
	}
	e.Weave, e.origin = next.byAuthors(), nil
}

func (e *Edit) cancelWithin(start, end int) (next Weave) {
	var removed, added []int
	for i := start; i < end; i++ {
		if e.Weave[i].Kind == api.Removed {
			removed = append(removed, i)
		} else {
			added = append(added, i)
		}
	}
	if len(removed) == 0 || len(added) == 0 || !slices.ContainsFunc(e.Weave[start:end], func(line Line) bool { return line.fresh }) {
		return e.Weave[start:end]
	}
	pairs := align(e.Weave.texts(removed), e.Weave.texts(added))
	if !slices.ContainsFunc(pairs, pair.matched) {
		return e.Weave[start:end]
	}
	for _, p := range pairs {
		switch {
		case p.new < 0:
			next = append(next, e.Weave[removed[p.old]])
		case p.old < 0:
			next = append(next, e.Weave[added[p.new]])
		default:
			if origin := e.origin[removed[p.old]]; origin >= 0 && e.Weave[added[p.new]].fresh {
				e.gone[origin] = true // someone's removal is undone
			}
			for _, old := range e.inherited[added[p.new]] {
				e.gone[old] = true // and so is a change of white space
			}
			next = append(next, Line{Kind: api.Kept, Text: e.Weave[added[p.new]].Text, Was: e.Weave[removed[p.old]].Was})
		}
	}
	return next
}

func (w Weave) texts(at []int) []string {
	texts := make([]string, len(at))
	for n, i := range at {
		texts[n] = w[i].Text
	}
	return texts
}

// revert is for a file that is as committed again, however its lines were paired.
func (e *Edit) revert(next []string) {
	e.Weave = Clean(e.before.Base())
	for i := range e.Weave {
		e.Weave[i].Text = next[i]
	}
	for i, line := range e.before {
		e.gone[i] = line.Kind != api.Kept
	}
}

// Gone counts each author's lines that did not survive. Blank lines do not count by themselves, nor
// do brackets at the edge of a block that stays, unless nothing uncommitted is left.
func (e *Edit) Gone() []api.Share {
	var runs []api.Run
	matters, clean := map[api.Author]bool{}, e.Weave.IsClean()
	for i, line := range e.before {
		if e.gone[i] {
			runs = append(runs, api.Run{Kind: line.Kind, Lines: 1, By: line.By})
			stays := func(i int) bool { return i >= 0 && i < len(e.before) && e.before[i].By == line.By && !e.gone[i] }
			matters[line.By] = matters[line.By] || clean || hasWords(line.Text) || (squeeze(line.Text) != "" && !stays(i-1) && !stays(i+1))
		}
	}
	return slices.DeleteFunc(api.Shares(runs, nil), func(s api.Share) bool { return !matters[s.Owner] })
}

func hasWords(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune("(){}[];,", r) })
}

// Regain gives back to their owners the lines of an earlier weave that this
// edit has brought back. It does so only if most of what one owner added, or removed, is back.
func (e *Edit) Regain(earlier Weave, owner api.Author) {
	offered := map[api.LineKind]pool{api.Added: {}, api.Removed: {}}
	for _, line := range e.Weave {
		if line.fresh {
			offered[line.Kind].put(line)
		}
	}
	back, missing := map[api.LineKind]int{}, map[api.LineKind]int{}
	stillGone := earlier.Edit(e.before.presentLines(), "")
	lost := map[api.LineKind]pool{api.Added: {}, api.Removed: {}}
	for i, line := range earlier {
		if !stillGone.gone[i] {
			continue
		}
		lost[line.Kind].put(line)
		if line.By == owner {
			missing[line.Kind]++
			if offered[line.Kind].take(line.Text) != "" {
				back[line.Kind]++
			}
		}
	}
	if 2*back[api.Added] <= missing[api.Added] && 2*back[api.Removed] <= missing[api.Removed] {
		return
	}
	for i, line := range e.Weave {
		if line.fresh && line.By == e.by {
			e.Weave[i].By = cmp.Or(lost[line.Kind].take(line.Text), e.by)
		}
	}
}

func (w Weave) presentLines() []string {
	lines, _ := w.present()
	return lines
}

// Lacks reports whether a version is without any of an owner's lines.
func (w Weave) Lacks(owner api.Author, version []string) bool {
	return slices.ContainsFunc(w.Edit(version, "").Gone(), func(s api.Share) bool { return s.Owner == owner })
}

// MovedTo follows a file that was deleted into the one that it has become: the
// lines that both have keep their owners, and are not gone.
func (e *Edit) MovedTo(to *Edit) {
	places := map[string][]int{}
	for i, line := range to.Weave {
		if line.Kind != api.Removed && (line.fresh || line.Kind == api.Kept) {
			places[squeeze(line.Text)] = append(places[squeeze(line.Text)], i)
		}
	}
	for i, line := range e.before {
		key := squeeze(line.Text)
		if line.Kind == api.Removed || len(places[key]) == 0 {
			continue
		}
		if target := &to.Weave[places[key][0]]; line.Kind == api.Added && target.Kind == api.Added {
			target.By = line.By
		}
		places[key] = places[key][1:]
		delete(e.gone, i)
	}
}

// Renames pairs each edit that deleted a file with the one that has most of its lines, if any has half.
func Renames(deleted, others []*Edit) map[*Edit]*Edit {
	const commonplace = 20 // a line in more files than this says nothing
	holders := map[string][]*Edit{}
	for _, e := range others {
		for _, line := range e.Weave {
			if !line.fresh || line.Kind != api.Added {
				continue
			}
			key := squeeze(line.Text)
			if had := holders[key]; len(had) <= commonplace && !slices.Contains(had, e) {
				holders[key] = append(had, e)
			}
		}
	}
	renames := map[*Edit]*Edit{}
	for _, e := range deleted {
		votes, telling := map[*Edit]int{}, 0
		var best *Edit
		for _, text := range e.before.presentLines() {
			candidates := holders[squeeze(text)]
			if !hasWords(text) || len(candidates) > commonplace {
				continue
			}
			telling++
			for _, candidate := range candidates {
				votes[candidate]++
				if votes[candidate] > votes[best] {
					best = candidate
				}
			}
		}
		if best != nil && 2*votes[best] >= telling {
			renames[e] = best
		}
	}
	return renames
}
