package e2e

import (
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/client"
)

// A transcript is what a running program has written so far.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *transcript) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *transcript) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

func (s *transcript) await(t *testing.T, text string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("it wrote %q", tail(s.String()))
		}
	}()
	eventually(t, "it writes "+text, func() bool { return strings.Contains(s.String(), text) })
}

// A runningDemo is demo --dashboard, with its home in the user's project.
type runningDemo struct {
	said    transcript
	process *os.Process
	wait    func() error
	link    string
	// inside is the user with the variable that the demo told them to set.
	inside *user
	daemon api.Service
}

func startDemo(u *user) *runningDemo {
	t, d := u.t, &runningDemo{}
	cmd := u.With("TMPDIR="+u.cwd).Command(t.Context(), u.cwd, binary, "demo", "--dashboard")
	cmd.Stdout, cmd.Stderr = &d.said, &d.said
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	check(t, cmd.Start())
	d.process, d.wait = cmd.Process, sync.OnceValue(cmd.Wait)
	t.Cleanup(func() { _ = d.wait() })

	d.said.await(t, "Ctrl-C")
	found := regexp.MustCompile(`(?s)dashboard → (\S+).* AGENT_MAIL_HOME=(\S+) agent-mail top`).FindStringSubmatch(d.said.String())
	d.link, d.inside = found[1], u.with("AGENT_MAIL_HOME="+found[2])
	d.daemon = (&client.Client{Paths: decode[configs.Paths](d.inside, "config", "path")}).Daemon()
	return d
}

func asPerson[Req, Res any](d *runningDemo, op api.Op[Req, Res], req Req) Res {
	t := d.inside.t
	t.Helper()
	res, err := op.Call(t.Context(), d.daemon, api.Caller{Via: api.ViaDashboard}, req)
	check(t, err)
	return res
}

func TestDashboardDemoCanBeSteeredAndLeavesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	browser := u.Path("browser")
	check(t, os.WriteFile(browser, []byte("#!/bin/sh\necho \"$1\" > \"$HOME/opened\"\n"), 0o700))
	d := startDemo(u.with("BROWSER=" + browser))
	eventually(t, "the browser has the link, in the user's own home", func() bool {
		opened, _ := os.ReadFile(u.Path("opened"))
		return string(opened) == d.link+"\n"
	})
	page, err := http.Get(d.link)
	check(t, err)
	defer page.Body.Close()
	html, err := io.ReadAll(page.Body)
	check(t, err)
	wantIn(t, string(html), "agent-mail")

	var o api.Overview
	need := func(kind api.NeedKind) int {
		return slices.IndexFunc(o.Needs, func(n api.Need) bool { return n.Kind == kind })
	}
	eventually(t, "mail and claims are stuck in every way", func() bool {
		o = decode[api.Overview](d.inside, "top")
		return !slices.ContainsFunc(api.NeedKinds, func(kind api.NeedKind) bool {
			return slices.Contains([]api.NeedKind{api.NeedAnswer, api.NeedConflict, api.NeedAck, api.NeedUnseen, api.NeedHeld}, kind) && need(kind) < 0
		})
	})
	wantSame(t, "projects", o.Totals.Projects, 2)
	wantSame(t, "agents", len(o.Agents), 7)
	wantIn(t, d.inside.run("top"), "busy", "push", "pull", "holding", "owner-offline", "migration:0042")

	for _, n := range o.Needs {
		if n.Kind == api.NeedConflict && strings.Contains(n.Text, "turned away") {
			asPerson(d, api.Release, api.ReleaseRequest{
				Selection: api.Selection{Acting: api.Acting{Project: api.ProjectRef{Name: n.Project.Key}}, IDs: []int64{n.Claim}}, Authority: "a test",
			})
		}
	}
	eventually(t, "the agent that was turned away takes the file", func() bool { return strings.Contains(d.inside.run("top"), "src/checkout/total.ts") })

	var asked []int64
	for _, a := range o.Agents {
		asked = append(asked, asPerson(d, api.Send, api.SendRequest{To: []string{a.FullName}, Body: "How is it going?"}).ID)
		asPerson(d, api.SetAttention, api.AttentionRequest{Name: a.FullName, Inbound: api.Accept})
	}
	eventually(t, "every agent has answered, and caught up with its mail", func() bool {
		o = asPerson(d, api.GetOverview, api.OverviewRequest{})
		asked = slices.DeleteFunc(asked, func(id int64) bool {
			return slices.ContainsFunc(o.Log, func(m api.Message) bool { return m.ReplyTo == id })
		})
		return len(asked) == 0 && max(need(api.NeedAck), need(api.NeedUnseen), need(api.NeedHeld)) < 0
	})

	daemon := asPerson(d, api.DaemonStatus, api.None{}).PID
	check(t, d.process.Signal(os.Interrupt))
	check(t, d.wait())
	wantNotIn(t, d.said.String(), "agent-mail: ")
	wantSame[error](t, "a probe of its daemon", syscall.Kill(daemon, 0), syscall.ESRCH)
	wantEntries(t, u.cwd, 0)
	wantEntries(t, u.Dir, 3) // the project, the browser and its note
}

func TestDashboardDemoNeedsNoBrowserButEndsWithItsDaemon(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	d := startDemo(u.with("BROWSER=false"))
	d.said.await(t, "open the link yourself")
	check(t, syscall.Kill(asPerson(d, api.DaemonStatus, api.None{}).PID, syscall.SIGTERM))
	if d.wait() == nil {
		t.Error("it exited 0")
	}
	wantIn(t, d.said.String(), "the demo's daemon has stopped")
	wantEntries(t, u.cwd, 0)
}
