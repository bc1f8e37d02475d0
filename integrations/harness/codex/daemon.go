package codex

import (
	"context"
	"fmt"
	"net"
	"path/filepath"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// startPausedWake has Codex's daemon start a wake that waits in a thread's queue.
// It would do so itself, but not after the person has interrupted a turn.
func startPausedWake(ctx context.Context, folder, thread string) error {
	daemon, err := dialDaemon(ctx, folder)
	if err != nil {
		return err
	}
	defer daemon.Close()
	defer context.AfterFunc(ctx, func() { _ = daemon.Close() })()

	const hello = `{"clientInfo":{"name":"agent-mail","version":"1"},"capabilities":{"experimentalApi":true}}`
	if _, err := daemon.call("initialize", hello); err != nil {
		return err
	}
	queue, err := daemon.call("thread/queue/list", fmt.Sprintf(`{"threadId":%s}`, harness.JSON(thread)))
	if err != nil {
		return err
	}
	for _, queued := range queue.Get("result.data").Array() {
		if queued.Get("input.0.text").Str == harness.WakeText {
			// Codex refuses if the thread is at work or closed, and then the wake keeps its place.
			_, err := daemon.call("thread/queue/start",
				fmt.Sprintf(`{"threadId":%s,"queuedSubmissionId":%s}`, harness.JSON(thread), queued.Get("id").Raw))
			return err
		}
	}
	return nil
}

// A control is a connection to Codex's daemon, which speaks JSON-RPC over a WebSocket.
type control struct{ *websocket.Conn }

func dialDaemon(ctx context.Context, folder string) (control, error) {
	// The link's own path may be too long for a socket's.
	socket, err := filepath.EvalSymlinks(filepath.Join(folder, "app-server-control", "app-server-control.sock"))
	if err != nil {
		return control{}, err
	}
	dialer := websocket.Dialer{NetDialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	conn, _, err := dialer.DialContext(ctx, "ws://localhost/", nil) //nolint:bodyclose // the library has closed it
	return control{conn}, err
}

// call returns the whole reply, which may be a refusal.
func (c control) call(method, params string) (gjson.Result, error) {
	if err := c.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"id":%q,"method":%[1]q,"params":%s}`, method, params)); err != nil {
		return gjson.Result{}, err
	}
	for {
		_, message, err := c.ReadMessage()
		if reply := gjson.ParseBytes(message); err != nil || reply.Get("id").Str == method {
			return reply, err
		}
	}
}
