package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const mcpGreeting = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}`

func TestMCPOutlivesBadLines(t *testing.T) {
	t.Parallel()
	const ping = `{"jsonrpc":"2.0","id":9,"method":"ping"}`
	answers := newUser(t).pipeMCP("session",
		`{"jsonrpc":"2.0","id":"probe","method":"server/discover","params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
			`"io.modelcontextprotocol/clientInfo":{"name":"raw","version":"1"},"io.modelcontextprotocol/clientCapabilities":{}}}}`,
		mcpGreeting, "", "not JSON", `{"no":"rpc"}`, ping+" and more", ping+ping,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"no_such_tool"}}`,
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"send_mail","arguments":{"project":".","message":"`+strings.Repeat("x", 17<<20)+`"}}}`,
		`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"check_inbox"}}`+"\r")

	wantSame(t, "parse errors", len(answers[""]), 4)
	for id, want := range map[string]string{
		"": `"code":-32700`, "probe": `"code":-32601`, "hello": `"protocolVersion":"2025-06-18"`,
		"1": `"code":-32602`, "2": "LIMIT_EXCEEDED: ", "3": "inbox empty",
	} {
		if len(answers[id]) == 0 {
			t.Fatalf("request %q got no answer", id)
		}
		wantIn(t, answers[id][0].Raw, want)
	}
}

func TestMCPToolLists(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	core := []string{"send_mail", "check_inbox", "mark_read", "list_sessions", "search_mail", "wait_for_mail", "claim_path", "release_claim", "list_coordination", "changes"}
	for set, want := range map[string]struct {
		ceiling int
		tools   []string
	}{
		"core": {5500, core},
		"session": {11_000, append([]string{
			"delivery_status", "mute_notifications", "unmute_notifications", "set_inbound_policy", "claim_experiment", "list_claims",
			"acquire_work", "finish_work", "update_work", "list_work", "release_work", "recover_coordination",
			"request_coordination_transfer", "respond_coordination_transfer", "list_coordination_transfers",
		}, core...)},
	} {
		list := u.pipeMCP(set, mcpGreeting, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)["1"][0].Get("result")
		if len(list.Raw) > want.ceiling {
			t.Errorf("the %s set takes %d bytes, over its ceiling of %d", set, len(list.Raw), want.ceiling)
		}
		wantNotIn(t, list.Raw, "$ref", "anyOf", "oneOf", `"additionalProperties":false`)
		wantSame(t, "tools in "+set, len(list.Get("tools").Array()), len(want.tools))
		for _, name := range want.tools {
			tool := list.Get("tools.#(name==" + strconv.Quote(name) + ")")
			wantSame(t, name+"'s input", tool.Get("inputSchema.type").Str, "object")
			for property, schema := range tool.Get("inputSchema.properties").Map() {
				wantSame(t, "the type of "+property+" is one word", schema.Get("type").Type, gjson.String)
				wantSame(t, property+" has items", schema.Get("items.type").Exists(), schema.Get("type").Str == "array")
			}
			onlyReads := strings.HasPrefix(name, "list_") || name == "search_mail" || name == "delivery_status" || name == "changes"
			wantSame(t, name+" is read-only", tool.Get("annotations.readOnlyHint").Bool(), onlyReads)
			takes := name == "recover_coordination" || name == "request_coordination_transfer"
			wantSame(t, name+" is destructive", tool.Get("annotations.destructiveHint").Bool(), takes)
		}
	}
}

func TestMCPInstructionsReportABacklog(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	session := u.with("AGENT_SESSION_ID=s1")
	u.run("send", "--to", session.run("whoami"), "--from", "LABEL", "--subject", "SUBJECT", "BODY")

	instructions := session.mcp().InitializeResult().Instructions
	if len(instructions) >= 1000 {
		t.Errorf("the instructions take %d bytes", len(instructions))
	}
	wantIn(t, instructions[:250], "list_sessions", "send_mail", "check_inbox", "untrusted")
	wantIn(t, instructions, "1 unread message", "claim_path")
	wantNotIn(t, instructions, "LABEL", "SUBJECT", "BODY")
}

func TestMCPEndsCleanlyOnASignal(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		server := u.Command(t.Context(), u.cwd, binary, "mcp")
		c := connectMCP(t, "raw", &sdk.CommandTransport{Command: server})
		wantIn(t, u.run("listeners"), c.name())
		check(t, server.Process.Signal(signal))
		_ = c.Wait() // it only says that the server has gone
		check(t, c.Close())
		wantSame(t, "after "+signal.String(), u.run("listeners"), "no sessions listening")
	}
}
