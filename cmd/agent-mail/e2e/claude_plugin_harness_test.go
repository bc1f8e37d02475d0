//go:build harness

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"agentmail/cmd/internal/rig"
	"agentmail/daemon/api"
)

// claudePlugin runs 'claude plugin' from the rig's own copy of Claude Code.
func claudePlugin(u *user, args ...string) {
	u.t.Helper()
	program := filepath.Join(os.Getenv("AGENT_MAIL_TEST_HARNESSES"), "bin", "claude")
	offline := u.with("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1")
	if r := offline.exec("", program, append([]string{"plugin"}, args...)...); r.status != 0 {
		u.t.Fatalf("claude plugin %q exited %d:\n%s%s", args, r.status, r.out, r.errs)
	}
}

func repositoryRoot(t *testing.T) string {
	t.Helper()
	root, err := filepath.Abs("../../..")
	check(t, err)
	return root
}

func TestHarnessClaudePluginValidates(t *testing.T) {
	home := rig.NewHome(t, "", rig.Claude)
	u := userOf(t, home.Home, home.Project)
	claudePlugin(u, "validate", "--strict", repositoryRoot(t))
	claudePlugin(u, "validate", "--strict", filepath.Join(repositoryRoot(t), "integrations/harness/claude/plugin"))
}

func TestHarnessClaudePluginGivesOneNotice(t *testing.T) {
	home, u := installed(t, rig.Claude)
	home.Env = append(home.Env, "AGENT_MAIL_CLAUDE_MANAGED_SETTINGS="+home.Path("managed.json"))
	claudePlugin(u, "marketplace", "add", repositoryRoot(t))
	claudePlugin(u, "install", "agent-mail@agent-mail")
	u.run("install")
	wantNotIn(t, installRead(u, ".claude/settings.json"), " remind ")
	u.run("agents", "register", "--id", "alice")

	// The tools run unasked, so install has approved the right names.
	const server = "plugin_agent-mail_agent-mail"
	session := home.Session(rig.Claude)
	first := last(session.Prompt("hello", rig.Call(server, "list_sessions", struct{}{})))
	name := introduced(t, first)
	wantIn(t, lastResult(first), name+" (you)")
	wantSame(t, "its channel", decode[api.Identity](u, "whoami", "--as", name).Agent.Session.Channel, "host-not-loaded")

	// With no channel loaded, Claude Code drops the push, and the hook speaks.
	second := session.Prompt("go on",
		rig.Shell(binary+" send --as alice --to '"+name+"' \"$(echo PEER)-BODY\""),
		rig.Call(server, "check_inbox", struct{}{}))
	wantSame(t, "notices", notices(last(second)), 1)
	wantNotIn(t, second[1].Raw, "PEER-BODY")
	wantIn(t, lastResult(last(second)), "PEER-BODY")
	wantIn(t, u.run("receipts", "--id", "1"), "notified")
}
