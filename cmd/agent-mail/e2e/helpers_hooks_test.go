package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

func guardGit(u *user, args ...string) {
	u.t.Helper()
	if r := u.exec("", "git", append([]string{"-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...); r.status != 0 {
		u.t.Fatalf("git %q: %s%s", args, r.out, r.errs)
	}
}

// guardRepository returns a user in a repository with two committed files, where alice is registered.
func guardRepository(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	installWrite(u, installTree{"app/x.go": "one", "app/src/y.go": "one"})
	guardGit(u, "init", "-b", "main")
	guardGit(u, "add", "-A")
	guardGit(u, "commit", "-m", "first")
	u.run("agents", "register", "--id", "alice")
	return u
}

// An editor is a session of Claude Code that has had its first prompt.
type editor struct {
	*window
	// name is its agent's, in quotes.
	session, name string
}

func (u *user) editor(session string) editor {
	u.t.Helper()
	w := u.window("claude")
	w.prompt(session)
	return editor{w, session, strconv.Quote(w.run("whoami"))}
}

func guardPayload(session, cwd, tool, argument, value string) string {
	return harness.JSON(map[string]any{
		"hook_event_name": "PreToolUse", "session_id": session, "cwd": cwd, "tool_name": tool, "tool_input": map[string]string{argument: value},
	})
}

// A guarding is what the guard printed.
type guarding struct {
	t   *testing.T
	out string
}

func (e editor) before(tool, argument, value string) guarding {
	e.t.Helper()
	payload := guardPayload(e.session, e.cwd, tool, argument, value)
	return guarding{e.t, e.order(relayOrder{Args: []string{"guard", "--harness", e.harness}, Stdin: payload})}
}

func (e editor) edits(file string) guarding { return e.before("Edit", "file_path", file) }

func (e editor) runs(command string) guarding { return e.before("Bash", "command", command) }

func (g guarding) says(decision, field string, parts []string) {
	g.t.Helper()
	reply := gjson.Get(g.out, "hookSpecificOutput")
	if reply.Get("permissionDecision").Str != decision || reply.Get(field).Str == "" {
		g.t.Fatalf("want the decision %q and %s, got %q", decision, field, g.out)
	}
	wantIn(g.t, reply.Get(field).Str, parts...)
	wantNotIn(g.t, g.out, "PEER")
}

func (g guarding) denied(parts ...string) {
	g.t.Helper()
	g.says("deny", "permissionDecisionReason", parts)
}

func (g guarding) warned(parts ...string) {
	g.t.Helper()
	g.says("", "additionalContext", parts)
}

func (g guarding) passed() {
	g.t.Helper()
	wantSame(g.t, "the guard's output", g.out, "")
}

// writes has the editor change a file, as a harness would once the guard has passed it.
func (e editor) writes(file string) {
	e.t.Helper()
	worker{editor: e}.write(file, "by "+e.name+"\n").quiet()
}

// guardedCommitters returns a person and the agent bob, in a guarded repository where alice holds a file.
func guardedCommitters(t *testing.T) (person, bob *user) {
	person = committer(t)
	person.run("hooks", "install", "--git")
	return person, claimAgainstBob(person)
}

func claimAgainstBob(u *user) (bob *user) {
	u.t.Helper()
	u.run("agents", "register", "--id", "alice")
	u.run("agents", "register", "--id", "bob")
	u.run("claim", "--as", "alice", "held")
	return u.with("AGENT_NAME=bob")
}

// shell runs a script that must succeed, and returns all that it printed.
func (u *user) shell(script string, args ...string) string {
	u.t.Helper()
	r := u.exec("", "/bin/sh", append([]string{"-ec", script, "sh"}, args...)...)
	if r.status != 0 {
		u.t.Fatalf("%s exited %d:\n%s%s", script, r.status, r.out, r.errs)
	}
	return r.out + r.errs
}

// wantCommitRefused runs a script that ends in a commit.
func (u *user) wantCommitRefused(script string, parts ...string) {
	u.t.Helper()
	r := u.exec("", "/bin/sh", "-ec", script)
	wantFailure(u.t, r, append(parts, "commit refused", `"alice"`)...)
}

type relayOrder struct {
	Args  []string
	Stdin string
	// Script, if set, is run by a shell instead, and may fail.
	Script string
	// Socket, if set, becomes the stdin and stdout of a command that is left running.
	Socket string
}

// A window plays the process of a harness.
type window struct {
	t       *testing.T
	cwd     string
	harness string
	process *exec.Cmd
	orders  io.Writer
	reports *json.Decoder
}

// window starts one, through a launcher's command line if that is given.
func (u *user) window(harness string, launcher ...string) *window {
	u.t.Helper()
	self, err := os.Executable()
	check(u.t, err)
	// On a busy machine a hook would rightly give up.
	launcher = append(launcher, self)
	cmd := u.with(relayVariable+"="+binary).Command(u.t.Context(), u.cwd, launcher[0], launcher[1:]...)
	cmd.Env = append([]string{"AGENT_MAIL_HOOK_TIMEOUT=1m"}, cmd.Env...)
	orders, err := cmd.StdinPipe()
	check(u.t, err)
	reports, err := cmd.StdoutPipe()
	check(u.t, err)
	check(u.t, cmd.Start())
	w := &window{u.t, u.cwd, harness, cmd, orders, json.NewDecoder(reports)}
	u.t.Cleanup(w.close)
	return w
}

func (w *window) close() {
	_ = w.process.Process.Kill() // it may be closed already
	_ = w.process.Wait()
}

func (w *window) order(order relayOrder) string {
	w.t.Helper()
	var report relayReport
	check(w.t, json.NewEncoder(w.orders).Encode(order))
	check(w.t, w.reports.Decode(&report))
	if report.Problem != "" {
		w.t.Fatalf("agent-mail %q: %s", order.Args, report.Problem)
	}
	return strings.TrimSuffix(report.Out, "\n")
}

// run runs agent-mail as the session's shell tool would.
func (w *window) run(args ...string) string {
	w.t.Helper()
	return w.order(relayOrder{Args: args})
}

// hook runs remind, and returns what the model is told.
func (w *window) hook(event, session string) string {
	w.t.Helper()
	out := w.order(relayOrder{Args: []string{"remind", "--harness", w.harness}, Stdin: hookPayload(event, session, w.cwd)})
	if w.harness == "kimi" || out == "" {
		return out
	}
	text := gjson.Get(out, "hookSpecificOutput.additionalContext").Str
	if text == "" && !gjson.Get(out, "hookSpecificOutput.watchPaths").Exists() {
		w.t.Fatalf("the hook printed something that no model sees: %s", out)
	}
	return text
}

func (w *window) prompt(session string) string {
	w.t.Helper()
	if w.harness == "gemini" {
		return w.hook("BeforeAgent", session)
	}
	return w.hook("UserPromptSubmit", session)
}

func hookPayload(event, session, cwd string) string {
	payload, _ := json.Marshal(map[string]string{"hook_event_name": event, "session_id": session, "cwd": cwd})
	return string(payload)
}

// showsStatus draws the status line until it is right, as a harness would: one
// drawing may give up on a busy machine.
func (w *window) showsStatus(want, payload string, flags ...string) {
	w.t.Helper()
	var got string
	for range 50 {
		if got = w.order(relayOrder{Args: append([]string{"status-line"}, flags...), Stdin: payload}); got == want {
			return
		}
	}
	w.t.Fatalf("status-line %q is %q, want %q", flags, got, want)
}

// serve starts the window's MCP server, and returns its stdin and stdout.
func (w *window) serve(flags ...string) net.Conn {
	w.t.Helper()
	dir, err := os.MkdirTemp("", "am-") // short enough for a socket
	check(w.t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, "mcp"))
	check(w.t, err)
	w.order(relayOrder{Args: append([]string{"mcp"}, flags...), Socket: listener.Addr().String()})
	conn, err := listener.Accept()
	check(w.t, errors.Join(err, listener.Close(), os.Remove(dir)))
	return conn
}
