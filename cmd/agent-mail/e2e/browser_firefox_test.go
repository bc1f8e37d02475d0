//go:build browser

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// firefox starts one that can reach only loopback, and returns a function that gives it a command by its Marionette protocol.
func (u *user) firefox() func(command, parameters string) gjson.Result {
	t := u.t
	installWrite(u, installTree{"profile/user.js": `user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);
		user_pref("network.proxy.type", 1); user_pref("network.proxy.socks", "127.0.0.1"); user_pref("network.proxy.socks_port", ` + unusedPort(t) + `);
		user_pref("network.proxy.failover_direct", false);`})
	browser := u.Command(t.Context(), u.cwd, "firefox-esr", "--headless", "--marionette", "--profile", u.Path("profile"))
	check(t, browser.Start())
	var port []byte
	eventually(t, "Firefox listens", func() bool { port, _ = os.ReadFile(u.Path("profile/MarionetteActivePort")); return len(port) > 0 })
	conn, err := net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
	check(t, err)
	in := bufio.NewReader(conn)
	read := func() gjson.Result {
		var size int
		_, err := fmt.Fscanf(in, "%d:", &size)
		check(t, err)
		packet := make([]byte, size)
		_, err = io.ReadFull(in, packet)
		check(t, err)
		return gjson.ParseBytes(packet)
	}
	read() // its greeting
	t.Cleanup(func() { _, _ = conn.Close(), browser.Wait() })
	return func(command, parameters string) gjson.Result {
		packet := `[0,1,"WebDriver:` + command + `",` + parameters + "]"
		_, err := fmt.Fprintf(conn, "%d:%s", len(packet), packet)
		check(t, err)
		return read().Get("3.value")
	}
}

func TestFirefoxShowsEveryView(t *testing.T) {
	u := withRepository(dashboardUser(t))
	u.run("send", "--as", "alice", "--to", "bob", "the **schema** is frozen")
	u.run("claim", "--as", "alice", "parser.go")
	u.worker("claude", "ana").write("new.txt", "one\n").ran()
	do := u.firefox()
	do("NewSession", "{}")
	do("Navigate", `{"url":`+harness.JSON(u.signInLink())+"}")
	shows := func(script, text string) {
		eventually(t, script+" shows "+text, func() bool {
			return strings.Contains(do("ExecuteScript", `{"args":[],"script":`+harness.JSON(script+"; return document.body.innerText")+"}").Str, text)
		})
	}
	shows("", "Live")
	for view, text := range map[string]string{
		"overview": "Who is working on what", "mail/1": "Reply to alice", "agents/alice": "Latest mail", "claims": "parser.go", "changes": "new.txt",
		"traffic": "Busiest routes", "log": "the schema is frozen", "stats": "Messages",
	} {
		shows(`location.hash = "#/`+view+`"`, text)
	}
}
