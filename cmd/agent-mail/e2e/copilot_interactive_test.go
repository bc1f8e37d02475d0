//go:build interactive

package e2e

import (
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

func TestInteractiveCopilotWithExtensionsIsWokenOnScreen(t *testing.T) {
	home, u := installed(t, rig.Copilot)
	u.run("agents", "register", "--id", "alice")
	wantSame(t, "the status of the step that install gives", u.exec("", "sh", "-c", "copilot config experimental on").status, 0)
	wantIn(t, u.try("doctor").out, "ok    waking: Copilot loads extensions")
	terminal := home.Open(rig.Copilot)
	agent := onlySession(u)
	wake := func(conversations int, body string) rig.Request {
		eventually(t, "each conversation has a bell", func() bool {
			return len(strings.Fields(u.exec("", "ls", u.locations().Bells()).out)) == conversations
		})
		terminal.Script(tool("check_inbox", `{"mark_read":true}`), rig.Say("dealt with "+strings.ToLower(body)))
		wantIn(t, u.run("send", "--as", "alice", "--to", agent.Name, body), "waking now")
		read := terminal.WaitRequest(func(r rig.Request) bool { return strings.Contains(lastResult(r), body) })
		wantIn(t, read.Context, harness.WakeText, `1 unread message from "alice"`)
		wantNotIn(t, read.Context, "PEER-", "half-typed", "agent-mail wait")
		terminal.WaitScreen("dealt with " + strings.ToLower(body))
		rests(u)
		return read
	}

	wake(1, "PEER-ONE")
	terminal.Submit("/clear")
	wantNotIn(t, wake(2, "PEER-TWO").Raw, "PEER-ONE")
	// This leaves the old conversation running, with its extension.
	terminal.Submit("/new")
	terminal.WaitScreen("Started a new session")
	terminal.Type("a half-typed thought")
	wantNotIn(t, wake(3, "PEER-THREE").Raw, "PEER-TWO")
	terminal.WaitScreen("a half-typed thought")
	wantSame(t, "the number of requests", len(terminal.Requests()), 6)
}

// With no extensions, this is the way that it is told to wait.
func TestInteractiveCopilotWakesWhenABackgroundWaitEnds(t *testing.T) {
	terminal, u := open(t, rig.Copilot)
	terminal.Script(rig.Native("bash", map[string]string{"command": binary + " wait", "description": "wait", "mode": "async"}), rig.Say("waiting now"))
	terminal.Submit("first prompt")
	wantIn(t, terminal.WaitRequest(says("first prompt")).Context, "agent-mail wait")
	terminal.WaitScreen("waiting now")
	u.run("send", "--as", "alice", "--to", rests(u).Name, "PEER-BODY")
	wantNotIn(t, terminal.WaitRequest(says(`1 unread message from "alice"`)).Raw, "PEER-BODY")
}

func TestInteractiveCopilotsQuestionIsShownUntilItIsDismissed(t *testing.T) {
	terminal, u := open(t, rig.Copilot)
	form := map[string]any{"properties": map[string]any{"pick": map[string]string{"type": "string"}}}
	terminal.Script(rig.Native("ask_user", map[string]any{"message": "Which one?", "requestedSchema": form}))
	terminal.Submit("first prompt")
	waitForState(u, api.Approval)
	terminal.WaitScreen("Which one?")
	terminal.Press("Escape")
	waitUntilUnstuck(u)
}

func TestInteractiveCopilotIsIdleOnceInterrupted(t *testing.T) {
	terminal, u := open(t, rig.Copilot)
	terminal.Script(rig.Then(func(rig.Request) rig.Step {
		<-t.Context().Done()
		return rig.Say("too late")
	}))
	terminal.Submit("first prompt")
	terminal.WaitRequest(says("first prompt"))
	wantSame(t, "the state in a turn", onlySession(u).Presence.State, api.Busy)
	terminal.Press("C-c")
	wantSame(t, "the outlook", outlookFor(u, rests(u)), api.AtNextPrompt)
}

func TestInteractiveCopilotKeepsItsAgentOverCompactionButNotAFork(t *testing.T) {
	terminal, u, agent := openAndPrompt(t, rig.Copilot)
	u.run("claim", "--as", agent.Name, "kept.txt")
	terminal.Script(rig.Say("a summary"), rig.Say("second answer"))
	terminal.Submit("/compact")
	terminal.WaitScreen("Compaction completed")
	terminal.Submit("second prompt")
	wantIn(t, terminal.WaitRequest(says("second prompt")).Context, "kept.txt")
	terminal.WaitScreen("second answer")
	wantSame(t, "the agent", rests(u).UID, agent.UID)

	terminal.Submit("/fork")
	terminal.WaitScreen("Forked")
	terminal.Submit("third prompt")
	terminal.WaitRequest(says("third prompt"))
	wantSame(t, "whether the fork is the same agent", onlySession(u).UID == agent.UID, false)
}
