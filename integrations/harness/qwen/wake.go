package qwen

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

// An inbox is where a session takes messages from the processes that it has started.
type inbox struct {
	Socket string `json:"socket"`
	Token  string `json:"token"`
}

// WakeAddress is the inbox that Qwen tells its hooks of. Under an editor that refuses every message.
func (Harness) WakeAddress(site harness.WakeSite) string {
	if site.Moment == api.AfterTool {
		return "" // the daemon, which has another environment, may be standing in for the hook
	}
	to := inbox{os.Getenv("QWEN_CODE_MESSAGING_SOCKET"), os.Getenv("QWEN_CODE_MESSAGING_TOKEN")}
	if to.Socket == "" || to.Token == "" || site.Unattended || servesEditor(local.Arguments(site.Host.PID)) {
		return ""
	}
	return harness.JSON(to)
}

// A frame is one line of Qwen's cross-session protocol.
type frame struct {
	Version int     `json:"msgV"`
	Type    string  `json:"type"`
	Token   string  `json:"token,omitzero"`
	ID      string  `json:"msgId,omitzero"`
	From    string  `json:"fromName,omitzero"`
	Session string  `json:"toSessionId,omitzero"`
	Message message `json:"message,omitzero"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Wake queues a message for the session, which leaves a half-typed prompt alone. Qwen sends no answer.
func (Harness) Wake(ctx context.Context, wake api.Wake) error {
	var to inbox
	if err := json.Unmarshal([]byte(wake.Address), &to); err != nil {
		return err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", to.Socket)
	if err != nil {
		return fmt.Errorf("reaching Qwen Code's inbox: %w", err)
	}
	auth := frame{Version: 1, Type: "auth", Token: to.Token}
	text := frame{Version: 1, Type: "user", ID: rand.Text(), From: harness.ServerName, Session: wake.Session, Message: message{"user", harness.WakeText}}
	// Two short lines fit the socket's buffer, so this cannot block.
	_, err = io.WriteString(conn, harness.JSON(auth)+"\n"+harness.JSON(text)+"\n")
	return errors.Join(err, conn.Close())
}
