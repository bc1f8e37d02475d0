package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// A session is known by the process that starts its hooks and servers. So that
// a test can play several, it runs this binary again as a relay for each.
const relayVariable = "AGENT_MAIL_TEST_RELAY"

func init() {
	if program := os.Getenv(relayVariable); program != "" {
		relay(program)
		os.Exit(0)
	}
}

type relayOrder struct {
	Args  []string
	Stdin string
	// Socket, if set, becomes the stdin and stdout of a command that is left running.
	Socket string
}

type relayReport struct{ Out, Problem string }

func relay(program string) {
	orders, reports := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var order relayOrder
		if orders.Decode(&order) != nil {
			return
		}
		var out, errs bytes.Buffer
		cmd := exec.Command(program, order.Args...)
		var err error
		if order.Socket != "" {
			err = startOnSocket(cmd, order.Socket)
		} else {
			cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(order.Stdin), &out, &errs
			err = cmd.Run()
		}
		report := relayReport{Out: out.String()}
		if err != nil {
			report.Problem = err.Error() + ": " + errs.String()
		}
		if reports.Encode(report) != nil {
			return
		}
	}
}

func startOnSocket(cmd *exec.Cmd, path string) error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path})
	if err != nil {
		return err
	}
	defer conn.Close()
	file, err := conn.File()
	if err != nil {
		return err
	}
	defer file.Close()
	cmd.Stdin, cmd.Stdout = file, file
	return cmd.Start()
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

func (u *user) window(harness string) *window {
	u.t.Helper()
	self, err := os.Executable()
	check(u.t, err)
	// On a busy machine a hook would rightly give up.
	cmd := u.with(relayVariable+"="+binary, "AGENT_MAIL_HOOK_TIMEOUT=1m").Command(u.t.Context(), u.cwd, self)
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
