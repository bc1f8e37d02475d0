//go:build harness

package e2e

import (
	"testing"

	"agentmail/cmd/internal/rig"
)

// Each real harness loses a line that it wrote through a script, and takes one away through another.
func TestHarnessGuardSeesWhatAScriptDid(t *testing.T) {
	for _, harness := range rig.All {
		t.Run(harness.Name, func(t *testing.T) {
			home, u := installed(t, harness)
			home.Env = append(home.Env, "AGENT_MAIL_HOOK_TIMEOUT=1m")
			installWrite(u, installTree{"project/work.sh": "echo mine > ours.txt; : > theirs.txt; exit 3"})
			ana := u.worker("claude", "ana")
			ana.write("theirs.txt", "precious\n").quiet()

			session := home.Session(harness)
			requests := session.Prompt("work",
				rig.Shell("sh work.sh"),
				rig.Then(func(rig.Request) rig.Step {
					u.run("changes") // Kimi does not wait for the hook after a tool
					wantIn(t, ana.hears(), `removed or rewrote your 1 uncommitted line in "theirs.txt"`)
					ana.shell("agent-mail recover --all").quiet()
					wantIn(t, ana.insists("rm ours.txt").told, "Your last change removed")
					return rig.Shell("ls")
				}))
			if harness == rig.Kimi {
				requests = session.Prompt("go on") // it hears nothing in a turn
			}
			wantIn(t, guardHeard(last(requests)), "Your last change removed or rewrote 1 uncommitted line", "agent-mail recover --all")
			u.run("recover", "--all")
			wantSame(t, "the files", u.file("ours.txt")+u.file("theirs.txt"), "mine\nprecious\n")
		})
	}
}
