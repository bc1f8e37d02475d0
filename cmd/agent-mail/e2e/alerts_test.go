package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// withAlerts lifts the sandbox's ban on them. Its environment still leads to no desktop.
func (u *user) withAlerts() *user { return u.with("AGENT_MAIL_NOTIFY_COMMAND=") }

// wantAlertFinding runs doctor, and wants each of the parts in what it says of alerts.
func (u *user) wantAlertFinding(flag string, parts ...string) {
	u.t.Helper()
	wantIn(u.t, gjson.Get(u.try("doctor", "--json", flag).out, `groups.0.findings.#(check=="alerts")`).Raw, parts...)
}

func TestAlertsGoToTheCommandOnce(t *testing.T) {
	t.Parallel()
	u := guardRepository(t).withAlerts()
	u.run("config", "set", "notify_command", `cat >>"$HOME/alerts"`)
	alerts := func() string {
		text, _ := os.ReadFile(u.Path("alerts")) // there is none before the first
		return string(text)
	}
	u.run("agents", "register", "--id", "ana")
	u.run("agents", "register", "--id", "raj")
	u.run("send", "--as", "raj", "--to", "Overseer", "from before the first start")
	u.run("start")
	u.run("send", "--to", "Overseer", "from a script")
	u.run("send", "--as", "ana", "--to", "Overseer", "--subject", "a subject", "a body")
	eventually(t, "there is an alert", func() bool { return alerts() != "" })
	u.run("stop")

	u.shell("echo mine >notes.txt")
	bob := u.worker("claude", "s1")
	call := bob.beginShell("./tidy")
	u.shell("rm notes.txt")
	call.end()
	u.run("start")
	eventually(t, "there is another", func() bool { return strings.Count(alerts(), "\n") > 1 })
	u.wantAlertFinding("--test-alert", "sent a test alert through notify_command")
	wantSame(t, "the alerts", alerts(),
		"ana (app) wrote to you.\n"+bob.plainName()+" (app) took away uncommitted work.\nThis is a test alert from agent-mail.\n")
}

func TestDoctorReportsAFailingAlertCommand(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("AGENT_MAIL_NOTIFY_COMMAND=echo no route >&2; exit 7")
	u.wantAlertFinding("--test-alert", `"fail"`, "needs a running daemon")
	u.run("start")
	u.wantAlertFinding("--verbose", `"ok"`)
	u.wantAlertFinding("--test-alert", `"fail"`, "exit status 7 (no route)")
	u.wantAlertFinding("--verbose", `"fail"`, "exit status 7 (no route)")
}

// The demo, the benchmark and the tests all take their environment from the sandbox.
func TestASandboxedDaemonAlertsNobody(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("start")
	u.wantAlertFinding("--test-alert", "off, so no test alert was sent")
	u.withAlerts().run("restart")
	u.wantAlertFinding("--verbose", `"note"`, "no desktop")
}
