package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// The whole way of a wake: send, event, plugin, bell, the installed wake hook.
func TestTheInstalledWakeHookStartsATurnOnlyForMail(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	wantIn(t, u.run("install", "--claude"), "Waking: on", "config set wake off")
	u.run("agents", "register", "--id", "alice")
	settings, err := os.ReadFile(u.Path(".claude", "settings.json"))
	check(t, err)
	// The shell's parent is this process, which so plays the window.
	u = u.with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	hook := func(event string) result {
		return u.exec(hookPayload(event, "s1", u.cwd), "/bin/sh", "-c", gjson.GetBytes(settings, "hooks."+event+".0.hooks.0.command").Str)
	}
	bell := gjson.Get(hook("SessionStart").out, "hookSpecificOutput.watchPaths.0").Str
	if r := hook("FileChanged"); r != (result{}) {
		t.Fatalf("with no mail the wake hook gave %+v", r)
	}

	sent := decode[api.Sent](u, "send", "--as", "alice", "--to", "s1", "--subject", "PEER-SUBJECT", "PEER-BODY")
	if got := sent.Recipients[0].Outlook; got != api.WakingNow {
		t.Fatalf("the sender was told %q", got)
	}
	eventually(t, "the bell rings", func() bool {
		_, err := os.Stat(bell)
		return err == nil
	})
	if r := hook("FileChanged"); r != (result{errs: harness.WakeText + "\n", status: 2}) {
		t.Fatalf("with mail the wake hook gave %+v", r)
	}
	if r := hook("FileChanged"); r != (result{}) {
		t.Fatalf("a second ring gave %+v", r)
	}
}

// The daemon's own environment knows nothing of the session's Codex.
func TestCodexIsWokenThroughItsOwnProgramAndFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start")
	check(t, os.Mkdir(u.Path("bin"), 0o700))
	script := "#!/bin/sh\n[ -e \"$HOME/broken\" ] && { echo no such thread; exit 1; }\nprintf '%s\\n' \"$CODEX_HOME\" \"$@\" > \"$HOME/part\" && mv \"$HOME/part\" \"$HOME/queued\"\n"
	check(t, os.WriteFile(u.Path("bin", "codex"), []byte(script), 0o700))
	w := u.with("PATH="+u.Path("bin")+":/usr/bin:/bin", "CODEX_HOME="+u.Path("elsewhere")).window("codex")
	for _, id := range []string{"t1", "t2"} {
		w.prompt(id)
		w.hook("Stop", id)
	}

	wantIn(t, u.run("send", "--to", "t1", "PEER-BODY"), "waking now")
	var queued []byte
	eventually(t, "a message is queued", func() bool {
		queued, _ = os.ReadFile(u.Path("queued"))
		return queued != nil
	})
	wantSame(t, "the call", string(queued), strings.Join([]string{u.Path("elsewhere"), "queue", "--thread=t1", "--message", harness.WakeText, ""}, "\n"))

	check(t, os.WriteFile(u.Path("broken"), nil, 0o600))
	u.run("send", "--to", "t2", "one")
	eventually(t, "the failure is logged", func() bool { return strings.Contains(u.run("logs"), "no such thread") })
	wantIn(t, u.run("send", "--to", "t2", "two"), "will be told at its next prompt")
}
