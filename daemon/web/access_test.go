package web_test

import (
	"net/http"
	"strings"
	"testing"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/web"
)

// A sample is a good request for one route, and its statuses with less than the right credentials.
type sample struct {
	call, body string
	// noToken and wrongToken are from this machine; always and afar have no token.
	noToken, wrongToken, always, afar int
}

func samples(token string) map[string]sample {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	open := func(call, body string) sample { return sample{call, body, 200, 200, 200, 200} }
	shut := func(call, body string) sample { return sample{call, body, 401, 401, 401, 401} }
	return map[string]sample{
		"GET /health":                         {"GET /health", "", 200, 200, 200, 401},
		"POST /notify":                        {"POST /notify", `{"project":"app","message":"hi"}`, 200, 401, 401, 401},
		"GET /api/inbox-reminder":             {"GET /api/inbox-reminder?agent=ana", "", 200, 401, 401, 401},
		"GET /inbox":                          shut("GET /inbox?project=app", ""),
		"GET /receipts":                       shut("GET /receipts?project=app", ""),
		"GET /registry":                       shut("GET /registry", ""),
		"POST /read":                          shut("POST /read", `{"project":"app","all":true}`),
		"GET /api/v1/state":                   shut("GET /api/v1/state", ""),
		"GET /api/state":                      shut("GET /api/state", ""),
		"GET /api/v1/events":                  shut("HEAD /api/v1/events", ""),
		"POST /api/v1/call":                   shut("POST /api/v1/call", `{"op":"projects.list","args":{}}`),
		"/mcp":                                shut("POST /mcp", ping),
		"/mcp/{$}":                            shut("POST /mcp/", ping),
		"GET /{$}":                            open("GET /", ""),
		"GET /index.html":                     open("GET /index.html", ""),
		"GET /mail":                           open("GET /mail", ""),
		"GET /mail/":                          open("GET /mail/app", ""),
		"GET /assets/{name}":                  open("GET /assets/off.html", ""),
		"POST /api/dashboard/signin":          open("POST /api/dashboard/signin", `{"secret":"`+token+`"}`),
		"POST /api/dashboard/changes.view":    shut("POST /api/dashboard/changes.view", "{}"),
		"POST /api/dashboard/changes.diff":    shut("POST /api/dashboard/changes.diff", "{}"),
		"POST /api/dashboard/changes.recover": shut("POST /api/dashboard/changes.recover", "{}"),
		"POST /api/dashboard/{op}":            shut("POST /api/dashboard/watch.overview", "{}"),
	}
}

func TestEveryRouteAgainstEveryIntruder(t *testing.T) {
	own := func(mode string, dashboard bool) *site {
		return newSite(t, func(s *configs.Settings) { s.HTTPToken, s.HTTPAuth, s.Dashboard = "mine", mode, dashboard })
	}
	usual, strict, lax, off := own("token", true), own("always", true), own("local", true), own("token", false)
	for _, s := range []*site{strict, lax, off} {
		s.Settings().HTTPHost = "0.0.0.0" // as far as the rules go; the test listens on loopback alone
	}
	key := usual.signIn()
	for _, rt := range usual.AllRoutes() {
		x, ok := samples("mine")[rt.Pattern]
		if !ok {
			t.Errorf("%s has no sample", rt.Pattern)
			continue
		}
		right, withoutNeed := showing("mine"), 200
		switch rt.Access {
		case web.SignedIn:
			right, withoutNeed = showing(key), 401
			usual.want(401, x.call, x.body, []twist{showing("mine")})
		case web.TokenHolders:
			usual.want(401, x.call, x.body, []twist{showing(key)})
		}
		usual.want(200, x.call, x.body, []twist{right, header("Origin", "http://127.0.0.1:8377")})
		usual.want(x.noToken, x.call, x.body, nil)
		usual.want(x.wrongToken, x.call, x.body, []twist{showing("guess")})
		strict.want(x.always, x.call, x.body, nil)
		strict.want(map[bool]int{true: 403, false: 200}[strings.HasSuffix(x.call, ".diff")], x.call, x.body, []twist{right, fromAfar})
		lax.want(withoutNeed, x.call, x.body, nil)
		lax.want(x.afar, x.call, x.body, []twist{fromAfar})
		lax.want(x.afar, x.call, x.body, []twist{header("X-Forwarded-For", "192.0.2.7")})
		off.want(401, x.call, x.body, []twist{fromAfar})

		for _, foreign := range []twist{
			header("Origin", "https://evil.example"), header("Origin", "http://127.0.0.1:3000"), header("Origin", "null"),
			header("Sec-Fetch-Site", "same-site"), host("evil.example:8377"), host("127.0.0.1.evil.example"), host("192.0.2.1"), host(""),
		} {
			usual.want(403, x.call, x.body, []twist{right, foreign})
		}

		usual.want(413, x.call, x.body, []twist{right, func(r *http.Request) { r.ContentLength = rt.Limit + 1 }})
		// With no length given, the limit is met by reading.
		if x.body != "" && rt.Limit <= web.MailBody {
			usual.want(413, x.call, `{"x":"`+strings.Repeat("x", int(rt.Limit))+`"}`, []twist{right, func(r *http.Request) { r.ContentLength = -1 }})
		}
	}
	usual.want(401, "GET /registry", "", nil, "agent-mail token", "http_auth local")
	usual.want(404, "DELETE /health", "", nil, `"error":"not found"`, `"GET /health"`, `"POST /notify"`)
	usual.want(200, "GET /", "", []twist{header("Sec-Fetch-Site", "cross-site"), header("Sec-Fetch-Dest", "document")})
}

func TestAListedNameIsAnsweredAsFromAfar(t *testing.T) {
	s := newSite(t, func(s *configs.Settings) { s.HTTPNames, s.HTTPAuth = []string{"DevBox"}, "local" })
	s.want(401, "GET /registry", "", []twist{host("devbox:443")})
	s.want(200, "GET /registry", "", []twist{host("devbox"), header("Origin", "https://devbox"), showing(s.token)})
}

func TestSigningIn(t *testing.T) {
	s := newSite(t, func(*configs.Settings) {})
	const signIn, overview = "POST /api/dashboard/signin", "POST /api/dashboard/watch.overview"
	s.want(404, "GET /mail", "", nil, "agent-mail dashboard --open")
	s.want(404, signIn, `{"secret":"`+s.token+`"}`, nil, "the dashboard is off")
	code := func() string {
		link, err := s.OpenDashboard()
		check(t, err)
		_, code, _ := strings.Cut(link, "#signin=")
		return `{"secret":"` + code + `"}`
	}
	once, late := code(), code()
	s.want(200, signIn, once, nil, `"key"`)
	s.want(401, signIn, once, nil)
	s.want(401, signIn, `{"secret":""}`, nil)
	s.clock = s.clock.Add(web.CodeLife)
	s.want(401, signIn, late, nil)

	key := s.signIn()
	s.want(200, overview, "{}", []twist{showing(key)})
	s.want(401, overview, "{}", []twist{showing("9" + key)})
	s.clock = s.clock.Add(web.KeyLife)
	s.want(401, overview, "{}", []twist{showing(key)})

	key = s.signIn()
	check(t, web.RotateToken(s.Paths))
	s.want(401, overview, "{}", []twist{showing(key)})
	s.want(401, "GET /registry", "", []twist{showing(s.token)})
}

func TestTheDashboardActsAsThePersonUnlessReadOnly(t *testing.T) {
	s := newSite(t, withDashboard)
	browser := []twist{showing(s.signIn())}
	s.want(200, "POST /api/dashboard/mail.send", `{"to":["ana"],"body":"**stop**"}`, browser)
	s.want(200, "POST /api/dashboard/thread.view", `{"of":1}`, browser, `"from":"Overseer"`, `strong\u003estop`, `"status":"spooled"`)
	s.want(404, "POST /api/dashboard/mail.send", `{"body":"to nowhere"}`, browser, "name an agent or a project")
	for _, op := range []string{"daemon.token", "notes.put", "agents.register", "wake.take"} {
		s.want(404, "POST /api/dashboard/"+op, "{}", browser)
	}
	s.want(403, "POST /notify", `{"project":"app","message":"hi","from":"overseer"}`, []twist{showing(s.token)})

	s.Settings().DashboardReadOnly = true
	for _, op := range []string{api.Send.Name, api.MarkRead.Name, api.ResolveThread.Name, api.Release.Name, api.SetAttention.Name, api.AnswerContact.Name} {
		s.want(403, "POST /api/dashboard/"+op, "{}", browser, "read-only")
	}
	s.want(200, "POST /api/dashboard/about", "{}", browser, `"read_only":true`)
}

func TestAnOperationIsClosedToOtherMachinesUnlessItSaysOtherwise(t *testing.T) {
	s := newSite(t, func(*configs.Settings) {})
	call := func(status int, op string, parts ...string) {
		t.Helper()
		s.want(status, "POST /api/v1/call", `{"revision":1,"op":"`+op+`","args":{}}`, []twist{showing(s.token)}, parts...)
	}
	call(http.StatusOK, api.ListProjects.Name)
	for _, op := range []string{api.OpenDashboard.Name, api.PutNotes.Name, api.Receive.Name} {
		call(http.StatusForbidden, op, "LOCAL_ONLY")
	}
	call(http.StatusBadRequest, "not.yet.invented", "same version")
}
