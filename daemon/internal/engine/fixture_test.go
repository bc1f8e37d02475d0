package engine_test

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/engine"
	"agentmail/daemon/local"
)

// TestMain makes the property tests repeatable and quick. Flags that are given still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "50", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// The engine never looks at a project's directory, so these need not exist.
const (
	app = "/src/app"
	lib = "/src/lib"
)

const day = 24 * time.Hour

// tester is what testing.T and rapid.T have in common.
type tester interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// A world is an engine on a real file, with a fake clock and fake processes.
// Its store's invariants are checked when the test ends.
type world struct {
	t      tester
	path   string
	engine *engine.Engine

	mu        sync.Mutex
	settings  configs.Settings
	clock     time.Time
	processes map[api.Process]local.Liveness
	profiles  map[string]api.Profile
}

// newWorld starts with the default settings, changed by each of choices.
func newWorld(t tester, choices ...func(*configs.Settings)) *world {
	w := unverifiedWorld(t, choices...)
	t.Cleanup(func() {
		if problems, err := w.engine.Verify(context.Background()); err != nil || len(problems) > 0 {
			t.Errorf("the store is inconsistent: %q, %v", problems, err)
		}
	})
	return w
}

// newDaemonWorld is a world whose engine is a daemon's, and so wakes sessions.
func newDaemonWorld(t tester, choices ...func(*configs.Settings)) *world {
	w := newWorld(t, append(choices, unlimited)...)
	w.engine = w.anotherEngine(func(o *engine.Options) { o.Attended = true })
	return w
}

// unverifiedWorld is for the tests that spoil the store on purpose.
func unverifiedWorld(t tester, choices ...func(*configs.Settings)) *world {
	dir, err := os.MkdirTemp("", "engine")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	w := &world{
		t: t, path: filepath.Join(dir, "mail.db"), settings: configs.Defaults(),
		clock:     time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC),
		processes: map[api.Process]local.Liveness{}, profiles: map[string]api.Profile{},
	}
	for _, choose := range choices {
		choose(&w.settings)
	}
	w.engine = w.anotherEngine()
	return w
}

// unlimited turns off the rate limit and the duplicate window.
func unlimited(s *configs.Settings) { s.RateLimit, s.DuplicateWindow = 0, 0 }

// anotherEngine stands for a further process on the same file.
func (w *world) anotherEngine(choices ...func(*engine.Options)) *engine.Engine {
	opts := engine.Options{Database: w.path, Settings: w.settings, Now: w.now, Check: w.liveness, Profile: w.profile, RecordPatience: time.Minute}
	for _, choose := range choices {
		choose(&opts)
	}
	e := engine.New(opts)
	w.t.Cleanup(func() { check(w.t, e.Close()) })
	return e
}

func (w *world) now() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.clock
}

func (w *world) pass(d time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clock = w.clock.Add(d)
}

// sweep does a daemon's upkeep.
func (w *world) sweep() {
	w.t.Helper()
	check(w.t, w.anotherEngine(func(o *engine.Options) { o.Attended = true }).Sweep(context.Background()))
}

// spawn starts a fake process.
func (w *world) spawn() api.Process {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := api.Process{PID: 100 + len(w.processes), Start: w.clock.Unix(), Boot: "boot"}
	w.processes[p] = local.Alive
	return p
}

func (w *world) setLiveness(p api.Process, l local.Liveness) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.processes[p] = l
}

func (w *world) liveness(p api.Process) local.Liveness {
	w.mu.Lock()
	defer w.mu.Unlock()
	if l, ok := w.processes[p]; ok {
		return l
	}
	return local.Unverifiable
}

func (w *world) profile(_, file string) (api.Profile, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p, ok := w.profiles[file]
	return p, ok
}

// tamper changes the file behind the engine's back.
func (w *world) tamper(script string) {
	w.t.Helper()
	db, err := sql.Open("sqlite", w.path)
	check(w.t, err)
	defer db.Close()
	_, err = db.Exec(script)
	check(w.t, err)
}

// A party is someone who calls the engine. Its methods return changed copies.
type party struct {
	w       *world
	service api.Service
	caller  api.Caller
}

func place(project string) api.Place {
	remote, _ := local.Repository(project)
	return api.Place{Project: project, Checkout: project, Remote: remote, Names: strings.Join(local.Names(project), "\n")}
}

// script is a command that is in no session and on no terminal.
func (w *world) script(project string) party {
	return party{w, w.engine, api.Caller{Via: api.ViaCLI, Place: place(project), Shell: &api.Shell{}}}
}

// shell is a command with the given evidence.
func (w *world) shell(project string, shell api.Shell) party {
	p := w.script(project)
	p.caller.Shell = &shell
	return p
}

func (w *world) person(project string) party { return w.shell(project, api.Shell{Terminal: true}) }

// manual registers an agent that has no session, and acts as it.
func (w *world) manual(project, name string) party {
	w.t.Helper()
	p := w.script(project)
	p.register(name)
	return p.as(name)
}

// session is the MCP server of a session. Nothing is known of it until it calls.
func (w *world) session(project string, s api.Session) party {
	return party{w, w.engine, api.Caller{Via: api.ViaMCP, Place: place(project), Session: &s}}
}

// window is a new process of a harness that shows one conversation at a time.
func (w *world) window(project string) party {
	host := w.spawn()
	return w.session(project, api.Session{Harness: "claude", Window: true, Host: host, ProfileFile: fmt.Sprint(host.PID)})
}

// prompted is a window that is idle after one turn in the conversation id.
func (w *world) prompted(project, id string) party {
	w.t.Helper()
	p := w.window(project)
	p.prompt(id)
	p.hook(id, api.AttendRequest{Moment: api.TurnEnd, Continued: true})
	return p
}

// codex is one of the many conversations of a host.
func (w *world) codex(project string, host api.Process, id string) party {
	return w.session(project, api.Session{Harness: "codex", Host: host, ID: id})
}

func (p party) as(name string) party {
	p.caller.As = name
	return p
}

func (p party) through(s api.Service) party {
	p.service = s
	return p
}

func (p party) withID(id string) party {
	s := *p.caller.Session
	s.ID, p.caller.Session = id, &s
	return p
}

func (p party) host() api.Process { return p.caller.Session.Host }

func (p party) exit() { p.w.setLiveness(p.host(), local.Dead) }

// setProfile changes what the harness records about the window's session.
func (p party) setProfile(profile api.Profile) {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	p.w.profiles[p.caller.Session.ProfileFile] = profile
}

func try[Req, Res any](p party, op api.Op[Req, Res], req Req) (Res, error) {
	return op.Call(context.Background(), p.service, p.caller, req)
}

// must runs an operation that has to succeed.
func must[Req, Res any](p party, op api.Op[Req, Res], req Req) Res {
	p.w.t.Helper()
	res, err := try(p, op, req)
	if err != nil {
		p.w.t.Fatalf("%s: %v", op.Name, err)
	}
	return res
}

// refused runs an operation that has to fail with a code, and to mention some words.
func refused[Req, Res any](p party, op api.Op[Req, Res], req Req, code api.Code, words ...string) api.Error {
	p.w.t.Helper()
	_, err := try(p, op, req)
	if !api.Is(err, code) {
		p.w.t.Fatalf("%s: got the error %v, want %s", op.Name, err, code)
	}
	mentions(p.w.t, err.Error(), words...)
	return *api.AsError(err)
}

func (p party) hook(id string, req api.AttendRequest) api.Notice {
	p.w.t.Helper()
	p.caller.Via = api.ViaHook
	return must(p.withID(id), api.Attend, req)
}

func (p party) start(id string) {
	p.w.t.Helper()
	p.hook(id, api.AttendRequest{Moment: api.SessionStart})
}

func (p party) prompt(id string) api.Notice {
	p.w.t.Helper()
	return p.hook(id, api.AttendRequest{Moment: api.Prompt})
}

// glance runs a status line, which knows a session id and its own ancestors.
func (p party) glance(id string) api.Status {
	p.w.t.Helper()
	p.caller.Shell = &api.Shell{Ancestors: []api.Process{p.w.spawn(), p.host()}}
	p.caller.Session = &api.Session{Harness: p.caller.Session.Harness, ID: id}
	return must(p, api.Glance, api.GlanceRequest{})
}

func (p party) me() api.Identity {
	p.w.t.Helper()
	return must(p, api.WhoAmI, api.None{})
}

func (p party) name() string {
	p.w.t.Helper()
	return p.me().Name
}

func (p party) register(name string) api.Agent {
	p.w.t.Helper()
	return must(p, api.Register, api.RegisterRequest{Name: name})
}

// find looks an agent up, which is no sign of life for that agent.
func (p party) find(address string) api.Agent {
	p.w.t.Helper()
	return must(p, api.ListAgents, api.ListAgentsRequest{Name: address}).Agents[0]
}

func (p party) setInbound(policy api.Policy) {
	p.w.t.Helper()
	must(p, api.SetAttention, api.AttentionRequest{Inbound: policy})
}

// send writes to some agents, or with none to the project.
func (p party) send(body string, to ...string) api.Sent {
	p.w.t.Helper()
	return must(p, api.Send, api.SendRequest{Body: body, To: to})
}

// spool is send as the session bus has it, which stores even what everyone refuses.
func (p party) spool(body string, to ...string) api.Sent {
	p.w.t.Helper()
	return must(p, api.Send, api.SendRequest{Body: body, To: to, KeepRefused: true})
}

func (p party) reply(parent int64, body string) api.Sent {
	p.w.t.Helper()
	return must(p, api.Send, api.SendRequest{Body: body, ReplyTo: parent})
}

// unread returns the bodies of the unread mail, without fetching it.
func (p party) unread() []string {
	p.w.t.Helper()
	return bodies(must(p, api.Peek, api.InboxRequest{Unread: true}).Messages)
}

func (p party) fetch() []api.Message {
	p.w.t.Helper()
	return must(p, api.Fetch, api.InboxRequest{Unread: true}).Messages
}

func (p party) message(id int64) api.Message {
	p.w.t.Helper()
	return must(p, api.Peek, api.InboxRequest{ID: id}).Messages[0]
}

func (p party) markRead(ids ...int64) api.Marked {
	p.w.t.Helper()
	return must(p, api.MarkRead, api.MarkRequest{IDs: ids})
}

func (p party) search(query string) []string {
	p.w.t.Helper()
	return bodies(must(p, api.Search, api.SearchRequest{Query: query}).Messages)
}

// receipts returns a message's receipts, each as "agent status".
func (p party) receipts(id int64) []string {
	p.w.t.Helper()
	return each(must(p, api.Receipts, api.ReceiptsRequest{ID: id}).Receipts,
		func(r api.Receipt) string { return strings.TrimSpace(r.Agent + " " + r.Status) })
}

// agents names every agent in the store, online or not.
func (w *world) agents() []string {
	w.t.Helper()
	list := must(w.script(app), api.ListAgents, api.ListAgentsRequest{AllProjects: true, Offline: true})
	return each(list.Agents, func(a api.Agent) string { return a.Name })
}

// stored is how many messages have ever been stored.
func (w *world) stored() int64 {
	w.t.Helper()
	return must(w.script(app), api.Arrivals, api.ArrivalsRequest{}).Latest
}

func (w *world) events(after int64) []api.Event {
	w.t.Helper()
	return must(w.script(app), api.Events, api.EventsRequest{After: after}).Events
}

func each[T, U any](items []T, f func(T) U) (results []U) {
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}

func bodies(messages []api.Message) []string {
	return each(messages, func(m api.Message) string { return m.Body })
}

func recipients(sent api.Sent) []string {
	return each(sent.Recipients, func(r api.Recipient) string { return r.Name })
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T comparable](t tester, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func differ[T comparable](t tester, what string, a, b T) {
	t.Helper()
	if a == b {
		t.Fatalf("%s: both are %+v", what, a)
	}
}

// listed checks a list's items and their order. With no want, it must be empty.
func listed[T comparable](t tester, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

func mentions(t tester, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q does not mention %q", text, word)
		}
	}
}
