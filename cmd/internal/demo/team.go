package demo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentmail/cmd/internal/sandbox"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
	"agentmail/daemon/worktree"
	"agentmail/integrations/harness"
)

// A demoStage is what scripted agents share. Like a [demo], it does nothing
// after an error, so that the story reads as a script.
type demoStage struct {
	ctx       context.Context
	service   api.Service
	home      *sandbox.Home
	harnesses harness.Table
	copies    worktree.Copies
	agents    []*demoAgent
	err       error
}

// A demoAgent makes the calls that a session's hooks and tools would.
type demoAgent struct {
	*demoStage
	api.Agent
	caller api.Caller
	// busy keeps it in a turn.
	busy bool
	// away leaves its mail alone until the person writes.
	away bool
	// unread is how much mail it had when it last looked.
	unread int
	// wanted is a claim that it was refused, and asks for again when it gets mail.
	wanted *api.AcquireRequest
}

func perform[Req, Res any](s *demoStage, caller api.Caller, op api.Op[Req, Res], req Req) (res Res) {
	if s.err == nil {
		res, s.err = op.Call(s.ctx, s.service, caller, req)
	}
	return res
}

// project makes a directory with empty files, since a claim on a missing one is flagged.
func (s *demoStage) project(name string, files ...string) api.Place {
	dir := s.home.Path(name)
	for _, file := range files {
		path := filepath.Join(dir, file)
		if s.err == nil {
			s.err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if s.err == nil {
			s.err = os.WriteFile(path, nil, 0o600)
		}
	}
	return api.Place{Project: dir, Checkout: dir}
}

// hire starts a session, which this process hosts, and gives it its first prompt.
func (s *demoStage) hire(name string, place api.Place, role, task string) *demoAgent {
	traits := s.harnesses.Named(name).Traits()
	host, _ := local.Find(os.Getpid()) // if it cannot be seen, presence says so
	session := &api.Session{
		Harness: name, Client: traits.Client, ID: "demo-" + role, Host: api.Process(host), MidTurn: traits.MidTurn,
	}
	// Any other wake would run the harness's program, which a demo must not do.
	if traits.WatchesBell {
		session.WakeAddress = harness.WakeSite{Host: host, Bells: s.home.Path("bells")}.Bell(session.ID)
	}
	a := &demoAgent{demoStage: s, caller: api.Caller{Via: api.ViaMCP, Place: place, Session: session}}
	a.at(api.SessionStart)
	a.at(api.Prompt)
	a.Agent = perform(s, a.caller, api.Register, api.RegisterRequest{Role: role, Task: task})
	s.agents = append(s.agents, a)
	return a
}

// at runs the hook of a moment.
func (a *demoAgent) at(moment api.Moment) {
	hook := a.caller
	hook.Via = api.ViaHook
	perform(a.demoStage, hook, api.Attend, api.AttendRequest{Moment: moment, Continued: moment == api.TurnEnd})
}

// turn does some work, within the present turn or else in one of its own.
func (a *demoAgent) turn(work func()) {
	a.at(api.Prompt)
	work()
	if !a.busy {
		a.at(api.TurnEnd)
	}
}

func (a *demoAgent) send(m api.SendRequest) int64 {
	return perform(a.demoStage, a.caller, api.Send, m).ID
}

func (a *demoAgent) tell(to *demoAgent, subject, body string) int64 {
	return a.send(api.SendRequest{To: []string{to.Name}, Subject: subject, Body: body})
}

// reply reads its mail first, as a model would have to.
func (a *demoAgent) reply(to int64, body string) int64 {
	a.read()
	return a.send(api.SendRequest{ReplyTo: to, Body: body})
}

// read reads its mail, acknowledges what asks for that, and answers the person.
func (a *demoAgent) read() {
	inbox := perform(a.demoStage, a.caller, api.Fetch, api.InboxRequest{Unread: true, MarkRead: true})
	for _, m := range inbox.Messages {
		if m.AckRequired {
			perform(a.demoStage, a.caller, api.MarkRead, api.MarkRequest{IDs: []int64{m.ID}, Ack: true})
		}
		if isFromThePerson(m) {
			a.send(api.SendRequest{ReplyTo: m.ID, Body: fmt.Sprintf(
				"> %s\n\nUnderstood. My task is **%s**, and I will bear that in mind.\n\n_A real agent would act on it. This one follows a script._",
				render.Shorten(m.Body, 200), a.Task)})
		}
	}
	a.unread = 0
}

func isFromThePerson(m api.Message) bool { return m.From == api.Overseer && !m.Unverified }

// paths makes a claim on files, globs, and directories that end in a slash.
func (a *demoAgent) paths(reason string, ttl time.Duration, names ...string) api.AcquireRequest {
	req := api.AcquireRequest{Kind: api.PathClaim, Reason: reason, TTL: ttl}
	for _, name := range names {
		path := api.Path{Checkout: a.caller.Place.Checkout, Path: strings.TrimSuffix(name, "/"), Kind: api.FilePath}
		if path.Path != name {
			path.Kind = api.DirectoryPath
		} else if local.IsGlob(name) {
			path.Kind = api.GlobPath
		}
		req.Paths = append(req.Paths, path)
	}
	return req
}

// claim returns the claim's id, or zero if it was turned away.
func (a *demoAgent) claim(req api.AcquireRequest) int64 {
	got := perform(a.demoStage, a.caller, api.Acquire, req)
	if !got.Ready() {
		a.wanted = &req
		return 0
	}
	return got.Claim.ID
}

// attend deals with mail that has come since it last looked.
func (a *demoAgent) attend() {
	if a.away {
		waiting := perform(a.demoStage, a.caller, api.Peek, api.InboxRequest{Unread: true})
		if !slices.ContainsFunc(waiting.Messages, isFromThePerson) {
			return
		}
	}
	a.turn(func() {
		a.read()
		if wanted := a.wanted; wanted != nil {
			a.wanted = nil
			a.claim(*wanted)
		}
	})
}

// attendAll has the agents with new mail attend to it, and returns the newest
// event before they did. The others make no call, and so go idle in time.
func (s *demoStage) attendAll() int64 {
	o := perform(s, api.Caller{}, api.GetOverview, api.OverviewRequest{})
	for _, now := range o.Agents {
		at := slices.IndexFunc(s.agents, func(a *demoAgent) bool { return a.UID == now.UID })
		if at < 0 {
			continue
		}
		a := s.agents[at]
		a.Agent = now
		if !a.Muted && o.Unread[a.UID] != a.unread {
			a.unread = o.Unread[a.UID]
			a.attend()
		}
	}
	return o.Event
}

// live answers mail as it comes, and plays a scene now and then, until the context ends.
func (t *demoTeam) live(report func(error)) {
	const between = 10 * time.Second
	next := time.Now().Add(between)
	for played := 0; ; {
		if time.Now().After(next) {
			t.play(played)
			played, next = played+1, time.Now().Add(between)
		}
		if seen := t.attendAll(); t.err == nil {
			_, t.err = api.Await(t.ctx, api.Events, t.service, api.Caller{}, api.EventsRequest{After: seen}, time.Until(next))
		}
		select {
		case <-t.ctx.Done():
			return
		case <-time.After(time.Second): // long enough to see a message arrive before it is read
		}
		// The person may have pulled something from under the script.
		if t.err != nil {
			report(t.err)
			t.err = nil
		}
	}
}
