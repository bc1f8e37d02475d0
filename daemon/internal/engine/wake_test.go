package engine_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/internal/engine"
)

// sleeper is an idle window that hooks reach mid-turn and the daemon can wake.
// Its name is also its session id.
func (w *world) sleeper(name string) party {
	w.t.Helper()
	host := w.spawn()
	p := w.session(app, api.Session{
		Harness: "claude", Window: true, Host: host, ID: name, MidTurn: true, WakeAddress: "bell-" + name, ProfileFile: name,
	})
	p.at(api.Prompt)
	p.register(name)
	p.at(api.TurnEnd)
	return p
}

func (p party) event(req api.AttendRequest) api.Notice {
	p.w.t.Helper()
	return p.hook(p.caller.Session.ID, req)
}

// at runs a hook, and returns how many messages it tells of.
func (p party) at(moment api.Moment) int {
	p.w.t.Helper()
	return told(p.event(api.AttendRequest{Moment: moment}))
}

func told(n api.Notice) int {
	if n.Mail == nil {
		return 0
	}
	return n.Mail.Count
}

// answerWake is the prompt that one of our wakes causes.
func (p party) answerWake() int {
	p.w.t.Helper()
	return told(p.event(api.AttendRequest{Moment: api.Prompt, Automatic: true, Woken: true}))
}

// wakes does what the daemon's plugin does, and returns who was woken.
func (w *world) wakes() []string {
	w.t.Helper()
	return each(must(w.script(app), api.TakeWakes, api.None{}).Wakes, func(wake api.Wake) string { return wake.Agent })
}

func outlookOf(sent api.Sent) api.Outlook { return sent.Recipients[0].Outlook }

func TestA2MailBetweenToolCallsIsAnnouncedByTheNextHook(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	bob.at(api.Prompt)
	equal(t, "before any mail", bob.at(api.AfterTool), 0)
	equal(t, "outlook", outlookOf(ana.send("now", "bob")), api.AfterItsTool)
	equal(t, "to a subagent", told(bob.event(api.AttendRequest{Moment: api.AfterTool, Silent: true})), 0)
	equal(t, "to its parent", bob.at(api.AfterTool), 1)
	listed(t, "wakes", w.wakes())
}

func TestA5UnfetchedMailIsRepeatedMidTurnEveryTwoMinutes(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	ana.send("one", "bob")
	equal(t, "at the prompt", bob.at(api.Prompt), 1)
	w.pass(2*time.Minute - time.Second)
	equal(t, "too soon", bob.at(api.AfterTool), 0)
	w.pass(time.Second)
	equal(t, "after two minutes", bob.at(api.AfterTool), 1)
	equal(t, "at once again", bob.at(api.AfterTool), 0)
	ana.send("two", "bob")
	equal(t, "with news", bob.at(api.AfterTool), 2)
	bob.fetch()
	w.pass(3 * time.Minute)
	equal(t, "once fetched", bob.at(api.AfterTool)+bob.at(api.TurnEnd), 0)
}

func TestA4ABurstGivesOneNoticeAndOneWake(t *testing.T) {
	w := newDaemonWorld(t)
	ana, busy := w.manual(app, "ana"), w.sleeper("busy")
	w.sleeper("idle")
	busy.at(api.Prompt)
	var woken []string
	for i := range 20 {
		ana.send(fmt.Sprint(i), "busy", "idle")
		woken = append(woken, w.wakes()...)
	}
	listed(t, "wakes", woken, "idle")
	equal(t, "the first hook", busy.at(api.AfterTool), 20)
	equal(t, "the next", busy.at(api.AfterTool), 0)
}

func TestATurnIsExtendedOnce(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	bob.at(api.Prompt)
	ana.send("to all")
	equal(t, "for mail that would not wake", bob.at(api.TurnEnd), 0)

	bob.at(api.Prompt)
	ana.send("to bob", "bob")
	equal(t, "for direct mail", bob.at(api.TurnEnd), 2)
	equal(t, "state", ana.find("bob").Presence.State, api.Busy)
	equal(t, "ignored, at the next end", bob.at(api.TurnEnd), 0)
	listed(t, "wakes for mail that has had its turn", w.wakes())

	bob.at(api.Prompt)
	ana.send("late", "bob")
	equal(t, "a turn that was extended already", told(bob.event(api.AttendRequest{Moment: api.TurnEnd, Continued: true})), 0)
	listed(t, "wakes in its place", w.wakes(), "bob")
}

func TestWhatWakes(t *testing.T) {
	direct, urgent := api.SendRequest{To: []string{"bob"}}, api.SendRequest{Importance: api.Urgent}
	for _, test := range []struct {
		name, setting string
		mail          api.SendRequest
		prepare       func(bob party)
		want          api.Outlook
	}{
		{name: "direct", mail: direct, want: api.WakingNow},
		{name: "urgent broadcast", mail: urgent, want: api.WakingNow},
		{name: "broadcast", want: api.AtNextPrompt},
		{name: "broadcast with all", setting: "all", want: api.WakingNow},
		{name: "off", setting: "off", mail: direct, want: api.AtNextPrompt},
		{name: "muted", mail: direct, want: api.WhenUnmuted, prepare: func(bob party) { must(bob, api.SetAttention, api.AttentionRequest{Muted: new(true)}) }},
		{name: "holding", mail: direct, want: api.WhenAccepted, prepare: func(bob party) { bob.setInbound(api.Hold) }},
		{name: "ended", mail: direct, want: api.WhenResumed, prepare: party.exit},
		{name: "a further identity", mail: api.SendRequest{To: []string{"robert"}}, want: api.WakingNow, prepare: func(bob party) { bob.register("robert") }},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newDaemonWorld(t, func(s *configs.Settings) {
				if test.setting != "" {
					s.Wake = test.setting
				}
			})
			ana, bob := w.manual(app, "ana"), w.sleeper("bob")
			if test.prepare != nil {
				test.prepare(bob)
			}
			test.mail.Body = "hello"
			equal(t, "outlook", outlookOf(must(ana, api.Send, test.mail)), test.want)
			equal(t, "woken", len(w.wakes()) == 1, test.want == api.WakingNow)
		})
	}
}

func TestNobodyIsPromisedAWakeThatCannotHappen(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	alone := w.anotherEngine(func(o *engine.Options) { o.Attended = false })
	equal(t, "with no daemon", outlookOf(ana.through(alone).send("one", "bob")), api.AtNextPrompt)
	equal(t, "its delivery then", ana.through(alone).find("bob").Session.Delivery, api.Pull)
	equal(t, "its delivery with one", ana.find("bob").Session.Delivery, api.Push)

	must(ana, api.WakeFailed, must(ana, api.TakeWakes, api.None{}).Wakes[0])
	equal(t, "after a wake has failed", outlookOf(ana.send("two", "bob")), api.AtNextPrompt)
	bob.caller.Session.WakeAddress = "" // only its start hook gives one
	bob.at(api.Prompt)
	equal(t, "after its next hook", ana.find("bob").Session.Delivery, api.Push)

	kimi := w.session(app, api.Session{Harness: "kimi", Window: true, Host: w.spawn(), ID: "k"})
	kimi.at(api.Prompt)
	equal(t, "busy, with no mid-turn hook", outlookOf(ana.send("three", "k")), api.AtTurnEnd)
	equal(t, "its last hook", told(kimi.event(api.AttendRequest{Moment: api.TurnEnd, Last: true})), 1)
	equal(t, "after that", outlookOf(ana.send("four", "k")), api.AtNextPrompt)
}

func TestAnUnansweredWakeLapses(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	ana.send("hello", "bob")
	listed(t, "the first", w.wakes(), "bob")
	w.pass(2*time.Minute - time.Second)
	listed(t, "while it is outstanding", w.wakes())

	w.pass(time.Second)
	before := len(w.events(0))
	w.sweep()
	equal(t, "the event that stirs the plugin", w.events(0)[before].Kind, api.WakeDue)
	listed(t, "once it has lapsed", w.wakes(), "bob")

	equal(t, "the notice", bob.answerWake(), 1)
	equal(t, "no extension as well", bob.at(api.TurnEnd), 0)
	w.pass(time.Hour)
	listed(t, "once it was answered", w.wakes())
}

func TestAWakeThatRunsNoPromptHookIsAnsweredByItsTurn(t *testing.T) {
	for _, moment := range []api.Moment{api.AfterTool, api.TurnEnd} {
		w := newDaemonWorld(t)
		ana, bob := w.manual(app, "ana"), w.sleeper("bob")
		ana.send("one", "bob")
		listed(t, "the first wake", w.wakes(), "bob")
		bob.event(api.AttendRequest{Moment: moment, Unprompted: true})
		equal(t, "no extension as well", bob.at(api.TurnEnd), 0)
		listed(t, "once it was answered", w.wakes())
		ana.send("two", "bob")
		listed(t, "the next wake is not held up", w.wakes(), "bob")
	}
}

func TestABellWakesOnceAndOnlyForWaitingMail(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	bell := func() bool { return bob.event(api.AttendRequest{Moment: api.Bell}).Wake }
	equal(t, "with no wake sent", bell(), false)

	ana.send("one", "bob")
	w.wakes()
	bob.fetch()
	equal(t, "for mail that was fetched meanwhile", bell(), false)

	ana.send("two", "bob")
	listed(t, "the next wake is not held up", w.wakes(), "bob")
	equal(t, "the first ring", bell(), true)
	equal(t, "the second", bell(), false)
}

// No hook runs when the person interrupts a turn.
func TestAnInterruptedTurnDoesNotStrandMail(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob, cy := w.manual(app, "ana"), w.sleeper("bob"), w.sleeper("cy")
	bob.at(api.Prompt)
	cy.at(api.Prompt)
	w.pass(time.Second)
	bob.setProfile(api.Profile{Busy: new(false), Updated: api.At(w.now())})
	ana.send("hello", "bob", "cy")
	listed(t, "by its profile", w.wakes(), "bob")
	bob.answerWake()

	w.pass(5 * time.Minute)
	listed(t, "by its silence", w.wakes(), "cy")
	w.pass(time.Hour)
	listed(t, "no pile of wakes behind a long tool call", w.wakes())
	equal(t, "and no promise of one", outlookOf(ana.send("again", "cy")), api.AtNextPrompt)
}

func TestALostWakeLapsesAfterAnInterruptedTurn(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	bob.at(api.Prompt)
	w.pass(time.Second)
	bob.setProfile(api.Profile{Busy: new(false), Updated: api.At(w.now())})
	ana.send("hello", "bob")
	listed(t, "the first", w.wakes(), "bob")
	w.pass(10 * time.Minute)
	listed(t, "as its bell never rang", w.wakes(), "bob")

	// The harness may be holding this one behind a question to the person.
	bob.event(api.AttendRequest{Moment: api.Bell})
	w.pass(10 * time.Minute)
	listed(t, "once the harness has taken it up", w.wakes())
}

func TestA3NoSendAroundTheEndOfATurnIsStranded(t *testing.T) {
	w := newDaemonWorld(t, func(s *configs.Settings) { s.WakeBudget = 0 })
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	random := rand.New(rand.NewPCG(3, 3))
	extended, woken := 0, 0
	bob.at(api.Prompt)
	for i := range 1000 {
		// The send, the plugin and the hook race, and the store puts them in some order.
		var atEnd int
		var early []string
		continued := random.IntN(4) == 0
		steps := []func(){
			func() { ana.send(fmt.Sprint(i), "bob") },
			func() { atEnd = told(bob.event(api.AttendRequest{Moment: api.TurnEnd, Continued: continued})) },
			func() { early = w.wakes() },
		}
		var race sync.WaitGroup
		for _, step := range random.Perm(len(steps)) {
			if race.Go(steps[step]); random.IntN(2) == 0 {
				race.Wait()
			}
		}
		race.Wait()

		wakes := len(early) + len(w.wakes())
		if atEnd+wakes != 1 {
			t.Fatalf("send %d was announced %d times at the turn's end, and caused %d wakes", i, atEnd, wakes)
		}
		if extended, woken = extended+atEnd, woken+wakes; wakes > 0 {
			equal(t, "the notice after the wake", bob.answerWake(), 1)
		}
		must(bob, api.Fetch, api.InboxRequest{Unread: true, MarkRead: true})
	}
	if extended < 100 || woken < 100 {
		t.Errorf("%d extensions and %d wakes: the race was hardly run", extended, woken)
	}
}

func TestA6ReplyLoopsStopAtTheBudget(t *testing.T) {
	for _, test := range []struct {
		names []string
		pause time.Duration
	}{{[]string{"ana", "bob"}, 0}, {[]string{"ana", "bob", "cy"}, time.Second}, {[]string{"ana", "bob"}, time.Hour}} {
		t.Run(fmt.Sprint(len(test.names), " agents, every ", test.pause), func(t *testing.T) {
			w := newDaemonWorld(t)
			ring, next := map[string]party{}, map[string]string{}
			for i, name := range test.names {
				ring[name], next[name] = w.sleeper(name), test.names[(i+1)%len(test.names)]
			}
			sent, turns := ring["ana"].send("ping", "bob"), 0
			for woken := w.wakes(); len(woken) > 0 && turns < 1000; woken = w.wakes() {
				p := ring[woken[0]]
				p.answerWake()
				must(p, api.Fetch, api.InboxRequest{Unread: true, MarkRead: true})
				w.pass(test.pause)
				sent = p.send("ping", next[woken[0]])
				p.at(api.TurnEnd)
				turns++
			}
			equal(t, "turns", turns, 20*len(test.names))
			equal(t, "what the last sender was told", outlookOf(sent), api.BudgetSpent)
			listed(t, "the mail is kept", ring["bob"].unread(), "ping")

			ring["ana"].send("more", "bob")
			w.pass(time.Hour)
			w.sweep()
			listed(t, "later wakes", w.wakes())
			notices := must(w.person(app), api.Search, api.SearchRequest{Query: "reply loop"}).Messages
			equal(t, "times the person was told", len(notices), 1)
			listed(t, "to", notices[0].To, api.Overseer)
			mentions(t, notices[0].Body, `"bob"`, "20 times")

			ring["bob"].at(api.Prompt)
			equal(t, "after the person's prompt", ring["bob"].at(api.TurnEnd), 2)
		})
	}
}

func TestExtendedTurnsCountAgainstTheBudget(t *testing.T) {
	w := newDaemonWorld(t, func(s *configs.Settings) { s.WakeBudget = 2 })
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	var extended []bool
	for range 3 {
		bob.event(api.AttendRequest{Moment: api.Prompt, Automatic: true})
		ana.send("again", "bob")
		extended = append(extended, bob.at(api.TurnEnd) > 0)
	}
	listed(t, "extended", extended, true, true, false)
	listed(t, "wakes", w.wakes())
}

func TestA1APushIsNoProofThatMailWasSeen(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	pushes := func() []string { return bodies(must(bob, api.TakePushes, api.PushRequest{}).Messages) }
	bob.setInbound(api.Hold)
	ana.send("hello", "bob")
	listed(t, "while held", pushes())
	bob.setInbound(api.Accept)
	listed(t, "once accepted", pushes(), "hello")
	listed(t, "again", pushes())

	listed(t, "wakes", w.wakes(), "bob")
	equal(t, "the next hook", bob.at(api.Prompt), 1)
	listed(t, "the inbox", bodies(bob.fetch()), "hello")
}

func TestPushesDownAnOpenChannelStopAtTheBudget(t *testing.T) {
	w := newWorld(t, unlimited, func(s *configs.Settings) { s.WakeBudget = 2 })
	ana := w.manual(app, "ana")
	bob := w.session(app, api.Session{Harness: "claude", Window: true, Host: w.spawn(), Channel: api.ChannelAuthorized})
	name := bob.name()
	var pushed []int
	for range 3 {
		ana.send("again", name)
		pushed = append(pushed, len(must(bob, api.TakePushes, api.PushRequest{}).Messages))
	}
	listed(t, "pushed", pushed, 1, 1, 0)
}

func TestASessionThatNeverAnswersIsLeftAloneAndIsNoLoop(t *testing.T) {
	w := newDaemonWorld(t, func(s *configs.Settings) { s.WakeBudget = 2 })
	ana := w.manual(app, "ana")
	w.sleeper("bob")
	ana.send("hello", "bob")
	var woken []string
	for range 10 {
		woken = append(woken, w.wakes()...)
		w.pass(2 * time.Minute)
	}
	listed(t, "wakes", woken, "bob", "bob", "bob")
	equal(t, "what senders are told", outlookOf(ana.send("again", "bob")), api.AtNextPrompt)
	listed(t, "notices of a loop", w.person(app).search("loop"))
}
