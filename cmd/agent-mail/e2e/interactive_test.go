//go:build interactive

package e2e

import (
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// open starts a harness in a terminal, beside a scripted peer called alice.
func open(t *testing.T, harness *rig.Harness) (*rig.Terminal, *user) {
	t.Helper()
	home, u := installed(t, harness)
	u.run("agents", "register", "--id", "alice")
	if harness == rig.Codex {
		home.TrustCodexHooks()
	}
	return home.Open(harness), u
}

// onlySession waits for the one agent that runs in a harness.
func onlySession(u *user) (agent api.Agent) {
	u.t.Helper()
	eventually(u.t, "exactly one session is running", func() bool {
		sessions := 0
		for _, a := range decode[api.AgentList](u, "who").Agents {
			if a.Session != nil {
				agent, sessions = a, sessions+1
			}
		}
		return sessions == 1
	})
	return agent
}

func says(text string) func(rig.Request) bool {
	return func(r rig.Request) bool { return strings.Contains(r.Context, text) }
}

// The window has a name before its first prompt, the status line shows it, and
// /clear keeps both it and the inbox.
func TestInteractiveWindowKeepsNameAndInboxOverClear(t *testing.T) {
	for _, harness := range []*rig.Harness{rig.Claude, rig.Gemini, rig.Kimi, rig.Copilot, rig.Qwen} {
		t.Run(harness.Name, func(t *testing.T) {
			terminal, u := open(t, harness)
			agent := onlySession(u)
			u.run("send", "--as", "alice", "PEER-BODY") // a broadcast, which wakes nobody
			if harness != rig.Gemini {
				terminal.WaitScreen(agent.Name)
				terminal.WaitScreen("1 unread · 1 peer")
			}
			terminal.Script(rig.Say("first answer"))
			terminal.Submit("first prompt")
			if name := introduced(t, terminal.WaitRequest(says("first prompt"))); name != agent.Name {
				t.Fatalf("the hook says %q, and the MCP server made %q", name, agent.Name)
			}
			terminal.WaitScreen("first answer")
			before := onlySession(u).Session.ID

			terminal.Submit("/clear")
			eventually(t, "the screen is cleared", func() bool { return !strings.Contains(terminal.Screen(), "first answer") })
			if harness == rig.Qwen { // which drops what is typed until it has redrawn its prompt
				eventually(t, "it has a new conversation", func() bool { return onlySession(u).Session.ID != before })
				terminal.WaitScreen("Type your message")
			}
			terminal.Submit("second prompt")
			cleared := terminal.WaitRequest(says("second prompt"))
			wantNotIn(t, cleared.Raw, "first prompt", "PEER-BODY")
			wantIn(t, cleared.Context, `1 unread message from "alice"`)
			if after := onlySession(u); introduced(t, cleared) != agent.Name || after.UID != agent.UID || after.Session.ID == before {
				t.Fatalf("after /clear, want %s with a new session id, not %+v", agent.Name, after)
			}
		})
	}
}

func TestInteractiveClaudeRenameAddsAnAddress(t *testing.T) {
	terminal, u := open(t, rig.Claude)
	agent := onlySession(u)
	terminal.Submit("/rename parser-work")
	eventually(t, "the new name is an address", func() bool { return u.try("send", "--as", "alice", "--to", "parser-work", "hi").status == 0 })
	wantIn(t, u.run("who"), "parser-work", "also "+agent.Name)
	wantIn(t, u.run("inbox", "--as", agent.Name), "from alice: hi")
}

func TestInteractiveCodexNewMakesANewAgent(t *testing.T) {
	terminal, u := open(t, rig.Codex)
	terminal.Script(tool("list_sessions", `{}`), rig.Say("first answer"))
	terminal.Submit("first prompt")
	listed := terminal.WaitRequest(func(r rig.Request) bool { return strings.Contains(lastResult(r), "(you)") })
	name := introduced(t, listed)
	if agent := onlySession(u); agent.Name != name {
		t.Fatalf("the hook says %q, and the roster %q", name, agent.Name)
	}
	terminal.WaitScreen("first answer")

	terminal.Submit("/new")
	terminal.WaitScreen("Use current Git worktree")
	terminal.Press("Enter")
	eventually(t, "the new thread is open", func() bool {
		return !strings.Contains(terminal.Screen(), "Use current Git worktree") && strings.Contains(terminal.Screen(), "· ~/project")
	})
	terminal.Submit("second prompt")
	if next := introduced(t, terminal.WaitRequest(says("second prompt"))); next == name {
		t.Fatalf("a new thread is still %q", name)
	}
}

func TestInteractiveAnIdleSessionIsWokenWithItsDraftIntact(t *testing.T) {
	for _, program := range []*rig.Harness{rig.Claude, rig.Codex, rig.Pi, rig.Qwen} {
		t.Run(program.Name, func(t *testing.T) {
			terminal, u := open(t, program)
			u.run("config", "set", "wake_budget", "2")
			terminal.Script(rig.Say("first answer"))
			terminal.Submit("first prompt")
			terminal.WaitScreen("first answer")
			agent := onlySession(u)
			terminal.Type("a half-typed thought")

			// Our wakes come back through the prompt hook, and must not refill the budget.
			for _, body := range []string{"PEER-ONE", "PEER-TWO"} {
				eventually(t, "it is idle", func() bool { return onlySession(u).Presence.State != api.Busy })
				terminal.Script(tool("check_inbox", `{"mark_read":true}`), rig.Say("dealt with "+strings.ToLower(body)))
				wantIn(t, u.run("send", "--as", "alice", "--to", agent.Name, "--subject", "PEER-SUBJECT", body), "waking now")
				read := terminal.WaitRequest(func(r rig.Request) bool { return strings.Contains(lastResult(r), body) })
				wantIn(t, read.Context, harness.WakeText)
				wantNotIn(t, read.Context, "PEER-", "half-typed")
				terminal.WaitScreen("dealt with " + strings.ToLower(body))
				terminal.WaitScreen("a half-typed thought")
			}
			eventually(t, "it is idle", func() bool { return onlySession(u).Presence.State != api.Busy })
			wantIn(t, u.run("send", "--as", "alice", "--to", agent.Name, "PEER-THREE"), "not woken")
			eventually(t, "the person is told", func() bool { return strings.Contains(u.run("inbox"), "reply loop") })
		})
	}
}

func TestInteractiveClaudeIsWokenBeforeItsFirstPromptAndAfterClear(t *testing.T) {
	terminal, u := open(t, rig.Claude)
	eventually(t, "its start hook has run", func() bool { return onlySession(u).Session.Hooked })
	agent := onlySession(u)
	for _, answer := range []string{"first answer", "second answer"} {
		terminal.Script(tool("check_inbox", `{"mark_read":true}`), rig.Say(answer))
		u.run("send", "--as", "alice", "--to", agent.Name, "before the "+strings.ToUpper(answer))
		terminal.WaitScreen(answer)
		before := onlySession(u).Session.ID
		terminal.Submit("/clear")
		eventually(t, "it has a new conversation", func() bool { return onlySession(u).Session.ID != before })
	}
}

// Kimi cannot be woken from outside. This is the way that it is told to wait.
func TestInteractiveKimiWakesWhenABackgroundWaitEnds(t *testing.T) {
	terminal, u := open(t, rig.Kimi)
	agent := onlySession(u)
	terminal.Script(rig.Native("Bash", struct {
		Command     string `json:"command"`
		Description string `json:"description"`
		Background  bool   `json:"run_in_background"`
	}{binary + " wait", "wait for mail", true}), rig.Say("waiting now"))
	terminal.Submit("first prompt")
	wantIn(t, terminal.WaitRequest(says("first prompt")).Context, "agent-mail wait")
	terminal.WaitScreen("Run this command?")
	terminal.Press("Enter")
	terminal.WaitScreen("waiting now")
	eventually(t, "it is idle", func() bool { return onlySession(u).Presence.State != api.Busy })

	u.run("send", "--as", "alice", "--to", agent.Name, "PEER-BODY")
	wantNotIn(t, terminal.WaitRequest(says(`1 unread message from "alice"`)).Raw, "PEER-BODY")
}
