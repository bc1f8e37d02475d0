package engine_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/engine"
)

// waitingEngine returns an engine, and a channel that closes once its first
// transaction has taken its snapshot. Mail sent after that has to wake it.
func waitingEngine(w *world, attended bool) (*engine.Engine, <-chan struct{}) {
	looked := make(chan struct{})
	signal := sync.OnceFunc(func() { close(looked) })
	return w.anotherEngine(func(o *engine.Options) {
		o.Attended, o.Now = attended, func() time.Time { signal(); return w.now() }
	}), looked
}

func TestAwaitWakesOnASend(t *testing.T) {
	for _, test := range []struct {
		name     string
		attended bool
		send     func(waiting *engine.Engine, ana party)
	}{
		{"through the same engine", true, func(e *engine.Engine, ana party) { ana.through(e).send("hi", "raj") }},
		{"through another, with no daemon", false, func(_ *engine.Engine, ana party) { ana.send("hi", "raj") }},
		{"through another, when the daemon polls", true, func(e *engine.Engine, ana party) {
			ana.send("hi", "raj")
			check(ana.w.t, e.Poll(context.Background()))
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t)
			ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
			e, looked := waitingEngine(w, test.attended)
			// Shorter than one poll, whose end would find the mail without a wake.
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			var arrived api.Arrived
			done := make(chan error, 1)
			go func() {
				var err error
				arrived, err = api.Await(ctx, api.Arrivals, e, raj.caller, api.ArrivalsRequest{}, time.Hour)
				done <- err
			}()
			<-looked
			test.send(e, ana)
			check(t, <-done)
			listed(t, "ids", arrived.IDs, 1)
		})
	}
}

func TestAwaitEndsAtItsTimeoutOrWhenCancelled(t *testing.T) {
	w := newWorld(t)
	ana := w.manual(app, "ana")
	arrived, err := api.Await(t.Context(), api.Arrivals, w.engine, ana.caller, api.ArrivalsRequest{}, time.Millisecond)
	check(t, err)
	listed(t, "ids", arrived.IDs)

	e, looked := waitingEngine(w, true)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-looked; cancel() }()
	_, err = api.Await(ctx, api.Arrivals, e, ana.caller, api.ArrivalsRequest{}, time.Hour)
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}

func TestWhatCountsAsAnArrival(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	question := ana.send("well?", "raj")
	followUp := ana.reply(question.ID, "please")
	other := raj.send("something else", "ana")
	answer := raj.reply(question.ID, "yes")
	arrivals := func(p party, req api.ArrivalsRequest) []int64 { return must(p, api.Arrivals, req).IDs }

	listed(t, "any mail", arrivals(ana, api.ArrivalsRequest{}), other.ID, answer.ID)
	listed(t, "replies", arrivals(ana, api.ArrivalsRequest{ReplyTo: question.ID}), answer.ID)
	listed(t, "a script with no start", arrivals(w.script(app), api.ArrivalsRequest{}))
	listed(t, "a script", arrivals(w.script(app), api.ArrivalsRequest{After: &followUp.ID}), other.ID, answer.ID)
	ana.fetch()
	listed(t, "once fetched", arrivals(ana, api.ArrivalsRequest{}))
	refused(ana, api.Arrivals, api.ArrivalsRequest{ReplyTo: 99}, api.NotFound)
}

func TestEveryChangeIsAnEvent(t *testing.T) {
	w := newWorld(t)
	var cursor int64
	caused := func(what string, want ...api.EventKind) []api.Event {
		t.Helper()
		events := w.events(cursor)
		listed(t, what, each(events, func(e api.Event) api.EventKind { return e.Kind }), want...)
		cursor += int64(len(events))
		return events
	}
	p := w.prompted(app, "c")
	caused("a first turn", api.AgentChanged, api.SessionStarted, api.SessionIdle)
	refused(p, api.Send, api.SendRequest{To: []string{"nobody"}, Body: "x"}, api.AgentNotRegistered)
	w.sweep()
	caused("a failure and an idle sweep")

	sent := must(p, api.Send, api.SendRequest{To: []string{"c"}, Body: "x", TTL: new(time.Minute)})
	equal(t, "event", caused("a send", api.MessageSent)[0],
		api.Event{ID: cursor, Time: sent.Now, Kind: api.MessageSent, Project: app, Agent: p.name(), Message: sent.ID})
	p.fetch()
	caused("a fetch", api.DeliveryChanged)
	must(p, api.ResolveThread, api.ThreadRequest{Thread: sent.Thread})
	caused("resolving", api.ThreadResolved)
	p.exit()
	w.pass(time.Minute)
	w.sweep()
	caused("a sweep", api.DeliveryChanged, api.MessageExpired, api.SessionEnded)
}

func TestEventsAreKeptForTheSlowestCursor(t *testing.T) {
	w := newWorld(t, unlimited)
	open := func(plugins ...string) []int64 {
		cursors, err := w.engine.OpenCursors(t.Context(), plugins)
		check(t, err)
		return cursors
	}
	keptAfter := func(d time.Duration) []int64 {
		w.pass(d)
		w.sweep()
		return each(w.events(0), func(e api.Event) int64 { return e.ID })
	}
	send := func() { w.script(app).send("x") }

	send()
	listed(t, "new cursors", open("fast", "slow"), 1, 1)
	send()
	send()
	check(t, w.engine.SaveCursor(t.Context(), "fast", 3))
	check(t, w.engine.SaveCursor(t.Context(), "slow", 2))
	listed(t, "saved cursors", open("fast", "slow"), 3, 2)
	listed(t, "fresh events", keptAfter(time.Minute), 1, 2, 3)
	listed(t, "for the slow plugin", keptAfter(29*day), 3)
	listed(t, "after 30 days", keptAfter(day))

	send()
	listed(t, "ids go on", keptAfter(day), 4)
	open()
	listed(t, "with no plugins", keptAfter(0))
	listed(t, "a plugin that is turned on again", open("slow"), 4)
}

func TestABacklogHidesNothingFromAWaitForAnAnswer(t *testing.T) {
	w := newWorld(t, func(s *configs.Settings) { s.RateLimit = 0 })
	ana, bob, cat := w.sleeper("ana"), w.sleeper("bob"), w.sleeper("cat")
	send := func(from party, body string, to ...string) int64 {
		return must(from, api.Send, api.SendRequest{To: to, Body: body}).ID
	}
	question := send(ana, "Ready?", "bob")
	wait := func() api.Arrived {
		return must(ana, api.Arrivals, api.ArrivalsRequest{ReplyTo: question, Conversing: true})
	}
	must(bob, api.Fetch, api.InboxRequest{})
	answer := send(bob, "Yes.", "ana")
	for i := range 150 {
		send(cat, fmt.Sprint("step ", i))
	}
	listed(t, "the answers", wait().IDs, answer)
	must(ana, api.Fetch, api.InboxRequest{ID: answer})
	equal(t, "ends the next wait", wait().Ready(), false)
	direct := send(cat, "A word?", "ana")
	equal(t, "the other mail", wait().Other, direct)
}

// What a subagent reads stays new, so it would be sent round in a circle.
func TestASubagentIsNotToldToWaitAgainForWhatItWouldBeGivenAgain(t *testing.T) {
	w := newWorld(t)
	helper, bob, _ := w.sleeper("ana").inSubagent("x"), w.sleeper("bob"), w.sleeper("cat")
	question := helper.send("Ready?", "bob", "cat").ID
	wait := func() api.Arrived {
		return must(helper, api.Arrivals, api.ArrivalsRequest{ReplyTo: question, Conversing: true})
	}
	w.sleeper("dan").send("A word?", "ana")
	equal(t, "other mail ends the wait", wait().Ready(), false)
	answer := must(bob, api.Send, api.SendRequest{ReplyTo: question, Body: "Yes."}).ID
	listed(t, "the answers", wait().IDs, answer)
	equal(t, "those to wait for", len(wait().Awaited), 0)
}
