package web

import (
	"context"
	"net/http"
	"strings"
	"time"

	"agentmail/daemon/api"
)

// Limits on a request's body.
const (
	SmallBody = 256 << 10
	// MailBody has room for the longest message with every byte escaped.
	MailBody = 6*api.MaxBody + 64<<10
)

// A Route is one kind of request, who may make it and how large it may be.
type Route struct {
	Pattern string
	Access  Access
	Limit   int64
	Serve   func(http.ResponseWriter, *Request) error
}

// PageAt serves the dashboard's page at a path.
func PageAt(path string) Route { return Route{"GET " + path, Visitors, SmallBody, getPage} }

func (s *Server) routes() []Route {
	return append([]Route{
		{"GET /health", AnyoneLocal, SmallBody, s.getHealth},
		{"GET /api/v1/events", Watchers, SmallBody, s.streamEvents},
		{"POST /api/v1/call", TokenHolders, api.MaxRequest, s.postCall},
		{"/mcp", TokenHolders, api.MaxRequest, s.serveTools},
		{"/mcp/{$}", TokenHolders, api.MaxRequest, s.serveTools},

		PageAt("/{$}"),
		PageAt("/index.html"),
		{"GET /assets/{name}", Visitors, SmallBody, s.getAsset},
		{"POST /api/dashboard/signin", Visitors, SmallBody, s.postSignIn},
		{"POST /api/dashboard/changes.view", SignedIn, SmallBody, forDashboard(s.viewChanges)},
		{"POST /api/dashboard/changes.diff", SignedIn, SmallBody, forDashboard(s.viewDiff)},
		{"POST /api/dashboard/changes.recover", SignedIn, SmallBody, forDashboard(s.recoverLosses)},
		{"POST /api/dashboard/{op}", SignedIn, MailBody, s.postOperation},
	}, s.Routes...)
}

// A Request has passed the access rules.
type Request struct {
	*http.Request
	credentials
	Service api.Service
	// Database is the file that the store is in.
	Database    string
	DashboardOn bool
	Now         time.Time

	resolve func(path string) api.ProjectRef
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
	"form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types markdown"

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	notFound := Route{"/", AnyoneLocal, MailBody, s.answerUnknown}
	for _, rt := range append(s.routes(), notFound) {
		mux.HandleFunc(rt.Pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := s.serveRoute(rt, w, r); err != nil {
				writeError(w, err)
			}
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		mux.ServeHTTP(w, r)
	})
}

// answerUnknown names the routes that a script may have meant.
func (s *Server) answerUnknown(w http.ResponseWriter, _ *Request) error {
	body := failure{Error: "not found", Code: api.NotFound}
	for _, rt := range s.routes() {
		if rt.Access != Visitors && rt.Access != SignedIn {
			body.Routes = append(body.Routes, strings.TrimSuffix(rt.Pattern, "{$}"))
		}
	}
	return WriteJSON(w, http.StatusNotFound, body)
}

func (s *Server) serveRoute(rt Route, w http.ResponseWriter, r *http.Request) error {
	who, err := s.admit(rt.Access, r)
	if err != nil {
		return err
	}
	if r.ContentLength > rt.Limit {
		return tooLarge(rt.Limit)
	}
	r.Body = http.MaxBytesReader(w, r.Body, rt.Limit)
	if rt.Access != Watchers {
		ctx, cancel := context.WithTimeout(r.Context(), answerTime)
		defer cancel()
		r = r.WithContext(ctx)
	}
	return rt.Serve(w, &Request{r, who, s.service, s.Paths.Database, s.dashboardOn(), s.now(), s.Resolve})
}
