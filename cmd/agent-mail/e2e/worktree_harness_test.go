//go:build harness

package e2e

import (
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
)

func TestHarnessToolsFollowClaudeIntoAWorktree(t *testing.T) {
	home, u := guardedProject(t, rig.Claude, installTree{
		"project/sub/kept": "", "project/.claude/settings.local.json": `{"permissions":{"allow":["EnterWorktree","ExitWorktree"]}}`,
	})
	guardGit(u, "add", "sub")
	guardGit(u, "commit", "-m", "first")
	worktree := home.Path("project/.claude/worktrees/side")
	claim := func(file string) rig.Step { return tool("claim_path", `{"path":"`+file+`"}`) }
	var held []string
	home.Session(rig.Claude).Prompt("work",
		rig.Shell("cd sub"), claim("before.go"),
		rig.Native("EnterWorktree", map[string]string{"name": "side"}), claim("inside.go"),
		rig.Shell("cd sub"), claim("below.go"),
		rig.Native("ExitWorktree", map[string]string{"action": "keep"}), claim("after.go"),
		rig.Then(func(rig.Request) rig.Step {
			held = claimedFiles(u)
			return rig.Say("done")
		}))
	want := []string{worktree + "/below.go", worktree + "/inside.go", home.Project + "/after.go", home.Project + "/before.go"}
	wantSame(t, "the claimed files", strings.Join(held, " "), strings.Join(want, " "))
}
