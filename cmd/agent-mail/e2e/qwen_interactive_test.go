//go:build interactive

package e2e

import (
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// No prompt hook marks these turns, and no tool hook either, yet each wake must count as answered.
func TestInteractiveQwenIsWokenBeforeItsFirstPromptAndAfterClear(t *testing.T) {
	terminal, u := open(t, rig.Qwen)
	eventually(t, "its start hook has run", func() bool { return onlySession(u).Session.Hooked })
	agent := onlySession(u)
	for _, answer := range []string{"first answer", "second answer"} {
		terminal.Script(rig.Say(answer))
		wantIn(t, u.run("send", "--as", "alice", "--to", agent.Name, "PEER-"+strings.ToUpper(answer)), "waking now")
		wantNotIn(t, terminal.WaitRequest(says(harness.WakeText)).Raw, "PEER-")
		terminal.WaitScreen(answer)
		eventually(t, "the turn has ended", func() bool { return !strings.Contains(terminal.Screen(), "esc to cancel") })
		before := onlySession(u).Session.ID
		terminal.Submit("/clear")
		eventually(t, "it has a new conversation", func() bool { return onlySession(u).Session.ID != before })
	}
}

func TestInteractiveQwensMemoryAgentTakesNoNotice(t *testing.T) {
	home, u := installed(t, rig.Qwen)
	u.run("agents", "register", "--id", "alice")
	installSet(u, ".qwen/settings.json", "memory.enableManagedAutoMemory", "true")
	terminal := home.Open(rig.Qwen)
	terminal.Script(rig.Say("first answer"), rig.Then(func(rig.Request) rig.Step {
		u.try("send", "--as", "alice", "PEER-BODY") // a broadcast, which wakes nobody
		return rig.Shell("ls")
	}))
	terminal.Submit("first prompt")
	remembering := terminal.WaitRequest(func(r rig.Request) bool { return strings.Contains(lastResult(r), "Command: ls") })
	wantNotIn(t, remembering.Raw, "unread message")
	wantSame(t, "the outlook", outlookFor(u, rests(u)), api.WakingNow)
}

func TestInteractiveQwenIsRemindedAfterCompaction(t *testing.T) {
	terminal, u := open(t, rig.Qwen)
	terminal.Script(tool("claim_path", `{"path":"mine.txt"}`), rig.Say("first answer"))
	terminal.Submit("first prompt")
	terminal.WaitScreen("first answer")
	agent := rests(u)
	terminal.Submit("/compress")
	terminal.WaitScreen("compressed")
	terminal.Submit("second prompt")
	reminded := terminal.WaitRequest(says("second prompt"))
	wantIn(t, reminded.Context[strings.LastIndex(reminded.Context, "second prompt"):], agent.Name, "mine.txt")
}
