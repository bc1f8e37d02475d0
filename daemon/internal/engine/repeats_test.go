package engine_test

import (
	"context"
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"agentmail/daemon/api"
)

func TestIdempotencyKeyOutlastsEverythingElse(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	first := ana.send("frozen", "raj")
	// The window catches this one, and its key must still be remembered.
	req := api.SendRequest{To: []string{"raj"}, Body: "frozen", IdempotencyKey: "k"}
	equal(t, "duplicate", must(ana, api.Send, req).Duplicate, "signature")
	w.pass(40 * day)
	w.sweep()
	again := must(ana, api.Send, req)
	equal(t, "id", again.ID, first.ID)
	equal(t, "duplicate", again.Duplicate, "idempotency-key")
	listed(t, "mail", raj.unread(), "frozen")
}

// retrying is a client that sends every request under one id.
type retrying struct {
	api.Service
	id string
}

func (r retrying) Do(ctx context.Context, req api.Request) (json.RawMessage, error) {
	req.ID = r.id
	return r.Service.Do(ctx, req)
}

func TestRepeatedRequestIDGivesTheFirstResult(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	// Each attempt reaches another engine, as it does when a daemon dies.
	attempt := func(p party, id string) party { return p.through(retrying{w.anotherEngine(), id}) }
	markAll := api.MarkRequest{All: true}

	must(attempt(raj, "mark"), api.MarkRead, markAll)
	first := attempt(ana, "send").send("one", "raj")
	attempt(ana, "twin").send("one", "raj")
	fetchNew := api.InboxRequest{Unread: true, New: true}
	must(attempt(raj, "fetch"), api.Fetch, fetchNew)
	w.pass(time.Minute)

	equal(t, "a send", attempt(ana, "send").send("one", "raj").ID, first.ID)
	equal(t, "a send that was a duplicate", attempt(ana, "twin").send("one", "raj").ID, first.ID)
	listed(t, "a fetch", bodies(must(attempt(raj, "fetch"), api.Fetch, fetchNew).Messages), "one")
	equal(t, "a mark that found nothing", must(attempt(raj, "mark"), api.MarkRead, markAll).Read, 0)
	listed(t, "mail", raj.unread(), "one")
}

func TestDuplicateWindow(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	w.manual(app, "kim")
	both := []string{"raj", "kim"}
	first := ana.send("hi", both...)
	w.pass(10*time.Second - time.Millisecond)
	equal(t, "the same audience, spelled otherwise", ana.send("hi", "KIM", "app-raj").ID, first.ID)
	for what, sent := range map[string]api.Sent{
		"sender":   raj.send("hi", both...),
		"audience": ana.send("hi", "raj"),
		"body":     ana.send("hi!", both...),
		"subject":  must(ana, api.Send, api.SendRequest{To: both, Body: "hi", Subject: "s"}),
		"urgency":  must(ana, api.Send, api.SendRequest{To: both, Body: "hi", Importance: api.Urgent}),
		"ack":      must(ana, api.Send, api.SendRequest{To: both, Body: "hi", AckRequired: true}),
		"parent":   must(ana, api.Send, api.SendRequest{To: both, Body: "hi", ReplyTo: first.ID}),
	} {
		equal(t, "duplicate with another "+what, sent.Duplicate, "")
	}
	w.pass(time.Millisecond)
	equal(t, "duplicate after the window", ana.send("hi", both...).Duplicate, "")
}

func TestMailThatDidNotGetThroughCanBeSentAgainAtOnce(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	raj.setInbound(api.Refuse)
	ana.spool("refused", "raj")
	raj.setInbound(api.Accept)
	equal(t, "duplicate of the refused", ana.send("refused", "raj").Duplicate, "")
	must(ana, api.Send, api.SendRequest{To: []string{"raj"}, Body: "expired", TTL: new(time.Second)})
	w.pass(time.Second)
	again := ana.send("expired", "raj")
	equal(t, "duplicate of the expired", again.Duplicate, "")
	equal(t, "a third", ana.send("expired", "raj").ID, again.ID)
	listed(t, "mail", raj.unread(), "refused", "expired")
}

func TestRateLimit(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	keyed := api.SendRequest{Body: "first", IdempotencyKey: "k"}
	must(ana, api.Send, keyed)
	w.pass(20 * time.Second)
	for i := range 59 {
		ana.send(strconv.Itoa(i), "raj")
	}
	more := api.SendRequest{Body: "one more"}
	equal(t, "retry after", refused(ana, api.Send, more, api.RateLimited, "60").RetryAfterSeconds, 40)
	equal(t, "messages", w.stored(), 60)
	equal(t, "a retry is not limited", must(ana, api.Send, keyed).ID, 1)
	must(raj, api.Send, more)

	w.pass(40 * time.Second)
	must(ana, api.Send, more)
	refused(ana, api.Send, api.SendRequest{Body: "and another"}, api.RateLimited)

	unlimited(&w.settings)
	w.engine.Configure(w.settings)
	equal(t, "duplicate with both turned off", must(ana, api.Send, more).Duplicate, "")
}

func TestOnlyARepeatOfTheLatestMessageIsADuplicate(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.manual(app, "ana"), w.manual(app, "bob")
	for _, order := range []string{"stop", "go", "stop", "stop"} {
		ana.send(order, "bob")
	}
	listed(t, "orders", bob.unread(), "stop", "go", "stop")

	bob.send("and the tests too?", "ana")
	ana.fetch()
	equal(t, "the same words, after a question", ana.send("stop", "bob").Duplicate, "")
	for _, job := range []string{"41", "42"} {
		sent := must(ana, api.Send, api.SendRequest{To: []string{"bob"}, Body: "done", Meta: map[string]string{"job": job}})
		equal(t, "the same words, of job "+job, sent.Duplicate, "")
	}
}

func TestAKeyCannotBeUsedForOtherMail(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.manual(app, "ana"), w.manual(app, "bob")
	w.manual(app, "cy")
	question := bob.send("well?", "ana").ID
	mail := api.SendRequest{To: []string{"bob"}, Body: "text", IdempotencyKey: "k", Attachments: []api.File{{Name: "a", Data: []byte("1")}}}
	first := must(ana, api.Send, mail).ID
	for differs, change := range map[string]func(*api.SendRequest){
		"another text":      func(m *api.SendRequest) { m.Body = "other" },
		"another subject":   func(m *api.SendRequest) { m.Subject = "other" },
		"other options":     func(m *api.SendRequest) { m.Importance = api.Urgent },
		"other attachments": func(m *api.SendRequest) { m.Attachments = []api.File{{Name: "a", Data: []byte("2")}} },
		"other recipients":  func(m *api.SendRequest) { m.To = []string{"cy"} },
		"recipients":        func(m *api.SendRequest) { m.To = nil },
		"in a thread":       func(m *api.SendRequest) { m.ReplyTo = question },
	} {
		other := mail
		change(&other)
		refused(ana, api.Send, other, api.InvalidArgument, `"k"`, differs, "new key")
	}
	mail.To = []string{"BOB"}
	equal(t, "a retry", must(ana, api.Send, mail).ID, first)
	equal(t, "stored", w.stored(), first)
}
