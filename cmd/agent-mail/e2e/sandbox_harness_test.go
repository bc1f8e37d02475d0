//go:build harness

package e2e

import (
	"testing"

	"agentmail/cmd/internal/rig"
)

func TestHarnessSandboxedCommandsReadTheStore(t *testing.T) {
	for program, title := range map[*rig.Harness]string{rig.Claude: "Claude Code", rig.Codex: "Codex"} {
		for _, daemon := range []string{"start", "stop"} {
			t.Run(program.Name+"/"+daemon, func(t *testing.T) {
				home, u := installed(t, program)
				home.Env = append(home.Env, "AGENT_MAIL_HOOK_TIMEOUT=1m")
				u.run(daemon)
				installWrite(u, installTree{"project/old.txt": "old\n", ".gitconfig": "[user]\nname = T\nemail = t@example.com\n"})
				u.shell("git add -A && git commit -qm first")
				if program == rig.Claude {
					installSet(u, ".claude/settings.json", "sandbox", `{"enabled":true,"failIfUnavailable":true}`)
				}
				ana := u.worker("claude", "ana")
				ana.write("theirs.txt", "precious\n").quiet()
				session := home.Session(program)
				session.Sandboxed = true
				run := func(args string) rig.Step { return rig.Shell(binary + " " + args) }

				results := last(session.Prompt("work",
					rig.Shell("echo mine > ours.txt"),
					rig.Then(func(rig.Request) rig.Step {
						ana.insists("rm ours.txt")
						return run("changes")
					}),
					run("recover --all"), run("commit -m mine"), rig.Shell("git commit --allow-empty -qm plain && echo git may commit"),
					run("send --to user hello"), run("status"))).ToolResults
				wantIn(t, results[1], "ours.txt", "lost", "theirs.txt")
				wantIn(t, results[2], "recovered ours.txt")
				wantSame(t, "the recovered file", u.file("ours.txt"), "mine\n")
				if program == rig.Claude {
					wantIn(t, results[3], "committed", "ours.txt")
					wantIn(t, results[4], "git may commit")
					wantSame(t, "what was committed", u.shell("git ls-tree --name-only HEAD"), "old.txt\nours.txt\n")
				} else {
					wantIn(t, results[3], "sandbox")
					wantNotIn(t, results[4], "git may commit")
				}
				for _, refused := range results[5:] {
					wantIn(t, refused, title+"'s sandbox keeps shell commands from the mail store")
				}
			})
		}
	}
}
