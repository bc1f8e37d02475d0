package e2e

import (
	"fmt"
	"strings"
	"testing"

	"agentmail/integrations/harness"
)

// The client checks the size of every result. These tests fill each field with
// what JSON makes longest, and check that what matters is still there.

func numbered(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return harness.JSON(items)
}

func TestMailboxPagesALongBody(t *testing.T) {
	t.Parallel()
	c := newUser(t).mailboxOverStdio("mailbox").register("ana", "raj")
	body := strings.Repeat("é世\n\"<\x1b\u2028", 8000) + "end"
	c.send("ana", `"to":["raj"],"body_md":`+harness.JSON(body))
	page := c.as("raj", "fetch_inbox", "")
	joined := page.at("messages.0.body_md")
	for page.Get("messages.0.next_offset").Exists() {
		page = c.as("raj", "fetch_inbox", `"message_id":1,"offset":`+page.at("messages.0.next_offset"))
		joined += page.at("messages.0.body_md")
	}
	if joined != body {
		t.Fatalf("the pages hold %d bytes, and differ from the body of %d", len(joined), len(body))
	}
}

func TestMailboxResultsFitAndLoseNoMail(t *testing.T) {
	t.Parallel()
	c := newUser(t).with("AGENT_MAIL_RATE_LIMIT_PER_MINUTE=0").mailboxOverStdio("mailbox").register("ana", "raj")
	quotes := strings.Repeat(`\"`, 1000)
	const messages = 40
	for i := range messages {
		lines := strings.Repeat(fmt.Sprintf(`- %[1]d %[2]s\n- TODO %[1]d %[2]s\n`, i, strings.Repeat(`\"`, 200)), 2)
		c.send("ana", `"to":["raj"],"thread_id":"t","subject":"`+quotes+`","body_md":"word\n`+lines+`"`)
	}
	c.do("search_messages", `{"project_key":"$P","query":"word","limit":0}`).has("more", "true")
	headers := c.as("raj", "fetch_inbox", `"limit":0,"include_bodies":false`)
	headers.has("more", "true", "count", headers.at("messages.#"))

	paths := numbered(100, strings.Repeat("long/", 40)+"%d")
	c.as("ana", "file_reservation_paths", `"paths":`+paths+`,"reason":"`+quotes+`"`).sets("left_out")
	seen := map[int64]bool{}
	note := func(a mailboxAnswer, list string) {
		for _, id := range a.Get(list + ".#.id").Array() {
			seen[id.Int()] = true
		}
	}
	note(c.do("macro_start_session", `{"human_key":"$P","agent_name":"raj","task_description":"`+quotes+`","inbox_limit":0,"file_reservation_paths":`+paths+`}`).
		sets("left_out", "file_reservations.conflicts.0.holders.0"), "inbox")
	note(c.do("macro_prepare_thread", `{"project_key":"$P","agent_name":"raj","thread_id":"t","include_examples":true,"inbox_limit":0}`), "inbox")
	// Unfetched mail goes first, so whatever was counted as fetched and not shown would never come.
	for before := 0; len(seen) > before; {
		before = len(seen)
		note(c.as("raj", "fetch_inbox", `"limit":0`), "messages")
	}
	wantSame(t, "messages over all results", len(seen), messages)
	c.as("raj", "renew_file_reservations", "").has("renewed", "100")
	c.as("raj", "release_file_reservations", "").has("released", "100")
}

func TestMailboxKeepsConflictsInALongResult(t *testing.T) {
	t.Parallel()
	c := newUser(t).mailboxOverStdio("mailbox").register("ana", "raj")
	c.as("ana", "file_reservation_paths", `"paths":["src/*5"],"reason":"`+strings.Repeat("why ", 50)+`"`)
	c.as("raj", "file_reservation_paths", `"paths":`+numbered(500, "src/%d")).has("conflicts.#", "50").sets("left_out")
}

func TestMailboxFitsHugeArguments(t *testing.T) {
	t.Parallel()
	c := newUser(t).mailboxOverStdio("mailbox").register("ana", "raj")
	var files []string
	for i := range 20 {
		files = append(files, fmt.Sprintf(`{"name":"%d%s","base64":"AA"}`, i, strings.Repeat(`\"`, 190)))
	}
	for _, body := range []string{"a", "b", "c"} {
		c.send("ana", `"to":["raj"],"thread_id":"t","subject":"`+strings.Repeat(`\"`, 1000)+`","body_md":"`+strings.Repeat(body, 30_000)+`","attachments":[`+strings.Join(files, ",")+`]`)
	}
	c.as("raj", "fetch_inbox", "").has("messages.0.attachments.#", "20")

	usual := map[string]string{
		"project_key": "$P", "human_key": "$P", "agent_name": "raj", "sender_name": "ana", "to": "raj", "from_agent": "ana", "to_agent": "raj",
		"requester": "ana", "target": "raj", "body_md": "text", "thread_id": "t", "query": "text", "paths": "x", "slot": "s", "policy": "open",
		"message_id": "1", "file_reservation_id": "1", "accept": "true", "include_examples": "true",
	}
	for tool, schema := range c.read("resource://tooling/schemas").Get("tools").Map() {
		for name, property := range schema.Get("properties").Map() {
			if property.Get("type").Str == "string" || property.Get("items.type").Str == "string" {
				// Of two members with one name, the first counts.
				c.attempt(tool, `{"`+name+`":"/`+strings.Repeat("x", 40_000)+`",`+harness.JSON(usual)[1:])
			}
		}
	}
}
