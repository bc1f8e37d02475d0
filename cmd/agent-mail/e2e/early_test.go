package e2e

import (
	"os"
	"strings"
	"testing"

	"agentmail/integrations/harness"
)

// traced runs a hook in a session, and returns what it printed and whether it ended before the libraries were initialised.
func (w worker) traced(command, event, tool, input string) (out string, early bool) {
	w.t.Helper()
	payload := strings.TrimSuffix(hookPayload(event, w.session, w.cwd), "}") + `,"version":"2","tool_name":"` + tool + `","tool_input":` + input + "}"
	trace := w.t.TempDir() + "/trace"
	check(w.t, os.WriteFile(trace+".in", []byte(asSentBy(w.harness, payload)), 0o600))
	out = w.script("GODEBUG=inittrace=1 " + command + " --harness " + w.harness + " <" + trace + ".in 2>" + trace)
	inits, err := os.ReadFile(trace)
	check(w.t, err)
	// A package is listed once its initialisation is over, so ours is not if it ended the process.
	early = !strings.Contains(string(inits), "internal/early ")
	if early && (strings.Contains(string(inits), "github.com/") || strings.Count(string(inits), "\n") > 25) {
		w.t.Errorf("the relay starts late, after:\n%s", inits)
	}
	return out, early
}

// relayed wants the daemon to answer a hook. On a busy machine it is rightly passed over at times.
func (w worker) relayed(command, event, tool, input string) (out string) {
	w.t.Helper()
	eventually(w.t, "the daemon answers "+command+" for "+w.harness, func() (early bool) {
		out, early = w.traced("agent-mail "+command, event, tool, input)
		return early
	})
	return out
}

func TestTheDaemonAnswersAQuietHookEarly(t *testing.T) {
	u := withRepository(newUser(t))
	u.run("start")
	for name, d := range dialects {
		w := u.worker(name, "in-"+name)
		wantSame(t, "before a read", w.relayed("guard", d.before, d.shell, `{"command":"git status | head"}`), "")
		if name != "kimi" { // which has nothing to hear after a tool
			wantSame(t, "after it", w.relayed("remind", d.after, d.shell, `{"command":"git status | head"}`), "")
		}
		if name == "claude" {
			wantIn(t, w.relayed("status-line --format full", "Status", "", `{}`), w.plainName())
		}
	}
}

func TestAnythingUnusualGoesTheOrdinaryWayWithItsInput(t *testing.T) {
	u, ana, bob := twoWorkers(t)
	u.run("start")
	ana.run("claim", "a.txt")
	ordinary := func(w worker, command, event, tool, input string, parts ...string) {
		t.Helper()
		out, early := w.traced(command, event, tool, input)
		wantSame(t, "whether the daemon answered "+input[:min(len(input), 60)], early, false)
		wantIn(t, out, parts...)
	}
	ordinary(bob, "agent-mail guard", "PreToolUse", "Bash", `{"command":"echo x > a.txt"}`, "deny")
	ordinary(bob, "agent-mail guard", "PreToolUse", "Bash", `{"command":"cp b.txt a.*"}`, "deny")
	ordinary(bob, "agent-mail guard", "PreToolUse", "Bash", `{"command":"cat *.txt"}`)
	for _, size := range []int{10, 100_000, 2_000_000} {
		ordinary(bob, "agent-mail guard", "PreToolUse", "Write", `{"content":`+harness.JSON(strings.Repeat("}", size))+`,"file_path":"a.txt"}`, "deny")
	}

	ana.run("send", "--to", bob.plainName(), "hello")
	ordinary(bob, "agent-mail remind", "PostToolUse", "Read", `{}`, "1 unread message")
	wantSame(t, "once it has been told", bob.relayed("remind", "PostToolUse", "Read", `{}`), "")

	stranger := worker{editor: editor{window: u.window("claude"), session: "new"}}
	ordinary(stranger, "agent-mail remind", "PostToolUse", "Read", `{}`)
	wantIn(t, u.run("who"), stranger.run("whoami"))

	u.shell("cp " + binary + " ../another-version")
	ordinary(bob, "../another-version remind", "PostToolUse", "Read", `{}`)
	u.run("stop")
	ordinary(bob, "agent-mail remind", "PostToolUse", "Read", `{}`)
}
