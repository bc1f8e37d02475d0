package engine_test

import (
	"fmt"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

func (p party) setContact(policy api.ContactPolicy) {
	p.w.t.Helper()
	must(p, api.SetAttention, api.AttentionRequest{Contact: policy})
}

func (p party) answer(from string, accept bool) api.Contact {
	p.w.t.Helper()
	return must(p, api.AnswerContact, api.ContactAnswer{From: from, Accept: accept})
}

func fate(sent api.Sent) api.Disposition { return sent.Recipients[0].Disposition }

// peerMail is the unread mail, without our own notices.
func (p party) peerMail() (found []string) {
	for _, m := range must(p, api.Peek, api.InboxRequest{Unread: true}).Messages {
		if m.From != api.Postmaster {
			found = append(found, m.Body)
		}
	}
	return found
}

func TestContactPolicies(t *testing.T) {
	const accepted, held, refused = api.Accepted, api.Held, api.Refused
	for policy, want := range map[api.ContactPolicy][]api.Disposition{
		//                    colleague, outsider, script here, script elsewhere, broadcast, person
		api.OpenToAll:        {accepted, accepted, accepted, accepted, accepted, accepted},
		api.OpenToColleagues: {accepted, held, accepted, refused, accepted, accepted},
		api.ContactsOnly:     {held, held, refused, refused, refused, accepted},
		api.BlockAll:         {refused, refused, refused, refused, refused, accepted},
	} {
		w := newWorld(t, unlimited)
		w.manual(app, "ana").setContact(policy)
		raj := w.manual(app, "raj")
		listed(t, string(policy), []api.Disposition{
			fate(raj.spool("x", "ana")), fate(w.manual(lib, "eve").spool("x", "ana")), fate(w.script(app).spool("x", "ana")),
			fate(w.script(lib).spool("x", "ana")), fate(raj.send("x")), fate(w.person(lib).spool("x", "ana")),
		}, want...)
	}
}

func TestMailThatWaitsForApprovalIsKept(t *testing.T) {
	w := newWorld(t, unlimited, func(s *configs.Settings) { s.HeldLimit = 2 })
	ana, eve, mal := w.manual(app, "ana"), w.manual(lib, "eve"), w.manual(lib, "mal")
	ana.setContact(api.ContactsOnly)
	equal(t, "outlook", eve.send("first", "ana").Recipients[0].Outlook, api.WhenApproved)
	eve.send("second", "ana")
	equal(t, "past the limit", fate(eve.spool("third", "ana")), api.Refused)
	for i := range 5 {
		mal.spool(fmt.Sprint("flood ", i), "ana")
	}
	equal(t, "one notice for each sender", len(ana.unread()), 2)
	listed(t, "search before approval", ana.search("first"))
	listed(t, "needs", w.needs(app), "contact: mal (lib) asks to write to ana, with 2 messages waiting [flood 0]",
		"contact: eve (lib) asks to write to ana, with 2 messages waiting [first]")

	ana.setInbound(api.Accept)
	w.pass(30 * day)
	listed(t, "an inbound policy releases nothing", ana.peerMail())
	refused(mal, api.AnswerContact, api.ContactAnswer{For: "ana", From: "mal", Accept: true}, api.Forbidden)
	must(w.dashboard(), api.AnswerContact, api.ContactAnswer{For: "ana", From: "eve", Accept: true})
	ana.answer("mal", false)
	listed(t, "after the answers", ana.peerMail(), "first", "second")
	mentions(t, eve.unread()[0], `"ana" has approved`)
	equal(t, "denied", fate(mal.spool("again", "ana")), api.Refused)
	refused(mal, api.RequestContact, api.ContactRequest{To: "ana"}, api.ContactBlocked, "7d")

	eve.setContact(api.ContactsOnly)
	equal(t, "the other direction", fate(ana.send("back", "eve")), api.Accepted)
	w.pass(7*day + time.Second)
	equal(t, "once the approval has lapsed", fate(eve.send("later", "ana")), api.Held)
	ana.setContact(api.OpenToAll)
	listed(t, "opening up", ana.peerMail(), "first", "second", "later")
}

func TestAThreadLetsInOnlyThoseWhoWereInIt(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, raj, eve, mal := w.manual(app, "ana"), w.manual(app, "raj"), w.manual(lib, "eve"), w.manual(lib, "mal")
	ana.setContact(api.OpenToColleagues)
	first := raj.send("plan", "ana", "eve")
	inThread := api.SendRequest{To: []string{"ana"}, Body: "me too", ReplyTo: first.ID}
	equal(t, "a participant", fate(must(eve, api.Send, inThread)), api.Accepted)
	mal.reply(first.ID, "a foot in the door")
	equal(t, "a gatecrasher", fate(must(mal, api.Send, inThread)), api.Held)

	ana.setContact(api.ContactsOnly)
	equal(t, "an answer to its own question", fate(eve.reply(ana.send("why?", "eve").ID, "because")), api.Accepted)
}

func TestAContactSettlesWhichNamesakeIsMeant(t *testing.T) {
	w := newWorld(t)
	ana, there := w.manual(app, "ana"), w.manual(lib, "eve")
	w.manual("/src/third", "eve")
	w.manual(lib, "ana")
	refused(ana, api.Send, api.SendRequest{To: []string{"eve"}, Body: "hi"}, api.AmbiguousName)
	must(ana, api.RequestContact, api.ContactRequest{To: "eve", Project: in(lib)})
	equal(t, "who was approved", there.answer("ana", true).From.Project.Key, app)
	equal(t, "where it went", ana.send("hi", "eve").Project.Key, lib)
}

func TestAFilteredInboxBringsEverythingInTheEnd(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	for i, importance := range []api.Importance{api.Low, api.High, api.Normal, api.Urgent, api.Normal} {
		w.pass(time.Minute)
		must(ana, api.Send, api.SendRequest{To: []string{"raj"}, Body: fmt.Sprint(i + 1), Importance: importance, AckRequired: i%2 == 0})
	}
	page := func(op api.Op[api.InboxRequest, api.Inbox], f api.MailFilter, limit int) []string {
		return bodies(must(raj, op, api.InboxRequest{Filter: &f, Limit: limit}).Messages)
	}
	listed(t, "first", page(api.Fetch, api.MailFilter{}, 3), "5", "4", "3")
	listed(t, "second", page(api.Fetch, api.MailFilter{}, 3), "5", "2", "1")
	listed(t, "third", page(api.Fetch, api.MailFilter{}, 3), "5", "4", "3")
	listed(t, "urgent", page(api.Peek, api.MailFilter{Least: api.High}, 0), "4", "2")
	listed(t, "between", page(api.Peek, api.MailFilter{Since: raj.message(2).Time, Until: raj.message(4).Time}, 0), "4", "3")
	raj.reply(1, "6")
	must(raj, api.MarkRead, api.MarkRequest{IDs: []int64{3}, Ack: true})
	listed(t, "unanswered", page(api.Peek, api.MailFilter{Unanswered: true}, 0), "5")
	listed(t, "sent", page(api.Peek, api.MailFilter{Sent: true}, 0), "6")
	listed(t, "both", page(api.Peek, api.MailFilter{Both: true}, 2), "6", "5")
}

func TestPollingBySinceFindsApprovedMail(t *testing.T) {
	w := newWorld(t)
	ana, eve := w.manual(app, "ana"), w.manual(lib, "eve")
	ana.setContact(api.ContactsOnly)
	eve.send("kept", "ana")
	poll := api.InboxRequest{Filter: &api.MailFilter{Since: ana.fetch()[0].Time}}
	w.pass(time.Minute)
	ana.answer("eve", true)
	listed(t, "after approval", bodies(must(ana, api.Fetch, poll).Messages), "kept")
	listed(t, "once fetched", bodies(must(ana, api.Fetch, poll).Messages))
}
