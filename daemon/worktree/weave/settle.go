package weave

import (
	"strings"
	"unicode"

	"agentmail/daemon/api"
)

// Source code repeats itself, so one edit has many diffs. These functions choose the one that a reader would.

// pairsWith aligns the present lines with the next version's, as an author has made that. Blocks that it has
// wholly undone, as by saving an old copy, are undone first, so that none of their lines is matched by chance.
func (w Weave) pairsWith(next []string, by api.Author) []pair {
	now, _ := w.present()
	undone := w.undoneBy(now, next, by)
	var start Weave
	var texts []string
	var place []int // of each line of start among the present ones, or -1
	present := 0
	for i, line := range w {
		switch {
		case line.Kind == api.Removed && undone[i]:
			start, texts, place = append(start, Line{Kind: api.Kept, Text: line.Text}), append(texts, line.Text), append(place, -1)
		case line.Kind != api.Removed && !undone[i]:
			start, texts, place = append(start, line), append(texts, line.Text), append(place, present)
		}
		if line.Kind != api.Removed {
			present++
		}
	}
	found := commonLines(texts, next)
	start.slide(found, next, by)
	var common []pair
	for _, m := range found {
		if place[m.old] >= 0 {
			common = append(common, pair{place[m.old], m.new})
		}
	}
	if len(undone) > 0 {
		common = withRemnants(common, now, next)
	}
	return fill(common, len(now), len(next))
}

// withRemnants also matches what stands between two matches, if all of that was there before.
func withRemnants(common []pair, now, next []string) (all []pair) {
	var from pair
	for _, to := range append(common, pair{len(now), len(next)}) {
		if to.old > from.old && to.new > from.new {
			if within := commonLines(now[from.old:to.old], next[from.new:to.new]); len(within) == to.new-from.new {
				for _, m := range within {
					all = append(all, pair{from.old + m.old, from.new + m.new})
				}
			}
		}
		all, from = append(all, to), pair{to.old + 1, to.new + 1}
	}
	return all[:len(all)-1]
}

// weight is how much some text says.
func weight(text string) (letters int) {
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			letters++
		}
	}
	return letters
}

// undoneBy returns the places of others' blocks that the next version has undone: their first words are gone, and
// so is nearly all of the rest. A block that only removes lines is undone if the weightiest of them is back.
func (w Weave) undoneBy(now, next []string, by api.Author) map[int]bool {
	undone := map[int]bool{}
	if w.IsClean() {
		return undone
	}
	surplus := map[string]int{} // how many more times the next version has each line
	times := map[string]int{}
	for _, text := range next {
		surplus[bare(text)]++
		times[bare(text)]++
	}
	for _, text := range now {
		surplus[bare(text)]--
	}
	for start, end := 0, 0; start < len(w); start = end {
		var gone, left, heaviest int
		headless, back := false, false
		for end = start; end < len(w) && w[end].By == w[start].By; end++ {
			line := w[end]
			switch letters := weight(line.Text); {
			case line.Kind == api.Removed && letters > heaviest:
				heaviest, back = letters, surplus[bare(line.Text)] > 0
			case line.Kind == api.Added && surplus[bare(line.Text)] < 0:
				headless = headless || (gone+left == 0 && letters > 0)
				gone += letters
			case line.Kind == api.Added && letters >= distinctive && times[bare(line.Text)] == 1:
				left += telling
			case line.Kind == api.Added:
				left += letters
			}
		}
		if w[start].Kind != api.Kept && w[start].By != by && ((headless && left < min(telling, gone)) || (gone+left == 0 && back)) {
			for i := start; i < end; i++ {
				undone[i] = true
			}
		}
	}
	return undone
}

// slide moves each block that is only added, or only removed, along the equal lines round it: to where
// it least disturbs what the editor did not write, and otherwise as far down as it goes.
func (w Weave) slide(common []pair, next []string, by api.Author) {
	matchAt := func(i int) pair {
		switch {
		case i < 0:
			return pair{-1, -1}
		case i == len(common):
			return pair{len(w), len(next)}
		}
		return common[i]
	}
	gapBefore := func(i int) pair {
		return pair{matchAt(i).old - matchAt(i-1).old - 1, matchAt(i).new - matchAt(i-1).new - 1}
	}
	// cross moves a match from one side of a block to the other.
	cross := func(i int, shift pair) bool {
		if i < 0 || i == len(common) {
			return false
		}
		moved := pair{common[i].old + shift.old, common[i].new + shift.new}
		if !SameLine(w[moved.old].Text, next[moved.new]) {
			return false
		}
		common[i] = moved
		return true
	}
	for i := 0; i <= len(common); i++ {
		size := gapBefore(i)
		if (size.old == 0) == (size.new == 0) {
			continue
		}
		back := pair{-size.old, -size.new}
		for i > 0 && gapBefore(i-1) == (pair{}) && cross(i-1, size) {
			i--
		}
		best, least := i, w.disturbance(matchAt(i-1).old+1, size.old, by)
		for i < len(common) && gapBefore(i+1) == (pair{}) && cross(i, back) {
			i++
			if cost := w.disturbance(matchAt(i-1).old+1, size.old, by); cost <= least {
				best, least = i, cost
			}
		}
		for ; i > best; i-- {
			cross(i-1, size)
		}
	}
}

// disturbance is the cost of removing some lines at a place or, with none, of adding some there.
func (w Weave) disturbance(at, removed int, by api.Author) (cost int) {
	splits := func(i int) bool {
		return i > 0 && i < len(w) && w[i].Kind == api.Added && w[i].By != by && w[i].By == w[i-1].By
	}
	for _, edge := range []int{at, at + removed} {
		if splits(edge) {
			cost++
		}
	}
	for _, line := range w[at : at+min(removed, 500)] { // so that the search stays quick
		if line.Kind == api.Kept {
			cost += 2
		}
	}
	return cost
}

// Equal text is unlikely to have been written twice if it has the weight telling or, being a line that the file has only once, distinctive.
const telling, distinctive = 30, 10

// followMoves gives blocks that have gone the places of new ones with the same text. They have been moved.
func (e *Edit) followMoves() {
	isMissing := func(i int) bool {
		return i < len(e.before) && e.gone[i] && e.before[i].Kind == api.Added && e.before[i].By != e.by
	}
	isNew := func(i int) bool {
		return i < len(e.Weave) && e.Weave[i].fresh && e.Weave[i].Kind == api.Added && e.Weave[i].By == e.by
	}
	const mostPlaces = 50
	places := map[string][]int{}
	for i, line := range e.Weave {
		if key := squeeze(line.Text); isNew(i) && len(places[key]) < mostPlaces {
			places[key] = append(places[key], i)
		}
	}
	for from := 0; from < len(e.before); from++ {
		if !isMissing(from) {
			continue
		}
		best, longest := 0, 0
		for _, to := range places[squeeze(e.before[from].Text)] {
			n, letters := 0, 0
			for ; isMissing(from+n) && isNew(to+n) && squeeze(e.before[from+n].Text) == squeeze(e.Weave[to+n].Text); n++ {
				letters += weight(e.before[from+n].Text)
			}
			if letters >= telling && n > longest {
				best, longest = to, n
			}
		}
		for n := range longest {
			e.Weave[best+n].By = e.before[from+n].By
			delete(e.gone, from+n)
		}
	}
}

// followIndents leaves lines with their owners where a hunk has indented them, amid whatever else it has done.
func (e *Edit) followIndents(taken []int, first int) {
	var was, is []string
	var added []int
	for _, i := range taken {
		was = append(was, squeeze(e.before[i].Text))
	}
	for i := first; i < len(e.Weave); i++ {
		if e.Weave[i].fresh && e.Weave[i].Kind == api.Added {
			is, added = append(is, squeeze(e.Weave[i].Text)), append(added, i)
		}
	}
	common := commonLines(was, is)
	// Braces alone, or a part of a block that has been replaced, are alike by chance.
	all, alike := weight(strings.Join(was, "")), 0
	for _, m := range common {
		alike += weight(was[m.old])
	}
	if 2*alike <= all && alike < telling {
		return
	}
	for _, m := range common {
		if old := e.before[taken[m.old]]; old.Kind == api.Added {
			e.inherit(added[m.new], taken[m.old])
		}
	}
}

// inherit makes a new line the same work as an old one.
func (e *Edit) inherit(line, old int) {
	if e.Weave[line].By == e.by {
		e.Weave[line].By = e.before[old].By
	}
	e.inherited[line] = append(e.inherited[line], old)
	delete(e.gone, old)
}

// LeftNoTrace reports whether the new lines have less than half of the words that an owner has lost.
func (e *Edit) LeftNoTrace(owner api.Author) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return weight(string(r)) == 0 })
	}
	written := map[string]bool{}
	for _, line := range e.Weave {
		if line.fresh && line.Kind == api.Added {
			for _, word := range words(line.Text) {
				written[word] = true
			}
		}
	}
	balance := 0
	for i, line := range e.before {
		if e.gone[i] && line.By == owner && line.Kind == api.Added {
			for _, word := range words(line.Text) {
				balance += map[bool]int{true: 1, false: -1}[written[word]]
			}
		}
	}
	return balance < 0
}

// IsIn reports whether a patch makes every change of an owner's that is gone.
func (e *Edit) IsIn(patch map[string]bool, owner api.Author) bool {
	for i, line := range e.before {
		if e.gone[i] && line.By == owner && !patch[string(line.Kind)+bare(line.Text)] {
			return false
		}
	}
	return true
}
