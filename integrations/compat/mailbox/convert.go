package mailbox

import (
	"strings"

	"agentmail/daemon/api"
)

// compact writes a name as one word, as this way of speaking has them. Separators do not count in an address.
func compact(name string) string { return strings.ReplaceAll(name, " ", "") }

// orNull is for a time that JSON should show as null until it has come.
func orNull(t api.Time) *api.Time {
	if t == 0 {
		return nil
	}
	return &t
}

// OneLine joins what a model wrote on several lines, for a field that takes one.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
