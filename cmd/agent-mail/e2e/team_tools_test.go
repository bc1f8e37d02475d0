package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// repository returns the user in a new git repository.
func (u *user) repository(name string) *user {
	u.t.Helper()
	wantSame(u.t, "git init", u.exec("", "git", "init", "-q", u.Path(name)).status, 0)
	return u.in(u.Path(name))
}

func TestTeamTaskAssignment(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	lead, worker := u.serve("coordinator"), u.serve("implementer")

	task := lead.do("sendMessage", `{"from":"coordinator","to":"implementer","subject":"Export to CSV","type":"task","priority":"high",
		"body":{"text":"The columns are in the spec.","files":["/docs/csv.md"]}}`).has("deliveries.#.agent", `["implementer"]`).at("id")
	worker.do("getInbox", `{}`).has("messages.0.[id,from,type,priority]", `["`+task+`","coordinator","task","high"]`,
		"messages.0.body.text", "The columns are in the spec.\n\nFiles:\n- /docs/csv.md").sets("untrusted")
	worker.do("replyToMessage", `{"messageId":"msg-`+task+`","body":{"text":"On it."}}`).has("threadId", task)
	held := worker.do("reserveFile", `{"agentId":"implementer","path":"/src/feature-x/","purpose":"create","mode":"exclusive"}`).sets("expiresAt").at("id")
	lead.do("checkReservation", `{"path":"/src/feature-x/csv.ts"}`).has("[status,agentId,id,purpose]", `["active","implementer","`+held+`","create"]`)
	wantIn(t, u.try("check", "src/feature-x/csv.ts").errs, "claimed by implementer")
	worker.do("sendMessage", `{"to":"coordinator","subject":"CSV is in","type":"update","body":{"text":"Please review."}}`)
	lead.fails("releaseReservation", `{"reservationId":"`+held+`"}`, "FORBIDDEN")
	worker.do("releaseReservation", `{"reservationId":"`+held+`"}`).has("released", "1", "reservations.0.status", "released")

	lead.do("getInbox", `{}`).has("messages.#.subject", `["Re: Export to CSV","CSV is in"]`, "messages.1.type", "update")
	lead.do("getInbox", `{}`).has("messages", "[]")
	lead.do("checkReservation", `{"path":"/src/feature-x/csv.ts"}`).has("@this", `{"status":"none"}`)
}

func TestTeamParallelDevelopment(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	lead, a, b := u.serve("coordinator"), u.serve("agent-a"), u.serve("agent-b")

	lead.do("sendMessage", `{"from":"coordinator","to":"broadcast","subject":"Who takes what","body":{"text":"A has the UI, B the API."}}`).
		has("deliveries.#.agent", `["agent-a","agent-b"]`)
	a.do("reserveFile", `{"agentId":"agent-a","path":"/src/ui/","purpose":"create","mode":"exclusive"}`)
	b.do("reserveFile", `{"agentId":"agent-b","path":"/src/api/","purpose":"create","mode":"exclusive"}`)
	b.fails("reserveFile", `{"path":"/src/ui/menu.ts"}`, "FILE_RESERVATION_CONFLICT", "agent-a")
	for _, reader := range []mailboxClient{a, b} {
		reader.do("reserveFile", `{"path":"/src/types.ts","purpose":"read","mode":"shared","expiresIn":1800}`).has("mode", "shared")
	}
	lead.do("checkReservation", `{"path":"$P/src/types.ts"}`).has("agentId", "agent-a", "others.#.agentId", `["agent-b"]`)

	thread := lead.do("createThread", `{"subject":"The wire format","participants":["agent-a","agent-b"]}`).
		has("participants", `["coordinator","agent-a","agent-b"]`).at("id")
	a.do("replyToThread", `{"threadId":"`+thread+`","body":{"text":"JSON, please."}}`).has("deliveries.#.agent", `["coordinator","agent-b"]`)
	b.do("getInbox", `{}`).has("messages.#.from", `["coordinator","coordinator","agent-a"]`, "messages.0.to", `["broadcast"]`, "messages.2.threadId", thread)
	b.do("resolveThread", `{"threadId":`+thread+`}`).has("status", "resolved")
	wantIn(t, u.run("threads", "list", "--status", "resolved"), "The wire format")
}

// One connection may speak for several agents, as the manual's scripts do.
func TestTeamEmergencyHotfix(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	fixer, crew := u.serve("hotfix-agent"), u.serve("agent-a", "agent-b")
	crew.do("reserveFile", `{"agentId":"agent-a","path":"/src/","metadata":{"notes":"a wide rename"},"purpose":"refactor"}`).has("purpose", "refactor: a wide rename")
	other := crew.do("reserveFile", `{"agentId":"agent-b","path":"/docs/a.md"}`).has("agentId", "agent-b").at("id")
	crew.do("reserveFile", `{"agentId":"agent-b","path":"/docs/b.md"}`)
	const critical = `{"agentId":"hotfix-agent","path":"/src/critical-module.ts","purpose":"edit","mode":"exclusive"}`
	fixer.fails("reserveFile", critical, "FILE_RESERVATION_CONFLICT", "agent-a")

	alarm := fixer.do("sendMessage", `{"to":"broadcast","subject":"🚨 Checkout is down","priority":"urgent","body":{"text":"Let go of your files."}}`).at("id")
	crew.do("getInbox", `{"agentId":"agent-b"}`).has("messages.0.[subject,priority]", `["🚨 Checkout is down","urgent"]`)
	crew.do("replyToMessage", `{"messageId":"`+alarm+`","from":"agent-b","body":{"text":"Stopping."}}`)
	crew.do("releaseReservation", `{"reservationId":"`+other+`"}`).has("released", "1")
	for _, id := range []string{"agent-a", "agent-b"} {
		crew.do("releaseAllReservations", `{"agentId":"`+id+`"}`).has("reservations.#.agentId", `["`+id+`"]`)
	}
	fixer.do("reserveFile", critical).has("status", "active", "path", "/src/critical-module.ts")
	fixer.do("sendMessage", `{"to":"broadcast","subject":"✓ Checkout is back","priority":"high","body":{"text":"Carry on."}}`).has("deliveries.#", "2")
	crew.do("getInbox", `{"agentId":"agent-b"}`).has("messages.#.subject", `["✓ Checkout is back"]`)
}

func TestTeamTroubleshooting(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	me, picky := u.serve("coordinator"), u.serve()
	me.do("ping", `{}`).has("status", "ok")
	const policy = `{"acceptsDirectMessages":true,"acceptsBroadcasts":false,"priority":["urgent","high","normal"],"autoRespond":true}`
	picky.do("registerAgent", `{"agent":{"id":"architect-1","name":"The Architect","role":"architect","capabilities":["design","go"],"contactPolicy":`+policy+`,"status":"active"}}`)
	me.do("getAgent", `{"id":"architect-1"}`).has("contactPolicy", policy, "[name,role,status]", `["The Architect","architect","active"]`)
	me.do("listAgents", `{"capability":"Design","status":"active"}`).has("agents.#.id", `["architect-1"]`)
	me.fails("getAgent", `{"id":"architect-2"}`, "AGENT_NOT_REGISTERED", "architect-1")
	me.fails("registerAgent", `{"agent":{"contactPolicy":{"priority":["asap"]}}}`, "INVALID_ARGUMENT", "urgent")
	me.fails("sendMessage", `{"to":"architect-1","priority":"low","body":{"text":"Lunch?"}}`, "CONTACT_BLOCKED", "low importance")
	sent := me.do("sendMessage", `{"to":"broadcast","body":{"text":"Lunch?"}}`).has("deliveries.0.status", "refused")
	wantIn(t, sent.at("deliveries.0.outlook"), "will not see it")

	picky.do("reserveFile", `{"path":"/src/auth/login.ts","expiresIn":3600}`)
	me.do("reserveFile", `{"path":"/README.md"}`)
	owner := me.do("checkReservation", `{"path":"/src/auth/login.ts"}`).has("status", "active").at("agentId")
	me.do("sendMessage", `{"to":"`+owner+`","subject":"login.ts","body":{"text":"May I have it next?"}}`)
	picky.do("getInbox", `{}`).has("messages.#.subject", `["login.ts"]`)
	me.do("getInbox", `{}`).has("messages", "[]") // autoRespond sends nothing

	me.do("auditReservations", `{"status":"stale"}`).has("released", "0", "reservations", "[]")
	check(t, picky.Close())
	me.do("getAgent", `{"id":"architect-1"}`).has("status", "offline")
	wantIn(t, u.run("reservations", "audit"), "[stale] /src/auth/login.ts", "[active] /README.md")
	me.do("auditReservations", `{"status":"stale"}`).has("released", "1", "reservations.#.path", `["/src/auth/login.ts"]`)
	me.do("auditReservations", `{}`).has("reservations.#.path", `["/README.md"]`)
}

func TestTheThreeToolSetsShareMailAndClaims(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	session, box, team := u.mcp(), u.mailboxOverStdio("mailbox").register("BlueLake"), u.serve("builder")
	name := session.name()

	first := team.do("sendMessage", `{"to":"BlueLake","subject":"Tokens","body":{"text":"Who has auth?"}}`).at("id")
	box.as("BlueLake", "fetch_inbox", ``).has("messages.0.body_md", "Who has auth?")
	second := box.do("reply_message", fmt.Sprintf(`{"project_key":"$P","sender_name":"BlueLake","message_id":%s,"body_md":"Asking.","cc":[%q]}`, first, name)).at("id")
	session.call("check_inbox", `{}`, "BlueLake", "Asking.")
	session.call("send_mail", `{"reply_to":"`+second+`","message":"I do."}`)
	team.do("replyToThread", `{"threadId":"`+first+`","body":{"text":"Thanks, both."}}`).has("deliveries.#", "2")
	session.call("check_inbox", `{}`, "Thanks, both.")
	box.as("BlueLake", "fetch_inbox", ``).has("messages.#.body_md", `["Thanks, both.","I do.","Who has auth?"]`, "messages.0.thread_id", first)

	session.call("claim_path", `{"path":"src/auth/**"}`)
	team.fails("reserveFile", `{"path":"/src/auth/login.ts"}`, "FILE_RESERVATION_CONFLICT", name)
	box.as("BlueLake", "file_reservation_paths", `"paths":["src/auth/login.ts","docs/auth.md"]`).has("conflicts.#.path", `["src/auth/login.ts"]`)
	team.do("checkReservation", `{"path":"/src/auth/login.ts"}`).has("agentId", name, "others.0.[agentId,status]", `["BlueLake","contested"]`)
	team.fails("reserveFile", `{"path":"/docs/"}`, "FILE_RESERVATION_CONFLICT", "BlueLake")
	team.do("reserveFile", `{"path":"/web/"}`)
	session.refuses("claim_path", `{"path":"web/app.ts"}`, "FILE_RESERVATION_CONFLICT", "builder")
	box.as("BlueLake", "file_reservation_paths", `"paths":["web/*.ts"]`).has("conflicts.#", "1")
}

func TestAnEventIsAnnouncedInAnotherRepository(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	emitter, web := u.repository("api").serve("releaser"), u.repository("web")
	w, listener := web.window("claude"), web.serve("listener")
	w.prompt("s1")
	w.run("events", "subscribe", "--product", "user-service", "--events", "deployment")
	listener.do("subscribeToEvents", `{"productId":"user-service","events":["breaking_change","deployment"]}`).has("events", `["breaking_change","deployment"]`)

	emitter.do("emitEvent", `{"productId":"user-service","event":"lunch"}`).has("deliveries", "[]")
	emitter.do("emitEvent", `{"productId":"user-service","event":"deployment","payload":{"version":"PEER-2.3"}}`).has("deliveries.#", "2")
	notice := w.prompt("s1")
	wantIn(t, notice, `1 unread message from "releaser"`)
	wantNotIn(t, notice, "PEER", "deployment")
	w.mcp().call("check_inbox", `{}`, "[user-service] deployment", `"version": "PEER-2.3"`)
	listener.do("getInbox", `{}`).has("messages.#.type", `["event"]`)

	listener.do("unsubscribeFromEvents", `{"productId":"user-service"}`).has("events", "[]")
	emitter.do("emitEvent", `{"productId":"user-service","event":"breaking_change"}`).has("deliveries", "[]")
}

// No shell expands the ~, and no other process has the variables.
func TestTheTeamClientConfiguration(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start")
	configured := u.with("AGENT_MAIL_DB_PATH=~/.agent-mail/data.db", "AGENT_MAIL_ARCHIVE_PATH=~/.agent-mail/archive/")
	a, b := configured.serve("agent-a"), configured.serve("agent-b")
	a.do("sendMessage", `{"to":"agent-b","body":{"text":"Same store?"}}`)
	b.do("getInbox", `{}`).has("messages.#.body.text", `["Same store?"]`)

	_, err := os.Stat(u.Path(".agent-mail", "data.db"))
	check(t, err)
	strays, err := os.ReadDir(u.cwd)
	check(t, err)
	wantSame(t, "files in the project", len(strays), 0)
	wantIn(t, configured.run("who"), "agent-a")
	wantNotIn(t, u.run("who", "--all"), "agent-a")
}

func TestTheTeamToolsOverHTTP(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start")
	c := u.mailboxOverHTTP("/mcp?tools=team&project="+u.cwd, addedHeaders{})
	c.do("registerAgent", `{"agent":{"id":"remote-a"}}`).has("project", "$P")
	c.do("reserveFile", `{"agentId":"remote-a","path":"/src/a.ts"}`)
	c.do("checkReservation", `{"path":"/src/a.ts"}`).has("agentId", "remote-a")
	wantIn(t, u.run("claims"), "src/a.ts — remote-a")
}

func TestTheTeamToolList(t *testing.T) {
	t.Parallel()
	answers := newUser(t).pipeMCP("team", mcpGreeting, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
	list, instructions := answers["1"][0].Get("result"), answers["hello"][0].Get("result.instructions").Str
	if len(list.Raw) > 10_000 || len(instructions) >= 1000 {
		t.Errorf("the list takes %d bytes and the instructions %d", len(list.Raw), len(instructions))
	}
	wantIn(t, instructions[:250], "sendMessage", "getInbox", "untrusted")
	wantNotIn(t, list.Raw, "$ref", "anyOf", "oneOf", `"additionalProperties":false`)

	var visit func(name string, schema gjson.Result)
	visit = func(name string, schema gjson.Result) {
		wantSame(t, "the type of "+name+" is one word", schema.Get("type").Type, gjson.String)
		wantSame(t, name+" has items", schema.Get("items.type").Exists(), schema.Get("type").Str == "array")
		for property, inner := range schema.Get("properties").Map() {
			visit(name+"."+property, inner)
		}
	}
	var readers []string
	for _, tool := range list.Get("tools").Array() {
		visit(tool.Get("name").Str, tool.Get("inputSchema"))
		if tool.Get("annotations.readOnlyHint").Bool() {
			readers = append(readers, tool.Get("name").Str)
		}
	}
	wantSame(t, "the read-only tools", strings.Join(readers, " "), "checkReservation getAgent listAgents ping")
}

func TestInstallOffersTheTeamTools(t *testing.T) {
	u := installUser(t, installFolders())
	original := installSnapshot(u)
	installRun(u, "--tools", "team")
	for _, h := range installTargets {
		wantIn(t, strings.Join(installedServer(u, h), " "), " --tools team")
		if h.approvals != "" {
			wantIn(t, installRead(u, h.approvals), "sendMessage", "getInbox", "reserveFile")
			wantNotIn(t, installRead(u, h.approvals), "send_mail")
		}
	}
	u.run("uninstall")
	installWantTree(u, "after uninstall", original)
}
