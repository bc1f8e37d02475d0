//go:build interactive

package e2e

import (
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// rests waits until the only session's turn is over, as far as we know.
func rests(u *user) api.Agent {
	u.t.Helper()
	eventually(u.t, "the turn has ended", func() bool { return onlySession(u).Presence.State != api.Busy })
	return onlySession(u)
}

// openAndPrompt returns a terminal whose session is idle after one turn.
func openAndPrompt(t *testing.T, harness *rig.Harness) (*rig.Terminal, *user, api.Agent) {
	t.Helper()
	terminal, u := open(t, harness)
	terminal.Script(rig.Say("first answer"))
	terminal.Submit("first prompt")
	terminal.WaitScreen("first answer")
	return terminal, u, rests(u)
}

func outlookFor(u *user, agent api.Agent) api.Outlook {
	u.t.Helper()
	return decode[api.Sent](u, "send", "--as", "alice", "--to", agent.Name, "PEER-BODY").Recipients[0].Outlook
}

func TestInteractiveOneShotRunInATerminalEndsWithItsOwnAnswer(t *testing.T) {
	for _, harness := range rig.All {
		t.Run(harness.Name, func(t *testing.T) { wantNoExtension(t, harness, (*rig.Session).PromptInTerminal) })
	}
}

func TestInteractiveAWatchedTurnIsExtended(t *testing.T) {
	for _, harness := range supported {
		t.Run(harness.Name, func(t *testing.T) {
			terminal, u := open(t, harness)
			u.run("stop") // with no daemon, nothing here can be a wake
			terminal.Script(rig.Then(func(rig.Request) rig.Step {
				u.try("send", "--as", "alice", "--importance", "urgent", "PEER-BODY")
				return rig.Say("first answer")
			}), rig.Say("second answer"))
			terminal.Submit("first prompt")
			wantNotIn(t, terminal.WaitRequest(says("Call check_inbox to read")).Raw, "PEER-")
			terminal.WaitScreen("second answer")
			rests(u)
			wantSame(t, "the number of requests", len(terminal.Requests()), 2)
		})
	}
}

func TestInteractiveAnInterruptedSessionIsIdle(t *testing.T) {
	for program, want := range map[*rig.Harness]api.Outlook{rig.Codex: api.WakingNow, rig.Kimi: api.AtNextPrompt, rig.Pi: api.WakingNow, rig.Qwen: api.WakingNow} {
		t.Run(program.Name, func(t *testing.T) {
			terminal, u := open(t, program)
			interrupted := make(chan struct{})
			terminal.Script(rig.Then(func(rig.Request) rig.Step {
				select {
				case <-interrupted:
				case <-t.Context().Done():
				}
				return rig.Say("too late")
			}), rig.Say("woken answer"))
			terminal.Submit("first prompt")
			terminal.WaitRequest(says("first prompt"))
			wantSame(t, "the state in a turn", onlySession(u).Presence.State, api.Busy)
			terminal.Press("Escape")
			agent := rests(u)
			close(interrupted)

			wantSame(t, "the outlook", outlookFor(u, agent), want)
			if want == api.WakingNow {
				terminal.WaitRequest(says(harness.WakeText))
				terminal.WaitScreen("woken answer")
			}
		})
	}
}

func TestInteractiveCodexEndsOnceNobodyCanSeeIt(t *testing.T) {
	for name, leave := range map[string]func(*rig.Terminal){
		"closed": (*rig.Terminal).Close,
		"new": func(terminal *rig.Terminal) {
			terminal.Submit("/new")
			terminal.WaitScreen("Use current Git worktree")
			terminal.Press("Enter")
		},
	} {
		t.Run(name, func(t *testing.T) {
			terminal, u, agent := openAndPrompt(t, rig.Codex)
			leave(terminal)
			eventually(t, "the agent is offline", func() bool { return !strings.Contains(u.run("who"), agent.Name) })
			wantSame(t, "the outlook", outlookFor(u, agent), api.WhenResumed)
			wantSame(t, "the number of requests", len(terminal.Requests()), 1)
		})
	}
}

func TestInteractiveOpenCodeIsWokenOnlyOnScreen(t *testing.T) {
	terminal, u, agent := openAndPrompt(t, rig.OpenCode)
	terminal.Submit("/new")
	terminal.WaitScreen("Ask anything")
	eventually(t, "it is known to be off screen", func() bool { return onlySession(u).Session.Delivery == api.Pull })
	wantSame(t, "the outlook", outlookFor(u, agent), api.Unattended)

	// A whole turn in another session gives a wake every chance.
	terminal.Script(rig.Say("second answer"), rig.Say("woken answer"))
	terminal.Submit("second prompt")
	terminal.WaitScreen("second answer")
	wantSame(t, "the number of requests", len(terminal.Requests()), 2)

	terminal.Submit("/sessions")
	terminal.WaitScreen("ctrl+d")
	terminal.Press("Down", "Enter")
	wantIn(t, terminal.WaitRequest(says(harness.WakeText)).Context, "first prompt", `1 unread message from "alice"`)
	terminal.WaitScreen("woken answer")
	for _, other := range decode[api.AgentList](u, "who").Agents {
		if other.Session != nil && other.UID != agent.UID {
			wantSame(t, "the outlook for the session left", outlookFor(u, other), api.Unattended)
			return
		}
	}
	t.Fatal("the second session has no agent")
}
