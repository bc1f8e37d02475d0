package slack

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/client"
	"agentmail/integrations/slack/slacktest"
)

// A testClock jumps over every wait but the slowest retry, which the test releases.
type testClock struct {
	mu     sync.Mutex
	ahead  time.Duration
	minute chan time.Time
}

func (c *testClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.ahead)
}

func (c *testClock) advance(d time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead += d
}

func (c *testClock) After(d time.Duration) <-chan time.Time {
	if d >= slowestRetry {
		return c.minute
	}
	c.advance(d)
	return time.After(0)
}

// release ends the slowest retry's wait, if anything is in it.
func (c *testClock) release() {
	select {
	case c.minute <- c.Now():
	default:
	}
}

// A world is a real store and a fake Slack. Agents ana and raj work in app.
type world struct {
	t        *testing.T
	clock    *testClock
	slack    *slacktest.Server
	store    *client.Client
	settings configs.Settings
	log      *slog.Logger
	logged   bytes.Buffer
	cursor   int64
}

const (
	owner    = "U0OWNER"
	stranger = "U0STRANGER"
)

func newWorld(t *testing.T) *world {
	home := t.TempDir()
	t.Setenv("AGENT_MAIL_MESSAGE_RATE_LIMIT_PER_MINUTE", "0")
	paths, err := configs.Locate(func(name string) string { return when(name == "HOME", home) })
	check(t, err)
	w := &world{t: t, clock: &testClock{minute: make(chan time.Time)}, store: &client.Client{Paths: paths}, settings: configs.Defaults()}
	t.Cleanup(func() { check(t, w.store.Close()) })
	w.slack, w.log = slacktest.New(t, w.clock.Now), slog.New(slog.NewTextHandler(&w.logged, nil))
	t.Cleanup(func() { wantNone(t, w.logged.String(), "secret-") })
	w.settings.SlackAPIURL, w.settings.SlackBotToken, w.settings.SlackChannel = w.slack.APIURL(), slacktest.BotToken, slacktest.Channel
	w.register("app", "ana")
	w.register("app", "raj")
	return w
}

func (w *world) useWebhook() {
	w.settings.SlackWebhook, w.settings.SlackBotToken, w.settings.SlackChannel = w.slack.WebhookURL(), "", ""
}

func in(project string) api.Place {
	return api.Place{Project: "/src/" + project, Checkout: "/src/" + project}
}

func call[Req, Res any](w *world, op api.Op[Req, Res], caller api.Caller, req Req) Res {
	w.t.Helper()
	res, err := op.Call(w.t.Context(), w.store, caller, req)
	check(w.t, err)
	return res
}

func (w *world) register(project, name string) {
	w.t.Helper()
	call(w, api.Register, api.Caller{Place: in(project)}, api.RegisterRequest{Name: name, Detached: true})
}

// send writes as an agent, or with no name as a script.
func (w *world) send(from string, req api.SendRequest) int64 {
	w.t.Helper()
	return call(w, api.Send, api.Caller{Via: api.ViaCLI, As: from, Place: in("app")}, req).ID
}

func to(name, body string) api.SendRequest { return api.SendRequest{To: []string{name}, Body: body} }

// ownToken is a secret of ours, which has no shape to be known by.
const ownToken = "our-own-bearer"

func ownSecrets() []string { return []string{ownToken} }

func (w *world) link() *link { return newLink(w.settings, ownSecrets, w.clock) }

// handle gives every new event to an echo that has just started, as a daemon would.
func (w *world) handle(ctx context.Context) error {
	w.t.Helper()
	for {
		batch := call(w, api.Events, api.Caller{}, api.EventsRequest{After: w.cursor})
		if !batch.Ready() {
			return nil
		}
		if err := (&echo{link: w.link(), log: w.log}).Handle(ctx, w.store, batch.Events); err != nil {
			return err
		}
		w.cursor = batch.Events[len(batch.Events)-1].ID
		w.clock.advance(time.Second)
	}
}

// echo handles every new event, and returns the newest post.
func (w *world) echo() slacktest.Message {
	w.t.Helper()
	check(w.t, w.handle(w.t.Context()))
	posts := w.slack.Posts()
	if len(posts) == 0 {
		w.t.Fatal("nothing was posted")
	}
	return posts[len(posts)-1]
}

// channel is all that the app shows.
func (w *world) channel() string {
	var shown []string
	for _, p := range w.slack.Posts() {
		shown = append(shown, p.Shown())
	}
	return strings.Join(shown, "\n")
}

// run starts a runner, and returns what stops it.
func (w *world) run(r api.Runner) (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx, w.store) })
	stop = func() {
		cancel()
		running.Wait()
	}
	w.t.Cleanup(stop)
	return stop
}

func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("timed out waiting until %s; Slack shows:\n%s", what, w.channel())
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantSame[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// wantInOrder wants each of the parts once, and in that order.
func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	last := -1
	for _, part := range parts {
		at := strings.Index(text, part)
		if at <= last || strings.Count(text, part) != 1 {
			t.Fatalf("want %q once, and in its turn, in:\n%s", part, text)
		}
		last = at
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("want no %q in:\n%s", part, text)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want an error with %q", parts)
	}
	wantInOrder(t, err.Error(), parts...)
	wantNone(t, err.Error(), "secret-")
}
