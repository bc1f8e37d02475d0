//go:build browser

package e2e

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
)

func TestBrowserRepliesAndWritesByKeyboard(t *testing.T) {
	u := dashboardUser(t)
	u.run("send", "--as", "alice", "--to", "bob", "--subject", "Schema", "Shall we freeze it?")
	b := u.dashboard("overview")
	b.shortcut("2")
	b.shows(".thread", "Schema")
	b.shortcut("j")
	b.press(kb.Enter)
	b.shows(".reply", "Reply to alice", "Copy bob")
	b.shortcut("r")
	// Past the importance and the ack, to the copy and then the button.
	b.press("Yes, freeze it" + kb.Tab + kb.Tab + kb.Tab + " " + kb.Tab + kb.Enter)
	b.shows(".notice", "Sent as #2", "alice has no session")
	b.shows(".message.from-you", "Yes, freeze it")
	for _, agent := range []string{"alice", "bob"} {
		wantIn(t, u.run("inbox", "--as", agent), "from Overseer (the user, in the dashboard) ↩1", ": Yes, freeze it")
	}
	wantSame(t, "the draft", b.eval(`document.getElementById("reply").value`), "")

	b.shortcut("c")
	b.shows("dialog", "New message")
	b.press("Every" + kb.Tab + "Lunch" + kb.Tab + "Back at two" + kb.Escape)
	b.lacks("dialog", "")
	b.shortcut("c")
	b.shows("dialog", "New message")
	b.press(kb.Tab + "U" + kb.Tab + kb.Tab + kb.Enter)
	b.shows(".thread", "everyone in app")
	wantIn(t, u.run("inbox", "--as", "bob"), `[urgent] [subject "Lunch"]: Back at two`)

	b.click("button", "Resolve")
	b.shows(".thread", "resolved")
}

func TestBrowserReleasesAndRecoversClaims(t *testing.T) {
	u := dashboardUser(t)
	u.run("claim", "--as", "alice", "parser.go", "--ttl", "90m", "--reason", "a rewrite")
	wantFailure(t, u.try("claim", "--as", "bob", "parser.go"), "alice")
	b := u.dashboard("overview")
	b.click(".need a", "bob was turned away from parser.go")
	b.shows(".claim[data-current]", "parser.go", "a rewrite", "1h left")

	b.click(".claim button", "Release")
	b.click("dialog button", "Cancel")
	b.lacks("dialog", "")
	wantIn(t, u.run("claims"), "parser.go")
	b.click(".claim button", "Release")
	b.shows("dialog", "alice")
	b.press("bob goes first" + kb.Enter)
	b.shows(".empty", "Nothing is claimed")
	u.run("claim", "--as", "bob", "parser.go")
	b.click("label", "Show ended")
	b.shows(".claim", "forced by Overseer", "bob goes first")

	gone := u.window("claude")
	gone.prompt("short-lived")
	gone.run("claim", "lexer.go", "--ttl", "1h")
	gone.close()
	b.visit("claims/3")
	b.shows(".claim", "owner offline")
	b.click(".claim button", "Recover")
	b.shows(".claim", "recovered by Overseer")
	wantNotIn(t, u.run("claims"), "lexer.go")
}

func TestBrowserMutesAndHoldsAnAgent(t *testing.T) {
	u := dashboardUser(t)
	elsewhere := u.in(t.TempDir())
	elsewhere.run("agents", "register", "--id", "carol")
	b := u.dashboard("agents")
	b.shows(".agent", "carol")
	b.eval(`document.querySelector(".projects").focus()`)
	b.press("app")
	b.shows(".content:not(:has(.card + .card)) .agent", "bob")
	wantNotIn(t, b.text(), "carol")

	b.click("[aria-label='Mute: bob']", "")
	b.shows(".agent .tag", "muted")
	wantIn(t, u.run("who"), "muted")
	b.click("[aria-label='Hold: alice']", "")
	b.shows(".agent .tag", "holding mail")

	b.click("[aria-label='Write: alice']", "")
	b.shows("dialog", "New message")
	b.press("When you are ready")
	b.click("dialog button", "Send")
	b.shows(".notice", "alice is holding its mail")
	wantNotIn(t, u.run("inbox", "--as", "alice"), "When you are ready")
	b.click("nav a", "Overview")
	b.click(".need button", "Accept mail")
	b.shows(".all-clear", "Nothing needs you")
	wantIn(t, u.run("inbox", "--as", "alice"), "When you are ready")
}
