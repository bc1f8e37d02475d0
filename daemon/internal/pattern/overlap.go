package pattern

import (
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/plaintext"
)

// effort is how many comparisons one request may cost: a fraction of a
// second, and room for the most paths against hundreds of ordinary globs.
const effort = 10_000_000

// A Matcher compares patterns until it has spent its effort. The zero value is fresh.
type Matcher struct{ spent int }

// Err is not nil if the effort ran out, and some answers were "no" for that reason.
func (m *Matcher) Err() error {
	if m.spent <= effort {
		return nil
	}
	return api.Errorf(api.LimitExceeded, "these patterns are too intricate to compare with the claims that exist; use fewer or simpler ones")
}

// Overlap reports whether some path could match both patterns. A file that does
// not exist yet also overlaps whatever is spelled out as lying beneath it.
// Names are compared as the more forgiving of their volumes does.
func (m *Matcher) Overlap(a, b Pattern) bool {
	if a.folding != plaintext.CaseAndForm {
		a = a.folded(b.folding)
	}
	b = b.folded(a.folding)
	if (a.file != "" && strings.HasPrefix(b.prefix, a.prefix)) || (b.file != "" && strings.HasPrefix(a.prefix, b.prefix)) {
		return true
	}
	if !strings.HasPrefix(a.prefix, b.prefix) && !strings.HasPrefix(b.prefix, a.prefix) {
		return false
	}
	for _, x := range a.choices {
		for _, y := range b.choices {
			if intersect(m, x, y, func(s step) bool { return s.anyDepth }, m.stepsMeet) {
				return true
			}
		}
	}
	return false
}

func (m *Matcher) stepsMeet(a, b step) bool {
	switch {
	case a.anyDepth || b.anyDepth:
		return true
	case a.forms == nil && b.forms == nil:
		return a.head == b.head
	case !strings.HasPrefix(a.head, b.head) && !strings.HasPrefix(b.head, a.head),
		!strings.HasSuffix(a.tail, b.tail) && !strings.HasSuffix(b.tail, a.tail):
		return false // which settles most real pairs
	}
	for _, x := range a.readings() {
		for _, y := range b.readings() {
			if intersect(m, x, y, func(a atom) bool { return a.star }, m.atomsMeet) {
				return true
			}
		}
	}
	return false
}

func (s step) readings() [][]atom {
	if s.forms == nil {
		return [][]atom{literalAtoms(s.head)}
	}
	return s.forms
}

func (m *Matcher) atomsMeet(a, b atom) bool {
	spans := len(a.spans) + len(b.spans)
	m.spent += spans * spans / 4
	return a.meets(b)
}

// intersect reports whether two sequences can match the same input, where a
// star matches any run of it. The same walk serves steps and characters.
//
// reached[j] says whether some input leads to place j in b and the present
// place in a.
func intersect[T any](m *Matcher, a, b []T, isStar func(T) bool, meet func(T, T) bool) bool {
	reached, next := make([]bool, len(b)+1), make([]bool, len(b)+1)
	reached[0] = true
	for i := 0; ; i++ {
		m.spent += len(b) + 1
		if m.spent > effort {
			return false
		}
		alive := false
		for j := range len(b) + 1 {
			if !reached[j] {
				continue
			}
			aStar, bStar := i < len(a) && isStar(a[i]), j < len(b) && isStar(b[j])
			fits := i < len(a) && j < len(b) && meet(a[i], b[j])
			// A star may end, or take what the other side's element matches.
			if bStar || (aStar && fits) {
				reached[j+1] = true
			}
			if aStar || (bStar && fits) {
				next[j], alive = true, true
			}
			if fits && !aStar && !bStar {
				next[j+1], alive = true, true
			}
		}
		if i == len(a) || !alive {
			return i == len(a) && reached[len(b)]
		}
		reached, next = next, reached
		clear(next)
	}
}
