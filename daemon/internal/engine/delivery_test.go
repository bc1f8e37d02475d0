package engine_test

import (
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

func TestBroadcastWaitsForLateArrivalsUntilFetched(t *testing.T) {
	w := newWorld(t)
	stale := w.manual(app, "stale")
	w.pass(day)
	ana, abroad := w.manual(app, "ana"), w.manual(lib, "abroad")
	w.prompted(app, "away").exit()
	listed(t, "recipients", recipients(ana.send("hi")))

	listed(t, "a new agent", w.manual(app, "new").unread(), "hi")
	listed(t, "a resumed one", w.prompted(app, "away").unread(), "hi")
	w.person(app).fetch() // an onlooker is no recipient
	listed(t, "one that was stale", bodies(stale.fetch()), "hi")

	listed(t, "one after the fetch", w.manual(app, "late").unread())
	listed(t, "the sender", ana.unread())
	listed(t, "another project", abroad.unread())
}

func TestTimeToLive(t *testing.T) {
	w := newWorld(t, func(s *configs.Settings) { s.DefaultTTL = time.Hour })
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	send := func(body string, ttl *time.Duration, to ...string) api.Sent {
		return must(ana, api.Send, api.SendRequest{Body: body, TTL: ttl, To: to})
	}
	equal(t, "a zero TTL", send("never", new(time.Duration(0)), "raj").Recipients[0].Disposition, api.Expired)
	short, read := send("short", new(time.Minute), "raj"), send("read", new(time.Minute), "raj")
	send("to all", new(time.Minute))
	send("default", nil, "raj")
	raj.markRead(read.ID)

	w.pass(time.Minute - time.Millisecond)
	listed(t, "just before", raj.unread(), "short", "to all", "default")
	w.pass(time.Millisecond)
	listed(t, "at expiry, with no sweep", raj.unread(), "default")
	listed(t, "a late arrival", w.manual(app, "kim").unread())
	listed(t, "receipts", ana.receipts(short.ID), "spooled", "raj expired")
	w.pass(time.Hour)
	listed(t, "history", bodies(must(raj, api.Peek, api.InboxRequest{}).Messages), "read")
}

func TestHoldAndRefuse(t *testing.T) {
	w := newWorld(t, func(s *configs.Settings) { s.HeldLimit = 2 })
	ana, p := w.manual(app, "ana"), w.prompted(app, "c")
	p.register("raj")
	p.setInbound(api.Hold)
	first := ana.send("1", "raj")
	equal(t, "outlook", first.Recipients[0].Outlook, api.WhenAccepted)
	ana.send("2", "raj")
	listed(t, "at the limit", ana.receipts(first.ID), "spooled", "raj held")
	ana.send("3", "raj")
	listed(t, "past the limit", ana.receipts(first.ID), "spooled", "raj held", "raj refused")
	equal(t, "held", must(p, api.Fetch, api.InboxRequest{}).Held, 2)
	equal(t, "notice", p.prompt("c").Mail, nil)

	p.setInbound(api.Accept)
	equal(t, "waiting", p.prompt("c").Mail.Count, 2)

	p.setInbound(api.Hold)
	ana.send("4", "raj")
	p.setInbound(api.Refuse)
	got := ana.spool("5", "raj").Recipients[0]
	equal(t, "disposition", got.Disposition, api.Refused)
	equal(t, "outlook", got.Outlook, api.Never)
	p.setInbound(api.Accept)
	listed(t, "mail", p.unread(), "2", "3")
}

func TestNewAgentsInboundPolicy(t *testing.T) {
	w := newWorld(t, func(s *configs.Settings) { s.InboundPolicy = "hold" })
	equal(t, "from the settings", w.window(app).me().Agent.Inbound, api.Hold)
	p := w.window(app)
	p.caller.Session.Inbound = api.Refuse
	equal(t, "from the session", p.me().Agent.Inbound, api.Refuse)
}

func TestReceiptsFollowAMessage(t *testing.T) {
	w := newWorld(t)
	ana, p := w.manual(lib, "ana"), w.prompted(app, "c")
	p.register("raj")
	sent := must(ana, api.Send, api.SendRequest{To: []string{"raj"}, Body: "hi", AckRequired: true})
	p.unread()
	listed(t, "after a peek", ana.receipts(sent.ID), "spooled")
	p.prompt("c")
	p.fetch()
	listed(t, "fetched mail is still unread", p.unread(), "hi")

	ack := api.MarkRequest{IDs: []int64{sent.ID, 99}, Ack: true}
	marked := must(p, api.MarkRead, ack)
	listed(t, "read, acknowledged", []int{marked.Read, marked.Acknowledged}, 1, 1)
	listed(t, "unknown", marked.Unknown, 99)
	equal(t, "acknowledged again", must(p, api.MarkRead, ack).Acknowledged, 0)
	listed(t, "receipts", ana.receipts(sent.ID), "spooled", "raj notified", "raj pushed", "raj read", "raj acknowledged")
	equal(t, "outbound", must(ana, api.Receipts, api.ReceiptsRequest{ID: sent.ID}).Outbound, "app")
}

func TestOnlookersMarkOnlyTheProjectsView(t *testing.T) {
	for name, onlooker := range map[string]func(*world, string) party{"person": (*world).person, "script": (*world).script} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			ana, p := w.manual(app, "ana"), w.prompted(app, "c")
			ana.send("one", "c")
			ana.send("two")
			look := onlooker(w, app)
			listed(t, "the project's mail", bodies(look.fetch()), "one", "two")
			equal(t, "marked", must(look, api.MarkRead, api.MarkRequest{All: true}).Read, 2)
			listed(t, "the project's mail, once marked", look.unread())
			equal(t, "waiting for the recipient", p.prompt("c").Mail.Count, 2)
		})
	}
}

func TestReplyToALabelGoesToThePerson(t *testing.T) {
	w := newWorld(t)
	ana, raj := w.manual(app, "ana"), w.manual(app, "raj")
	sent := must(w.script(app), api.Send, api.SendRequest{From: "ana", To: []string{"raj"}, Body: "it is me"})
	listed(t, "recipients", recipients(raj.reply(sent.ID, "is it?")), api.Overseer)
	listed(t, "the agent of that name", ana.unread())
}
