// Package mcp serves the tool sets that it is given, over the Model Context
// Protocol, on stdio and HTTP. It may import daemon/api, daemon/local, the
// contracts in integrations and the packages below it.
package mcp

import (
	"context"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp/core"
	"agentmail/integrations/mcp/tool"
)

// Options configure a server.
type Options struct {
	Table   harness.Table
	Catalog tool.Catalog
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
type opener func(context.Context, source) (tool.Client, error)

// versionsWithHandshake leaves out the protocol that has no connection to tie a session to.
func versionsWithHandshake() []string {
	return []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}
}

// A server answers for one tool set.
type server struct {
	Options
	set    tool.Set
	counts *metrics
	open   opener
}

func (s server) build(opts *sdk.ServerOptions) *sdk.Server {
	opts.Capabilities.Tools, opts.Capabilities.Resources = &sdk.ToolCapabilities{}, &sdk.ResourceCapabilities{}
	opts.Instructions = s.set.Instructions
	protocol := sdk.NewServer(&sdk.Implementation{Name: harness.ServerName, Version: s.Version}, opts)
	for _, t := range s.set.Tools {
		protocol.AddTool(definitionOf(t), s.handler(t))
	}
	s.addResources(protocol)
	protocol.AddReceivingMiddleware(s.explainUnknownTools)
	return protocol
}

func definitionOf(t tool.Tool) *sdk.Tool {
	hints := &sdk.ToolAnnotations{ReadOnlyHint: t.Effect == tool.Reads, OpenWorldHint: new(false)}
	if t.Effect != tool.Reads {
		hints.DestructiveHint = new(t.Effect == tool.Destroys)
	}
	return &sdk.Tool{Name: t.Name, Description: t.About, InputSchema: t.Schema(), Annotations: hints}
}

// explainUnknownTools is for an agent whose instructions were written for another
// set. The SDK would say only that the tool is unknown.
func (s server) explainUnknownTools(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		if params, ok := req.GetParams().(*sdk.CallToolParamsRaw); ok && params != nil && !s.set.Offers(params.Name) {
			return nil, protocolError(s.Catalog.Missing(params.Name, s.set))
		}
		return next(ctx, method, req)
	}
}

func (s server) handler(t tool.Tool) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		text, err := s.call(ctx, t, req)
		s.counts.record(t.Name, err != nil)
		result := sdk.CallToolResult{IsError: err != nil}
		if result.IsError {
			text = failureText(err)
		} else if t.Run.Object {
			result.StructuredContent = json.RawMessage(text)
		}
		result.Content = []sdk.Content{&sdk.TextContent{Text: text}}
		return &result, nil
	}
}

func (s server) call(ctx context.Context, t tool.Tool, req *sdk.CallToolRequest) (text string, err error) {
	defer func() {
		if raised := recover(); raised != nil {
			err = bugIn(t.Name, raised)
		}
	}()
	ctx = requestContext(ctx)
	client, err := s.open(ctx, source{clientName(req.Session.InitializeParams()), req.Params.Meta, req.Params.Arguments, !t.Sessionless})
	if err != nil {
		return "", err
	}
	return t.Call(ctx, client, req.Params.Arguments)
}

// hasCoreTools reports whether the set has the tools that our notices and pushes name.
func hasCoreTools(set tool.Set) bool { return set.Offers(core.WaitTool) }

func clientName(params *sdk.InitializeParams) string {
	if params == nil || params.ClientInfo == nil {
		return ""
	}
	return params.ClientInfo.Name
}
