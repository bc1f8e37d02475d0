package e2e

import (
	"fmt"
	"testing"
)

func TestA5RemindIsSilentOnceMailIsFetched(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	w := u.window("claude")
	wantSame(t, "alone, with no mail", w.hook("SessionStart", "s1")+w.prompt("s1"), "")

	u.run("agents", "register", "--id", "alice")
	wantIn(t, w.prompt("s1"), fmt.Sprintf("You are %q, with 1 other agent in this project (\"alice\"); send_mail", w.run("whoami")))
	wantSame(t, "after the introduction", w.prompt("s1"), "")

	u.run("send", "--as", "alice", "--to", "s1", "hello")
	for range 2 {
		submatch(t, `\Aagent-mail: 1 unread message from "alice" \(sent \d+s ago\)\. Call check_inbox to read it\.\z`, w.prompt("s1"))
	}
	w.mcp().call("check_inbox", `{}`, "hello")
	for run := range 100 {
		if run == 50 {
			u.run("start")
		}
		wantSame(t, "with nothing new", w.prompt("s1"), "")
	}
}

func TestNoticeHoldsNoPeersText(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	w := u.window("kimi")
	w.prompt("s1")
	u.run("agents", "register", "--id", "alice", "--role", "PEER", "--task", "PEER")
	u.run("send", "--as", "alice", "--to", "s1", "--importance", "urgent", "--subject", "PEER", "--type", "PEER", "--thread", "PEER", "PEER")
	u.run("notify", "--session", "s1", "--from", "PEER", "--message", "PEER")

	notice := w.prompt("s1")
	wantIn(t, notice, `2 unread messages from "alice", an unverified sender (1 urgent; oldest sent `)
	wantNotIn(t, notice, "PEER")
}

func TestRemindServesAnUnknownHarnessInPlainText(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("AGENT_MAIL_HOOK_TIMEOUT=1m")
	wantSame(t, "for nobody", u.try("remind"), result{})
	session := u.with("AGENT_SESSION_ID=s1")
	u.run("send", "--to", session.run("whoami"), "hello")
	submatch(t, `\Aagent-mail: 1 unread message`, session.run("remind"))
	wantSame(t, "for an unknown name", u.try("remind", "--as", "nobody"), result{})
	wantIn(t, u.try("remind", "--as", "nobody", "--debug").errs, `no agent named "nobody"`)
}
