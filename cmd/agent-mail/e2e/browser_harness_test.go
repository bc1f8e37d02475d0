//go:build browser && harness

package e2e

import (
	"testing"

	"agentmail/cmd/internal/rig"
)

func TestSeenInABrowserAreARealSessionsReceipts(t *testing.T) {
	home, u := installed(t, rig.Claude)
	u.run("config", "set", "dashboard", "true")
	u.run("start")
	u.run("agents", "register", "--id", "alice")
	session := home.Session(rig.Claude)
	name := introduced(t, last(session.Prompt("hello")))
	u.run("send", "--as", "alice", "--to", name, "--ack", "please confirm")
	b := u.dashboard("mail/1")
	b.shows(".receipts summary", name+": not seen yet")
	session.Prompt("go on", tool("check_inbox", `{}`), tool("mark_read", `{"ids":[1],"ack":true}`))
	b.click(".receipts summary", name+": acknowledged")
	b.shows(".receipts li", "told of it", "fetched", "read", "acknowledged")
}
