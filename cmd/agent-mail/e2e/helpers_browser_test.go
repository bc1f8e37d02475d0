//go:build browser

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"agentmail/integrations/harness"
)

// dashboardUser has a daemon with the dashboard on, and the agents alice and bob.
func dashboardUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	u := newUser(t)
	u.writeSettings("dashboard = true\nmessage_rate_limit_per_minute = 0\n")
	u.run("start")
	for _, name := range []string{"alice", "bob"} {
		u.run("agents", "register", "--id", name)
	}
	return u
}

func (u *user) signInLink() string {
	u.t.Helper()
	return submatch(u.t, `http://\S+`, u.run("dashboard"))
}

func (u *user) dashboardURL() string {
	u.t.Helper()
	url, _, _ := strings.Cut(u.signInLink(), "#")
	return url
}

// onTheSamePort returns the user with a daemon that will restart where this one listens.
func (u *user) onTheSamePort() *user {
	u.t.Helper()
	_, port, err := net.SplitHostPort(submatch(u.t, `//([^/]+)`, u.dashboardURL()))
	check(u.t, err)
	return u.with("AGENT_MAIL_PORT=" + port)
}

// A tab is a page in a headless browser of its own.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func findBrowser(t *testing.T) string {
	t.Helper()
	for _, name := range []string{os.Getenv("AGENT_MAIL_TEST_BROWSER"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("there is no chromium on PATH; install it, or name a browser in AGENT_MAIL_TEST_BROWSER")
	return ""
}

// browse opens a page. Any exception in it, or breach of its content policy, fails the test.
func (u *user) browse(url string) *tab {
	t := u.t
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(findBrowser(t)), chromedp.NoInheritEnv, chromedp.Env(u.Env...), chromedp.WindowSize(1280, 800),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it refuses to start as root otherwise
		chromedp.WSURLReadTimeout(time.Minute),
	})
	var mu sync.Mutex
	var faults []string
	listen := func(event any) {
		mu.Lock()
		defer mu.Unlock()
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			faults = append(faults, fmt.Sprintf("%s %+v", thrown.ExceptionDetails.Text, thrown.ExceptionDetails.Exception))
		}
		if logged, ok := event.(*cdplog.EventEntryAdded); ok && logged.Entry.Source == "security" {
			faults = append(faults, logged.Entry.Text)
		}
	}

	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, _ := chromedp.NewContext(allocator, chromedp.WithListener(listen))
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // release kills one that will not close
		release()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Errorf("in the page: %s", fault)
		}
	})
	check(t, chromedp.Do(ctx)) // the browser lasts as long as the context that starts it
	b := &tab{t, ctx}
	b.do("open the page", chromedp.Navigate(url))
	return b
}

// dashboard opens a signed-in browser at a view, and waits for it to follow events.
func (u *user) dashboard(view string) *tab {
	u.t.Helper()
	b := u.browse(u.signInLink())
	b.shows(".connection", "Live")
	b.visit(view)
	return b
}

func (b *tab) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("cannot %s: %v", what, err)
	}
}

// eval returns the value of a JavaScript expression, as text.
func (b *tab) eval(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	check(b.t, err)
	return value
}

// until waits for a JavaScript expression to be true, through any reload.
func (b *tab) until(expression string) {
	b.t.Helper()
	held := false
	defer func() {
		if !held {
			b.t.Logf("the page says:\n%s", tail(b.text()))
		}
	}()
	eventually(b.t, expression, func() bool {
		held, _ = chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		return held
	})
}

// showing is an expression for the first visible match of a selector that has the text.
func showing(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && e.innerText.includes(%s))",
		harness.JSON(selector), harness.JSON(text))
}

func (b *tab) shows(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(showing(selector, text))
	}
}

func (b *tab) lacks(selector, text string) {
	b.t.Helper()
	b.until("!" + showing(selector, text))
}

func (b *tab) text() string { return b.eval("document.body.innerText") }

func (b *tab) visit(view string) {
	b.t.Helper()
	b.eval("location.hash = " + harness.JSON("#/"+view))
	b.until(`!document.querySelector(".loading")`)
}

// click uses the mouse, once nothing covers what it aims at.
func (b *tab) click(selector, text string) {
	b.t.Helper()
	b.until(`((e) => {
		e.scrollIntoView({block: "nearest"});
		const {x, y, width, height} = e.getClientRects()[0];
		window.aim = [x + width / 2, y + height / 2];
		return e.contains(document.elementFromPoint(...aim));
	})(` + showing(selector, text) + ")")
	aim, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64]("aim"))
	check(b.t, err)
	b.do("click "+selector, chromedp.MouseClickXY(aim[0], aim[1]))
}

// press types into whatever has the focus.
func (b *tab) press(keys string) {
	b.t.Helper()
	b.do("type", chromedp.KeyEvent(keys))
}

// shortcut presses one key as a keyboard does, so that the page can keep it from being typed.
func (b *tab) shortcut(key string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key})
	check(b.t, err)
}
