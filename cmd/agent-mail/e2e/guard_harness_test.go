//go:build harness

package e2e

import (
	"strings"
	"testing"

	"agentmail/cmd/internal/rig"
)

// guardHeard is all that the model has been told, since harnesses put a warning in different places.
func guardHeard(r rig.Request) string { return r.Context + strings.Join(r.ToolResults, "\n") }

func TestHarnessGuard(t *testing.T) {
	for _, harness := range rig.All {
		t.Run(harness.Name, func(t *testing.T) {
			home, u := installed(t, harness)
			home.Env = append(home.Env, "AGENT_MAIL_HOOK_TIMEOUT=1m") // on a busy machine the guard would rightly give up
			u.run("agents", "register", "--id", "alice")
			u.run("claim", "--as", "alice", "shared.txt", "--shared", "--reason", "PEER-REASON")
			u.run("claim", "--as", "alice", "held.txt", "--reason", "PEER-REASON")
			ana := u.editor("ana")
			ana.writes("PEER-FILE")

			write, sweep := rig.WriteFile(home.Path("project/held.txt"), "mine\n"), rig.Shell("git add -A")
			shared := "shared.txt"
			if harness == rig.Qwen {
				shared = home.Path("project", shared) // it refuses a relative path
			}
			session := home.Session(harness)
			requests := session.Prompt("work",
				write,
				rig.Then(func(r rig.Request) rig.Step {
					wantIn(t, lastResult(r), "agent-mail: Edit denied.", "held.txt", "is claimed by", "alice", "send_mail")
					wantSame(t, "whether the claimed file was written", installExists(u, "project/held.txt"), false)
					u.run("release", "--as", "alice", "held.txt")
					return write
				}),
				sweep,
				rig.Then(func(r rig.Request) rig.Step {
					wantIn(t, lastResult(r), "agent-mail: Command denied", strings.Trim(ana.name, `"`))
					wantSame(t, "what is staged", u.exec("", "git", "ls-files").out, "")
					return sweep
				}),
				rig.WriteFile(shared, "ours\n"))

			wantSame(t, "the released file", installRead(u, "project/held.txt"), "mine\n")
			wantIn(t, u.exec("", "git", "ls-files").out, "held.txt")
			wantSame(t, "the shared file", installRead(u, "project/shared.txt"), "ours\n")
			if harness == rig.Kimi {
				requests = session.Prompt("go on") // it hears nothing in a turn, and a one-shot run is not extended
			}
			wantIn(t, guardHeard(last(requests)), "Warning about your edit", "is under a shared claim by")
			wantNotIn(t, guardHeard(last(requests)), "PEER-REASON")
		})
	}
}
