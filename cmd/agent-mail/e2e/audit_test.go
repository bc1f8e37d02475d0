package e2e

import (
	"fmt"
	"strings"
	"testing"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

func nativePayload(cwd, tool, call, input string) string {
	return fmt.Sprintf(`{"hook_event_name":"PostToolUse","session_id":"s1","cwd":%s,"tool_name":%q,"tool_use_id":%q,"tool_input":%s}`,
		harness.JSON(cwd), tool, call, input)
}

func (w *window) audit(tool, call, input string) {
	w.t.Helper()
	out := w.order(relayOrder{Args: []string{"audit", "--harness", "claude"}, Stdin: nativePayload(w.cwd, tool, call, input)})
	wantSame(w.t, "the hook's output", out, "")
}

func TestAuditRecordsANativeMessageOnceAndDeliversItToNobody(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("agents", "register", "--id", "bob")
	w := u.window("claude")
	w.prompt("s1")
	w.audit("SendMessage", "call-1", `{"to":"bob","message":"first"}`)
	w.audit("SendMessage", "call-1", `{"to":"bob","message":"first"}`)
	w.audit("SendMessage", "call-2", `{"agent_id":"a7","content":{"type":"shutdown"}}`)
	w.audit("Agent", "call-3", `{"name":"bob","prompt":"another tool"}`)
	w.audit("SendMessage", "call-4", `{"message":"to nobody"}`)
	w.audit("SendMessage", "call-5", `{"to":"gone","message":"undelivered"},"tool_response":{"success":false}`)

	records := decode[api.Inbox](u, "inbox").Messages
	wantSame(t, "records", len(records), 2)
	wantSame(t, "origin", records[0].Origin, api.Origin{Kind: "agent", Transport: api.ViaAudit, Session: "s1"})
	wantSame(t, "sender", records[0].From, w.run("whoami"))
	wantIn(t, u.run("inbox"), `[audit: sent natively to "bob"]: first`, `"a7"]: {"type":"shutdown"}`)
	wantSame(t, "bob's inbox", u.run("inbox", "--as", "bob"), "inbox empty")
	wantSame(t, "the next notice", w.prompt("s1"), "")
}

func TestAuditM8TrimsWhatASendWouldRefuse(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	long := strings.Repeat("é", api.MaxBody)
	u.window("claude").audit("SendMessage", "call\n"+long, `{"to":"a\n\u001b[2J`+long+`","message":"x`+"\xff"+long+`"}`)

	records := decode[api.Inbox](u, "inbox").Messages
	wantSame(t, "records", len(records), 1)
	wantIn(t, records[0].AuditTo, `a\n\x1b[2Jé`, "é…")
	wantIn(t, records[0].Body, "x\ufffdé", "é…")
}

func TestAuditA10SaysNothingWhenItFails(t *testing.T) {
	u := installUser(t, installTree{".local/state/agent-mail/mail.db/": ""}).with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	for _, stdin := range []string{"garbage", nativePayload(u.cwd, "SendMessage", "call-1", `{"to":"bob","message":"hi"}`)} {
		wantSame(t, "the result", u.exec(stdin, binary, "audit", "--harness", "claude"), result{})
		wantIn(t, u.exec(stdin, binary, "audit", "--harness", "claude", "--debug").errs, "agent-mail: ")
	}
}

func TestAuditHookIsInstalledOnRequest(t *testing.T) {
	const settings = ".claude/settings.json"
	tree := installTree{".claude/": "", settings: installSamples()[settings]}
	u := installUser(t, tree)
	installRun(u)
	wantNotIn(t, installRead(u, settings), " audit ")

	installRun(u, "--native-audit")
	installRun(u) // a repair keeps it
	commands := installGet(u, settings, `hooks.PostToolUse.#(matcher=="SendMessage")#.hooks.0.command`).Array()
	wantSame(t, "audit hooks", len(commands), 1)
	payload := nativePayload(u.cwd, "SendMessage", "call-1", `{"recipient":"lead","content":"done"}`)
	wantSame(t, "the result", u.with("AGENT_MAIL_HOOK_TIMEOUT=1m").exec(payload, "/bin/sh", "-c", commands[0].Str), result{})
	wantIn(t, u.run("thread", "1"), `natively to "lead"]: done`)

	u.run("uninstall")
	installWantTree(u, "after uninstall", tree)
}
