// Package e2e tests the built binary as its users run it, always in a
// throw-away home. Suites that need more than Go and git have a build tag:
// browser, harness, interactive, service and stress.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"agentmail/cmd/internal/sandbox"
)

// binary is the agent-mail under test.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

// shortenTempDir leaves room for a daemon's socket in a home, as a real home does. A Mac's
// TMPDIR does not, and the socket would move out of the state folder and the relay's reach.
func shortenTempDir() error {
	const longestSocket, below = 103, "/am-4294967295/.local/state/agent-mail/mail.db.sock"
	dir, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil || len(dir+below) <= longestSocket {
		return err
	}
	return os.Setenv("TMPDIR", "/tmp")
}

func buildAndRun(m *testing.M) int {
	if err := shortenTempDir(); err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "am-bin-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "agent-mail")
	build := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.version=test", "-o", binary, "..")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building agent-mail: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// A user is someone with a home of their own, standing in a directory.
type user struct {
	*sandbox.Home
	t   *testing.T
	cwd string
}

// newUser makes a home, with the user in an empty project called app.
func newUser(t *testing.T) *user {
	t.Helper()
	home, err := sandbox.New("", filepath.Dir(binary))
	check(t, err)
	t.Cleanup(func() { check(t, home.Remove()) })
	check(t, os.Mkdir(home.Path("app"), 0o700))
	return userOf(t, home, home.Path("app"))
}

// userOf takes over a home, and stops its daemon when the test ends.
func userOf(t *testing.T, home *sandbox.Home, cwd string) *user {
	u := &user{Home: home, t: t, cwd: cwd}
	t.Cleanup(func() { _ = home.Command(context.Background(), "/", binary, "stop").Run() })
	return u
}

// in returns the same user in another directory.
func (u *user) in(dir string) *user { return &user{u.Home, u.t, dir} }

// with returns the same user with further NAME=value variables.
func (u *user) with(env ...string) *user { return &user{u.With(env...), u.t, u.cwd} }

type result struct {
	out, errs string
	status    int
}

// exec runs a program to its end.
func (u *user) exec(stdin, program string, args ...string) result {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var out, errs bytes.Buffer
	cmd := u.Command(ctx, u.cwd, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		u.t.Errorf("%s %q: %v", program, args, err)
	}
	return result{out.String(), errs.String(), cmd.ProcessState.ExitCode()}
}

// try runs agent-mail.
func (u *user) try(args ...string) result {
	u.t.Helper()
	return u.exec("", binary, args...)
}

// run runs agent-mail, which must succeed, and returns its output without the last newline.
func (u *user) run(args ...string) string {
	u.t.Helper()
	r := u.try(args...)
	if r.status != 0 {
		u.t.Fatalf("agent-mail %q exited %d:\n%s%s", args, r.status, r.out, r.errs)
	}
	return strings.TrimSuffix(r.out, "\n")
}

// decode runs agent-mail with --json.
func decode[T any](u *user, args ...string) (value T) {
	u.t.Helper()
	check(u.t, json.Unmarshal([]byte(u.run(append(args, "--json")...)), &value))
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%s", part, tail(text))
		}
	}
}

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("want no %q in:\n%s", part, tail(text))
		}
	}
}

func tail(text string) string { return text[max(0, len(text)-4000):] }

// eventually waits for a condition.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func submatch(t *testing.T, pattern, text string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("want a match for %s in:\n%s", pattern, tail(text))
	}
	return match[len(match)-1]
}

func wantSame[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}
