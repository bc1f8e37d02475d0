package e2e

import (
	"bufio"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestTheTeamCommandReference(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("agents", "register", "--id", "bob", "--role", "implementer", "--capability", "react")
	session := u.with("AGENT_SESSION_ID=s1")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	wantIn(t, u.try("server", "health").errs, "not running")
	taken := u.try("server", "start", "--port", port)
	wantSame(t, "the status on a taken port", taken.status, 1)
	wantIn(t, taken.errs, "but not on port "+port)
	u.run("server", "stop")
	check(t, listener.Close())

	for _, step := range []struct{ line, want string }{
		{"server start --port " + port, "127.0.0.1:" + port},
		{"server status", "port: " + port},
		{"server health", "ok"},
		{"agents register --id alice --role architect", "registered alice"},
		{"agents status --id alice", "you, architect"},
		{"agents list --role implementer --status active", "NOTES\nbob "},
		{"agents search --capability react", "NOTES\nbob "},
		{"send --to bob --subject Plan --body Go", "Sent 1, to bob"},
		{"broadcast --subject Freeze --priority urgent", "Sent 2, to 1 live session"},
		{"threads list --status active", "1 [active] 1 message"},
		{"messages read --thread 2", `[urgent] [subject "Freeze"]`},
		{"reserve /src/auth/login.ts --purpose edit --mode exclusive", "(claim 1):\n  src/auth/login.ts"},
		{"check /src/auth/login.ts", "covered by your claim 1"},
		{"reservations list --agent alice", "1 file src/auth/login.ts — alice"},
		{"reservations list --agent bob", "no reservations"},
		{"release 1", "released"},
		{"events emit --product shop --event deployment", "nobody else subscribes"},
		{"events subscribe --product shop --events build_failure", "alice is sent build_failure of shop"},
		{"server stop", "daemon stopped"},
	} {
		wantIn(t, session.run(strings.Fields(step.line)...), step.want)
	}
	wantSame(t, "the saved port", u.with("AGENT_MAIL_PORT=").run("config", "get", "port"), port)
}

func TestEventsTailFollows(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("agents", "register", "--id", "alice")
	tail := u.Command(t.Context(), u.cwd, binary, "events", "tail", "-n", "1", "--json")
	out, err := tail.StdoutPipe()
	check(t, err)
	check(t, tail.Start())
	lines := bufio.NewScanner(out)
	await := func(kind string) {
		t.Helper()
		for lines.Scan() {
			if gjson.Get(lines.Text(), "kind").Str == kind {
				return
			}
		}
		t.Fatalf("it ended before %s", kind)
	}
	await("agent.changed")
	u.run("send", "--to", "alice", "hello")
	await("message.sent")
	u.run("start")
	u.run("events", "emit", "--product", "shop", "--event", "built")
	await("product.event")
	check(t, tail.Process.Signal(os.Interrupt))
	check(t, tail.Wait())
}
