//go:build browser

package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"agentmail/integrations/harness"
)

// atBothWidths runs a test in a desktop's window and in a phone's. The page must fit each.
func atBothWidths(t *testing.T, test func(t *testing.T, u *user, open func(view string) *tab)) {
	for name, width := range map[string]int64{"wide": 1280, "narrow": 390} {
		t.Run(name, func(t *testing.T) {
			u := dashboardUser(t)
			var b *tab
			test(t, u, func(view string) *tab {
				b = u.dashboard(view)
				b.do("size the window", chromedp.EmulateViewport(width, 800))
				return b
			})
			b.until("document.documentElement.scrollWidth <= innerWidth")
		})
	}
}

func TestBrowserShowsChangesAndRecoversThem(t *testing.T) {
	const hostile = `<img src=x onerror="document.title='ran'">`
	atBothWidths(t, func(t *testing.T, u *user, open func(string) *tab) {
		withRepository(u).shell("git worktree add -q ../side")
		ana, bob, cy := u.worker("claude", "ana"), u.worker("claude", "bob"), u.in(u.Path("side")).worker("claude", "cy")
		ana.edit("a.txt", "a line 1\n", hostile+"\n").ran()
		bob.edit("a.txt", "a line 9\n", "by bob\n").ran()
		cy.edit("a.txt", "a line 9\n", "by cy\n").ran()
		ana.write("notes.txt", "precious words\n").ran()
		ana.write("scrap.txt", "idle words\n").ran()
		bob.insists("rm notes.txt")
		cy.insists("rm ../app/scrap.txt")
		ana.close()

		b := open("overview")
		b.click(".need a", "took away")
		b.shows(".merge .sides pre", "by bob", "by cy")
		b.click(".file-head:has(.share + .share) code", "a.txt")
		b.shows(".line.added[title="+ana.name+"]", hostile)
		b.shows(".line.added[title="+bob.name+"]", "by bob")
		b.until(`document.title !== "ran" && new Set([...document.querySelectorAll(".added")].map((e) => getComputedStyle(e).borderLeftColor)).size === 2`)
		b.click(".loss code", "notes.txt")
		b.shows(".loss .line.removed", "precious words")
		b.click(".loss:has([open]) button", "Recover")
		b.lacks(".loss", "notes.txt")
		wantSame(t, "the file", u.file("notes.txt"), "precious words\n")
		b.click(".loss button", "Dismiss")
		b.lacks(".loss", "")
		wantSame(t, "what is lost", u.run("changes", "--lost"), "no such changes")

		b.click(".share a", bob.plainName())
		b.shows(".agent[data-current]", bob.plainName(), "Last changed")
		b.shows(".file-head", "a.txt")
		bob.write("later.txt", "one\n").ran()
		b.visit("changes")
		b.shows(".file-head:has(.tag)", "later.txt")
		b.click("label", "Only since I last looked")
		b.lacks(".file-head", "a.txt")
		b.shows(".file-head", "later.txt")
	})
}

func TestBrowserRecoversOnlyWhereItMay(t *testing.T) {
	u := withRepository(dashboardUser(t))
	u.shell("git worktree add -q ../side")
	ana, bob := u.in(u.Path("side")).worker("claude", "ana"), u.in(u.Path("side")).worker("claude", "bob")
	ana.write("notes.txt", "precious words\n").ran()
	bob.insists("rm notes.txt")
	ana.write("kept.txt", "private words\n").ran()
	b := u.dashboard("changes")

	post := func(op, forwarded string) int {
		body := `{"checkout":` + harness.JSON(u.Path("side")) + `,"path":"kept.txt"}`
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, u.site()+"/api/dashboard/"+op, strings.NewReader(body))
		check(t, err)
		req.Header = http.Header{"Authorization": {"Bearer " + b.eval(`localStorage["agent-mail.key"]`)}, "X-Forwarded-For": {forwarded}}
		response, err := http.DefaultClient.Do(req)
		check(t, err)
		check(t, response.Body.Close())
		return response.StatusCode
	}
	wantSame(t, "a diff, here", post("changes.diff", ""), http.StatusOK)
	wantSame(t, "a diff, through a proxy", post("changes.diff", "192.0.2.1"), http.StatusForbidden)
	u.run("send", "hello")
	u.run("share", "export", "-o", "bundle")
	wantNotIn(t, shareContent(u, "bundle"), "precious words", "private words")

	check(t, os.Rename(u.Path("side"), u.Path("aside")))
	b.click(".loss button", "Recover")
	b.shows(".notice.failed", "agent-mail recover ")
	u.run("config", "set", "dashboard_read_only", "true")
	b.eval("location.reload()")
	b.shows(".tag", "read-only")
	b.shows(".loss", "notes.txt")
	b.lacks(".loss button", "")
	wantSame(t, "recovering when read-only", post("changes.recover", ""), http.StatusForbidden)
}

func TestBrowserSettlesOneAgentsLossAtATime(t *testing.T) {
	u := withRepository(dashboardUser(t))
	ana, bob, cy := u.worker("claude", "ana"), u.worker("claude", "bob"), u.worker("claude", "cy")
	ana.edit("a.txt", "a line 1\n", "by ana\n").ran()
	bob.edit("a.txt", "a line 9\n", "by bob\n").ran()
	cy.insists("git checkout a.txt")
	b := u.dashboard("changes")
	b.click(`[aria-label^="Dismiss: `+ana.plainName()+`"]`, "")
	b.lacks(".loss", ana.plainName())
	b.click(`[aria-label^="Recover: `+bob.plainName()+`"]`, "")
	b.lacks(".loss", "")
	wantIn(t, u.file("a.txt"), "by bob", "a line 1\n")
}
