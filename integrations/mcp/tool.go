package mcp

import (
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/mcp/mailbox"
)

// A tool is one MCP tool. Its words cost every session tokens, so keep them few.
type tool struct {
	name, about string
	// core puts it in the smallest set.
	core   bool
	effect effect
	params []param
	scope  *scope
	// json is true if its answer is an object, and so also goes in structuredContent.
	json bool
	// named is true if every call says which agent it is from, so that it needs no session.
	named bool
	run   func(c call, arguments json.RawMessage) (string, error)
}

// An effect is the most that a tool can do.
type effect int

const (
	reads effect = iota
	writes
	// destroys is for forcing a release, or writing outside the store. Install
	// leaves approving such a tool to the user.
	destroys
)

// A call is one use of a tool.
type call struct {
	ctx context.Context
	mailbox.Desk
}

// ask runs an operation for the caller.
func ask[Req, Res any](c call, op api.Op[Req, Res], req Req) (Res, error) {
	return op.Call(c.ctx, c.Service, c.Caller, req)
}

// with decodes a tool's arguments into the struct that its function takes.
func with[Args any](fn func(call, Args) (string, error)) func(call, json.RawMessage) (string, error) {
	return func(c call, arguments json.RawMessage) (string, error) {
		var args Args
		if err := json.Unmarshal(arguments, &args); err != nil {
			return "", api.Errorf(api.InvalidArgument, "the arguments do not fit (%v); give them as the tool's schema has them", err)
		}
		return fn(c, args)
	}
}

func (t tool) definition() *sdk.Tool {
	hints := &sdk.ToolAnnotations{ReadOnlyHint: t.effect == reads, OpenWorldHint: new(false)}
	if t.effect != reads {
		hints.DestructiveHint = new(t.effect == destroys)
	}
	return &sdk.Tool{Name: t.name, Description: t.about, InputSchema: schemaOf(t.params), Annotations: hints}
}

func (t tool) invoke(c call, arguments json.RawMessage) (text string, err error) {
	defer func() {
		if raised := recover(); raised != nil {
			err = bugIn(t.name, raised)
		}
	}()
	given := gjson.ParseBytes(arguments)
	if arguments, err = conform(t.name, t.params, given); err != nil {
		return "", err
	}
	if err := t.scope.check(t.params, given); err != nil {
		return "", err
	}
	return t.run(c, arguments)
}
