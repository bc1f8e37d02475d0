//go:build harness

package e2e

import (
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
)

// qwenPaths are odd, and nearly all absolute, since Qwen refuses any other.
func qwenPaths(project string) []string {
	paths := []string{"src/a", "~/project/src/b", " " + project + "/src/c "}
	for _, path := range []string{"src/d", `src/e\ f`, `src/g\\ h`, `src\i`, "%73rc/j", "away/../src/k", "into/../l", "into/m", "src/../n"} {
		paths = append(paths, project+"/"+path)
	}
	return paths
}

func TestHarnessGuardChecksQwensOtherTools(t *testing.T) {
	home, u := guardedProject(t, rig.Qwen, installTree{
		"project/src/a.txt": "old", "project/src/n.ipynb": `{"cells":[],"metadata":{},"nbformat":4,"nbformat_minor":5}`,
		"project/.qwen/settings.json": `{"permissions":{"allow":["monitor"]}}`,
	})
	u.run("claim", "--as", "alice", "src/")
	u.editor("ana").writes("PEER-FILE")
	text, notebook := home.Path("project/src/a.txt"), home.Path("project/src/n.ipynb")
	results := last(home.Session(rig.Qwen).Prompt("work",
		rig.Native("read_file", map[string]string{"file_path": text}),
		rig.Native("read_file", map[string]string{"file_path": notebook}),
		rig.Native("edit", map[string]string{"file_path": text, "old_string": "old", "new_string": "new"}),
		rig.Native("notebook_edit", map[string]string{"notebook_path": notebook, "new_source": "1", "cell_type": "code", "edit_mode": "insert"}),
		rig.Native("tool_call", map[string]any{"name": "monitor", "arguments": map[string]string{"command": "git clean -f"}}))).ToolResults
	wantIn(t, results[2], "agent-mail: Edit denied.")
	wantIn(t, results[3], "agent-mail: Edit denied.")
	wantIn(t, results[4], "agent-mail: Command denied")
}

func TestHarnessQwensSubagentLeavesTheMailToItsParent(t *testing.T) {
	home, u := guardedProject(t, rig.Qwen, nil)
	requests := home.Session(rig.Qwen).Prompt("work",
		rig.Native("agent", map[string]any{"description": "help", "prompt": "SUBTASK", "subagent_type": "general-purpose", "run_in_background": false}),
		rig.Then(func(rig.Request) rig.Step {
			u.run("send", "--as", "alice", "PEER-BODY")
			return rig.Shell("echo is $(" + binary + " whoami) here")
		}),
		rig.Say("helped"))
	wantSame(t, "the number of requests", len(requests), 4)
	wantIn(t, lastResult(requests[2]), "is "+introduced(t, requests[0])+" here")
	wantNotIn(t, guardHeard(requests[2]), "unread message")
	wantIn(t, requests[3].Context, `1 unread message from "alice"`)
}

// Qwen stamps its settings at its first start, and lays part of them out anew.
func TestHarnessUninstallAfterQwenHasRewrittenItsSettings(t *testing.T) {
	const settings = ".qwen/settings.json"
	home, u := installed(t, rig.Qwen)
	home.Session(rig.Qwen).Prompt("hello")
	wantIn(t, u.run("hooks", "status"), "qwen: installed")
	u.run("uninstall")
	wantIn(t, installRead(u, settings), `"$version"`, "selectedType")
	wantNotIn(t, strings.ToLower(installRead(u, settings)), "agent-mail", "statusline", "hooks")

	stamped := installRead(u, settings)
	u.run("install", "--status-line")
	home.Session(rig.Qwen).Prompt("hello")
	u.run("uninstall")
	wantSame(t, "the settings", installRead(u, settings), stamped)
}
