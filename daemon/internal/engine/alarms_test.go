package engine_test

import (
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

func (w *world) alarms() []api.Alarm {
	return must(w.dashboard(), api.ListAlarms, api.None{}).Alarms
}

func (w *world) wantAlarms(when string, want ...string) []api.Alarm {
	w.t.Helper()
	alarms := w.alarms()
	listed(w.t, when, each(alarms, func(a api.Alarm) string { return string(a.Kind) + " " + a.Agent }), want...)
	return alarms
}

func TestOnlyAnAgentsUnreadMailToThePersonIsAnAlarm(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	w.script(app).send("from a script", "Overseer")
	ana.send("between agents", "bob")
	bob.at(api.Prompt)
	bob.at(api.TurnEnd)
	w.wantAlarms("after ordinary work")

	first := ana.send("which one?", "Overseer")
	before := w.wantAlarms("after a question", "overseer ana")[0]
	second := ana.send("well?", "Overseer")
	after := w.wantAlarms("after another", "overseer ana")[0]
	equal(t, "the key", after.Key, before.Key)
	equal(t, "the serial has grown", after.Serial > before.Serial, true)
	w.person(app).markRead(first.ID, second.ID)
	w.wantAlarms("once read")
}

func TestAnApprovalIsAnAlarmAfterAMinute(t *testing.T) {
	w := newWorld(t)
	bob := w.sleeper("bob")
	bob.at(api.Prompt)
	bob.at(api.Asking)
	w.pass(59 * time.Second)
	w.wantAlarms("just short of a minute")
	w.pass(time.Second)
	first := w.wantAlarms("at a minute", "approval bob")
	w.pass(time.Hour)
	listed(t, "an hour later", w.alarms(), first...)
	bob.at(api.Answered)
	w.wantAlarms("once answered")

	bob.event(api.AttendRequest{Moment: api.Interrupt, Cause: api.Limited})
	w.wantAlarms("at a usage limit", "error bob")
}

func TestAnApprovalThatOnlyTheSessionFileShowsIsAnAlarm(t *testing.T) {
	w := newWorld(t)
	bob := w.session(app, api.Session{Harness: "claude", Window: true, Host: w.spawn(), ProfileFile: "/sessions/1.json"})
	name := bob.name()
	bob.setProfile(api.Profile{Asking: true, Updated: api.At(w.now())})
	w.wantAlarms("at first")
	w.pass(time.Minute)
	w.wantAlarms("at a minute", "approval "+name)
}

func TestAStoppedLoopStaysOneAlarm(t *testing.T) {
	w := newDaemonWorld(t, unlimited, func(s *configs.Settings) { s.WakeBudget = 2 })
	ana, bob := w.manual(app, "ana"), w.sleeper("bob")
	for range 3 {
		bob.event(api.AttendRequest{Moment: api.Prompt, Automatic: true})
		ana.send("again", "bob")
		bob.at(api.TurnEnd)
	}
	first := w.wantAlarms("once stopped", "stopped bob")
	w.pass(5 * time.Minute)
	bob.at(api.AfterTool)
	listed(t, "after it has been seen again", w.alarms(), first...)
}
