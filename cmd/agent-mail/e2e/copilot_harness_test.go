//go:build harness

package e2e

import (
	"os"
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
)

// Copilot runs the hooks in a project's Claude Code settings, though not those in the user's.
func TestHarnessCopilotBesideClaudeIsOneAgentWithOneNotice(t *testing.T) {
	home, u := installed(t, rig.Copilot, rig.Claude)
	installWrite(u, installTree{"project/.claude/settings.json": installRead(u, ".claude/settings.json")})
	installSet(u, "project/.claude/settings.json", "hooks.Stop.+", `{"hooks":[{"type":"command","command":"touch ~/borrowed"}]}`)
	u.run("agents", "register", "--id", "alice")
	session := home.Session(rig.Copilot)
	name := introduced(t, last(session.Prompt("hello", rig.WriteFile("a.txt", "one\n"))))
	wantSame(t, "whether Claude Code's hooks ran", installExists(u, "borrowed"), true)

	u.run("send", "--as", "alice", "--to", name, "PEER-BODY")
	wantSame(t, "the notices", notices(last(session.Prompt("go on"))), 1)
	wantSame(t, "the agents, with alice", len(decode[api.AgentList](u, "agents", "list").Agents), 2)
}

func TestHarnessGuardFollowsCopilotsOtherEditTools(t *testing.T) {
	for model, edit := range map[string]func(path string) rig.Step{
		"mock": func(path string) rig.Step {
			return rig.Native("edit", map[string]string{"path": path, "old_str": "old", "new_str": "new old"})
		},
		"gpt-5.4": func(path string) rig.Step {
			return rig.Native("apply_patch", map[string]string{"input": "*** Begin Patch\n*** Update File: " + path + "\n@@\n+more\n*** End Patch"})
		},
	} {
		t.Run(model, func(t *testing.T) {
			home, u := guardedProject(t, rig.Copilot, installTree{"project/src/a": "old\n", "project/src/deep/kept": "", "project/lib/deep/kept": ""})
			home.Env = append(home.Env, "COPILOT_MODEL="+model)
			check(t, os.Symlink("lib/deep", home.Path("project/away")))
			check(t, os.Symlink("src/deep", home.Path("project/into")))
			paths := []string{
				"src/a", " src/a ", "~/project/src/a", "away/../src/a", home.Project + "/away/../src/a", "into/../a", home.Project + "/into/../a",
			}
			wantSame(t, "whether the plain paths were edited", wantDeniedWhereItWrites(u, home.Session(rig.Copilot), paths, edit) >= 2, true)
		})
	}
}

func TestHarnessCopilotsSubagentSharesMailAndOwnsItsWork(t *testing.T) {
	home, u := guardedProject(t, rig.Copilot, nil)
	var name string
	requests := home.Session(rig.Copilot).Prompt("work",
		rig.Then(func(r rig.Request) rig.Step {
			name = introduced(t, r)
			return rig.Native("task", map[string]string{"agent_type": "general-purpose", "name": "helper", "description": "help", "prompt": "a part"})
		}),
		rig.Shell("echo is $("+binary+" whoami) here"),
		rig.Then(func(r rig.Request) rig.Step {
			wantIn(t, lastResult(r), "is "+name+" here")
			u.run("send", "--as", "alice", "--to", name, "PEER-BODY")
			return tool("claim_path", `{"path":"part.txt"}`)
		}),
		rig.WriteFile("part.txt", "one\n"),
		rig.Then(func(r rig.Request) rig.Step {
			wantNotIn(t, r.Raw, "unread message from", "agent-mail: You are")
			wantIn(t, u.run("claims"), name+"/")
			wantIn(t, u.run("changes"), name+"/")
			return rig.Say("helped")
		}))
	wantSame(t, "the parent's notices", strings.Count(guardHeard(last(requests)), `1 unread message from "alice"`), 1)
	wantSame(t, "the agents, with alice", len(decode[api.AgentList](u, "agents", "list").Agents), 2)
}
