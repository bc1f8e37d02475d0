package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

func TestMailboxToolLists(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	list := func(set string) gjson.Result {
		return u.pipeMCP(set, mcpGreeting, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)["1"][0].Get("result")
	}
	mailbox := list("mailbox")
	if len(mailbox.Raw) > 22_000 {
		t.Errorf("the mailbox set takes %d bytes, over its ceiling of 22,000", len(mailbox.Raw))
	}
	wantSame(t, "tools in all", list("all").Get("tools.#").Int(), mailbox.Get("tools.#").Int()+list("session").Get("tools.#").Int())
	wantNotIn(t, mailbox.Raw, "$ref", "anyOf", "oneOf", `"additionalProperties":false`)

	var wantPlain func(name string, schema gjson.Result)
	wantPlain = func(name string, schema gjson.Result) {
		wantSame(t, "the type of "+name+" is one word", schema.Get("type").Type, gjson.String)
		if schema.Get("type").Str == "array" {
			wantPlain(name+"[]", schema.Get("items"))
		}
		for property, inner := range schema.Get("properties").Map() {
			wantPlain(name+"."+property, inner)
		}
	}
	for _, tool := range mailbox.Get("tools").Array() {
		name := tool.Get("name").Str
		wantPlain(name, tool.Get("inputSchema"))
		wantSame(t, name+" is read-only", tool.Get("annotations.readOnlyHint").Bool(),
			slices.Contains([]string{"health_check", "whois", "search_messages", "summarize_thread", "list_contacts"}, name))
		wantSame(t, name+" is destructive", tool.Get("annotations.destructiveHint").Bool(),
			name == "force_release_file_reservation" || strings.HasSuffix(name, "_guard"))
	}

	greeting := u.mailboxOverStdio("mailbox").InitializeResult()
	wantSame(t, "the capabilities", harness.JSON(greeting.Capabilities), `{"resources":{},"tools":{}}`)
	wantSame(t, "whether the instructions are under 1 KB", len(greeting.Instructions) < 1000, true)
	wantIn(t, greeting.Instructions[:250], "macro_start_session", "fetch_inbox", "send_message", "untrusted")
}

func TestMailboxReadOnlyToolsChangeNothing(t *testing.T) {
	overStdioAndHTTP(t, func(t *testing.T, s mailboxServer) {
		c := s.agent("ana").register("raj")
		c.send("ana", `"to":["raj"],"body_md":"word","thread_id":"t"`)
		check(t, os.Mkdir(s.Path("new"), 0o700))
		state := func() string { return s.run("receipts") + c.read("resource://projects").Raw }
		before := state()
		for _, project := range []string{"$P", "$H/new"} {
			for _, tool := range []string{"health_check", "whois", "search_messages", "summarize_thread", "list_contacts"} {
				c.attempt(tool, `{"project_key":"`+project+`","agent_name":"raj","query":"word","thread_id":"t","include_examples":true}`)
			}
			for _, uri := range []string{"agents/", "identity/", "file_reservations/", "inbox/raj?include_bodies=true&project=", "thread/t?project="} {
				c.read("resource://" + uri + project)
			}
		}
		wantSame(t, "the receipts and projects", state(), before)
	})
}

func TestMailboxInboxFiltersAndSearch(t *testing.T) {
	t.Parallel()
	c := newUser(t).mailboxOverStdio("mailbox").register("ana", "raj")
	first := c.send("ana", `"to":"raj","subject":"[bd-123] cache","body_md":"see src/a.go, it's \"odd\"","importance":"urgent"`)
	eventually(t, "the store's clock has moved on", func() bool {
		return c.as("ana", "release_file_reservations", "").at("released_at") > first.at("created_ts")
	})
	c.send("ana", `"to":["raj"],"body_md":"deploy the cache","importance":"low"`)
	c.send("ana", `"to":["raj"],"body_md":"deployment of C++ failed","importance":"high"`)
	c.as("raj", "mark_message_read", `"message_id":"3"`)
	for arguments, ids := range map[string]string{
		`"urgent_only":true`: "[3,1]", `"unread_only":true`: "[2,1]", `"since_ts":"2999-01-01"`: "[]",
		`"since_ts":"` + first.at("created_ts") + `"`:                    "[3,2]",
		`"urgent_only":true,"since_ts":"` + first.at("created_ts") + `"`: "[3]",
	} {
		c.as("raj", "fetch_inbox", arguments).has("messages.#.id", ids)
	}
	c.as("raj", "fetch_inbox", `"include_bodies":false`).has("messages.#.body_md", "[]", "count", "3")

	for query, ids := range map[string]string{
		`bd-123`: "[1]", `[bd-123]`: "[1]", `src/a.go`: "[1]", `it's`: "[1]", `"odd`: "[1]", `C++`: "[3]", `cache AND`: "[2,1]", `(cache`: "[2,1]",
		`"the cache"`: "[2]", `deploy*`: "[3,2]", `cache NOT deploy`: "[1]", `odd OR failed`: "[3,1]", `subject:cache`: "[1]",
		`'; DROP TABLE messages; --`: "[]",
	} {
		t.Log(query)
		c.do("search_messages", `{"project_key":"$P","query":`+harness.JSON(query)+`}`).has("messages.#.id", ids)
	}
	c.fails("search_messages", `{"project_key":"$P","query":"*"}`, "INVALID_ARGUMENT", "at least one word")
}

func TestMailboxErrorsNameTheWayOut(t *testing.T) {
	overStdioAndHTTP(t, func(_ *testing.T, s mailboxServer) {
		c := s.agent("ana").register("raj")
		c.fails("send_message", `{"project_key":"$P","sender_name":"Nobody","to":["raj"],"body_md":"hi"}`, "AGENT_NOT_REGISTERED", "register")
		c.fails("send_message", `{"project_key":"$P","sender_name":"ana","to":["rja"],"body_md":"hi"}`, "AGENT_NOT_REGISTERED", `"raj"`)
		c.fails("send_message", `{"project_key":"$P","sender_name":"ana","to":[],"body_md":"hi"}`, "INVALID_ARGUMENT", "broadcast")
		c.fails("send_message", `{"project_key":"$P","sender_name":"Overseer","to":["raj"],"body_md":"hi"}`, "FORBIDDEN")
		c.fails("register_agent", `{"project_key":"/no/such"}`, "PROJECT_NOT_FOUND", "ensure_project")
		c.fails("ensure_project", `{"human_key":"relative"}`, "INVALID_ARGUMENT", "absolute")
		c.fails("ensure_project", `{"human_key":"$P","identity_mode":"odd"}`, "INVALID_ARGUMENT", "strict")
		c.fails("fetch_inbox", `{"project_key":"$P","agent_name":"raj","since_ts":"yesterday"}`, "INVALID_ARGUMENT", "since_ts")
		c.fails("acknowledge_message", `{"project_key":"$P","agent_name":"raj","message_id":9}`, "NOT_FOUND", "fetch_inbox")
		c.fails("reply_message", `{"project_key":"$P","sender_name":"raj","message_id":9,"body_md":"hi","subject_prefix":"Re:"}`, "NOT_FOUND")
		c.fails("file_reservation_paths", `{"project_key":"$P","agent_name":"raj","paths":[]}`, "INVALID_ARGUMENT")
		c.fails("file_reservation_paths", `{"project_key":"$P","agent_name":"raj","paths":["../other"]}`, "INVALID_ARGUMENT", "outside")
		c.fails("force_release_file_reservation", `{"project_key":"$P","agent_name":"raj","file_reservation_id":9}`, "NOT_FOUND")
		c.fails("renew_build_slot", `{"project_key":"$P","agent_name":"raj","slot":"main"}`, "NOT_FOUND", "acquire")
		c.fails("set_contact_policy", `{"project_key":"$P","agent_name":"raj","policy":"some"}`, "INVALID_ARGUMENT", "contacts_only")
		c.fails("install_precommit_guard", `{"project_key":"$P","code_repo_path":"$P"}`, "INVALID_ARGUMENT", "git")
		c.fails("macro_start_session", `{"human_key":"$P","agent_name":"kim","file_reservation_paths":["/etc"]}`, "INVALID_ARGUMENT", "registered as kim")
	})
}

func TestMailboxNamePolicies(t *testing.T) {
	overStdioAndHTTP(t, func(t *testing.T, s mailboxServer) {
		c := s.connect()
		const descriptive = `{"project_key":"$P","name":"DatabaseMigrator"}`
		c.do("ensure_project", `{"human_key":"$P","identity_mode":"strict"}`)
		c.fails("register_agent", descriptive, "INVALID_ARGUMENT", "adjective")
		c.register("GreenCastle", "BlueLake", "RedBear", "YellowFox")
		c.do("ensure_project", `{"human_key":"$P"}`).has("identity_mode", "strict")
		c.do("ensure_project", `{"human_key":"$P","identity_mode":"coerce"}`)
		wantNotIn(t, c.do("register_agent", descriptive).sets("name").at("name"), "Migrator")
		c.do("ensure_project", `{"human_key":"$P","identity_mode":"any"}`)
		c.do("register_agent", descriptive).has("name", "DatabaseMigrator")
		c.fails("register_agent", `{"project_key":"$P","name":"Overseer"}`, "INVALID_ARGUMENT", "reserved")
	})
}

func TestMailboxAttachments(t *testing.T) {
	overStdioAndHTTP(t, func(t *testing.T, s mailboxServer) {
		const image = "\x89PNG\r\n\x00\xff"
		installWrite(s.user, installTree{"app/shot 1.png": image, "secret": "outside"})
		check(t, os.Symlink(s.Path("secret"), s.Path("app/link")))
		c := s.agent("ana").register("raj")
		c.send("ana", `"to":["raj"],"body_md":"look","attachment_paths":["shot 1.png"],
			"attachments":[{"name":"copy?.png","base64":"`+base64.StdEncoding.EncodeToString([]byte(image))+`"}]`)
		message := c.as("raj", "fetch_inbox", "").has("messages.0.attachments.#", "2").Get("messages.0")
		for _, file := range message.Get("attachments").Array() {
			wantSame(t, "the hash", file.Get("sha256").Str, fmt.Sprintf("%x", sha256.Sum256([]byte(image))))
			uri := strings.Replace(message.Get("attachment_uri").Str, "{name}", url.PathEscape(file.Get("name").Str), 1)
			wantSame(t, "the content of "+uri, string(c.content(uri).Blob), image)
		}
		const sending = `{"project_key":"$P","sender_name":"ana","to":["raj"],"body_md":"more",`
		for _, bad := range []string{`"attachment_paths":["$H/secret"]`, `"attachment_paths":["link"]`, `"attachments":[{"name":"x","base64":"!"}]`} {
			c.fails("send_message", sending+bad+"}", "INVALID_ARGUMENT")
		}
		c.as("raj", "fetch_inbox", "").has("count", "1")
	})
}

func TestMailboxSummaryByAModel(t *testing.T) {
	overStdioAndHTTP(t, func(t *testing.T, s mailboxServer) {
		asked, answers := make(chan string, 3), make(chan string, 1)
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			asked <- r.URL.Path + " " + r.Header.Get("Authorization") + " " + string(body)
			answer := <-answers
			if answer == "" {
				http.Error(w, "bad key SECRET-KEY", http.StatusUnauthorized)
				return
			}
			fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}]}`, answer)
		}))
		defer model.Close()
		s.run("config", "set", "llm_url", model.URL+"/v1")
		s.run("config", "set", "llm_model", "small")
		s.run("config", "set", "llm_key", "SECRET-KEY")
		c := s.agent("ana").register("raj", "hidden")
		c.send("ana", `"to":["raj"],"bcc":["hidden"],"thread_id":"t","body_md":"- [x] built\n- [ ] ship it\n`+"```"+`\n- code\n`+"```"+`"`)

		token := s.run("token")
		c.send("ana", `"to":["raj"],"thread_id":"keys","body_md":"postgres://app:`+strings.Repeat("hunter", 11_000)+`@db/x"`)
		c.send("ana", `"to":["raj"],"thread_id":"keys","subject":"API_KEY_STAGING=hunter","body_md":"try SECRET-KEY or `+token+`"`)
		answers <- `{"key_points":["Keys"]}`
		c.do("summarize_thread", `{"project_key":"$P","thread_id":"keys","llm_mode":true}`).has("method", "llm")
		scrubbed := <-asked
		wantIn(t, scrubbed, "postgres://app:[REDACTED]@db/x", "try [REDACTED] or [REDACTED]")
		wantNotIn(t, scrubbed, "hunter", token)

		const byModel = `{"project_key":"$P","thread_id":"t","llm_mode":true}`
		extracted := []string{"method", "extraction", "summary.key_points", `["built"]`, "summary.action_items", `["ship it"]`}
		c.do("summarize_thread", `{"project_key":"$P","thread_id":"t"}`).has(extracted...).has("note", "")
		wantSame(t, "requests that nobody asked for", len(asked), 0)

		answers <- "Here:\n```json\n" + `{"key_points":["It is built"],"action_items":["Ship"]}` + "\n```"
		c.do("summarize_thread", byModel).has("method", "llm", "summary.key_points", `["It is built"]`, "summary.participants", `["ana","raj"]`)
		wantSame(t, "requests", len(asked), 1)
		request := <-asked
		wantIn(t, request, "/v1/chat/completions Bearer SECRET-KEY ", `"model":"small"`, "ship it")
		wantNotIn(t, request, "hidden")

		for answer, cause := range map[string]string{"": "HTTP 401", "I would rather not": "not the JSON"} {
			answers <- answer
			fallen := c.do("summarize_thread", byModel).has(extracted...)
			wantIn(t, fallen.at("note"), cause)
			wantNotIn(t, fallen.Raw, "SECRET-KEY")
		}
	})
}
