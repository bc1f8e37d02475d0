//go:build interactive

package e2e

import (
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
)

// piSwitches runs a command that opens another conversation, and returns the agent that the window then shows.
func piSwitches(terminal *rig.Terminal, u *user, command, done string) api.Agent {
	u.t.Helper()
	before := onlySession(u).Session.ID
	terminal.Submit(command)
	terminal.WaitScreen(done)
	eventually(u.t, "it has another conversation", func() bool { return onlySession(u).Session.ID != before })
	return onlySession(u)
}

func TestInteractivePiKeepsItsAgentAndIsWokenAfterNewAndReload(t *testing.T) {
	terminal, u := open(t, rig.Pi)
	eventually(t, "its start hook has run", func() bool { return onlySession(u).Session.Hooked })
	agent := onlySession(u)
	wake := func(answer string) rig.Request {
		terminal.Script(tool("check_inbox", `{"mark_read":true}`), rig.Say(answer))
		u.run("send", "--as", "alice", "--to", agent.Name, "before the "+strings.ToUpper(answer))
		terminal.WaitScreen(answer)
		wantSame(t, "the agent", rests(u).UID, agent.UID)
		wantIn(t, lastResult(last(terminal.Requests())), strings.ToUpper(answer))
		wantSame(t, "the name that the model was told", introduced(t, last(terminal.Requests())), agent.Name)
		return last(terminal.Requests())
	}
	wake("first answer")
	piSwitches(terminal, u, "/new", "New session started")
	wantNotIn(t, wake("second answer").Raw, "first answer")
	terminal.Submit("/reload")
	terminal.WaitScreen("Reloaded")
	wantIn(t, wake("third answer").Raw, "second answer")
	wantSame(t, "the number of requests", len(terminal.Requests()), 6)

	// The watch on the bell must not keep pi running.
	terminal.Submit("/quit")
	terminal.WaitExit()
	eventually(t, "the agent is offline", func() bool { return !strings.Contains(u.run("who"), agent.Name) })
}

func TestInteractivePiCloneIsANewAgentAndResumeTheOldOne(t *testing.T) {
	terminal, u, first := openAndPrompt(t, rig.Pi)
	terminal.Submit("/name the-original")
	terminal.WaitScreen("Session name set")
	clone := piSwitches(terminal, u, "/clone", "Cloned")
	if clone.UID == first.UID {
		t.Fatalf("the clone is still %s", first.Name)
	}
	terminal.Submit("/name a-copy")
	terminal.Script(tool("list_sessions", `{}`), rig.Say("second answer"))
	terminal.Submit("second prompt")
	terminal.WaitScreen("second answer")
	wantIn(t, lastResult(last(terminal.Requests())), clone.Name+" (", "(you)")
	rests(u)
	wantSame(t, "the outlook for the one left", outlookFor(u, first), api.WhenResumed)

	terminal.Script(rig.Say("woken answer"))
	terminal.Submit("/resume")
	terminal.WaitScreen("Resume Session")
	terminal.Submit(`"the-original"`)
	terminal.WaitScreen("woken answer")
	wantSame(t, "the resumed agent", rests(u).UID, first.UID)
	wantNotIn(t, last(terminal.Requests()).Raw, "second prompt", "PEER-")
}

func TestInteractivePiIsRemindedAfterCompaction(t *testing.T) {
	home, u := installed(t, rig.Pi)
	u.run("agents", "register", "--id", "alice")
	installSet(u, ".pi/agent/settings.json", "compaction.keepRecentTokens", "1")
	terminal := home.Open(rig.Pi)
	terminal.Script(tool("claim_path", `{"path":"mine.go"}`), rig.Say("first answer"))
	terminal.Submit("first prompt")
	terminal.WaitScreen("first answer")
	agent := rests(u)
	terminal.Submit("/compact")
	terminal.WaitScreen("Compacted from")
	terminal.Submit("second prompt")
	reminded := terminal.WaitRequest(says("second prompt")).Context
	wantNotIn(t, reminded, "first prompt")
	wantIn(t, reminded, agent.Name, "mine.go")
}

func TestInteractivePisOwnMenuIsNoRequestForApproval(t *testing.T) {
	terminal, u, agent := openAndPrompt(t, rig.Pi)
	terminal.Submit("/mcp")
	terminal.WaitScreen("MCP servers")
	// Events are relayed in order, so the wake shows that the menu's has been dealt with.
	terminal.Script(rig.Then(func(rig.Request) rig.Step { return rig.Say("state " + string(onlySession(u).Presence.State)) }))
	wantSame(t, "the outlook", outlookFor(u, agent), api.WakingNow)
	terminal.WaitScreen("state " + string(api.Busy))
}
