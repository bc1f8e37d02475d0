package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// These are examples from the replaced tools' own manuals.

func TestAgentStartConfirmsTheNameThatStartSessionTook(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	name := gjson.Get(u.run("macros", "start-session", "--project", u.cwd, "--program", "p", "--model", "m", "--json"), "agent_name").Str
	wantIn(t, u.run("agent", "start"), "you are "+name+",")
	wantIn(t, u.run("file_reservations", "reserve", "--path", "a.go"), name+" a.go")

	elsewhere := u.Command(t.Context(), u.cwd, binary, "agent", "start")
	elsewhere.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	out, err := elsewhere.Output()
	check(t, err)
	wantIn(t, string(out), "you are no agent yet")
	check(t, os.Mkdir(u.Path("lib"), 0o700))
	wantIn(t, u.in(u.Path("lib")).run("agent", "start"), "you are no agent yet")
}

func TestAReservationMadeForAnAgentIsReleasedByItsID(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("agents", "register", "--id", "agent-a")
	me, peer := u.serve("me"), u.serve("peer")
	id := me.do("reserveFile", `{"agentId":"agent-a","path":"/src/login.ts"}`).at("id")
	me.do("releaseReservation", `{"reservationId":"`+id+`"}`).has("released", "1")

	id = peer.do("reserveFile", `{"path":"/src/other.ts"}`).at("id")
	me.fails("releaseReservation", `{"reservationId":"`+id+`"}`, "FORBIDDEN", "peer", "agentId")
	script := decode[api.Acquired](u, "claim", "--owner", "ci", "ci.go").Claim.ID
	me.fails("releaseReservation", fmt.Sprintf(`{"reservationId":%d}`, script), "FORBIDDEN", "ci")
}

func TestASendThatIsWorthRetryingHasItsOwnCode(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("agents", "register", "--id", "ana")
	check(t, os.WriteFile(u.locations().Database, []byte(strings.Repeat("not a store ", 1000)), 0o600))
	u.mailboxOverStdio("mailbox").fails("send_message", `{"project_key":"$P","sender_name":"ana","to":["raj"],"body_md":"hi"}`,
		"MESSAGE_SEND_FAILED", "STORE_UNAVAILABLE")
}

func TestAKimiStatusLineFindsTheSessionThatItsLauncherNamed(t *testing.T) {
	t.Parallel()
	for _, client := range []string{"kimi-code", "some-editor"} {
		u := newUser(t)
		launched := u.with("AGENT_SESSION_ID=from-the-wrapper")
		// The server's parent is a program of its own, so that the status line is no descendant of it.
		server := launched.Command(t.Context(), u.cwd, "find", ".", "-maxdepth", "0", "-exec", binary, "mcp", ";")
		name := connectMCP(t, client, &sdk.CommandTransport{Command: server}).name()
		payload := `{"sessionId":"kimis-own","cwd":` + harness.JSON(u.cwd) + `}`
		eventually(t, "the line has the name", func() bool { return strings.Contains(launched.exec(payload, binary, "status-line").out, name) })
		wantNotIn(t, u.exec(payload, binary, "status-line").out, name)
	}
}
