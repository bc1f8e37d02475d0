package pattern

import (
	"slices"
	"unicode"
)

// An atom matches one character of a set or, if it is a star, any run of characters.
type atom struct {
	star bool
	// spans lists the set, or with except all that is outside it.
	spans  []span
	except bool
}

type span struct{ from, to rune }

// atomsOf reads one step. Without classes, brackets are text.
func atomsOf(name string, classes bool) (atoms []atom) {
	runes := []rune(name)
	for i := 0; i < len(runes); i++ {
		next := atom{spans: []span{{runes[i], runes[i]}}}
		switch runes[i] {
		case '*':
			next = atom{star: true}
		case '?':
			next = atom{except: true}
		case '[':
			if class, length := classAt(runes[i:]); classes && length > 0 {
				next, i = class, i+length-1
			}
		}
		if !next.star || len(atoms) == 0 || !atoms[len(atoms)-1].star {
			atoms = append(atoms, next)
		}
	}
	return atoms
}

func literalAtoms(name string) (atoms []atom) {
	for _, r := range name {
		atoms = append(atoms, atom{spans: []span{{r, r}}})
	}
	return atoms
}

// classAt reads the class that runes start with. Its length is zero if it is empty or not closed.
func classAt(runes []rune) (class atom, length int) {
	end := slices.Index(runes, ']')
	if end < 2 {
		return class, 0
	}
	members := runes[1:end]
	class.except = members[0] == '!' || members[0] == '^'
	if class.except {
		members = members[1:]
	}
	for i := 0; i < len(members); i++ {
		s := span{members[i], members[i]}
		if i+2 < len(members) && members[i+1] == '-' {
			s.to, i = members[i+2], i+2
		}
		class.spans = append(class.spans, s)
	}
	if len(class.spans) == 0 {
		return class, 0
	}
	return class, end + 1
}

func (a atom) has(r rune) bool {
	return a.star || a.except != slices.ContainsFunc(a.spans, func(s span) bool { return s.from <= r && r <= s.to })
}

// meets reports whether some character of a file name is in both sets. If one
// is, the least such stands at the edge of a span.
func (a atom) meets(b atom) bool {
	inBoth := func(r rune) bool { return r > 0 && r != '/' && r <= unicode.MaxRune && a.has(r) && b.has(r) }
	atEdge := func(s span) bool { return inBoth(s.from) || inBoth(s.to+1) }
	return slices.ContainsFunc(a.spans, atEdge) || slices.ContainsFunc(b.spans, atEdge) || inBoth(1) || inBoth('/'+1)
}
