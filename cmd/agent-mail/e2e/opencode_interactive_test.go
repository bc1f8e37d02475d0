//go:build interactive

package e2e

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

func TestInteractiveOpenCodeWakeKeepsModeModelAndDraft(t *testing.T) {
	home, u := installed(t, rig.OpenCode)
	u.run("agents", "register", "--id", "alice")
	// A prompt that names no model would get the mode's own.
	installSet(u, openCodeFolder+"opencode.json", "agent.plan.model", `"mock/m"`)
	installSet(u, openCodeFolder+"opencode.json", "provider.mock.models.chosen", "{}")
	terminal := home.Open(rig.OpenCode)
	terminal.Press("Tab")
	terminal.WaitScreen("Plan")
	terminal.Submit("/models")
	terminal.WaitScreen("Select model")
	terminal.Submit("chosen")
	terminal.WaitScreen("Plan · chosen")
	if agents := decode[api.AgentList](u, "agents", "list").Agents; len(agents) != 1 {
		t.Fatalf("before a prompt there should be only alice, not %+v", agents)
	}
	terminal.Script(rig.Say("first answer"), tool("check_inbox", `{}`), rig.Say("mail handled"))
	terminal.Submit("first prompt")
	terminal.WaitScreen("first answer")
	rests(u)
	terminal.Type("half a thought")

	u.run("send", "--as", "alice", "--to", onlySession(u).Name, "PEER-BODY")
	woken := terminal.WaitRequest(says(harness.WakeText))
	wantNotIn(t, woken.Raw, "PEER-", "half a thought")
	wantSame(t, "the woken model", gjson.Get(woken.Raw, "model").Str, "chosen")
	// OpenCode adds its reminder of plan mode to the newest prompt.
	wantIn(t, gjson.Get(woken.Raw, "messages.@reverse.0").Raw, harness.WakeText, `1 unread message from \"alice\"`, "Plan mode")
	read := terminal.WaitRequest(func(r rig.Request) bool { return strings.Contains(lastResult(r), "PEER-BODY") })
	wantNotIn(t, read.Context, "PEER-")
	terminal.WaitScreen("mail handled")
	rests(u)

	terminal.Press("Enter")
	typed := terminal.WaitRequest(says("half a thought"))
	wantSame(t, "the number of wakes", strings.Count(typed.Context, harness.WakeText), 1)

	// The watch on the bell must not keep OpenCode running.
	host, running := local.Find(onlySession(u).Session.PID)
	wantSame(t, "the host runs", running, true)
	terminal.Submit("/exit")
	eventually(t, "OpenCode has exited", func() bool { return local.Check(host) == local.Dead })
}

func TestInteractiveOpenCodeContinuesOnceForPendingMail(t *testing.T) {
	terminal, u := open(t, rig.OpenCode)
	u.run("stop") // with no daemon, nothing here can be a wake
	mailThen := func(answer string) rig.Step {
		return rig.Then(func(rig.Request) rig.Step {
			u.try("send", "--as", "alice", "--to", onlySession(u).Name, "PEER-BODY before "+answer)
			return rig.Say(answer)
		})
	}
	terminal.Script(mailThen("first answer"), mailThen("second answer"))
	terminal.Submit("first prompt")
	terminal.WaitRequest(says(`1 unread message from "alice"`))
	terminal.WaitScreen("second answer")
	rests(u)

	terminal.Submit("second prompt")
	next := terminal.WaitRequest(says("second prompt"))
	wantIn(t, next.Context, `2 unread messages from "alice"`)
	wantNotIn(t, next.Raw, "PEER-")
	wantSame(t, "the number of notices", notices(next), 2)
}

func TestInteractiveOpenCodeDeletedSessionEndsWhileItsHostRuns(t *testing.T) {
	terminal, u := open(t, rig.OpenCode)
	terminal.Script(rig.Say("first answer"))
	terminal.Submit("first prompt")
	terminal.WaitScreen("first answer")
	rests(u)
	first := onlySession(u)

	terminal.Submit("/sessions")
	terminal.WaitScreen("ctrl+d")
	terminal.Press("C-d")
	terminal.WaitScreen("again to confirm")
	terminal.Press("C-d")
	eventually(t, "the agent is offline", func() bool { return !strings.Contains(u.run("who"), first.Name) })
	terminal.WaitScreen("Ask anything")
}
