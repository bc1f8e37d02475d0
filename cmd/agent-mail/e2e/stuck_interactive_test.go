//go:build interactive

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
)

func waitForState(u *user, state api.State) {
	u.t.Helper()
	eventually(u.t, "the session's state is "+string(state), func() bool { return onlySession(u).Presence.State == state })
}

func waitUntilUnstuck(u *user) {
	u.t.Helper()
	eventually(u.t, "the session is not stuck", func() bool { return !onlySession(u).Presence.Stuck() })
}

func TestInteractiveAnApprovalIsShownUntilItIsAnswered(t *testing.T) {
	for program, dialog := range map[*rig.Harness]string{
		rig.Claude: "Do you want to proceed?", rig.Codex: "Yes, proceed", rig.Gemini: "Allow once", rig.Kimi: "Approve once", rig.OpenCode: "Allow once",
		rig.Pi:      "Run this command?",
		rig.Copilot: "Do you want to run this command?",
		rig.Qwen:    "Yes, allow once",
	} {
		t.Run(program.Name, func(t *testing.T) {
			home, u := installed(t, program)
			u.run("agents", "register", "--id", "alice")
			if program == rig.Codex {
				home.TrustCodexHooks()
			}
			script, running := filepath.Join(home.Project, "long.sh"), filepath.Join(home.Project, "running")
			check(t, os.WriteFile(script, []byte("touch running; while [ -e running ]; do sleep 0.1; done\n"), 0o600))
			terminal := home.OpenAsking(program)
			ask := func(prompt string) {
				terminal.Submit(prompt)
				terminal.WaitScreen(dialog)
				waitForState(u, api.Approval)
			}

			terminal.Script(rig.Shell("sh long.sh"), rig.Say("first answer"))
			ask("first prompt")
			wantIn(t, u.run("who"), "waiting for approval")
			wantSame(t, "the outlook", decode[api.Sent](u, "send", "--as", "alice", "PEER-BODY").Recipients[0].Outlook, api.WhenUnstuck)
			// Some dialogs ignore a key that comes as they open.
			eventually(t, "the command runs", func() bool {
				terminal.Press("Enter")
				_, err := os.Stat(running)
				return err == nil
			})
			waitForState(u, api.Busy)
			wantSame(t, "the requests while the command runs", len(terminal.Requests()), 1)
			check(t, os.Remove(running))
			terminal.WaitScreen("first answer")
			wantSame(t, "stuck after its turn", rests(u).Presence.Stuck(), false)

			terminal.Script(rig.Shell("sh long.sh"))
			ask("second prompt")
			terminal.Press("Escape")
			waitUntilUnstuck(u)
		})
	}
}

func TestInteractiveAQuestionIsShownUntilItIsDismissed(t *testing.T) {
	type option struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	}
	type question struct {
		ID       string   `json:"id,omitzero"`
		Type     string   `json:"type,omitzero"`
		Question string   `json:"question"`
		Header   string   `json:"header"`
		Options  []option `json:"options"`
	}
	for program, name := range map[*rig.Harness]string{
		rig.Claude: "AskUserQuestion", rig.Codex: "request_user_input", rig.Gemini: "ask_user", rig.Kimi: "AskUserQuestion", rig.OpenCode: "question",
		rig.Qwen: "ask_user_question",
	} {
		t.Run(program.Name, func(t *testing.T) {
			terminal, u := open(t, program)
			q := question{Question: "Which one?", Header: "Pick", Options: []option{{"a", "the former"}, {"b", "the latter"}}}
			switch program {
			case rig.Gemini:
				q.Type = "choice"
			case rig.Codex:
				q.ID = "pick"
				terminal.Submit("/plan") // the only mode that has the tool
				terminal.WaitScreen("Plan mode")
			}
			terminal.Script(rig.Native(name, map[string][]question{"questions": {q}}))
			terminal.Submit("first prompt")
			terminal.WaitScreen("the latter")
			waitForState(u, api.Approval)
			terminal.Press("Escape")
			waitUntilUnstuck(u)
		})
	}
}

func TestInteractiveClaudesOwnMenuIsNoRequestForApproval(t *testing.T) {
	terminal, u := open(t, rig.Claude)
	terminal.Submit("/model")
	eventually(t, "Claude Code records that it waits", func() bool {
		files, _ := filepath.Glob(u.Path(".claude/sessions/*.json"))
		if len(files) == 0 {
			return false
		}
		record, _ := os.ReadFile(files[0])
		return strings.Contains(string(record), `"waiting"`)
	})
	wantSame(t, "stuck", onlySession(u).Presence.Stuck(), false)
}

// Gemini reports no failure, and Kimi and Qwen try again for minutes after a 429.
func TestInteractiveAFailedTurnIsShownUntilTheNextPrompt(t *testing.T) {
	for _, program := range []*rig.Harness{rig.Claude, rig.Codex, rig.Kimi, rig.OpenCode, rig.Pi, rig.Copilot, rig.Qwen} {
		t.Run(program.Name, func(t *testing.T) {
			terminal, u := open(t, program)
			terminal.FailWith(http.StatusBadRequest)
			terminal.Submit("first prompt")
			waitForState(u, api.Failed)
			wantIn(t, u.run("who"), "stopped by an error")
			if program != rig.Kimi && program != rig.Qwen {
				terminal.FailWith(http.StatusTooManyRequests)
				terminal.Submit("second prompt")
				waitForState(u, api.Limited)
			}
			terminal.FailWith(0)
			terminal.Script(rig.Say("good answer"))
			terminal.Submit("third prompt")
			terminal.WaitScreen("good answer")
			wantSame(t, "stuck after a good turn", rests(u).Presence.Stuck(), false)
		})
	}
}
