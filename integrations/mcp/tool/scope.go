package tool

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

// A Scope marks a tool whose audience, claim or release is wider with an
// argument missing. Any other tool ignores arguments that it does not know.
type Scope struct {
	api.Scope
	// Only is the argument without which the tool does nothing of the kind, if there is one.
	Only string
}

// Strict is the scope of a tool that can never afford to ignore an argument.
func Strict(advice string) *Scope { return &Scope{Scope: api.Scope{Advice: advice}} }

func (s *Scope) check(params []param, given gjson.Result) error {
	if s == nil || !given.IsObject() {
		return nil
	}
	var sorted api.Arguments
	for key, value := range given.ForEach {
		i := slices.IndexFunc(params, func(p param) bool { return p.name == key.Str || slices.Contains(p.slips, key.Str) })
		switch {
		case i < 0 && addedByHarness(key.Str):
		case i < 0:
			sorted.Unknown = append(sorted.Unknown, key.Str)
		case params[i].isBlank(value):
			sorted.Blank = append(sorted.Blank, params[i].name)
		default:
			sorted.Filled = append(sorted.Filled, params[i].name)
		}
	}
	if s.Only != "" && !slices.Contains(sorted.Filled, s.Only) {
		return nil
	}
	return s.Check(sorted)
}

// addedByHarness knows Gemini's argument to every tool, and our OpenCode plugin's.
func addedByHarness(name string) bool {
	return name == "wait_for_previous" || name == "_session" || name == "_subagent"
}

// isBlank reports whether a value says no more than leaving it out would.
func (p param) isBlank(value gjson.Result) bool {
	switch {
	case p.kind == flag:
		return !value.Bool()
	case p.kind.isList():
		if written := gjson.Parse(value.Str); gjson.Valid(value.Str) && written.IsArray() {
			value = written
		}
		return !slices.ContainsFunc(value.Array(), func(item gjson.Result) bool { return !saysNothing(item) })
	}
	return saysNothing(value)
}

func saysNothing(value gjson.Result) bool {
	return value.Type == gjson.Null || (value.Type == gjson.String && strings.TrimSpace(value.Str) == "")
}
