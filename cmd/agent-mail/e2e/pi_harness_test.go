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

func TestHarnessGuardFollowsPisSpellings(t *testing.T) {
	tree := installTree{"project/src/plain": "old", "project/near by": "-> src/plain", "project/far off": "-> src/plain", "project/far\u00a0off": "old"}
	for _, link := range []string{"cafe\u0301", "it’s", "9\u202fAM.txt"} {
		tree["project/"+link] = "-> src/plain"
	}
	home, u := guardedProject(t, rig.Pi, tree)
	paths := []string{"caf\u00e9", "it's", "9 AM.txt", "near\u00a0by", "file://" + home.Project + "/near%C2%A0by", "far\u00a0off", "missing"}
	inside := wantDeniedWhereItWrites(u, home.Session(rig.Pi), paths, func(path string) rig.Step {
		return rig.Native("edit", map[string]string{"path": path, "oldText": "old", "newText": "new old"})
	})
	wantSame(t, "the edits that pi took into src", inside, 5)
}

// The results of a script's calls go to the script, which may drop them.
func TestHarnessPiScriptIsGuardedAndLosesNoNotice(t *testing.T) {
	home, u := guardedProject(t, rig.Pi, nil)
	installSet(u, ".pi/agent/settings.json", "defaultTools", `["+codemode"]`)
	u.run("claim", "--as", "alice", "held.txt")
	turn := last(home.Session(rig.Pi).Prompt("work", rig.Then(func(r rig.Request) rig.Step {
		u.run("send", "--as", "alice", "--to", introduced(t, r), "PEER-BODY")
		return rig.Native("codemode", map[string]string{"code": `await tools.bash({command: "true"}); await tools.write({path: "held.txt", content: "x"});`})
	})))
	wantIn(t, lastResult(turn), "agent-mail: Edit denied.", `1 unread message from "alice"`)
	wantNotIn(t, turn.Raw, "PEER-")
	wantSame(t, "whether the claimed file was written", installExists(u, "project/held.txt"), false)
}

// pi has no subagents of its own, but an extension can run a second conversation in its process.
func TestHarnessPiSubagentActsAsItsParent(t *testing.T) {
	home, u := guardedProject(t, rig.Pi, installTree{".pi/agent/extensions/delegate.js": `
import { createAgentSession, SessionManager } from "@earendil-works/pi-coding-agent";
export default (pi) => pi.registerTool({
  name: "delegate", label: "delegate", description: "Runs a subagent.", parameters: { type: "object", properties: {} },
  async execute(id, input, signal, update, ctx) {
    const { session } = await createAgentSession({ cwd: ctx.cwd, model: ctx.model, sessionManager: SessionManager.inMemory() });
    await session.bindExtensions({});
    await session.prompt("the delegated task");
    await session.extensionRunner.emit({ type: "session_shutdown", reason: "quit" });
    return { content: [{ type: "text", text: "delegated" }] };
  },
});
`})
	u.run("claim", "--as", "alice", "held.txt")
	session := home.Session(rig.Pi)
	requests := session.Prompt("work",
		rig.Then(func(r rig.Request) rig.Step {
			u.run("send", "--as", "alice", "--to", introduced(t, r), "PEER-BODY")
			return rig.Native("delegate", struct{}{})
		}),
		rig.Shell("echo is $("+binary+" whoami) here"), rig.WriteFile("held.txt", "x"), rig.Say("handed back"))
	name, subagent := introduced(t, requests[0]), requests[3]
	wantIn(t, subagent.Context, "the delegated task")
	wantIn(t, subagent.ToolResults[0], "is "+name+" here")
	wantIn(t, subagent.ToolResults[1], "agent-mail: Edit denied.")
	wantNotIn(t, subagent.Raw, "agent-mail: You are", "1 unread")
	wantIn(t, lastResult(requests[4]), "delegated", `agent-mail: 1 unread message from "alice"`)
	wantSame(t, "alice and the other agents", len(decode[api.AgentList](u, "agents", "list").Agents), 2)
}

func TestHarnessPiOutlivesABrokenBinary(t *testing.T) {
	home := rig.NewHome(t, filepath.Dir(binary), rig.Pi)
	u := userOf(t, home.Home, home.Project)
	exe := installFrom(u, installOddFolder)
	u.run("agents", "register", "--id", "alice")

	// pi blocks a tool whose handler throws, so each of these would show in a result.
	var steps []rig.Step
	for _, script := range []string{"echo not JSON", "echo null", "exit 2", "exec tail -f /dev/null", ""} {
		steps = append(steps, rig.Then(func(rig.Request) rig.Step {
			check(t, os.Remove(exe))
			if script != "" {
				check(t, os.WriteFile(exe, []byte("#!/bin/sh\n"+script+"\n"), 0o700))
			}
			return rig.Shell("echo fine")
		}))
	}
	session := home.Session(rig.Pi)
	first := last(session.Prompt("hello", steps...))
	introduced(t, first)
	wantSame(t, "the tools' results", strings.Join(first.ToolResults, ""), strings.Repeat("fine\n", len(steps)))
	wantSame(t, "the result with no binary at all", lastResult(last(session.Prompt("go on", rig.Shell("echo also fine")))), "also fine\n")
}

func TestHarnessPiFindsUsInAMovedFolder(t *testing.T) {
	home := rig.NewHome(t, filepath.Dir(binary), rig.Pi)
	check(t, os.Rename(home.Path(".pi/agent"), home.Path("moved")))
	home.Env = append(home.Env, "PI_CODING_AGENT_DIR=~/moved")
	u := userOf(t, home.Home, home.Project)
	installRun(u)
	u.run("agents", "register", "--id", "alice")
	turn := last(home.Session(rig.Pi).Prompt("hello", tool("list_sessions", `{}`)))
	wantIn(t, lastResult(turn), introduced(t, turn)+" (", "(you)")
}
