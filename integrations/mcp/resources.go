package mcp

import (
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp/mailbox"
)

// resources are served with every tool set.
type resources struct {
	set    toolSet
	counts *metrics
	open   opener
}

const (
	directoryURI = mailbox.Scheme + "tooling/directory"
	schemasURI   = mailbox.Scheme + "tooling/schemas"
	metricsURI   = mailbox.Scheme + "tooling/metrics"
)

type uriKey struct{}

func (r resources) addTo(server *sdk.Server) {
	for _, listed := range append(mailbox.Resources(),
		mailbox.Resource{Template: directoryURI, About: "The tools in groups, and the order to call them in"},
		mailbox.Resource{Template: schemasURI, About: "Each tool's arguments"},
		mailbox.Resource{Template: metricsURI, About: "Calls and errors of each tool, since this server started"},
	) {
		name, _, variable := strings.Cut(strings.TrimPrefix(listed.Template, mailbox.Scheme), "/{")
		if variable {
			server.AddResourceTemplate(&sdk.ResourceTemplate{Name: name, URITemplate: listed.Template, Description: listed.About, MIMEType: "application/json"}, r.read)
		} else {
			server.AddResource(&sdk.Resource{Name: name, URI: listed.Template, Description: listed.About, MIMEType: "application/json"}, r.read)
		}
	}
	// People write paths into these URIs unescaped, which no template matches. So
	// the SDK is shown one that it knows, and the real one travels beside it.
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if params, ok := req.GetParams().(*sdk.ReadResourceParams); ok && params != nil {
				ctx, params.URI = context.WithValue(ctx, uriKey{}, params.URI), directoryURI
			}
			return next(ctx, method, req)
		}
	})
}

func (r resources) read(ctx context.Context, req *sdk.ReadResourceRequest) (result *sdk.ReadResourceResult, err error) {
	uri := ctx.Value(uriKey{}).(string)
	defer func() {
		if raised := recover(); raised != nil {
			err = bugIn("reading a resource", raised)
		}
		if err != nil {
			err = protocolError(err)
		}
	}()
	var value any
	switch path, _, _ := strings.Cut(uri, "?"); path {
	case directoryURI:
		value = directoryOf(r.set)
	case schemasURI:
		value = schemasOf(r.set)
	case metricsURI:
		value = toolList[[]toolMetric]{r.counts.list()}
	default:
		var c call
		if c, err = r.open(ctx, source{client: clientName(req.Session.InitializeParams()), meta: req.Params.Meta}); err == nil {
			c.Caller.JSON = true
			value, err = c.Read(c.ctx, uri)
		}
	}
	if err != nil {
		return nil, err
	}
	content := &sdk.ResourceContents{URI: uri, MIMEType: "application/octet-stream"}
	if file, ok := value.(api.File); ok {
		content.Blob = append([]byte{}, file.Data...)
	} else {
		content.MIMEType, content.Text = "application/json", harness.JSON(value)
	}
	return &sdk.ReadResourceResult{Cacheable: sdk.Cacheable{CacheScope: "private"}, Contents: []*sdk.ResourceContents{content}}, nil
}

type toolList[T any] struct {
	Tools T `json:"tools"`
}

func schemasOf(set toolSet) toolList[map[string]schema] {
	schemas := map[string]schema{}
	for _, t := range set.tools {
		schemas[t.name] = schemaOf(t.params)
	}
	return toolList[map[string]schema]{schemas}
}
