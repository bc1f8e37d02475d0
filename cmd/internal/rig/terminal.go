package rig

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Terminal is an interactive harness, running under tmux.
type Terminal struct {
	home     *Home
	model    *model
	socket   string
	env      []string
	consumed int // requests that WaitRequest has passed
}

// Open starts harness in the home's Project and waits until it takes input.
// The harness and all that it started end with the test. A home has room for
// one Codex terminal, and any number of the others.
func (h *Home) Open(harness *Harness) *Terminal {
	h.t.Helper()
	return h.open(harness, harness.interactive)
}

// OpenAsking is [Home.Open] for a harness that asks before it runs a [Shell] command that starts with sh.
func (h *Home) OpenAsking(harness *Harness) *Terminal {
	h.t.Helper()
	return h.open(harness, harness.asking(h))
}

func (h *Home) open(harness *Harness, args []string) *Terminal {
	h.t.Helper()
	var m *model
	if harness.openModel != nil {
		m = harness.openModel(h)
	} else {
		m = newModel(h.t, harness)
	}
	t := h.inTerminal(m, args)
	t.WaitScreen(harness.ready)
	return t
}

// PromptInTerminal is [Session.Prompt] as a person would run it, with nothing
// redirected. It returns once the harness has exited.
func (s *Session) PromptInTerminal(text string, script ...Step) []Request {
	s.home.t.Helper()
	s.model.reset(script)
	t := s.home.inTerminal(s.model, s.harness.oneShot(s, text))
	t.WaitExit()
	return t.Requests()
}

func (h *Home) inTerminal(m *model, args []string) *Terminal {
	h.t.Helper()
	t := &Terminal{home: h, model: m}
	go t.model.playAll()

	// Each terminal has its own server, which hands the harness its environment.
	h.terminals++
	program := h.command(context.Background(), m.harness, h.Project, m.url, args...)
	t.socket, t.env = h.Path("tmp", fmt.Sprint("tmux", h.terminals)), program.Env
	// The pane outlives the harness so that its last words can be read.
	server, err := strconv.Atoi(strings.TrimSpace(t.run(slices.Concat(
		[]string{"set-option", "-g", "remain-on-exit", "on", ";"},
		// With one word, tmux would start a shell; env makes it two.
		[]string{"new-session", "-d", "-x", "200", "-y", "60", "-P", "-F", "#{pid}", "env"},
		program.Args)...)))
	h.check(err)
	h.t.Cleanup(func() { h.check(killTree(server)) })
	return t
}

// Close hangs up on the harness, as closing a terminal's window does.
func (t *Terminal) Close() {
	t.home.t.Helper()
	t.run("respawn-pane", "-k", "true")
}

// Script queues answers for the model to give.
func (t *Terminal) Script(steps ...Step) { t.model.queue(steps) }

// FailWith has the model refuse every request with an HTTP status. Zero ends that.
func (t *Terminal) FailWith(status int32) { t.model.failure.Store(status) }

// Type types text, without Enter, and waits until it shows. Keep to one line of
// about 100 characters, since harnesses wrap or abbreviate more.
func (t *Terminal) Type(text string) {
	t.home.t.Helper()
	before := t.linesWith(text)
	// Paste it: after a burst of plain keys, some harnesses take Enter for a
	// line break.
	t.run("send-keys", "-l", "\x1b[200~"+text+"\x1b[201~")
	t.wait(fmt.Sprintf("typed text %q", text), func() bool {
		// The text may be in the history already, or in the placeholder that
		// it replaces, so look for a new line that holds it.
		for line, count := range t.linesWith(text) {
			if count > before[line] {
				return true
			}
		}
		return false
	})
}

// linesWith counts each line on the screen that holds text.
func (t *Terminal) linesWith(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(t.Screen()) {
		if strings.Contains(line, strings.TrimSpace(text)) {
			counts[line]++
		}
	}
	return counts
}

// Submit types a prompt or a slash command and presses Enter.
func (t *Terminal) Submit(text string) {
	t.home.t.Helper()
	t.Type(text)
	// Harnesses take an Enter that comes hard on a paste for part of it, and
	// nothing on the screen says when that guard has lifted.
	const pasteGuard = 300 * time.Millisecond
	time.Sleep(pasteGuard)
	t.Press("Enter")
}

// Press presses keys, named as tmux names them: "Enter", "Down", "C-c".
func (t *Terminal) Press(keys ...string) {
	t.home.t.Helper()
	t.run(append([]string{"send-keys"}, keys...)...)
}

// Screen returns the text now on the screen.
func (t *Terminal) Screen() string {
	t.home.t.Helper()
	return t.run("capture-pane", "-p")
}

// WaitScreen waits until the screen shows substr.
func (t *Terminal) WaitScreen(substr string) {
	t.home.t.Helper()
	t.wait(fmt.Sprintf("%q on the screen", substr), func() bool { return strings.Contains(t.Screen(), substr) })
}

// WaitExit waits until the harness has let go of its terminal. Tmux's own notice
// is no guide: it never shows if tmux misses the signal of the exit.
func (t *Terminal) WaitExit() {
	t.home.t.Helper()
	t.wait("its exit", func() bool { return strings.TrimSpace(t.run("display-message", "-p", "#{pane_dead}")) == "1" })
}

// WaitRequest waits for a request that matches, and consumes it and all
// before it: the next call looks only at later ones.
func (t *Terminal) WaitRequest(match func(Request) bool) (found Request) {
	t.home.t.Helper()
	t.wait("a matching request", func() bool {
		for _, found = range t.Requests()[t.consumed:] {
			t.consumed++
			if match(found) {
				return true
			}
		}
		return false
	})
	return found
}

// Requests returns every request so far, consumed or not.
func (t *Terminal) Requests() []Request { return t.model.recorded() }

func (t *Terminal) wait(what string, done func() bool) {
	t.home.t.Helper()
	if !eventually(done) {
		t.home.t.Fatalf("%s: gave up waiting for %s, after %d requests:\n%s",
			t.model.harness.Name, what, len(t.Requests()), t.Screen())
	}
}

// run runs a tmux command and returns its output.
func (t *Terminal) run(args ...string) string {
	t.home.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", "/dev/null", "-S", t.socket}, args...)...)
	cmd.Dir, cmd.Env = t.home.Project, t.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.home.t.Fatalf("tmux %s: %v\n%s", args[0], err, out)
	}
	return string(out)
}
