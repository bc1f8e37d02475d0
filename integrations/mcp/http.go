package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentmail/daemon/api"
	"agentmail/integrations/mcp/tool"
)

const sessionHeader = "Mcp-Session-Id"

// An HTTPServer serves every tool set over Streamable HTTP. It keeps nothing
// between requests, so its clients do not notice a restart.
type HTTPServer struct {
	opts   Options
	counts metrics

	mu   sync.Mutex
	sets map[string]httpSet
}

type httpSet struct {
	http.Handler
	implicit bool
}

// NewHTTPServer returns a server that builds each tool set when it is first asked for.
func NewHTTPServer(opts Options) *HTTPServer {
	return &HTTPServer{opts: opts, sets: map[string]httpSet{}}
}

// A visit is one HTTP request, on its way through the SDK to a handler.
type visit struct {
	// ctx ends if the client hangs up, which the SDK's does not.
	ctx     context.Context
	client  tool.Client
	project string
}

type visitKey struct{}

// requestContext is the context in which to answer a call that the SDK has passed on.
func requestContext(ctx context.Context) context.Context {
	if v, overHTTP := ctx.Value(visitKey{}).(visit); overHTTP {
		return context.WithValue(v.ctx, visitKey{}, v)
	}
	return ctx
}

// ServeTools answers one request from a caller who may do everything.
func (s *HTTPServer) ServeTools(w http.ResponseWriter, r *http.Request, service api.Service, local bool) error {
	query := r.URL.Query()
	set, err := s.set(cmp.Or(query.Get("tools"), s.opts.Catalog.OverHTTP))
	if err != nil {
		return err
	}
	v := visit{r.Context(), tool.Client{Service: service}, query.Get("project")}
	v.client.Caller = api.Caller{Via: api.ViaMCP, As: query.Get("as"), Remote: !local}
	// Tools that name no agent act as the connection's, unless the URL names one.
	switch id := r.Header.Get(sessionHeader); {
	case !set.implicit || v.client.Caller.As != "":
	case id == "":
		w.Header().Set(sessionHeader, rand.Text())
	case len(id) <= api.MaxLabel:
		v.client.Caller.Session = &api.Session{ID: "http-" + id, Client: "http"}
	}
	if r.Method == http.MethodDelete && v.client.Caller.Session != nil {
		_, err := api.Attend.Call(r.Context(), service, v.client.Caller, api.AttendRequest{Moment: api.SessionEnd})
		return err
	}
	// Every answer is JSON, so a script need not claim to take a stream, or say what it sends.
	r.Header.Set("Accept", "application/json, text/event-stream")
	r.Header.Set("Content-Type", "application/json")
	return serveWithBatches(set, w, r.WithContext(context.WithValue(r.Context(), visitKey{}, v)))
}

func (s *HTTPServer) set(name string) (httpSet, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if built, ok := s.sets[name]; ok {
		return built, nil
	}
	set, err := s.opts.Catalog.Named(name)
	if err != nil {
		return httpSet{}, err
	}
	opts := &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{}}
	if set.NeedsSession() {
		opts.SupportedProtocolVersions = versionsWithHandshake()
	}
	protocol := server{s.opts, set, &s.counts, openVisit}.build(opts)
	// The daemon has checked the host, and limited the body.
	s.sets[name] = httpSet{sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return protocol },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: -1}), set.NeedsSession()}
	return s.sets[name], nil
}

func openVisit(ctx context.Context, from source) (c tool.Client, err error) {
	v := ctx.Value(visitKey{}).(visit)
	c = v.client
	if c.Here, err = c.Site(ctx, v.project); err != nil {
		return c, err
	}
	c.Caller.Place = c.Here.Place
	if !from.implicit {
		return c, nil
	}
	me, err := tool.Ask(ctx, c, api.WhoAmI, api.None{})
	if api.Is(err, api.ProjectNotFound) || (err == nil && me.Agent == nil) {
		err = api.Errorf(api.AgentNotRegistered, "over HTTP this tool cannot tell who is calling; add &project=PATH or &as=NAME to the server's URL")
	}
	if err == nil && v.project == "" {
		c.Here, err = c.Site(ctx, me.Project.Key)
	}
	return c, err
}
