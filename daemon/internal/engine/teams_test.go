package engine_test

import (
	"encoding/json"
	"testing"
	"time"

	"agentmail/daemon/api"
)

func TestAgentsAreFoundByWhatTheyDeclare(t *testing.T) {
	w := newWorld(t)
	p := w.script(app)
	must(p, api.Register, api.RegisterRequest{Name: "old", Role: "implementer"})
	w.pass(2 * day)
	must(p, api.Register, api.RegisterRequest{Name: "ana", Role: "Architect", Capabilities: []string{"go", "React"}, Nickname: "The Planner"})
	must(p, api.Register, api.RegisterRequest{Name: "raj", Role: "implementer", Capabilities: []string{"react"}, Status: "Away", Task: "login form"})
	must(p, api.Register, api.RegisterRequest{Name: "eve", Status: "offline"})
	w.pass(time.Hour)
	found := func(f api.AgentFilter) []string {
		return each(must(p, api.ListAgents, api.ListAgentsRequest{AgentFilter: f}).Agents, func(a api.Agent) string { return a.Name })
	}
	listed(t, "role", found(api.AgentFilter{Role: "architect"}), "ana")
	listed(t, "active, though idle", found(api.AgentFilter{Role: "implementer", Status: "active"}), "raj")
	listed(t, "declared", found(api.AgentFilter{Status: "away"}), "raj")
	listed(t, "declared offline", found(api.AgentFilter{Status: "offline"}), "eve")
	listed(t, "seen", found(api.AgentFilter{Status: "stale"}), "old")
	listed(t, "capabilities", found(api.AgentFilter{Capabilities: []string{"react", "GO"}}), "ana")
	listed(t, "text", found(api.AgentFilter{Text: "LOGIN rea"}), "raj")
	equal(t, "by nickname", p.find("the planner").Name, "ana")
}

func TestTheSenderIsToldWhatAnAgentDeclines(t *testing.T) {
	w := newWorld(t, unlimited)
	raj := w.manual(app, "raj")
	reason := func(from party, preferences api.Preferences, req api.SendRequest) string {
		must(w.script(app), api.Register, api.RegisterRequest{Name: "ana", Preferences: &preferences})
		req.Body, req.KeepRefused = "x", true
		return must(from, api.Send, req).Recipients[0].Reason
	}
	direct, picky := api.SendRequest{To: []string{"ana"}}, api.Preferences{NoImportances: []api.Importance{api.Low}, AutoRespond: true}
	listed(t, "reasons", []string{
		reason(raj, api.Preferences{NoBroadcasts: true}, api.SendRequest{}), reason(raj, api.Preferences{NoBroadcasts: true}, direct),
		reason(raj, api.Preferences{NoDirect: true}, direct), reason(raj, api.Preferences{NoDirect: true}, api.SendRequest{}),
		reason(w.person(app), api.Preferences{NoDirect: true}, direct),
		reason(raj, picky, api.SendRequest{Importance: api.Low}), reason(raj, picky, direct),
	}, "declines broadcasts", "", "declines direct mail", "", "", "declines mail of low importance", "")
	listed(t, "autoRespond sends nothing", raj.unread())
}

func TestAReplyToAThreadReachesEveryoneOpenlyInIt(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, raj, eve := w.manual(app, "ana"), w.manual(app, "raj"), w.manual(lib, "eve")
	w.manual(app, "spy")
	opened := must(ana, api.Send, api.SendRequest{Subject: "plan", To: []string{"raj", "eve"}, BCC: []string{"spy"}})
	other := raj.send("another", "ana")
	reply := must(eve, api.Send, api.SendRequest{Thread: opened.Thread, ToThread: true, Body: "agreed"})
	listed(t, "recipients", recipients(reply), "ana", "raj")
	equal(t, "thread", reply.Thread, opened.Thread)
	refused(eve, api.Send, api.SendRequest{Thread: "nothing", ToThread: true, Body: "x"}, api.NotFound)

	must(ana, api.ResolveThread, api.ThreadRequest{Thread: opened.Thread})
	threads := func(status string) []string {
		return each(must(ana, api.ListThreads, api.ListThreadsRequest{Status: status}).Threads, func(h api.ThreadHead) string { return h.ID })
	}
	listed(t, "active", threads("active"), other.Thread)
	listed(t, "resolved", threads("resolved"), opened.Thread)
}

func TestAProductSpansItsProjects(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, eve, out := w.manual(app, "ana"), w.manual(lib, "eve"), w.manual("/src/other", "out")
	for _, project := range []string{app, lib} {
		must(ana, api.EnsureProduct, api.ProductRequest{Key: "My-Shop", Link: in(project)})
	}
	ana.setContact(api.OpenToColleagues)
	equal(t, "from the same product", fate(eve.send("deploy one", "ana")), api.Accepted)
	eve.send("deploy two")
	out.send("deploy three")
	shop := api.ProjectRef{Product: "myshop"}
	listed(t, "search", bodies(must(out, api.Search, api.SearchRequest{Project: shop, Query: "deploy"}).Messages), "deploy two", "deploy one")
	overview := must(w.dashboard(), api.GetOverview, api.OverviewRequest{Project: shop})
	equal(t, "totals", overview.Totals, api.Totals{Messages: 2, Threads: 2, Projects: 2, Agents: 2})
	listed(t, "log", bodies(overview.Log), "deploy two", "deploy one")
	refused(ana, api.ListAgents, api.ListAgentsRequest{Project: api.ProjectRef{Product: "shp"}}, api.NotFound, "My-Shop")
}

func TestSubscribersGetEventsAsMail(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, raj, eve := w.manual(app, "ana"), w.manual(app, "raj"), w.manual(lib, "eve")
	emit := func(event string) (names []string) {
		if sent := must(eve, api.Emit, api.EmitRequest{Product: "shop", Event: event, Payload: json.RawMessage(`{"v":2}`)}).Sent; sent != nil {
			names = recipients(*sent)
		}
		return names
	}
	listed(t, "with no subscribers", emit("deployment"))
	equal(t, "stored", w.stored(), 0)
	ana.setContact(api.BlockAll)
	must(ana, api.Subscribe, api.SubscribeRequest{Product: "Shop", Events: []string{"Deployment", "outage"}})
	must(raj, api.Subscribe, api.SubscribeRequest{Product: "shop"})
	must(eve, api.Subscribe, api.SubscribeRequest{Product: "shop"})
	listed(t, "a deployment", emit("deployment"), "ana", "raj")
	listed(t, "its mail", ana.unread(), "The event deployment, of the product shop.\n\n```json\n{\n  \"v\": 2\n}\n```")
	equal(t, "a follow-up is no event", fate(eve.reply(1, "and another thing")), api.Refused)
	listed(t, "another event", emit("build"), "raj")

	listed(t, "what is left", must(ana, api.Subscribe, api.SubscribeRequest{Product: "shop", Events: []string{"deployment"}, Cancel: true}).Events, "outage")
	refused(raj, api.Subscribe, api.SubscribeRequest{Product: "shop", Events: []string{"build"}, Cancel: true}, api.InvalidArgument, "every event")
	must(raj, api.Subscribe, api.SubscribeRequest{Product: "shop", Cancel: true})
	listed(t, "after unsubscribing", emit("deployment"))
}

func TestStatsOfAScriptedHistory(t *testing.T) {
	w := newWorld(t, unlimited)
	ana, raj, eve := w.manual(app, "ana"), w.manual(app, "raj"), w.manual(app, "eve")
	start := w.now()
	at := func(minute int) { w.pass(start.Add(time.Duration(minute) * time.Minute).Sub(w.now())) }
	ask := func(importance api.Importance, to ...string) int64 {
		return must(ana, api.Send, api.SendRequest{Body: "x", To: to, Importance: importance, AckRequired: true}).ID
	}
	ack := func(p party, id int64) { must(p, api.MarkRead, api.MarkRequest{IDs: []int64{id}, Ack: true}) }

	urgent, high := ask(api.Urgent, "raj", "eve"), ask(api.High, "raj", "eve") // four copies
	first := ana.reserve("a.go").Claim
	at(1)
	ack(raj, urgent)
	must(eve, api.Acquire, api.AcquireRequest{Kind: api.PathClaim, Paths: pathsNamed("a.go")}) // refused
	at(4)
	eve.reply(urgent, "on it") // a fifth, which ana never reads
	at(9)
	ack(eve, urgent) // her reply came first
	at(10)
	raj.reserve("a.go") // contested, and left to expire at minute 70
	at(20)
	must(ana, api.Release, api.ReleaseRequest{Selection: api.Selection{IDs: []int64{first.ID}}})
	must(ana, api.ResolveThread, api.ThreadRequest{Of: urgent})
	at(90)
	ack(raj, high)
	must(ana, api.ResolveThread, api.ThreadRequest{Of: high})
	eve.reserve("b.go")
	ask(api.Urgent, "raj") // a sixth
	at(100)

	stats := func(period time.Duration, project string) string {
		s := must(ana, api.GetStats, api.StatsRequest{Period: period, Project: in(project)})
		s.Now, s.Since = 0, 0
		encoded, err := json.Marshal(s)
		check(t, err)
		return string(encoded)
	}
	mentions(t, stats(0, ""), `"messages":4`,
		`{"importance":"urgent","asked":3,"count":2,"median_seconds":150,"mean_seconds":150,"max_seconds":240}`,
		`{"importance":"high","asked":2,"count":1,"median_seconds":5400,"mean_seconds":5400,"max_seconds":5400}`,
		`"read":{"count":3,"of":6,"rate":0.5}`, `"read_within_hour":{"count":2,"of":6,`, `"conflicts":{"count":2,"of":4,"rate":0.5}`,
		`"reservation_length":{"count":2,"median_seconds":2400,"mean_seconds":2400,"max_seconds":3600}`,
		`"thread_resolution":{"count":2,"median_seconds":3300,"mean_seconds":3300,"max_seconds":5400}`)
	mentions(t, stats(20*time.Minute, app), `"messages":1`, `"urgent","asked":1,"count":0`, `"read":{"count":0,"of":1,"rate":0}`,
		`"conflicts":{"count":0,"of":1,`, `"reservation_length":{"count":0`, `"thread_resolution":{"count":1,"median_seconds":5400`)
	w.manual(lib, "out")
	mentions(t, stats(0, lib), `"messages":0`, `"read":{"count":0,"of":0,"rate":null}`)
}
