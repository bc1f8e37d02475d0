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
func align(before, after []string) (pairs []pair) {
	// Lines that only one side has cannot match, and without them the difference is small.
	old, oldAt := sharedWith(before, after)
	next, nextAt := sharedWith(after, before)
	i, j := 0, 0
	for _, m := range append(matches(old, next, 0), pair{-1, -1}) {
		upTo := pair{len(before), len(after)}
		if m.matched() {
			upTo = pair{oldAt[m.old], nextAt[m.new]}
		}
		for ; i < upTo.old; i++ {
			pairs = append(pairs, pair{i, -1})
		}
		for ; j < upTo.new; j++ {
			pairs = append(pairs, pair{-1, j})
		}
		if m.matched() {
			pairs = append(pairs, upTo)
			i, j = i+1, j+1
		}
	}
	return pairs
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
