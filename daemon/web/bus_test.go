package web_test

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/web"
)

func TestNotifyAndItsReaders(t *testing.T) {
	s := newSite(t, func(*configs.Settings) {})
	user := []twist{showing(s.token)}
	const first = `{"project":"/src/app","message":"built","from":"ci","idempotencyKey":"k","attemptKey":"a","slackEcho":false,"ttlSeconds":3600,
		"threadId":"build","origin":{"kind":"human"},"meta":{"job":"41","toSession":"ana","fromName":"raj"}}`
	if answer := s.want(200, "POST /notify", "\ufeff"+first, nil, `{"ok":true,"status":"spooled","id":"1","path":`); strings.Contains(answer, "ana") {
		t.Errorf("a stranger was told of the recipients: %s", answer)
	}
	s.want(200, "POST /notify", first, nil, `{"status":"duplicate","id":"1","reason":"attempt-key"}`)
	s.want(200, "POST /notify", `{"project":"app","message":"built","from":"ci","idempotencyKey":"k","to":"ana"}`, nil, `"reason":"idempotency-key"`)
	s.want(400, "POST /notify", `{"project":"app","message":"other","from":"ci","idempotencyKey":"k"}`, nil, "another text")
	s.want(200, "POST /notify", `{"project":"app","message":"again","replyTo":"1","to":"raj","importance":"urgent"}`, user, `"id":"2"`, `"name":"raj"`)

	s.want(200, "GET /inbox?project=app", "", user, `"id":"1"`, `"from":"ci","project":"/src/app","message":"built","threadId":"build","delivery":"mail","idempotencyKey":"k","expiresAt":`,
		`"slackEcho":false,"meta":{"job":"41","toSession":"ana"},"origin":{"kind":"automation","transport":"http","authority":"untrusted"},"read":false,"unverified":true`,
		`"from":"unknown"`, `"replyTo":"1"`)
	s.want(200, "GET /api/inbox-reminder?agent=raj&project=app", "", nil, "1 unread message, 1 urgent")
	if line := s.want(200, "GET /api/inbox-reminder?agent=nobody", "", nil); line != "" {
		t.Errorf("an unknown agent got %q", line)
	}
	s.want(200, "POST /read", `{"project":"app","ids":["1",2,"99"]}`, user, `{"ok":true,"marked":2}`)
	s.want(200, "GET /inbox?project=app&unread=1", "", user, "[]")
	s.want(200, "GET /receipts?project=app&message=2", "", user, `[{"messageId":"2","project":"/src/app","ts":`, `"status":"spooled"}]`)
	s.want(200, "GET /registry", "", user, `"name":"ana"`, `"inboundPolicy":"accept"`)
	s.want(200, "GET /api/v1/state", "", user, `"schemaVersion":1`, `"totals":{"messages":2,"projects":1,"threads":1,"live":2,`, `"to":"raj","thread":true,"preview":"again"`)
}

func TestBadRequestsSayWhyAndStoreNothing(t *testing.T) {
	s := newSite(t, func(*configs.Settings) {})
	user := []twist{showing(s.token)}
	for _, bad := range []struct {
		status     int
		body, says string
	}{
		{400, ``, "JSON"},
		{400, `[]`, "JSON"},
		{400, `{"project":"app"}`, "required"},
		{400, `{"project":"app","message":7}`, "message cannot be a JSON number"},
		{400, `{"project":"app","message":"x","meta":{"n":1}}`, "meta"},
		{400, `{"project":"app","message":"x","replyTo":"abc"}`, "not a message id"},
		{400, `{"project":"app","message":"x","ttlSeconds":-1e300}`, "negative"},
		{400, `{"project":"app","message":"x","expiresAt":"soon"}`, "expiresAt"},
		{400, `{"project":"app","message":"x","delivery":"pigeon"}`, "mail or audit"},
		{404, `{"project":"ap","message":"x"}`, "no such project"},
		{404, `{"project":"app","message":"x","to":"anna"}`, "no such agent"},
		{413, `{"project":"app","message":"` + strings.Repeat("x", api.MaxBody+1) + `"}`, "256 KiB"},
	} {
		if answer := s.want(bad.status, "POST /notify", bad.body, nil, bad.says); strings.Contains(answer, "/src/app") || strings.Contains(answer, `ana\"`) {
			t.Errorf("a stranger was told too much: %s", answer)
		}
	}
	s.want(200, "GET /inbox?project=app", "", user, "[]")
	s.want(404, "POST /notify", `{"project":"app","message":"x","to":"anna"}`, user, `nearest: \"ana\"`)
	s.want(400, "GET /inbox", "", user, "project is required")
	s.want(400, "GET /inbox?project=app&limit=-1", "", user, "limit")
	s.want(400, "POST /read", `{"project":"app"}`, user, "nothing to mark")
	s.want(400, "GET /api/v1/events?after=x", "", user, "not an event's id")
	s.want(200, "POST /notify", `{"project":"app","message":"x`+strings.Repeat(`\u0001`, api.MaxBody-1)+`"}`, user)
}

func TestStrangersAreToldHowLongToWait(t *testing.T) {
	s := newSite(t, func(*configs.Settings) {})
	for i := range configs.Defaults().RateLimit {
		s.want(200, "POST /notify", fmt.Sprintf(`{"project":"app","message":"x","from":"label %d"}`, i), nil)
	}
	w := s.ask("POST /notify", `{"project":"app","message":"x"}`)
	if w.Code != 429 || w.Header().Get("Retry-After") == "" || !strings.Contains(w.Body.String(), `"status":"rate_limited","retryAfterSeconds":`) {
		t.Errorf("got %d %v %s", w.Code, w.Header(), w.Body)
	}
}

// follow opens the event stream, and returns a function that reads its next block.
func (s *site) follow(lastID string) func() string {
	req, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.Status().URL+"/api/v1/events", nil)
	check(s.t, err)
	showing(s.token)(req)
	req.Header.Set("Last-Event-ID", lastID)
	response, err := http.DefaultClient.Do(req)
	check(s.t, err)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func() (block string) {
		for lines.Scan() && lines.Text() != "" {
			block += lines.Text() + "|"
		}
		return block
	}
}

func TestTheStreamResumesAndEndsWithItsToken(t *testing.T) {
	s := newSite(t, func(*configs.Settings) {})
	expect := func(next func() string, starts ...string) {
		t.Helper()
		for _, start := range starts {
			if block := next(); !strings.HasPrefix(block, start) || (start == "" && block != "") {
				t.Fatalf("got %q, want %q", block, start)
			}
		}
	}
	live := s.follow("")
	expect(live, "retry: 1000|id: 4|")
	s.want(200, "POST /notify", `{"project":"app","message":"one"}`, nil)
	expect(live, `id: 5|data: {"id":5,`)
	expect(s.follow("3"), "retry", "id: 4|", "id: 5|")
	expect(s.follow("99"), "retry", "event: reset|id: 0|", "id: 1|")

	check(t, web.RotateToken(s.Paths))
	s.want(200, "POST /notify", `{"project":"app","message":"two"}`, nil)
	expect(live, "")
}
