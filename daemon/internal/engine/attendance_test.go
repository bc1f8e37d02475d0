package engine_test

import (
	"testing"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// unseen is [party.event] in a conversation that nobody can see.
func (p party) unseen(moment api.Moment) api.Notice {
	p.w.t.Helper()
	return p.event(api.AttendRequest{Moment: moment, Unattended: true})
}

func TestAOneShotRunIsNeverKeptGoing(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	bob.unseen(api.Prompt)
	equal(t, "the outlook", outlookOf(ana.send("one", "bob")), api.Unattended)
	equal(t, "after a tool", told(bob.unseen(api.AfterTool)), 1)

	ana.send("two", "bob")
	must(bob, api.DeferWarning, api.Warning{Text: "careful"})
	end := bob.unseen(api.TurnEnd)
	equal(t, "mail at the end of its turn", told(end), 0)
	equal(t, "a warning there", end.Warning, "")
	listed(t, "wakes", w.wakes())
	listed(t, "pushes", bodies(must(bob, api.TakePushes, api.PushRequest{}).Messages))

	next := bob.event(api.AttendRequest{Moment: api.Prompt})
	equal(t, "mail at its next prompt", told(next), 2)
	equal(t, "the warning there", next.Warning, "careful")
}

func TestAWakeWaitsUntilItsConversationIsOnScreen(t *testing.T) {
	w := newDaemonWorld(t, func(s *configs.Settings) { s.WakeBudget = 1 })
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	equal(t, "the outlook on screen", outlookOf(ana.send("one", "bob")), api.WakingNow)
	listed(t, "wakes", w.wakes(), "bob")

	bob.unseen(api.Screen)
	equal(t, "the wake that was on its way", bob.unseen(api.Bell).Wake, false)
	equal(t, "notices to the sender", len(ana.fetch()), 1)
	equal(t, "the outlook off screen", outlookOf(ana.send("two", "bob")), api.Unattended)
	listed(t, "wakes off screen", w.wakes())

	equal(t, "a notice that no model would hear", bob.at(api.Screen), 0)
	listed(t, "wakes back on screen", w.wakes(), "bob")
	equal(t, "its bell", bob.event(api.AttendRequest{Moment: api.Bell}).Wake, true)
}

func TestAnInterruptionEndsATurnAtOnce(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	bob.at(api.Prompt)
	bob.event(api.AttendRequest{Moment: api.Interrupt, Silent: true})
	equal(t, "after a subagent's", outlookOf(ana.send("one", "bob")), api.AfterItsTool)
	equal(t, "a notice that no model would hear", bob.at(api.Interrupt), 0)
	listed(t, "wakes", w.wakes(), "bob")

	bob.answerWake()
	bob.event(api.AttendRequest{Moment: api.Interrupt, Paused: true})
	equal(t, "the outlook while wakes are held back", outlookOf(ana.send("two", "bob")), api.AtNextPrompt)
	listed(t, "wakes then", w.wakes())
	bob.at(api.Prompt)
	bob.fetch()
	bob.at(api.TurnEnd)
	equal(t, "the outlook after a prompt", outlookOf(ana.send("three", "bob")), api.WakingNow)
}
