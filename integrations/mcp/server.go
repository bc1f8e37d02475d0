// Package mcp serves the tools that agents call, over the Model Context
// Protocol, on stdio and HTTP. It describes every tool set and does the session
// tools' work, which is only to translate to and from daemon/api. It may import
// daemon/api, daemon/local, integrations and the two packages below it.
package mcp

import (
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp/mailbox"
)

// Options configure a server.
type Options struct {
	Table   harness.Table
	Machine mailbox.Machine
	Version string

	// The rest are for stdio alone.
	Service api.Service
	// Remote is true if Service is a daemon elsewhere.
	Remote bool
	// Harness is the value of --harness. If empty, the client's name decides.
	Harness string
	ToolSet string
}

// A source is what a request says about who sent it.
type source struct {
	client    string
	meta      sdk.Meta
	arguments json.RawMessage
	// implicit is true if the request names no agent, and needs one.
	implicit bool
}

// An opener is a transport's way to tell who is calling, and from where.
type opener func(context.Context, source) (call, error)

// versionsWithHandshake leaves out the protocol that has no connection to tie a session to.
func versionsWithHandshake() []string {
	return []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}
}

func newServer(set toolSet, version string, counts *metrics, open opener, opts *sdk.ServerOptions) *sdk.Server {
	opts.Capabilities.Tools, opts.Capabilities.Resources = &sdk.ToolCapabilities{}, &sdk.ResourceCapabilities{}
	opts.Instructions = set.instructions
	server := sdk.NewServer(&sdk.Implementation{Name: harness.ServerName, Version: version}, opts)
	for _, t := range set.tools {
		server.AddTool(t.definition(), t.handler(counts, open))
	}
	resources{set, counts, open}.addTo(server)
	server.AddReceivingMiddleware(set.explainUnknownTools)
	return server
}

// explainUnknownTools is for an agent whose instructions were written for another
// set. The SDK would say only that the tool is unknown.
func (s toolSet) explainUnknownTools(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if params, ok := req.GetParams().(*sdk.CallToolParamsRaw); ok && params != nil && !s.offers(params.Name) {
			return nil, protocolError(s.lacks(params.Name))
		}
		return next(ctx, method, req)
	}
}

func (t tool) handler(counts *metrics, open opener) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		var result sdk.CallToolResult
		var text string
		c, err := open(ctx, source{clientName(req.Session.InitializeParams()), req.Params.Meta, req.Params.Arguments, !t.named})
		if err == nil {
			text, err = t.invoke(c, req.Params.Arguments)
		}
		counts.record(t.name, err != nil)
		if result.IsError = err != nil; result.IsError {
			text = failureText(err)
		} else if t.json {
			result.StructuredContent = json.RawMessage(text)
		}
		result.Content = []sdk.Content{&sdk.TextContent{Text: text}}
		return &result, nil
	}
}

func clientName(params *sdk.InitializeParams) string {
	if params == nil || params.ClientInfo == nil {
		return ""
	}
	return params.ClientInfo.Name
}
