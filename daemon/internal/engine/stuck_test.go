package engine_test

import (
	"testing"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/engine"
	"agentmail/daemon/local"
)

// atWork is a sleeper called bob, a second into a turn.
func (w *world) atWork() party {
	w.t.Helper()
	bob := w.sleeper("bob")
	bob.at(api.Prompt)
	w.pass(time.Second)
	return bob
}

func (p party) dialog(moment api.Moment, id string) api.Notice {
	p.w.t.Helper()
	return p.event(api.AttendRequest{Moment: moment, Dialog: api.Dialog{ID: id}})
}

func (p party) inSubagent(id string) party {
	p.caller.Subagent = id
	return p
}

func (w *world) bobsState() api.State {
	w.t.Helper()
	return w.script(app).find("bob").Presence.State
}

func (w *world) kindsOfNeed() []api.NeedKind {
	w.t.Helper()
	return each(must(w.person(app), api.GetOverview, api.OverviewRequest{}).Needs, func(n api.Need) api.NeedKind { return n.Kind })
}

func TestADialogHoldsAnAgentUpUntilItIsAnswered(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.atWork()
	bob.dialog(api.Asking, "a")
	opened := api.At(w.now())
	w.pass(time.Hour)
	equal(t, "presence", ana.find("bob").Presence, api.Presence{State: api.Approval, Since: opened})
	listed(t, "needs", w.kindsOfNeed(), api.NeedApproval)
	equal(t, "the outlook", outlookOf(ana.send("one", "bob")), api.WhenUnstuck)
	listed(t, "wakes", w.wakes())

	for _, moment := range []api.Moment{api.Asking, api.Answered} {
		equal(t, "what the hook may say", bob.dialog(moment, "a"), api.Notice{Now: api.At(w.now())})
	}
	equal(t, "once answered", w.bobsState(), api.Busy)
	listed(t, "needs then", w.kindsOfNeed())
	equal(t, "mail after the tool", bob.at(api.AfterTool), 1)
}

func TestWhatEndsADialog(t *testing.T) {
	for name, c := range map[string]struct {
		asker, subagent string
		event           api.AttendRequest
		ends            bool
	}{
		"its tool":            {event: api.AttendRequest{Moment: api.AfterTool, Dialog: api.Dialog{ID: "a"}}, ends: true},
		"another tool":        {event: api.AttendRequest{Moment: api.AfterTool, Dialog: api.Dialog{ID: "b"}}},
		"another answer":      {event: api.AttendRequest{Moment: api.Answered, Dialog: api.Dialog{ID: "b"}}},
		"an interruption":     {asker: "x", event: api.AttendRequest{Moment: api.Interrupt}, ends: true},
		"the turn's end":      {event: api.AttendRequest{Moment: api.TurnEnd}, ends: true},
		"its parent's rest":   {asker: "x", event: api.AttendRequest{Moment: api.TurnEnd}},
		"a typed prompt":      {asker: "x", event: api.AttendRequest{Moment: api.Prompt}, ends: true},
		"an automatic prompt": {event: api.AttendRequest{Moment: api.Prompt, Automatic: true}},
		"a subagent's prompt": {subagent: "x", event: api.AttendRequest{Moment: api.Prompt, Silent: true}},
		"a subagent's end":    {subagent: "x", event: api.AttendRequest{Moment: api.SubagentEnd}},
		"the asker's end":     {asker: "x", subagent: "x", event: api.AttendRequest{Moment: api.SubagentEnd}, ends: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			bob := w.atWork()
			bob.inSubagent(c.asker).dialog(api.Asking, "a")
			bob.inSubagent(c.subagent).event(c.event)
			equal(t, "ended", w.bobsState() != api.Approval, c.ends)
		})
	}
}

func TestEveryDialogMustBeAnswered(t *testing.T) {
	w := newWorld(t)
	bob := w.atWork()
	bob.dialog(api.Asking, "a")
	bob.dialog(api.Asking, "b")
	bob.dialog(api.Answered, "b")
	equal(t, "with one left", w.bobsState(), api.Approval)
	bob.dialog(api.Answered, "a")
	equal(t, "with none", w.bobsState(), api.Busy)
}

func TestNobodyWaitsInAOneShotRunOrADeadSession(t *testing.T) {
	w := newWorld(t)
	bob := w.atWork()
	bob.unseen(api.Asking)
	equal(t, "a one-shot run", w.bobsState(), api.Busy)
	bob.at(api.Asking)
	bob.exit()
	listed(t, "needs", w.kindsOfNeed())
}

func TestAnAnswerThatRunsNoHookIsFoundOut(t *testing.T) {
	w, started := newWorld(t), false
	w.engine = w.anotherEngine(func(o *engine.Options) {
		o.HasStarted = func(_ local.Process, after int64, variable string) bool {
			return started && after == 7 && variable == "A=b"
		}
	})
	bob := w.atWork()
	bob.setProfile(api.Profile{Settled: api.At(w.now())})
	bob.event(api.AttendRequest{Moment: api.Asking, Dialog: api.Dialog{Variable: "A=b", After: 7}})
	equal(t, "at the dialog", w.bobsState(), api.Approval)
	started = true
	equal(t, "while the command runs", w.bobsState(), api.Busy)
	started = false

	w.pass(time.Second)
	bob.setProfile(api.Profile{Settled: api.At(w.now())})
	equal(t, "after a refusal", w.bobsState(), api.Busy)
	listed(t, "needs", w.kindsOfNeed())
}

func TestAnAnswerThatCouldNotBeSeenIsNotWaitedFor(t *testing.T) {
	w := newWorld(t)
	bob := w.atWork()
	w.setLiveness(bob.host(), local.Unverifiable)
	bob.event(api.AttendRequest{Moment: api.Asking, Dialog: api.Dialog{Variable: "A=b"}})
	equal(t, "in a container", w.bobsState(), api.Busy)
}

func TestARecordedDialogIsShownByTheProfileAlone(t *testing.T) {
	w := newWorld(t)
	bob := w.atWork()
	bob.setProfile(api.Profile{Busy: new(true)})
	bob.event(api.AttendRequest{Moment: api.Asking, Dialog: api.Dialog{Recorded: true}})
	equal(t, "approved by another hook", w.bobsState(), api.Busy)
	bob.setProfile(api.Profile{Busy: new(false), Asking: true, Updated: api.At(w.now())})
	bob.at(api.AfterTool)
	listed(t, "needs while it asks", w.kindsOfNeed(), api.NeedApproval)
	bob.setProfile(api.Profile{Busy: new(false), Updated: api.At(w.now())})
	equal(t, "after Esc", w.bobsState(), api.Active)
}

func TestAFailureStopsAnAgentUntilItsNextPrompt(t *testing.T) {
	for _, cause := range []api.State{api.Failed, api.Limited} {
		for how, fail := range map[string]func(party){
			"hook":    func(p party) { p.event(api.AttendRequest{Moment: api.Interrupt, Cause: cause}) },
			"profile": func(p party) { p.setProfile(api.Profile{Stopped: cause, Busy: new(false), Updated: api.At(p.w.now())}) },
		} {
			t.Run(string(cause)+" by "+how, func(t *testing.T) {
				w := newDaemonWorld(t)
				ana, bob := w.manual(app, "ana"), w.atWork()
				bob.inSubagent("x").event(api.AttendRequest{Moment: api.Interrupt, Cause: cause})
				equal(t, "after a subagent's failure", w.bobsState(), api.Busy)

				fail(bob)
				bob.inSubagent("y").at(api.AfterTool)
				equal(t, "after its own", w.bobsState(), cause)
				listed(t, "needs", w.kindsOfNeed(), api.NeedFailed)
				equal(t, "the outlook", outlookOf(ana.send("one", "bob")), api.WhenUnstuck)
				listed(t, "wakes", w.wakes())

				w.pass(time.Second)
				equal(t, "mail at its next prompt", bob.at(api.Prompt), 1)
				equal(t, "stuck then", ana.find("bob").Presence.Stuck(), false)
			})
		}
	}
}
