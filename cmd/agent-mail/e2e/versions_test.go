package e2e

import (
	"encoding/json"
	"net"
	"os"
	"sync/atomic"
	"testing"

	"agentmail/daemon/api"
	"agentmail/daemon/client"
)

func TestADaemonOfAnotherVersionIsGoneAround(t *testing.T) {
	t.Parallel()
	for name, fake := range map[string]struct {
		stores bool
		answer string
	}{
		"too old":         {answer: `{"error":{"code":"VERSION_SKEW","message":"too old"}}`},
		"hangs up":        {},
		"speaks HTTP":     {answer: "HTTP/1.1 400 Bad Request\r\n\r\n"},
		"speaks JSON":     {answer: `{"status":"unknown request"}`},
		"loses its reply": {stores: true},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			// The duplicate window would hide a second copy.
			u.writeSettings("duplicate_window_seconds = 0\n")
			u.run("agents", "register", "--id", "bob")
			listener, err := net.Listen("unix", u.locations().Socket)
			check(t, err)
			defer listener.Close()
			store := &client.Client{Paths: u.locations()}
			store.Paths.Socket += ".none"
			defer store.Close()

			var asked atomic.Bool
			go func() {
				conn, err := listener.Accept()
				if err != nil {
					return
				}
				defer conn.Close()
				var req api.Request
				if err = json.NewDecoder(conn).Decode(&req); err == nil && fake.stores {
					_, err = store.Do(t.Context(), req)
				}
				asked.Store(err == nil)
				_, _ = conn.Write([]byte(fake.answer))
			}()
			wantIn(t, u.run("send", "--to", "bob", "once"), "Sent 1, to bob")
			wantSame(t, "the fake daemon was asked", asked.Load(), true)
			check(t, listener.Close())
			wantSame(t, "copies", u.storedBodies()["once"], 1)
		})
	}
}

func TestANewerStoreIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	tools := u.mcp()
	running := u.childDaemon()
	u.onStore("PRAGMA user_version = 999")

	// Leftover processes notice. The daemon exits, for its service to start the new one.
	tools.refuses("send_mail", `{"project":".","message":"hi"}`, "STORE_TOO_NEW")
	_ = running.Wait()
	wantSame(t, "the daemon's status", running.ProcessState.ExitCode(), 1)

	// Reading it in this process would drop the locks of our open connection.
	content := func() string {
		return u.exec("", "/bin/cat", u.locations().Database, u.locations().Database+"-wal").out
	}
	before := content()
	for _, args := range [][]string{{"send", "hi"}, {"inbox"}, {"start"}, {"daemon"}} {
		wantFailure(t, u.try(args...), "newer agent-mail", "upgrade")
	}
	if content() != before {
		t.Error("the database was changed")
	}
	if _, err := os.Stat(u.locations().Socket); err == nil {
		t.Error("the socket was left behind")
	}
}
