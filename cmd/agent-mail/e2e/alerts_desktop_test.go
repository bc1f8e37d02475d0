//go:build desktop

package e2e

import (
	"bufio"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

// privateBus lists no services, so it can start nothing of the machine's.
const privateBus = `<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><auth>EXTERNAL</auth>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`

// announcing starts a server, and returns the line that it prints when it is ready.
func (u *user) announcing(program string, args ...string) string {
	u.t.Helper()
	cmd := u.Command(u.t.Context(), u.cwd, program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it removes its socket
	out, err := cmd.StdoutPipe()
	check(u.t, err)
	if err := cmd.Start(); err != nil {
		u.t.Fatalf("%v; on Debian, run: apt-get install dbus-daemon dbus-bin dunst systemd xvfb", err)
	}
	u.t.Cleanup(func() { _ = cmd.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	check(u.t, err)
	return strings.TrimSpace(line)
}

func TestDesktopShowsAlerts(t *testing.T) {
	u := newUser(t).withAlerts()
	check(t, os.WriteFile(u.Path("bus.conf"), []byte(privateBus), 0o600))
	check(t, os.WriteFile(u.Path("dunstrc"), []byte("[global]\nmarkup = full\nformat = \"%b\"\n"), 0o600))
	address := u.announcing("dbus-daemon", "--config-file", u.Path("bus.conf"), "--address", "unix:path="+u.Path("bus"), "--print-address")
	desktop := u.with("DBUS_SESSION_BUS_ADDRESS="+address, "DISPLAY=:"+u.announcing("Xvfb", "-displayfd", "1", "-nolisten", "tcp"))

	// As under systemd, only this variable leads to the bus.
	u.with("XDG_RUNTIME_DIR=" + u.Dir).run("start")
	u.wantAlertFinding("--verbose", `"note"`, "no desktop")
	u.wantAlertFinding("--test-alert", `"fail"`, "no desktop")

	desktop.background("dunst", "-config", u.Path("dunstrc"))
	eventually(t, "dunst answers", func() bool { return desktop.exec("", "dunstctl", "count").status == 0 })
	// Its history has only what has been closed, the newest first.
	shown := func(field string) string {
		desktop.exec("", "dunstctl", "close-all")
		history := desktop.exec("", "busctl", "--user", "--json=short", "call",
			"org.freedesktop.Notifications", "/org/freedesktop/Notifications", "org.dunstproject.cmd0", "NotificationListHistory")
		var texts []string
		for _, text := range gjson.Get(history.out, "data.0.#."+field+".data").Array() {
			texts = append(texts, text.Str)
		}
		return strings.Join(texts, "|")
	}
	u.wantAlertFinding("--verbose", "on, through the desktop")

	check(t, os.Mkdir(u.Path("<i>&"), 0o700))
	marked := u.in(u.Path("<i>&"))
	marked.run("agents", "register", "--id", "ana")
	marked.run("send", "--as", "ana", "--to", "Overseer", "--subject", "a subject", "a body")
	eventually(t, "dunst has shown an alert", func() bool { return shown("body") != "" })
	const alert = "ana (&lt;i&gt;&amp;) wrote to you."
	wantSame(t, "the alert", shown("body"), alert)
	wantSame(t, "its title", shown("summary"), "agent-mail")

	desktop.run("restart")
	u.wantAlertFinding("--test-alert", "sent a test alert through the desktop")
	wantSame(t, "the alerts", shown("body"), "This is a test alert from agent-mail.|"+alert)
}
