package engine_test

import (
	"fmt"
	"testing"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// dashboard is the person, who stands in no project.
func (w *world) dashboard() party { return party{w, w.engine, api.Caller{Via: api.ViaDashboard}} }

func (w *world) stranger() party {
	return party{w, w.engine, api.Caller{Via: api.ViaHTTP, Stranger: true}}
}

func in(project string) api.ProjectRef { return api.ProjectRef{Name: project} }

func (w *world) needs(project string) []string {
	w.t.Helper()
	return each(must(w.dashboard(), api.GetOverview, api.OverviewRequest{Project: in(project)}).Needs,
		func(n api.Need) string { return fmt.Sprintf("%s: %s [%s]", n.Kind, n.Text, n.Preview) })
}

func TestNeedsComeAndGo(t *testing.T) {
	w := newWorld(t)
	ana, raj, eve := w.manual(app, "ana"), w.manual(app, "raj"), w.manual(lib, "eve")
	eve.setInbound(api.Hold)
	question := ana.send("may I\n  drop the table?", api.Overseer)
	plain := ana.send("fyi", "raj")
	ack := must(ana, api.Send, api.SendRequest{To: []string{"raj"}, Subject: "review", AckRequired: true})
	ana.send("a broadcast is meant to wait")
	ana.send("for later", "eve")
	paths := []api.Path{{Checkout: app, Path: "a.go", Kind: api.FilePath}}
	claim := must(ana, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: paths}).Claim
	must(raj, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: paths})

	asked, turned, held := "overseer: ana wrote to you [may I drop the table?]", "conflict: raj was turned away from a.go, which ana holds []", "held: eve is holding 1 message [for later]"
	listed(t, "at once", w.needs(""), asked, turned, held)
	w.pass(11 * time.Minute)
	listed(t, "after unseen_after", w.needs(""), asked, turned, "overdue-ack: raj has not acknowledged a message from ana [review]",
		"unseen: raj has not seen 1 message; it has no session, and must ask for its mail [fyi]", held)
	listed(t, "in the other project", w.needs(lib), held)
	for _, need := range must(eve, api.GetOverview, api.OverviewRequest{}).Needs {
		equal(t, "a preview for an agent", need.Preview, "")
	}

	person := w.dashboard()
	person.reply(question.ID, "no")
	must(person, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{claim.ID}}, Authority: "me"})
	must(person, api.SetAttention, api.AttentionRequest{Name: "eve", Inbound: api.Refuse})
	raj.markRead(plain.ID)
	raj.reply(ack.ID, "fine")
	listed(t, "once dealt with", w.needs(""))

	w.pass(11 * time.Minute)
	equal(t, "ana has the answers unseen", len(w.needs("")), 1)
	w.pass(4 * day)
	listed(t, "days later", w.needs(""))
}

func TestAStoppedLoopIsOneNeed(t *testing.T) {
	w := newDaemonWorld(t, func(s *configs.Settings) { s.WakeBudget = 1 })
	peer, looping := w.manual(app, "ana"), w.prompted(app, "s1")
	for range 2 {
		peer.send("again", "s1")
		looping.hook("s1", api.AttendRequest{Moment: api.TurnEnd})
	}
	listed(t, "needs", w.needs(""), "stopped: "+looping.name()+" may be in a reply loop: mail kept it going 1 time, and no longer does until you prompt it []")
	looping.prompt("s1")
	listed(t, "after a prompt", w.needs(""))
}

func TestOverviewCountsTraffic(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, raj, eve := w.manual(app, "ana"), w.manual(app, "raj"), w.manual(lib, "eve")
	ana.send("too old for the volume", "raj")
	w.pass(24 * time.Hour)
	raj.reply(ana.send("one", "raj").ID, "two")
	w.pass(2 * time.Hour)
	must(eve, api.Send, api.SendRequest{Body: "across", To: []string{"ana"}, BCC: []string{"raj"}})
	must(w.script(lib), api.Send, api.SendRequest{Body: "built", From: "ci"})

	all := must(w.dashboard(), api.GetOverview, api.OverviewRequest{})
	equal(t, "totals", all.Totals, api.Totals{Messages: 5, Threads: 4, Projects: 2, Agents: 3, Needs: 2})
	listed(t, "routes", each(all.Routes, func(r api.Route) string {
		return fmt.Sprint(r.From, ">", r.To, " ", r.Count, r.Unverified, r.Broadcast)
	}),
		"ana>raj 2 false false", "ci>lib 1 true true", "eve>ana 1 false false", "raj>ana 1 false false")
	listed(t, "volume", each(all.Volume, func(h api.Hour) int { return h.Count }), append(make([]int, 21), 2, 0, 2)...)
	equal(t, "the last hour", all.Volume[23].Start, api.At(w.now()))
	equal(t, "ana's unread", all.Unread[ana.me().Agent.UID], 2)

	narrowed := must(w.dashboard(), api.GetOverview, api.OverviewRequest{Project: in(lib)})
	listed(t, "mail to or from lib", bodies(narrowed.Log), "built", "across")
	equal(t, "projects to choose from", len(narrowed.Projects), 2)
	unknown := must(w.dashboard(), api.GetOverview, api.OverviewRequest{Project: api.ProjectRef{Place: place("/src/new")}})
	equal(t, "a project with no history", unknown.Totals, api.Totals{})
	listed(t, "its log", bodies(unknown.Log))
}

func TestThreadsPageWithoutRepeatsOrGaps(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, raj := w.manual(app, "ana"), w.manual(lib, "raj")
	for i := range 7 {
		ana.send(fmt.Sprint("thread ", i+1), "raj")
	}
	for i := range 30 {
		raj.reply(2, fmt.Sprint("reply ", i))
	}
	raj.reply(5, "last")
	for _, project := range []string{"", app, lib} {
		var seen []string
		for page := (api.Window{Project: in(project), Limit: 2}); ; {
			list := must(w.dashboard(), api.ListThreads, api.ListThreadsRequest{Window: page})
			for _, head := range list.Threads {
				seen, page.Before = append(seen, fmt.Sprint(head.ID, "×", head.Count)), head.Last.ID
			}
			if !list.More {
				break
			}
		}
		listed(t, "threads of "+project, seen, "5×2", "2×31", "7×1", "6×1", "4×1", "3×1", "1×1")
	}
	earlier := must(w.dashboard(), api.GetThread, api.ThreadRequest{Of: 20, Before: 10, Limit: 2})
	listed(t, "an earlier page", bodies(earlier.Messages), "reply 0", "reply 1")
	equal(t, "more", earlier.More, true)
}

func TestStrangersShareALimitAndWakeNobody(t *testing.T) {
	w := newDaemonWorld(t)
	w.settings.RateLimit, w.settings.DuplicateWindow = 3, time.Minute
	w.engine.Configure(w.settings)
	idle := w.window(app)
	idle.caller.Session.WakeAddress, idle.caller.Session.Channel = "bell", api.ChannelAuthorized
	idle.prompt("s1")
	idle.hook("s1", api.AttendRequest{Moment: api.TurnEnd})
	from := func(label string) api.SendRequest {
		return api.SendRequest{Project: in(app), To: []string{"s1"}, From: label, Body: "wake up", Importance: api.Urgent, IdempotencyKey: "k"}
	}

	equal(t, "outlook", must(w.stranger(), api.Send, from("ci")).Recipients[0].Outlook, api.AtNextPrompt)
	equal(t, "wakes", len(must(w.script(app), api.TakeWakes, api.None{}).Wakes), 0)
	equal(t, "pushes", len(must(idle, api.TakePushes, api.PushRequest{}).Messages), 0)
	equal(t, "announced at a prompt", idle.prompt("s1").Mail.Unverified, true)
	equal(t, "extends a turn", idle.hook("s1", api.AttendRequest{Moment: api.TurnEnd}).Mail, nil)

	must(w.stranger(), api.Send, from("cron"))
	must(w.stranger(), api.Send, api.SendRequest{Project: in(app), Body: "a record", AuditTo: "x"})
	refused(w.stranger(), api.Send, from("another label"), api.RateLimited)
	trusted := must(w.script(app), api.Send, from("ci"))
	equal(t, "a stranger used up a script's key", trusted.Duplicate, "")
	equal(t, "its outlook", trusted.Recipients[0].Outlook, api.WakingNow)
}

func TestNotesLastUntilTheirTime(t *testing.T) {
	w := newWorld(t)
	p := w.script(app)
	must(p, api.PutNotes, api.PutNotesRequest{Notes: map[string]string{"kept": "1", "deleted": "2"}})
	must(p, api.PutNotes, api.PutNotesRequest{Notes: map[string]string{"brief": "3", "deleted": ""}, TTL: time.Hour})
	get := func() string {
		return fmt.Sprint(must(p, api.GetNotes, api.GetNotesRequest{Keys: []string{"kept", "deleted", "brief"}}))
	}
	equal(t, "notes", get(), "map[brief:3 kept:1]")
	w.pass(time.Hour)
	w.sweep()
	equal(t, "later", get(), "map[kept:1]")
}

func TestThePersonMayRepeatAnOrder(t *testing.T) {
	w := newWorld(t)
	ana := w.manual(app, "ana")
	for i, order := range []string{"stop", "go", "stop"} {
		must(w.dashboard(), api.Send, api.SendRequest{To: []string{"ana"}, Body: order, IdempotencyKey: fmt.Sprint(i)})
	}
	listed(t, "orders", ana.unread(), "stop", "go", "stop")
}

func TestEndedClaimsAreThoseThatEndedLast(t *testing.T) {
	w := newWorld(t)
	ana := w.manual(app, "ana")
	oldest := ana.claim("oldest.go").Claim.ID
	for range 200 {
		ana.release(ana.claim("brief.go").Claim.ID)
	}
	w.pass(time.Second)
	ana.release(oldest)
	ended := must(ana, api.ListClaims, api.ListClaimsRequest{Ended: true}).Claims
	equal(t, "the last of them", ended[len(ended)-1].ID, oldest)
}

func TestTrafficLeavesOutOurNotices(t *testing.T) {
	w := newWorld(t)
	ana, bob := w.manual(app, "ana"), w.manual(app, "bob")
	held := ana.claim("a.go").Claim.ID
	bob.claim("a.go")
	ana.release(held)
	ana.send("yours now", "bob")
	o := must(w.person(app), api.GetOverview, api.OverviewRequest{})
	equal(t, "messages stored", o.Totals.Messages, 2)
	listed(t, "senders", each(o.Routes, func(r api.Route) string { return r.From }), "ana")
	equal(t, "this hour's", o.Volume[len(o.Volume)-1].Count, 1)
}

func TestClaimsAreFoundByAPathHoweverItIsWritten(t *testing.T) {
	w := newWorld(t)
	ana := w.manual(app, "ana")
	ana.claim("**/*.sql")
	ana.claim("src/checkout/")
	for written, want := range map[string][]string{
		"Makefile": nil, "web/Makefile": nil, "/elsewhere/src/checkout/x.ts": nil, "db/1.sql": {"**/*.sql"}, "src": {"src/checkout"},
		"a/src/checkout/x.ts": {"src/checkout"}, "file://" + app + "/src/checkout/x.ts": {"src/checkout"}, "'./src//checkout/x.ts:3:1'": {"src/checkout"},
		"src/*/x.ts": {"src/checkout"}, app: {"**/*.sql", "src/checkout"},
	} {
		found := must(w.dashboard(), api.ListClaims, api.ListClaimsRequest{AllProjects: true, Covering: written}).Claims
		listed(t, written, each(found, func(k api.Claim) string { return k.Matching[0] }), want...)
	}
}
