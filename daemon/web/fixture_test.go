package web_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/client"
	"agentmail/daemon/web"
	"agentmail/integrations/compat"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/mcp"
)

// A site is a server on a real store, which has the agents ana and raj in the project /src/app.
type site struct {
	*web.Server
	t     *testing.T
	token string
	clock time.Time
}

var inApp = api.Caller{Place: api.Place{Project: "/src/app", Checkout: "/src/app"}}

func newSite(t *testing.T, choose func(*configs.Settings)) *site {
	home := t.TempDir()
	paths, err := configs.Locate(func(name string) string { return map[string]string{"AGENT_MAIL_HOME": home}[name] })
	check(t, err)
	store := &client.Client{Paths: paths}
	for _, name := range []string{"ana", "raj"} {
		_, err := api.Register.Call(t.Context(), store, inApp, api.RegisterRequest{Name: name})
		check(t, err)
	}
	s := &site{t: t, clock: time.Now()}
	s.Server = &web.Server{
		Paths: paths, Log: slog.New(slog.DiscardHandler), Now: func() time.Time { return s.clock },
		Resolve: func(path string) api.ProjectRef { return api.ProjectRef{Name: path} },
		Tools:   mcp.NewHTTPServer(mcp.Options{Catalog: compat.Catalog(mailbox.Machine{})}), Routes: compat.Routes(),
	}
	settings := configs.Defaults()
	settings.Port = 0
	choose(&settings)
	s.Serve(store, settings)
	t.Cleanup(func() {
		s.Close()
		check(t, store.Close())
	})
	token, err := s.Token()
	check(t, err)
	s.token = token.Token
	return s
}

func withDashboard(s *configs.Settings) { s.Dashboard = true }

// A twist changes a request, which otherwise comes from this machine with no credentials.
type twist func(*http.Request)

func header(name, value string) twist { return func(r *http.Request) { r.Header.Set(name, value) } }
func showing(secret string) twist     { return header("Authorization", "Bearer "+secret) }
func host(name string) twist          { return func(r *http.Request) { r.Host = name } }
func fromAfar(r *http.Request)        { r.RemoteAddr, r.Host = "192.0.2.7:4000", "192.0.2.1:8377" }

// ask takes a call such as "GET /health".
func (s *site) ask(call, body string, twists ...twist) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(call, " ")
	r := httptest.NewRequestWithContext(s.t.Context(), method, "http://127.0.0.1:8377"+target, strings.NewReader(body))
	r.RemoteAddr = "127.0.0.1:4000"
	for _, apply := range twists {
		apply(r)
	}
	w := httptest.NewRecorder()
	s.Handler().ServeHTTP(w, r)
	return w
}

// want makes a call, and checks its status and some of its answer.
func (s *site) want(status int, call, body string, twists []twist, parts ...string) string {
	s.t.Helper()
	w := s.ask(call, body, twists...)
	if w.Code != status {
		s.t.Errorf("%s %.80s: status %d, want %d: %.300s", call, body, w.Code, status, w.Body)
	}
	for _, part := range parts {
		if !strings.Contains(w.Body.String(), part) {
			s.t.Errorf("%s %.80s: want %s in %.900s", call, body, part, w.Body)
		}
	}
	return w.Body.String()
}

func (s *site) signIn() string {
	var answer struct{ Key string }
	check(s.t, json.Unmarshal([]byte(s.want(200, "POST /api/dashboard/signin", `{"secret":"`+s.token+`"}`, nil)), &answer))
	return answer.Key
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
