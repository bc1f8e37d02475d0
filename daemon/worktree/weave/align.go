package weave

import (
	"iter"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A pair is a line's place in an old and a new version. It is -1 in one that lacks the line.
type pair struct{ old, new int }

func (p pair) matched() bool { return p.old >= 0 && p.new >= 0 }

// bare is a line without its ending, which git may convert and an editor may add.
func bare(line string) string { return strings.TrimRight(line, "\r\n") }

// align pairs the lines of two versions, in order. Between two matches, the old lines come first.
func align(before, after []string) []pair {
	return fill(commonLines(before, after), len(before), len(after))
}

// fill adds the lines that lie between some matches.
func fill(common []pair, oldLines, newLines int) (pairs []pair) {
	i, j := 0, 0
	for _, upTo := range append(common, pair{oldLines, newLines}) {
		for ; i < upTo.old; i++ {
			pairs = append(pairs, pair{i, -1})
		}
		for ; j < upTo.new; j++ {
			pairs = append(pairs, pair{-1, j})
		}
		if upTo.old < oldLines {
			pairs = append(pairs, upTo)
			i, j = i+1, j+1
		}
	}
	return pairs
}

// commonLines returns the pairs that match. It starts with the lines that each version
// has once, so that a brace is never matched at the cost of one of those.
func commonLines(old, next []string) (found []pair) {
	counts := map[string][2]int{}
	for side, lines := range [][]string{old, next} {
		for _, line := range lines {
			count := counts[bare(line)]
			count[side]++
			counts[bare(line)] = count
		}
	}
	var unique [2][]string
	var at [2][]int
	for side, lines := range [][]string{old, next} {
		for i, line := range lines {
			if counts[bare(line)] == [2]int{1, 1} && hasWords(line) {
				unique[side], at[side] = append(unique[side], bare(line)), append(at[side], i)
			}
		}
	}
	var from pair
	for _, m := range matches(unique[0], unique[1], 0) {
		anchor := pair{at[0][m.old], at[1][m.new]}
		found, from = append(matchBetween(found, old, next, from, anchor), anchor), pair{anchor.old + 1, anchor.new + 1}
	}
	return matchBetween(found, old, next, from, pair{len(old), len(next)})
}

// matchBetween adds the matches within a stretch, working inwards from its ends.
func matchBetween(found []pair, old, next []string, from, to pair) []pair {
	for ; from.old < to.old && from.new < to.new && SameLine(old[from.old], next[from.new]); from = (pair{from.old + 1, from.new + 1}) {
		found = append(found, from)
	}
	tail := 0
	for from.old < to.old-tail && from.new < to.new-tail && SameLine(old[to.old-tail-1], next[to.new-tail-1]) {
		tail++
	}
	if old, next := old[from.old:to.old-tail], next[from.new:to.new-tail]; len(old) > 0 && len(next) > 0 {
		// Lines that only one side has cannot match, and without them the difference is small.
		shared, sharedAt := sharedWith(old, next)
		others, othersAt := sharedWith(next, old)
		for _, m := range matches(shared, others, 0) {
			found = append(found, pair{from.old + sharedAt[m.old], from.new + othersAt[m.new]})
		}
	}
	for ; tail > 0; tail-- {
		found = append(found, pair{to.old - tail, to.new - tail})
	}
	return found
}

func sharedWith(lines, others []string) (shared []string, at []int) {
	has := make(map[string]bool, len(others))
	for _, line := range others {
		has[bare(line)] = true
	}
	for i, line := range lines {
		if has[bare(line)] {
			shared, at = append(shared, bare(line)), append(at, i)
		}
	}
	return shared, at
}

// matches finds lines that two versions have in common. The library gives up on
// the middle of a long difference, so whatever it leaves is compared again.
func matches(old, next []string, depth int) (found []pair) {
	const deepest = 40
	i, j := 0, 0
	for _, d := range append(lcs.DiffLines(old, next), lcs.Diff{Start: len(old), End: len(old), ReplStart: len(next), ReplEnd: len(next)}) {
		for ; i < d.Start; i, j = i+1, j+1 {
			found = append(found, pair{i, j})
		}
		if smaller := d.End-d.Start+d.ReplEnd-d.ReplStart < len(old)+len(next); smaller && d.End > d.Start && d.ReplEnd > d.ReplStart && depth < deepest {
			for _, m := range matches(old[d.Start:d.End], next[d.ReplStart:d.ReplEnd], depth+1) {
				found = append(found, pair{d.Start + m.old, d.ReplStart + m.new})
			}
		}
		i, j = d.End, d.ReplEnd
	}
	return found
}

// hunks groups pairs into runs that all match, or all do not.
func hunks(pairs []pair) iter.Seq[[]pair] {
	return func(yield func([]pair) bool) {
		for len(pairs) > 0 {
			end := slices.IndexFunc(pairs, func(p pair) bool { return p.matched() != pairs[0].matched() })
			if end < 0 {
				end = len(pairs)
			}
			if !yield(pairs[:end]) {
				return
			}
			pairs = pairs[end:]
		}
	}
}

// SameLine reports whether two lines differ at most in their endings.
func SameLine(a, b string) bool { return bare(a) == bare(b) }
