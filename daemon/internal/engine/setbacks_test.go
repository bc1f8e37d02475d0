package engine_test

import (
	"fmt"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// puller is a window in the middle of a turn, which nothing can wake.
func (w *world) puller(name string) party {
	w.t.Helper()
	p := w.session(app, api.Session{Harness: "gemini", Window: true, Host: w.spawn(), ID: name, MidTurn: true})
	p.at(api.Prompt)
	p.register(name)
	return p
}

func TestMailThatEveryRecipientRefusesIsAFailure(t *testing.T) {
	w := newWorld(t)
	ana, bob, cy := w.manual(app, "ana"), w.manual(app, "bob"), w.manual(app, "cy")
	bob.setInbound(api.Refuse)
	mail := api.SendRequest{To: []string{"bob"}, Body: "x", IdempotencyKey: "k"}
	refused(ana, api.Send, mail, api.ContactBlocked, "not sent", "bob (inbound policy refuse)")
	equal(t, "stored", w.stored(), 0)
	equal(t, "with another recipient", outlookOf(ana.send("y", "bob", "cy")), api.Never)
	equal(t, "for the session bus", outlookOf(ana.spool("z", "bob")), api.Never)
	cy.setInbound(api.Refuse)
	equal(t, "a broadcast waits for others", ana.send("all").Broadcast, true)

	bob.setInbound(api.Accept)
	equal(t, "the same key, later", must(ana, api.Send, mail).Duplicate, "")
}

func TestASenderIsToldOnceAndQuietlyWhenAnOutlookFails(t *testing.T) {
	type scene struct {
		*world
		bob party
	}
	holding := func(w *world) party {
		bob := w.sleeper("bob")
		bob.setInbound(api.Hold)
		return bob
	}
	idle := func(w *world) party { return w.sleeper("bob") }
	busy := func(w *world) party { return w.puller("bob") }
	endExtendedTurn := func(s scene) { s.bob.event(api.AttendRequest{Moment: api.TurnEnd, Continued: true}) }
	for _, test := range []struct {
		name string
		bob  func(*world) party
		ttl  *time.Duration
		then func(scene)
		// want is part of the notice, or empty if there must be none.
		want string
	}{
		{name: "pushed out", bob: holding, then: func(s scene) { s.script(app).send("a", "bob"); s.script(app).send("b", "bob") }, want: "held queue full"},
		{name: "refused later", bob: holding, then: func(s scene) { s.bob.setInbound(api.Refuse) }, want: "refused it"},
		{name: "held until an exit", bob: holding, then: func(s scene) { s.bob.exit(); s.sweep() }, want: "has exited"},
		{name: "expired", bob: idle, ttl: new(time.Minute), then: func(s scene) { s.pass(time.Minute) }, want: "let it expire"},
		{name: "exit", bob: busy, then: func(s scene) { s.bob.exit(); s.sweep() }, want: "has exited"},
		{name: "exit after a notice", bob: busy, then: func(s scene) { s.bob.at(api.AfterTool); s.bob.exit(); s.sweep() }, want: "has exited"},
		{name: "an extended turn ends", bob: busy, then: endExtendedTurn, want: "at its next prompt"},
		{name: "a turn goes silent", bob: busy, then: func(s scene) { s.pass(6 * time.Minute); s.sweep() }, want: "at its next prompt"},
		{name: "muted since", bob: busy, then: func(s scene) { must(s.bob, api.SetAttention, api.AttentionRequest{Muted: new(true)}) }, want: "muted"},
		{name: "the wake fails", bob: idle, want: "at its next prompt", then: func(s scene) {
			must(s.script(app), api.WakeFailed, must(s.script(app), api.TakeWakes, api.None{}).Wakes[0])
		}},
		{name: "seen", bob: busy, then: func(s scene) { s.bob.fetch(); s.bob.exit(); s.sweep() }},
		{name: "told in time", bob: busy, then: func(s scene) { s.bob.at(api.AfterTool); endExtendedTurn(s); s.sweep() }},
		{name: "woken after the turn", bob: func(w *world) party { p := idle(w); p.at(api.Prompt); return p }, then: endExtendedTurn},
		{name: "offline all along", bob: func(w *world) party { p := idle(w); p.exit(); return p }, then: func(s scene) { s.sweep() }},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newDaemonWorld(t, func(s *configs.Settings) { s.HeldLimit = 2 })
			ana, bob := w.sleeper("ana"), test.bob(w)
			id := must(ana, api.Send, api.SendRequest{To: []string{"bob"}, Body: "body", TTL: test.ttl}).ID
			test.then(scene{w, bob})
			if test.want == "" {
				listed(t, "notices", ana.unread())
				return
			}
			equal(t, "notices", len(ana.unread()), 1)
			mentions(t, ana.unread()[0], fmt.Sprint("message ", id), test.want)
			listed(t, "wakes", w.wakes())
			answered := func() bool { return must(ana, api.Arrivals, api.ArrivalsRequest{ReplyTo: id}).Ready() }
			equal(t, "it ends a wait for the reply", answered(), true)
			ana.fetch()
			equal(t, "and the next wait", answered(), false)

			bob.exit()
			w.pass(time.Hour)
			w.sweep()
			equal(t, "notices after more trouble", len(ana.unread()), 1)
		})
	}
}

func TestOneNoticeCoversAllThatAnExitLeavesUnseen(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	for i := range 3 {
		ana.send(fmt.Sprint(i), "bob")
	}
	ana.send("to all")
	bob.exit()
	w.sweep()
	equal(t, "notices", len(ana.unread()), 1)
	mentions(t, ana.unread()[0], "message 3", "2 earlier messages (1, 2)")
}

func TestNewsOfOneLossCausesNoOther(t *testing.T) {
	w := newDaemonWorld(t, func(s *configs.Settings) { s.HeldLimit = 2 })
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	ana.setInbound(api.Hold)
	bob.setInbound(api.Hold)
	for _, text := range []string{"1", "2"} {
		ana.send(text, "bob")
		bob.send(text, "ana")
	}
	ana.send("3", "bob")
	ana.setInbound(api.Accept)
	bob.setInbound(api.Accept)
	listed(t, "bob's mail", bob.unread(), "2", "3")
	listed(t, "ana's mail", ana.unread()[:2], "1", "2")
}

func TestBothCopiesOfCrossedMailSaySo(t *testing.T) {
	w := newWorld(t)
	ana, bob, cy := w.manual(app, "ana"), w.manual(app, "bob"), w.manual(app, "cy")
	first, second := ana.send("I take the parser", "bob", "cy").ID, ana.send("and the lexer", "bob").ID
	theirs := bob.send("I take the parser", "ana")
	listed(t, "the result", theirs.Crossed, first, second)
	crossings := func(p party) []int64 { return each(p.fetch(), func(m api.Message) int64 { return m.CrossedWith }) }
	listed(t, "ana's copy", crossings(ana), second)
	listed(t, "bob's copies", crossings(bob), theirs.ID, theirs.ID)
	listed(t, "a bystander's", crossings(cy), 0)
	equal(t, "an answer", ana.message(bob.send("yours, then", "ana").ID).CrossedWith, 0)
}

func TestMailThatCrossesBetweenMachinesSaysSo(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, bob := laptop.manual(shop, "ana"), devbox.manual(shop, "bob")
	exchange(laptop, devbox)
	fromAna, fromBob := ana.send("mine", "bob@devbox").ID, bob.send("mine", "ana@laptop").ID
	exchange(laptop, devbox)
	equal(t, "ana's copy", ana.fetch()[0].CrossedWith, fromAna)
	equal(t, "bob's copy", bob.fetch()[0].CrossedWith, fromBob)
}
