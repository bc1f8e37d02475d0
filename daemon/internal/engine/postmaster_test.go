package engine_test

import (
	"testing"
	"time"

	"agentmail/daemon/api"
)

func TestA9TheSenderIsToldOnceOfMailThatGoesUnanswered(t *testing.T) {
	const unseenAfter = 10 * time.Minute
	urgent, ack := api.SendRequest{Importance: api.Urgent}, api.SendRequest{AckRequired: true}
	type scene struct {
		*world
		ana, bob party
		id       int64
	}
	wait := func(s scene) { s.pass(unseenAfter) }
	for _, test := range []struct {
		name   string
		mail   api.SendRequest
		policy api.Policy
		then   func(scene)
		// want is part of the notice, or empty if there must be none.
		want string
	}{
		{name: "unseen", mail: urgent, then: wait, want: `"bob" has not seen it`},
		{name: "only announced", mail: ack, then: func(s scene) { s.bob.at(api.Prompt); wait(s) }, want: "has not seen it"},
		{name: "held", mail: ack, policy: api.Hold, then: wait, want: "is holding its mail"},
		{name: "refused at once", mail: api.SendRequest{AckRequired: true, KeepRefused: true}, policy: api.Refuse, then: func(scene) {}, want: "refused it"},
		{name: "refused later", mail: urgent, policy: api.Hold, then: func(s scene) { s.bob.setInbound(api.Refuse) }, want: "refused it"},
		{name: "expired", mail: api.SendRequest{AckRequired: true, TTL: new(time.Minute)}, then: func(s scene) { s.pass(time.Minute) }, want: "let it expire"},
		{name: "recipient exits", mail: urgent, then: func(s scene) { s.bob.exit() }, want: "has exited"},
		{name: "seen, and exits with no ack", mail: ack, then: func(s scene) { s.bob.fetch(); wait(s); s.sweep(); s.bob.exit() }, want: "has exited"},

		{name: "ordinary mail", then: wait},
		{name: "urgent and seen", mail: urgent, then: func(s scene) { s.bob.fetch(); s.bob.exit() }},
		{name: "acknowledged", mail: ack, then: func(s scene) {
			s.bob.markRead(s.id)
			equal(s.t, "acknowledged", must(s.bob, api.MarkRead, api.MarkRequest{All: true, Ack: true}).Acknowledged, 1)
			s.bob.exit()
		}},
		{name: "answered", mail: ack, then: func(s scene) { s.ana.markRead(s.bob.reply(s.id, "ok").ID); s.bob.exit() }},
		{name: "replaced", mail: urgent, then: func(s scene) { must(s.ana, api.Send, api.SendRequest{Replaces: s.id, Body: "never mind"}); wait(s) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newDaemonWorld(t)
			ana, bob := w.sleeper("ana"), w.sleeper("bob")
			if test.policy != "" {
				bob.setInbound(test.policy)
			}
			test.mail.To, test.mail.Subject, test.mail.Body = []string{"bob"}, "subject", "body"
			id := must(ana, api.Send, test.mail).ID
			test.then(scene{w, ana, bob, id})
			w.sweep()
			notices := must(ana, api.Peek, api.InboxRequest{Unread: true}).Messages
			if test.want == "" {
				w.pass(time.Hour)
				listed(t, "notices", ana.unread())
				return
			}
			equal(t, "notices", len(notices), 1)
			mentions(t, notices[0].Body, test.want)
			equal(t, "from", notices[0].From, api.Postmaster)
			equal(t, "ends a wait for the reply", must(ana, api.Arrivals, api.ArrivalsRequest{ReplyTo: id}).Ready(), true)
			equal(t, "it is told without asking", w.wakes()[0], "ana")

			bob.exit()
			w.pass(time.Hour)
			w.sweep()
			equal(t, "notices after more trouble", len(ana.unread()), 1)
			refused(ana, api.Send, api.SendRequest{ReplyTo: notices[0].ID, Body: "thanks"}, api.InvalidArgument, "automatic notice")
		})
	}
}

func TestA9AnUrgentBroadcastToNobody(t *testing.T) {
	w := newDaemonWorld(t)
	ana := w.sleeper("ana")
	must(ana, api.Send, api.SendRequest{Importance: api.Urgent, Body: "anyone?"})
	listed(t, "at first", ana.unread())
	w.pass(10 * time.Minute)
	mentions(t, ana.unread()[0], "nobody has been in the project")
}

func TestNobodyCanPoseAsThePostmaster(t *testing.T) {
	w := newWorld(t)
	script := w.script(app)
	refused(script, api.Register, api.RegisterRequest{Name: "Agent_Mail"}, api.InvalidArgument, "reserved")
	for _, name := range []string{api.Postmaster, "postmaster"} {
		refused(script.as(name), api.Send, api.SendRequest{Body: "x"}, api.AgentNotRegistered)
	}
	labelled := must(script, api.Send, api.SendRequest{From: api.Postmaster, Body: "x"})
	equal(t, "a label of that name is unverified", script.message(labelled.ID).Unverified, true)
}

func TestAnAuditRecordReachesNoInbox(t *testing.T) {
	w := newDaemonWorld(t)
	ana, bob := w.sleeper("ana"), w.sleeper("bob")
	must(ana, api.Send, api.SendRequest{AuditTo: "bob", Body: "sent natively"})
	listed(t, "its namesake's inbox", bob.unread())
	listed(t, "a newcomer's", w.sleeper("cy").unread())
	listed(t, "wakes", w.wakes())
	listed(t, "the project's", w.person(app).unread(), "sent natively")
}
