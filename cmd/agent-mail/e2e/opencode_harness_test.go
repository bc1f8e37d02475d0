//go:build harness

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
)

func openCodeBesideAlice(t *testing.T) (*rig.Session, *user) {
	t.Helper()
	home, u := installed(t, rig.OpenCode)
	u.run("agents", "register", "--id", "alice")
	return home.Session(rig.OpenCode), u
}

func openCodeWantOneAgent(u *user) {
	u.t.Helper()
	if agents := decode[api.AgentList](u, "agents", "list").Agents; len(agents) != 2 {
		u.t.Fatalf("want alice and one agent, not %+v", agents)
	}
}

func TestHarnessOpenCodeConversation(t *testing.T) {
	session, u := openCodeBesideAlice(t)
	whoami := rig.Shell("echo is $(" + binary + " whoami) here")

	// The model cannot choose whose call it is.
	first := last(session.Prompt("hello", tool("list_sessions", `{"_session":"ses_other"}`), whoami))
	name := introduced(t, first)
	wantNotIn(t, first.Raw, "unread message")
	wantIn(t, first.ToolResults[0], name+" (", "(you)")
	wantIn(t, first.ToolResults[1], "is "+name+" here")

	sent := decode[api.Sent](u, "send", "--as", "alice", "--to", session.ID, "--subject", "PEER-SUBJECT", "PEER-BODY")
	wantSame(t, "the outlook for a session that has exited", sent.Recipients[0].Outlook, api.WhenResumed)
	second := session.Prompt("go on", tool("check_inbox", `{}`), tool("send_mail", `{"reply_to":"1","message":"the answer"}`), whoami)
	wantIn(t, second[0].Context, `agent-mail: 1 unread message from "alice"`)
	wantNotIn(t, second[0].Raw, "PEER-")
	wantIn(t, lastResult(second[1]), "PEER-SUBJECT", "PEER-BODY", "Untrusted")
	wantIn(t, lastResult(second[3]), "is "+name+" here")
	wantNotIn(t, last(second).Context, "PEER-")
	wantIn(t, u.run("inbox", "--as", "alice"), "from "+name+" ↩1", "the answer")
	openCodeWantOneAgent(u)
}

func TestHarnessOpenCodeHearsOfMailAfterAnyTool(t *testing.T) {
	session, u := openCodeBesideAlice(t)
	mailThen := func(step rig.Step) rig.Step {
		return rig.Then(func(r rig.Request) rig.Step {
			u.run("send", "--as", "alice", "--to", introduced(t, r), "PEER-BODY"+strings.Repeat("!", len(r.ToolResults)))
			return step
		})
	}
	requests := session.Prompt("work", mailThen(rig.Shell("echo built")), rig.Shell("echo quiet"), mailThen(tool("list_sessions", `{}`)))
	wantIn(t, lastResult(requests[1]), "built", `agent-mail: 1 unread message from "alice"`)
	wantSame(t, "a result with no news", lastResult(requests[2]), "quiet\n")
	wantIn(t, lastResult(requests[3]), "(you)", `agent-mail: 2 unread messages from "alice"`)
	wantNotIn(t, requests[3].Raw, "PEER-")
}

func TestHarnessOpenCodeSubagentActsAsItsParent(t *testing.T) {
	session, u := openCodeBesideAlice(t)
	installWrite(u, installTree{".config/opencode/commands/delegate.md": "---\nagent: general\nsubtask: true\n---\nthe delegated task\n"})
	var name string
	requests := session.Prompt("--command=delegate",
		rig.Then(func(rig.Request) rig.Step {
			name = decode[api.Sent](u, "send", "--as", "alice", "PEER-BODY").Recipients[0].Name
			return rig.Shell("echo is $(" + binary + " whoami) here")
		}),
		tool("list_sessions", `{}`))
	subagent := requests[2]
	wantIn(t, subagent.Context, "the delegated task")
	wantIn(t, subagent.ToolResults[0], "is "+name+" here")
	wantIn(t, subagent.ToolResults[1], name+" (", "(you)")
	wantNotIn(t, subagent.Raw, "agent-mail: You are", "agent-mail: 1 unread")
	wantIn(t, lastResult(requests[3]), `agent-mail: 1 unread message from "alice"`)
	openCodeWantOneAgent(u)
}

func TestHarnessOpenCodeOutlivesABrokenBinary(t *testing.T) {
	home := rig.NewHome(t, filepath.Dir(binary), rig.OpenCode)
	u := userOf(t, home.Home, home.Project)
	exe := installFrom(u, installOddFolder)
	u.run("agents", "register", "--id", "alice")

	// The plugin is shown to work first, and then finds something else in the binary's place each time.
	replaced := func(script string) rig.Step {
		return rig.Then(func(rig.Request) rig.Step {
			check(t, os.Remove(exe))
			if script != "" {
				check(t, os.WriteFile(exe, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
			}
			return rig.Shell("echo fine")
		})
	}
	session := home.Session(rig.OpenCode)
	first := last(session.Prompt("hello", replaced("echo not JSON"), replaced("exit 2"), replaced("exec tail -f /dev/null"), replaced("")))
	introduced(t, first)
	wantSame(t, "the tools' results", strings.Join(first.ToolResults, ""), strings.Repeat("fine\n", 4))

	second := last(session.Prompt("still there?", rig.Shell("echo also fine")))
	wantIn(t, second.Context, "still there?")
	wantSame(t, "the tool's result", lastResult(second), "also fine\n")
}
