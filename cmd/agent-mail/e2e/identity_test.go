package e2e

import (
	"fmt"
	"os"
	"testing"
)

// statusPayload is what a harness gives its status line.
func (w *window) statusPayload(session string) string {
	if w.harness == "kimi" {
		return fmt.Sprintf(`{"sessionId":%q,"cwd":%q,"model":"k2"}`, session, w.cwd)
	}
	return fmt.Sprintf(`{"session_id":%q,"workspace":{"project_dir":%q},"model":{"display_name":"Opus"}}`, session, w.cwd)
}

func TestM10EverySurfaceKeepsOneName(t *testing.T) {
	t.Parallel()
	for _, harness := range []string{"claude", "gemini", "kimi", "qwen"} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			neighbour := u.window(harness).mcp().name()

			// An id in the environment leaked from whatever started the harness.
			w := u.with("CLAUDE_CODE_SESSION_ID=leaked", "AGENT_SESSION_ID=leaked").window(harness)
			tools := w.mcp()
			name := tools.name()
			if name == neighbour {
				t.Fatalf("two windows are both %s", name)
			}
			agree := func(when, session string) {
				t.Helper()
				wantSame(t, "the MCP server "+when, tools.name(), name)
				wantSame(t, "the shell "+when, w.run("whoami"), name)
				w.showsStatus(name, w.statusPayload(session))
			}
			wantIn(t, w.hook("SessionStart", "first")+w.prompt("first"), fmt.Sprintf("You are %q", name))
			agree("at first", "first")

			check(t, tools.Close())
			tools = w.mcp()
			agree("after a restart of the server", "first")

			w.prompt("cleared")
			agree("after /clear", "cleared")

			w.close()
			u.run("send", "--to", name, "while you were out")
			w = u.window(harness)
			tools = w.mcp()
			wantIn(t, w.prompt("cleared"), "1 unread message")
			agree("after a resume", "cleared")
			tools.call("check_inbox", `{}`, "while you were out")
		})
	}
}

func TestCodexSessionsShareOneServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	host := u.with("CODEX_SESSION_ID=two").window("codex")
	tools := host.mcp()
	wantSame(t, "after starting the server", u.run("listeners"), "no sessions listening")

	host.hook("SessionStart", "one")
	two := submatch(t, `You are "(.+?)"`, host.hook("SessionStart", "two"))
	wantSame(t, "the MCP server", tools.of("two").name(), two)
	wantSame(t, "the shell", host.run("whoami"), two)

	tools.of("one").call("send_mail", `{"session":"two","message":"hello"}`, "to "+two)
	tools.of("one").call("check_inbox", `{}`, "inbox empty")
	wantIn(t, host.prompt("two"), fmt.Sprintf("1 unread message from %q", tools.of("one").name()))

	host.hook("SessionEnd", "two")
	wantNotIn(t, u.run("listeners"), two)
}

func TestUnknownClientsAreOneAgentEach(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	first, second := u.mcp(), u.mcp()
	wantIn(t, first.InitializeResult().Instructions, first.name())
	wantNotIn(t, first.name(), second.name())

	// An id carries the agent from one connection to the next.
	session := u.with("AGENT_SESSION_ID=s1")
	before := session.mcp()
	name := before.name()
	check(t, before.Close())
	wantSame(t, "the next connection", session.mcp().name(), name)
	wantSame(t, "the shell", session.run("whoami"), name)
}

func TestM6TheSenderLearnsWhoWillNotSeeItSoon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	w := u.window("claude")
	name := w.mcp().name()
	submatch(t, `no hook has run there.* last active \d+s ago`, u.run("send", "--to", name, "one"))
	w.prompt("s1")
	w.hook("Stop", "s1") // extended once, for the first message
	w.order(relayOrder{Args: []string{"remind"}, Stdin: `{"hook_event_name":"Stop","session_id":"s1","stop_hook_active":true}`})
	wantIn(t, u.run("send", "--to", name, "two"), "will be told at its next prompt")
	w.close()
	submatch(t, `offline since \d+s ago`, u.run("send", "--to", name, "three"))
	wantIn(t, u.run("inbox", "--as", name), ": one", ": two", ": three")
	wantNotIn(t, u.run("who"), name)
	wantIn(t, u.run("agents", "list"), name, "offline")
}

func TestRenameAddsAnAddress(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	w, peer := u.window("claude"), u.window("gemini")
	w.prompt("s1")
	peer.prompt("s2")
	generated := w.run("whoami")
	record := func(name, source string) {
		check(t, os.MkdirAll(u.Path(".claude", "sessions"), 0o700))
		check(t, os.WriteFile(u.Path(".claude", "sessions", fmt.Sprint(w.process.Process.Pid, ".json")),
			fmt.Appendf(nil, `{"sessionId":"s1","name":%q,"nameSource":%q,"status":"busy"}`, name, source), 0o600))
	}
	record("app-c9", "derived")
	submatch(t, generated+` +busy`, u.run("who"))

	record("auth rewrite", "user")
	u.run("send", "--to", "auth-rewrite", "by title")
	u.run("send", "--to", generated, "by name")
	w.showsStatus("auth rewrite", w.statusPayload("s1"))
	wantIn(t, w.run("inbox"), "by title", "by name")

	// A title is free text, so a hook quotes the generated name.
	w.run("send", "--to", "s2", "hello")
	wantIn(t, peer.prompt("s2"), fmt.Sprintf("from %q", generated))
}
