package codex

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

func TestOnlyOurOwnQueuedMessageIsStarted(t *testing.T) {
	folder, err := os.MkdirTemp("/tmp", "am-") // a Mac's TMPDIR is too long for the socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	if err := os.Mkdir(filepath.Join(folder, "app-server-control"), 0o700); err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("unix", filepath.Join(folder, "app-server-control", "app-server-control.sock"))
	if err != nil {
		t.Fatal(err)
	}
	started := make(chan string, 2)
	queue := `{"data":[{"id":"theirs","input":[{"text":"next"}]},{"id":"ours","input":[{"text":"` + harness.WakeText + `"}]}]}`
	daemon := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		for err == nil {
			var message []byte
			_, message, err = conn.ReadMessage()
			request := gjson.ParseBytes(message)
			if request.Get("method").Str == "thread/queue/start" {
				started <- request.Get("params").Raw
			}
			_ = conn.WriteMessage(websocket.TextMessage, []byte(`{"method":"thread/status/changed"}`))
			_ = conn.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"id":%s,"result":%s}`, request.Get("id").Raw, queue))
		}
	})}}
	daemon.Start()
	defer daemon.Close()

	if err := startPausedWake(t.Context(), folder, "t1"); err != nil || len(started) != 1 {
		t.Fatalf("%d messages were started: %v", len(started), err)
	}
	if got, want := <-started, `{"threadId":"t1","queuedSubmissionId":"ours"}`; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}
