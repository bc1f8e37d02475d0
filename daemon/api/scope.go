package api

import (
	"slices"
	"strings"
)

// A Scope belongs to a call that does more when it is told less: with no
// recipient it reaches a whole project, or with no path it releases everything.
// A slip in the arguments must not choose that for the caller.
type Scope struct {
	// Named are the arguments that say exactly whom or what the call is for, and
	// Implied those from which that follows, such as the message to answer.
	Named, Implied []string
	// Advice says how to ask for either the narrow call or the wide one.
	Advice string
}

// Arguments sorts the names that a call came with.
type Arguments struct {
	// Blank are known, and came as null, white space or a list with nothing in it.
	Filled, Blank, Unknown []string
}

// Check refuses a call that an unknown or blank argument may have been meant to narrow.
func (s Scope) Check(given Arguments) error {
	first := func(names, among []string) string {
		if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(among, name) }); i >= 0 {
			return names[i]
		}
		return ""
	}
	narrowing := slices.Concat(s.Named, s.Implied)
	blank := first(given.Blank, narrowing)
	switch {
	case first(given.Filled, s.Named) != "":
		return nil
	case len(given.Unknown) > 0:
		return Errorf(InvalidArgument, "nothing was done, since there is no argument %.80q; %s", strings.Join(given.Unknown, ", "), s.Advice)
	case blank != "" && first(given.Filled, narrowing) == "":
		return Errorf(InvalidArgument, "nothing was done, since %s is empty; %s", blank, s.Advice)
	}
	return nil
}
