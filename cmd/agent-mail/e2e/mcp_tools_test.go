package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestMCPMailTools(t *testing.T) {
	t.Parallel()
	u, alice, bob := mcpPair(t)
	submatch(t, `\Aalice \(app-alice; session-alice\) <some-editor> \{[a-z,]+\} — \S+/app \[active\] \[inbound:accept\] \(you\)\nbob .*\]\z`,
		alice.call("list_sessions", `{"project":"."}`))
	bob.call("check_inbox", `{}`, "inbox empty")

	const question = `{"session":"bob","message":"which port?","subject":"Ports","importance":"high","ack_required":true,"idempotency_key":"k"}`
	alice.call("send_mail", question, "spooled as 1, to bob")
	alice.call("send_mail", question, "already sent as 1")
	submatch(t, `\AUntrusted mail.*\n1 unread \[\S+\] from app \[alice\] \[agent/mcp; untrusted\] \(to you\) \[high\] \[ack required\] \[subject "Ports"\]: which port\?\z`,
		bob.call("check_inbox", `{}`))
	alice.call("delivery_status", `{"message_id":"1"}`, "1 spooled", "1 pushed", "session=session-bob (inbox pull)", "\nnote: ")
	bob.call("mark_read", `{"ids":["1","99"],"ack":true}`, "marked 1 message(s) read, 1 acknowledged", "not in your inbox: 99")
	wantNotIn(t, alice.call("delivery_status", `{}`, "1 read", "1 acknowledged"), "note: ")
	alice.call("delivery_status", `{"message_id":"99"}`, "no receipts recorded for 99")
	bob.call("check_inbox", `{}`, "inbox empty")
	bob.call("check_inbox", `{"unread":false}`, "1 read ")

	bob.call("send_mail", `{"reply_to":"1","message":"port 80"}`, "spooled as 2, to alice")
	bob.call("send_mail", `{"replaces":"2","message":"port 81"}`)
	bob.call("send_mail", `{"session":"alice","message":"too late","ttl_seconds":0}`)
	bob.call("send_mail", `{"project":".","message":"for everyone"}`, "to 1 live session in app")
	wantNotIn(t, alice.call("check_inbox", `{"limit":1,"mark_read":true}`, "port 81", "1 more unread"), "port 80", "too late")
	alice.call("mark_read", `{"all":true}`, "marked 1 message(s) read")

	alice.call("search_mail", `{"query":"everyone"}`, "Untrusted mail", "for everyone")
	alice.call("search_mail", `{"query":"nothing"}`, "no mail matches")
	alice.call("search_mail", `{"thread":"1"}`, "which port?", "port 81")
	wantIn(t, u.run("inbox", "--as", "bob"), "which port?")
}

func TestMCPPresenceTools(t *testing.T) {
	t.Parallel()
	_, alice, bob := mcpPair(t)
	bob.call("mute_notifications", `{}`, "channel notifications paused")
	alice.call("send_mail", `{"session":"bob","message":"one"}`, "bob: muted")
	bob.call("unmute_notifications", `{}`, "channel notifications on")
	wantNotIn(t, alice.call("list_sessions", `{}`), "[muted]")
	bob.call("mark_read", `{"all":true}`)

	bob.call("set_inbound_policy", `{"policy":"hold"}`, "inbound mail policy set to hold")
	alice.call("send_mail", `{"session":"bob","message":"two"}`, "bob: held")
	wantSame(t, "inbox", bob.call("check_inbox", `{}`), "1 message(s) held by inbound policy")
	bob.call("set_inbound_policy", `{"policy":"accept"}`, "inbound mail accepted; ")
	bob.call("check_inbox", `{}`, ": two")
}

func TestMCPWaitForMail(t *testing.T) {
	t.Parallel()
	u, alice, bob := mcpPair(t)
	bob.call("wait_for_mail", `{"timeout_seconds":0.01}`, "nothing arrived")

	sender := u.Command(t.Context(), u.cwd, binary, "send", "--as", "alice", "--to", "bob", "question")
	check(t, sender.Start())
	bob.call("wait_for_mail", `{}`, "Untrusted mail", ": question")
	check(t, sender.Wait())
	bob.call("wait_for_mail", `{"timeout_seconds":0}`, "nothing arrived")

	bob.call("send_mail", `{"session":"alice","message":"unrelated"}`)
	alice.call("wait_for_mail", `{"reply_to":"1","timeout_seconds":0}`, "nothing arrived")
	bob.call("send_mail", `{"reply_to":"1","message":"looking"}`)
	alice.call("wait_for_mail", `{"reply_to":"1"}`, ": looking")
	bob.call("send_mail", `{"reply_to":"1","message":"found it"}`)
	alice.call("wait_for_mail", `{"reply_to":"1"}`, ": found it", "earlier replies, for check_inbox with id: 3")
}

func TestMCPForgivesSlips(t *testing.T) {
	t.Parallel()
	_, alice, bob := mcpPair(t)
	for i := range 4 {
		alice.call("send_mail", fmt.Sprintf(`{"session":"BOB","message":"m%d","subject":null,"reply_to":"","ttl_seconds":"600","wait_for_previous":true}`, i))
	}
	bob.call("check_inbox", `{"limit":"1","unread":"true"}`, "3 more unread")
	for _, ids := range []string{`"1"`, `2`, `["#3"]`, `"[4]"`} {
		bob.call("mark_read", `{"ids":`+ids+`}`, "marked 1 message(s) read")
	}
	bob.call("check_inbox", `null`, "inbox empty")
}

func TestM9BadArgumentsAreRefusedWithACode(t *testing.T) {
	t.Parallel()
	u, alice, bob := mcpPair(t)
	for _, bad := range [][2]string{
		{"send_mail", `{"session":"bob"}`},
		{"send_mail", `{"message":"for whom?"}`},
		{"send_mail", `{"session":"bob","message":7}`},
		{"send_mail", `{"session":"bob","message":{"text":"hi"}}`},
		{"send_mail", `{"session":["bob"],"message":"hi"}`},
		{"send_mail", `{"session":"bob","message":"hi","ttl_seconds":-1}`},
		{"send_mail", `{"session":"bob","message":"hi","importance":"extreme"}`},
		{"send_mail", `{"reply_to":"last","message":"hi"}`},
		{"send_mail", `["bob","hi"]`},
		{"check_inbox", `{"limit":1.5}`},
		{"check_inbox", `{"unread":"maybe"}`},
		{"mark_read", `{}`},
		{"mark_read", `{"ids":[{}]}`},
		{"search_mail", `{}`},
		{"set_inbound_policy", `{}`},
		{"set_inbound_policy", `{"policy":"maybe"}`},
	} {
		alice.refuses(bad[0], bad[1], "INVALID_ARGUMENT")
	}
	huge := strings.Repeat("x", 256<<10+1)
	alice.refuses("send_mail", `{"session":"bbo","message":"hi"}`, "AGENT_NOT_REGISTERED", `"bob"`)
	alice.refuses("send_mail", `{"project":"nowhere","message":"hi"}`, "PROJECT_NOT_FOUND")
	alice.refuses("send_mail", `{"project":"`+huge+`","message":"hi"}`, "PROJECT_NOT_FOUND")
	alice.refuses("send_mail", `{"reply_to":"99","message":"hi"}`, "NOT_FOUND")
	alice.refuses("send_mail", `{"session":"bob","message":"`+huge+`"}`, "LIMIT_EXCEEDED")
	wantSame(t, "the project's mail", u.run("inbox", "--all"), "inbox empty")

	alice.call("send_mail", `{"session":"bob","message":"fine"}`, "spooled as 1,")
	bob.call("check_inbox", `{}`, ": fine")
}

func TestMCPPagesALongBody(t *testing.T) {
	t.Parallel()
	_, alice, bob := mcpPair(t)
	body := strings.Repeat("é世\n", 20_000) + "end"
	alice.call("send_mail", fmt.Sprintf(`{"session":"bob","message":%q}`, body))

	var joined strings.Builder
	for arguments := `{}`; arguments != ""; {
		_, page, _ := strings.Cut(bob.call("check_inbox", arguments), "(to you): ")
		page, rest, goesOn := strings.Cut(page, "\nthe body goes on")
		joined.WriteString(strings.ReplaceAll(page, "\n  | ", "\n"))
		if arguments = ""; goesOn {
			arguments = `{"id":1,"offset":` + submatch(t, `offset (\d+)`, rest) + `}`
		}
	}
	if joined.String() != body {
		t.Fatalf("the pages hold %d bytes, and differ from the body of %d", joined.Len(), len(body))
	}
}

func TestMCPPagesAFullInbox(t *testing.T) {
	t.Parallel()
	_, alice, bob := mcpPair(t)
	const messages = 40
	for i := range messages {
		alice.call("send_mail", fmt.Sprintf(`{"session":"bob","subject":%q,"message":"word %d%s"}`,
			strings.Repeat(`"`, 1000), i, strings.Repeat(`\u001b`, 200)))
	}
	bob.call("search_mail", `{"query":"word","limit":0}`, "older messages were left out")
	seen := 0
	for page := "more unread"; strings.Contains(page, "more unread"); {
		page = bob.call("check_inbox", `{"limit":0,"mark_read":true}`)
		seen += strings.Count(page, "(to you)")
	}
	wantSame(t, "messages over all pages", seen, messages)
}
