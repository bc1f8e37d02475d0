// Package tool is what every set of MCP tools is made of: a tool's description,
// its arguments, and the client that calls it. It may import daemon/api,
// daemon/local and the contracts in integrations, and no MCP library.
package tool

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

// A Tool is one MCP tool. Its words cost every session tokens, so keep them few.
type Tool struct {
	Name, About string
	// Group is its heading in a directory of tools.
	Group  string
	Effect Effect
	Scope  *Scope
	// Sessionless is true if every call says which agent it is from.
	Sessionless bool
	Run         Handler
}

// An Effect is the most that a tool can do.
type Effect int

const (
	Reads Effect = iota
	Writes
	// Destroys is for forcing a release, or writing outside the store. Install
	// leaves approving such a tool to the user.
	Destroys
)

// A Handler does a tool's work. The struct that it takes declares the tool's parameters; see [Text].
type Handler struct {
	// Object is true if the answer is a JSON object.
	Object bool

	arguments reflect.Type
	run       func(context.Context, Client, json.RawMessage) (string, error)
}

// Text makes a handler that answers in text. Each field of Args is a parameter,
// with the name in its json tag and the type that its Go type implies. Other tags say more:
//
//	about:"…"     describes it to the model
//	enum:"a,b"    lists its values
//	slips:"a,b"   are names that models give it by mistake, where ignoring one would do harm
//	is:"a,b"      may hold: required; label (a number will do for the string); commas (a list
//	              that the schema calls a string); message, claim or transfer (the id of one,
//	              and with integer, a number in the schema); unlisted (taken, but not in
//	              the schema); result (only part of an answer)
func Text[Args any](fn func(context.Context, Client, Args) (string, error)) Handler {
	run := func(ctx context.Context, c Client, arguments json.RawMessage) (string, error) {
		var args Args
		if err := json.Unmarshal(arguments, &args); err != nil {
			return "", api.Errorf(api.InvalidArgument, "the arguments do not fit (%v); give them as the tool's schema has them", err)
		}
		return fn(ctx, c, args)
	}
	return Handler{arguments: reflect.TypeFor[Args](), run: run}
}

// InGroup puts tools under one heading.
func InGroup(group string, tools ...Tool) []Tool {
	for i := range tools {
		tools[i].Group = group
	}
	return tools
}

// Schema describes the tool's arguments.
func (t Tool) Schema() Schema { return schemaOf(paramsOf(t.Run.arguments)) }

// Call checks the arguments, and runs the tool.
func (t Tool) Call(ctx context.Context, c Client, arguments json.RawMessage) (string, error) {
	params, given := paramsOf(t.Run.arguments), gjson.ParseBytes(arguments)
	arguments, err := conformer{ctx, c.Service}.object(t.Name, params, given)
	if err != nil {
		return "", err
	}
	if err := t.Scope.check(params, given); err != nil {
		return "", err
	}
	return t.Run.run(ctx, c, arguments)
}
