package engine_test

import (
	"encoding/json"
	"strings"
	"testing"

	"agentmail/daemon/api"
)

// everythingAbout returns all that the read operations tell p about a
// message with the word "plan" in it.
func everythingAbout(p party, sent api.Sent) string {
	var all strings.Builder
	add := func(result any, err error) {
		if err != nil {
			result = err.Error()
		}
		check(p.w.t, json.NewEncoder(&all).Encode(result))
	}
	add(try(p, api.Fetch, api.InboxRequest{}))
	add(try(p, api.Fetch, api.InboxRequest{Unread: true}))
	add(try(p, api.Fetch, api.InboxRequest{WholeProject: true}))
	add(try(p, api.Fetch, api.InboxRequest{ID: sent.ID}))
	add(try(p, api.Search, api.SearchRequest{Query: "plan", AllProjects: true}))
	add(try(p, api.GetThread, api.ThreadRequest{Thread: sent.Thread}))
	add(try(p, api.ResolveThread, api.ThreadRequest{Thread: sent.Thread}))
	add(try(p, api.Receipts, api.ReceiptsRequest{ID: sent.ID}))
	add(try(p, api.Receipts, api.ReceiptsRequest{}))
	add(try(p, api.GetAttachment, api.AttachmentRequest{Message: sent.ID}))
	return all.String()
}

func TestOtherRecipientsNeverSeeBCC(t *testing.T) {
	w := newWorld(t)
	ana, raj, kim := w.manual(app, "ana"), w.manual(app, "raj"), w.manual(app, "kim")
	hidden, blind := w.manual("/src/hidden", "hidden"), w.manual(app, "blind")
	sent := must(ana, api.Send, api.SendRequest{To: []string{"raj"}, CC: []string{"kim"}, BCC: []string{"hidden", "blind"}, Body: "plan"})
	listed(t, "the blind copy", bodies(hidden.fetch()), "plan")
	hidden.markRead(sent.ID)
	listed(t, "a follow-up's recipients", recipients(ana.reply(sent.ID, "plan, part two")), "raj", "kim")

	for _, p := range []party{raj, kim, blind, w.manual(app, "bystander"), w.script(app)} {
		seen := everythingAbout(p, sent)
		mentions(t, seen, "plan", "raj", "kim")
		equal(t, p.name()+" sees the blind recipient", strings.Contains(seen, "hidden"), false)
	}
	listed(t, "the sender's view", ana.message(sent.ID).BCC, "hidden", "blind")
	listed(t, "a blind recipient's", blind.message(sent.ID).BCC, "blind")
}

func TestBlindCopiesAloneAreNoBroadcast(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	w.manual(lib, "kim")
	sent := must(ana, api.Send, api.SendRequest{BCC: []string{"kim"}, Body: "quietly"})
	equal(t, "project", sent.Project.Key, app)
	ana.reply(sent.ID, "more")
	listed(t, "a bystander's mail", raj.unread())
}

func TestMailThatIsHeldBackNeverReachesItsRecipient(t *testing.T) {
	for _, policy := range []api.Policy{api.Hold, api.Refuse} {
		for audience, to := range map[string][]string{"alone": {"raj"}, "with another": {"raj", "kim"}, "broadcast": nil} {
			t.Run(string(policy)+"/"+audience, func(t *testing.T) {
				w := newWorld(t)
				ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
				w.manual(app, "kim")
				raj.setInbound(policy)
				sent := must(ana, api.Send, api.SendRequest{
					To: to, Subject: "SECRET", Body: "SECRET plan", Attachments: []api.File{{Name: "SECRET.txt"}}, KeepRefused: true,
				})
				mentions(t, everythingAbout(ana, sent), "SECRET")
				equal(t, "leaked", strings.Contains(everythingAbout(raj, sent), "SECRET"), false)
				refused(raj, api.Send, api.SendRequest{ReplyTo: sent.ID, Body: "what?"}, api.NotFound)
				listed(t, "marked", raj.markRead(sent.ID).Unknown, sent.ID)
			})
		}
	}
}

func TestThreadHidesTheSubjectOfARefusedMessage(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	raj.setInbound(api.Refuse)
	must(ana, api.Send, api.SendRequest{To: []string{"raj"}, Thread: "work", Subject: "SECRET", Body: "plan", KeepRefused: true})
	raj.setInbound(api.Accept)
	seen := everythingAbout(raj, must(ana, api.Send, api.SendRequest{To: []string{"raj"}, Thread: "work", Body: "open plan"}))
	mentions(t, seen, "open plan")
	equal(t, "leaked", strings.Contains(seen, "SECRET"), false)
}

func TestPrivacyFollowsTheThread(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, bob := w.manual(app, "ana"), w.manual(app, "bob")
	private := func(p party, req api.SendRequest) bool {
		req.Body = "text"
		return p.message(must(p, api.Send, req).ID).NoSlack
	}
	first := must(ana, api.Send, api.SendRequest{To: []string{"bob"}, Subject: "PRIVATE", Thread: "plans", NoSlack: true}).ID
	equal(t, "a reply", private(bob, api.SendRequest{ReplyTo: first}), true)
	equal(t, "in the thread by name", private(bob, api.SendRequest{Thread: "plans"}), true)
	equal(t, "a reply that moves to another thread", private(bob, api.SendRequest{ReplyTo: first, Thread: "moved"}), true)
	equal(t, "what follows it there", private(ana, api.SendRequest{Thread: "moved"}), true)
	equal(t, "a replacement", private(ana, api.SendRequest{Replaces: first, Thread: "new"}), true)
	equal(t, "other mail", private(bob, api.SendRequest{To: []string{"ana"}}), false)

	slack := party{w, w.engine, api.Caller{Via: api.ViaSlack}}
	posted := must(slack, api.Send, api.SendRequest{To: []string{"bob"}, Body: "go", NoSlack: true}).ID
	equal(t, "an answer to what was written in Slack", private(bob, api.SendRequest{ReplyTo: posted}), false)
}

func TestPrivacyFollowsTheThreadToAnotherMachine(t *testing.T) {
	laptop, devbox := twoMachines(t)
	ana, bob := laptop.manual(shop, "ana"), devbox.manual(shop, "bob")
	exchange(laptop, devbox)
	for _, private := range []bool{false, true} {
		must(ana, api.Send, api.SendRequest{To: []string{"bob@devbox"}, Subject: "plans", NoSlack: private})
		exchange(laptop, devbox)
		reply := bob.reply(bob.fetch()[0].ID, "yes")
		equal(t, "the reply is private", bob.message(reply.ID).NoSlack, private)
	}
}
