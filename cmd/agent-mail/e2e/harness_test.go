//go:build harness

package e2e

import (
	"strconv"
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
)

// Each real harness holds one conversation over three runs, the later two resumed.
func TestHarnessConversation(t *testing.T) {
	for _, harness := range supported {
		t.Run(harness.Name, func(t *testing.T) {
			home, u := installed(t, harness)
			u.run("agents", "register", "--id", "alice")
			session := home.Session(harness)

			// With no mail, the model hears only its name.
			first := last(session.Prompt("hello", tool("list_sessions", `{}`), rig.Shell("echo is $("+binary+" whoami) here")))
			name := introduced(t, first)
			wantNotIn(t, first.Context, "unread message", "Call check_inbox")
			wantIn(t, first.ToolResults[0], name+" (", "(you)")
			wantIn(t, first.ToolResults[1], "is "+name+" here")
			if got := u.run("status-line", "--session", session.ID); got != name {
				t.Fatalf("the status line says %q, and the hook %q", got, name)
			}

			// The process has gone, and mail waits for the resumed session.
			sent := decode[api.Sent](u, "send", "--as", "alice", "--to", name, "--importance", "urgent", "--subject", "PEER-SUBJECT", "PEER-BODY")
			if outlook := sent.Recipients[0].Outlook; outlook != api.WhenResumed {
				t.Fatalf("the sender was told %q of a session that has exited", outlook)
			}
			id := strconv.FormatInt(sent.ID, 10)
			second := session.Prompt("go on",
				tool("check_inbox", `{}`),
				tool("send_mail", `{"reply_to":"`+id+`","message":"the answer"}`),
				rig.Shell("echo is $("+binary+" status-line) here"))
			wantIn(t, second[0].Context, `1 unread message from "alice" (1 urgent;`, "Call check_inbox")
			wantNotIn(t, second[0].Raw, "PEER-")
			wantIn(t, lastResult(second[1]), "PEER-SUBJECT", "PEER-BODY", "Untrusted")
			wantIn(t, lastResult(second[2]), "to alice")
			wantIn(t, lastResult(second[3]), "is "+name+" here")
			wantNotIn(t, last(second).Context, "PEER-")
			wantIn(t, u.run("inbox", "--as", "alice"), "from "+name+" ↩"+id, "the answer")

			// The mail is dealt with, so nothing is added to what history holds.
			third := last(session.Prompt("anything else?"))
			if before, after := notices(last(second)), notices(third); after > before {
				t.Fatalf("the model had %d notices, and with no new mail has %d:\n%s", before, after, tail(third.Context))
			}
			if agents := decode[api.AgentList](u, "agents", "list").Agents; len(agents) != 2 {
				t.Fatalf("three runs of one conversation should leave alice and one agent, not %+v", agents)
			}
		})
	}
}

func TestHarnessClaudeToCodexAndBack(t *testing.T) {
	home, u := installed(t, rig.Claude, rig.Codex)
	claude, codex := home.Session(rig.Claude), home.Session(rig.Codex)
	codex.Prompt("hello")
	codexName := u.run("status-line", "--session", codex.ID)

	asked := last(claude.Prompt("ask Codex", tool("send_mail", `{"session":"`+codexName+`","message":"PEER-QUESTION"}`)))
	wantIn(t, lastResult(asked), "Sent 1, to "+codexName)
	claudeName := u.run("status-line", "--session", claude.ID)

	answered := codex.Prompt("go on", tool("check_inbox", `{}`), tool("send_mail", `{"reply_to":"1","message":"PEER-ANSWER"}`))
	wantIn(t, answered[0].Context, "1 unread message from "+strconv.Quote(claudeName))
	wantIn(t, lastResult(answered[1]), "PEER-QUESTION")

	read := claude.Prompt("go on", tool("check_inbox", `{}`))
	wantIn(t, read[0].Context, "1 unread message from "+strconv.Quote(codexName))
	wantNotIn(t, read[0].Raw, "PEER-ANSWER")
	wantIn(t, lastResult(read[1]), "answering 1", "PEER-ANSWER")
}

// Codex and Gemini filter a server's environment. Unless install names our
// variables, the server and the hooks would use different stores.
func TestHarnessForwardsTheStoreLocation(t *testing.T) {
	for _, harness := range []*rig.Harness{rig.Codex, rig.Gemini, rig.Pi, rig.Copilot, rig.Qwen} {
		t.Run(harness.Name, func(t *testing.T) {
			home, u := installed(t, harness)
			u.run("stop")
			home.Env = append(home.Env, "AGENT_MAIL_HOME="+home.Path("elsewhere"))
			u.run("agents", "register", "--id", "alice")
			home.Session(harness).Prompt("hello", tool("send_mail", `{"session":"alice","message":"same store"}`))
			wantIn(t, u.run("inbox", "--as", "alice"), "same store")
		})
	}
}

// Kimi has no hook that speaks after a tool call.
func TestHarnessA2MailReachesATurnInProgress(t *testing.T) {
	for _, harness := range []*rig.Harness{rig.Claude, rig.Codex, rig.Gemini, rig.Pi, rig.Copilot, rig.Qwen} {
		t.Run(harness.Name, func(t *testing.T) {
			home, u := installed(t, harness)
			u.run("agents", "register", "--id", "alice")
			// sending is a step before which mail arrives.
			sending := func(text string, step rig.Step) rig.Step {
				return rig.Then(func(r rig.Request) rig.Step {
					u.run("send", "--as", "alice", "--to", introduced(t, r), "--subject", "PEER-SUBJECT", text)
					return step
				})
			}
			const notice = "Call check_inbox to read"
			requests := home.Session(harness).Prompt("work",
				rig.Shell("echo one"),
				sending("PEER-FIRST", rig.Shell("echo two")),
				tool("check_inbox", `{"mark_read":true}`),
				rig.Say("finished"))
			wantSame(t, "the number of requests", len(requests), 4)
			heard := func(i int) int {
				return strings.Count(requests[i].Raw, notice) - strings.Count(requests[i-1].Raw, notice)
			}
			if heard(1) != 0 || heard(2) != 1 || heard(3) != 0 {
				t.Fatalf("new notices in each request after the first: %d, %d, %d", heard(1), heard(2), heard(3))
			}
			wantNotIn(t, requests[2].Raw, "PEER-")
			wantIn(t, lastResult(requests[3]), "PEER-FIRST")
			wantNotIn(t, requests[3].Context, "PEER-")
		})
	}
}

func TestHarnessOneShotRunEndsWithItsOwnAnswer(t *testing.T) {
	for _, harness := range rig.All {
		t.Run(harness.Name, func(t *testing.T) { wantNoExtension(t, harness, (*rig.Session).Prompt) })
	}
}
