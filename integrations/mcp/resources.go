package mcp

import (
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp/tool"
)

type uriKey struct{}

func (s server) addResources(protocol *sdk.Server) {
	if s.Catalog.Resources == nil {
		return
	}
	var plainURI string
	for _, r := range s.Catalog.Resources.List() {
		if strings.Contains(r.URI, "{") {
			template := &sdk.ResourceTemplate{Name: r.Name, URITemplate: r.URI, Description: r.About, MIMEType: "application/json"}
			protocol.AddResourceTemplate(template, s.read)
			continue
		}
		protocol.AddResource(&sdk.Resource{Name: r.Name, URI: r.URI, Description: r.About, MIMEType: "application/json"}, s.read)
		plainURI = r.URI
	}
	// People write paths into these URIs unescaped, which no template matches. So
	// the SDK is shown one that it knows, and the real one travels beside it.
	protocol.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if params, ok := req.GetParams().(*sdk.ReadResourceParams); ok && params != nil {
				ctx, params.URI = context.WithValue(ctx, uriKey{}, params.URI), plainURI
			}
			return next(ctx, method, req)
		}
	})
}

func (s server) read(ctx context.Context, req *sdk.ReadResourceRequest) (result *sdk.ReadResourceResult, err error) {
	defer func() {
		if raised := recover(); raised != nil {
			err = bugIn("reading a resource", raised)
		}
		if err != nil {
			err = protocolError(err)
		}
	}()
	uri := ctx.Value(uriKey{}).(string)
	ctx = requestContext(ctx)
	client := func() (tool.Client, error) {
		return s.open(ctx, source{client: clientName(req.Session.InitializeParams()), meta: req.Params.Meta})
	}
	value, err := s.Catalog.Resources.Read(ctx, uri, tool.Server{Set: s.set, Usage: s.counts.list(), Client: client})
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
