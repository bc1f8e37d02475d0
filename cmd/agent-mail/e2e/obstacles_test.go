package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The commands that a harness runs for its own sake.
var hookCommands = [][]string{{"remind", "--harness", "claude"}, {"remind"}, {"status-line", "--fields"}, {"status-line", "--summary"}}

// endsQuietly runs a command against an obstacle that outlasts it. The limit is
// far above a hook's deadline, and below anything else that would end the wait.
func (u *user) endsQuietly(stdin, stdout *os.File, args ...string) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), 20*time.Second)
	defer cancel()
	var errs strings.Builder
	cmd := u.Command(ctx, u.cwd, binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &errs
	if err := cmd.Run(); err != nil || errs.Len() > 0 {
		u.t.Errorf("agent-mail %q: %v: %s", args, err, &errs)
	}
}

func TestA10HooksEndWhileAnObstacleStands(t *testing.T) {
	t.Parallel()
	for name, obstruct := range map[string]func(*user){
		"daemon killed":  func(u *user) { check(u.t, u.childDaemon().Process.Kill()) },
		"daemon stopped": func(u *user) { check(u.t, u.childDaemon().Process.Signal(syscall.SIGSTOP)) },
		"store locked":   func(u *user) { u.onStore("BEGIN IMMEDIATE") },
		"store locked under the daemon": func(u *user) {
			u.childDaemon()
			u.onStore("BEGIN IMMEDIATE")
		},
		"store corrupt": func(u *user) {
			check(u.t, os.WriteFile(u.locations().Database, []byte(strings.Repeat("garbage ", 1000)), 0o600))
		},
		"settings bad": func(u *user) { u.writeSettings("hook_timeout = [") },
		"settings unreadable for ever": func(u *user) {
			check(u.t, os.MkdirAll(filepath.Dir(u.locations().Config), 0o700))
			check(u.t, syscall.Mkfifo(u.locations().Config, 0o600))
		},
		"no home": func(u *user) { u.Home = u.With("HOME=") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.run("send", "for whoever comes")
			obstruct(u)
			for _, args := range hookCommands {
				stdin, _ := openPipe(t, hookPayload("UserPromptSubmit", "s1", u.cwd))
				_, stdout := openPipe(t, "")
				u.endsQuietly(stdin, stdout, args...)
			}
		})
	}
}

func TestA10HooksTakeAnyInput(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeSettings("hook_timeout = 0.2\n")
	// None of the pipes is ever closed.
	for _, input := range []string{"", `{"session_id":`, "\x00\xff garbage", "[1]", `{"hook_event_name":7,"session_id":{},"cwd":[]}`} {
		for _, args := range hookCommands {
			stdin, _ := openPipe(t, input)
			_, stdout := openPipe(t, "")
			u.endsQuietly(stdin, stdout, args...)
		}
	}
}

func TestA10HooksExitZeroOnBadFlags(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, command := range []string{"remind", "status-line"} {
		for _, flags := range [][]string{{"--from-the-future"}, {"--harness"}, {"--harness", "nonsense"}, {"stray"}} {
			if r := u.try(append([]string{command}, flags...)...); r.status != 0 || r.out != "" {
				t.Errorf("%s %q: %+v", command, flags, r)
			}
		}
	}
}

func TestA10HooksExitZeroWhenNobodyReads(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	stdin, _ := openPipe(t, "")
	gone, stdout := openPipe(t, "")
	check(t, gone.Close())
	u.endsQuietly(stdin, stdout, "status-line", "--json")
}

func TestRemindGoesAroundAHungDaemonAndBadSettings(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	w := u.window("claude")
	w.prompt("s1")
	u.run("send", "--to", "s1", "hello")
	check(t, u.childDaemon().Process.Signal(syscall.SIGSTOP))
	u.writeSettings("inbound_policy = maybe\n")
	wantIn(t, w.prompt("s1"), "1 unread message")
}
