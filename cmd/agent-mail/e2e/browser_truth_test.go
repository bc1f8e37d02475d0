//go:build browser

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"agentmail/daemon/api"
)

// doubleClick leaves time for the first click to take effect, as a slow hand does.
func (b *tab) doubleClick(selector, text string, between func()) {
	b.t.Helper()
	b.click(selector, text)
	between()
	aim, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64]("aim"))
	check(b.t, err)
	for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
		_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: kind, X: aim[0], Y: aim[1], Button: "left", ClickCount: 2})
		check(b.t, err)
	}
}

func (b *tab) reload() {
	b.t.Helper()
	b.eval("(window.stale = true, location.reload())")
	b.until(`!window.stale && document.querySelector(".content > :not(.loading)")`)
}

func TestBrowserFindsClaimsByPathAndShowsWhoWaits(t *testing.T) {
	atBothWidths(t, func(t *testing.T, u *user, open func(string) *tab) {
		u.run("claim", "--as", "alice", "a.go", "b.go", "c.go", "d.go", "web/**")
		u.run("claim", "--as", "alice", "internal/index/")
		wantFailure(t, u.try("claim", "--as", "bob", "web/app/page.tsx"), "alice")
		b := open("overview")
		b.shows(".need", "bob was turned away from web/app/page.tsx")
		b.visit("claims")
		b.shows(".waiting", "bob is waiting for web/app/page.tsx")
		b.click("input[type=search]", "")
		b.press(u.cwd + "/web/x/y.ts:12")
		b.shows(".claim mark", "web/**")
		b.lacks(".claim", "internal/index")
		b.reload()
		b.shows(".claim mark", "web/**")
		b.eval(`document.querySelector("input[type=search]").select()`)
		b.press("./internal/index/a.go")
		b.shows(".claim mark", "internal/index/")
		b.click(".claim a", "alice")
		b.shows(".agent[data-current]", "alice")
		b.shows(".claim", "a.go")
	})
}

func TestBrowserCountsReceiptsAndTraffic(t *testing.T) {
	u := dashboardUser(t)
	u.run("send", "--as", "alice", "--bcc", "bob", "only a blind copy")
	b := u.dashboard("traffic")
	b.shows(".table", "blind copies")
	for _, name := range []string{"cy", "di", "ed", "flo"} {
		u.run("agents", "register", "--id", name)
	}
	u.run("send", "--as", "alice", "--ack", "--to", "bob,cy,di,ed,flo", "to five")
	u.run("send", "--as", "alice", "--ack", "--", "- old\n+ new __init__.py")
	elsewhere := u.in(t.TempDir())
	elsewhere.run("agents", "register", "--id", "alice")
	elsewhere.run("send", "--as", "alice", "from her namesake")
	b.until(`/^alice \(app\)\s+3$/.test(document.querySelector(".ends li").innerText)`)
	b.shows(".card-head", "The last 4 messages")

	u.run("ack", "--as", "cy", "3")
	wantIn(t, u.run("receipts", "3"), "acknowledged: 1 of 5 (cy)", "unseen: 4 of 5 (bob, di, ed, flo)")
	b.visit("mail/3")
	b.shows(".message .tag", "1 of 5 acknowledged")
	b.shows(".markdown pre", "- old\n+ new __init__.py")
	b.click(".receipts summary", "4 of 5: not seen yet")
	b.shows(".receipts li", "flo: not seen yet", "cy: acknowledged")

	u.run("share", "export", "-o", "bundle")
	export := u.browse("file://" + u.Path("app/bundle/index.html") + "#id=3")
	export.shows(".message .tag", "1 of 5 acknowledged")
	export.click("summary", "Original text")
	export.shows(".original pre", "+ new __init__.py")
}

func TestBrowserActsOnceForADoubleClick(t *testing.T) {
	u := dashboardUser(t)
	b := u.dashboard("agents")
	b.doubleClick("[aria-label='Mute: bob']", "", func() { b.shows("[aria-label='Unmute: bob']", "") })
	b.click("[aria-label='Hold: alice']", "")
	b.shows(".agent .tag", "holding mail")
	wantIn(t, u.run("who"), "muted")
}

func TestBrowserKeepsADraftsRecipientAndLandsOnUnreadMail(t *testing.T) {
	u := dashboardUser(t)
	u.run("send", "--as", "alice", "--to", "user", "an early question")
	u.run("send", "--as", "alice", "--reply-to", "1", "--to", "bob", "chatter")
	for i := range 60 {
		u.run("send", "--as", "bob", "--reply-to", "2", fmt.Sprint("chatter ", i))
	}
	b := u.dashboard("mail")
	b.shows(".thread", "1 for you")
	b.click(".thread .cover", "")
	b.shows(".message[data-current]", "an early question")
	b.lacks(".thread", "for you")
	b.click("#reply", "")
	b.press("my answer")
	b.visit("mail/62")
	b.reload()
	b.shows(".message", "chatter 59")
	b.shows(".reply", "Reply to alice (#1)")

	b.shortcut("c")
	b.shows("dialog", "New message")
	b.press("Every" + kb.Tab + kb.Tab + "to you all")
	b.click("dialog button", "Send")
	b.shows(".notice", "Sent as #63")
	u.run("send", "--as", "bob", "--reply-to", "63", "heard")
	b.visit("mail/64")
	b.shows(".message", "heard")
	b.shows(".reply", "Reply to everyone in app")
}

func TestBrowserSaysWhenNobodyAcceptsAMessage(t *testing.T) {
	atBothWidths(t, func(_ *testing.T, u *user, open func(string) *tab) {
		subject := strings.Repeat("a long subject ", 10) + "to its end"
		u.run("send", "--as", "alice", "--subject", subject, "body")
		u.run("inbound", "--policy", "refuse", "--session", "alice")
		u.run("inbound", "--policy", "refuse", "--session", "bob")
		b := open("mail")
		b.shortcut("c")
		b.shows("dialog", "New message")
		b.press("Every" + kb.Tab + kb.Tab + "hello")
		b.click("dialog button", "Send")
		b.shows(".notice.failed", "Not delivered")
		b.until(`innerWidth > 760 || getComputedStyle(document.querySelector(".notices")).position === "static"`)
		b.visit("mail/1")
		b.until(`((e) => innerWidth > 760 || e.scrollHeight <= e.clientHeight)(document.querySelector(".thread-title h2"))`)
		b.visit("mail?q=" + strings.Repeat("word+", 300))
		b.shows(".banner", "use fewer words")
	})
}

func TestBrowserOutlastsARestartAndReportsAHungDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("BROWSER=true")
	daemon := u.childDaemon()
	b := u.browse(submatch(t, `http://\S+`, u.run("dashboard", "--open")))
	b.shows(".connection", "Live")
	u = u.onTheSamePort()
	check(t, daemon.Process.Signal(syscall.SIGSTOP))
	b.shows(".banner", "agent-mail restart")
	check(t, daemon.Process.Signal(syscall.SIGCONT))
	b.lacks(".banner", "")
	u.run("stop")
	b.shows(".banner", "agent-mail start")
	u.run("start")
	b.lacks(".banner", "")
	u.run("config", "set", "dashboard", "false")
	b.eval(`dispatchEvent(new HashChangeEvent("hashchange"))`)
	b.shows(".banner", "turned off")
}

func TestBrowserReturnsToTheLogAndSignsEveryTabOut(t *testing.T) {
	u := dashboardUser(t)
	for i := range 70 {
		u.run("send", "--as", "alice", fmt.Sprint("note ", i, "."))
	}
	gone := u.window("claude")
	gone.prompt("short-lived")
	name := decode[api.Identity](u, "whoami", "--as", "short-lived").Agent.Name
	gone.close()
	b := u.dashboard("agents")
	b.shows(".agent:has(.presence.offline)", name)
	b.visit("log")
	b.click("button", "Show older messages")
	b.click(".entry .cover", "note 1.")
	b.shows(".message", "note 1.")
	b.eval("history.back()")
	b.until(`((e) => e && e.getBoundingClientRect().bottom < innerHeight)(` + showing(".entry", "note 1.") + ")")

	// Another tab signs out while a draft is open here.
	b.shortcut("c")
	b.shows("dialog", "New message")
	b.press("Every" + kb.Tab + "a secret draft")
	b.eval(`((other) => other.addEventListener("load", () => other.document.querySelector("[aria-label='Sign out']").click()))(open("/"))`)
	b.shows("h1", "Sign in")
	b.until(`!JSON.stringify(sessionStorage).includes("secret")`)
}
