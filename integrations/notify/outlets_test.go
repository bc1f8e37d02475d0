package notify

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agentmail/daemon/api"
)

const awkward = `-e "$(echo a)" & (do shell script "b") \ <b>'`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestACommandGetsTheTextOnlyOnStdin(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	check(t, command(`{ echo $#; cat; } >'`+out+`'`).show(t.Context(), awkward))
	wantFile(t, out, "0\n"+awkward+"\n")
}

func TestAFailingCommandIsQuotedBriefly(t *testing.T) {
	err := command(`echo no route >&2; head -c 1000000 /dev/zero | tr '\0' x >&2; exit 7`).show(t.Context(), "text")
	if err == nil || !strings.Contains(err.Error(), "exit status 7 (no route") || len(err.Error()) > 400 {
		t.Errorf("got %v", err)
	}
}

func TestAHangingCommandIsKilledWithItsChildren(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	check(t, syscall.Mkfifo(fifo, 0o600))
	ctx, giveUp := context.WithCancel(t.Context())
	failed := make(chan error, 1)
	go func() { failed <- command(`sleep 60 >'`+fifo+`' & wait`).show(ctx, "text") }()
	held, err := os.Open(fifo) // returns once the child has it open, and ends when the child does
	check(t, err)
	defer held.Close()
	began := time.Now()
	giveUp()
	_, err = io.ReadAll(held)
	check(t, err)
	if err := <-failed; err == nil || time.Since(began) > 30*time.Second {
		t.Errorf("got %v after %v", err, time.Since(began))
	}
}

func TestAnAlertIsGivenUpOnInTime(t *testing.T) {
	a := newAlerter(command("sleep 60"), slog.New(slog.DiscardHandler))
	a.patience = 10 * time.Millisecond
	if status := a.CheckAlerts(t.Context(), api.CheckAlertsRequest{Test: true}); !strings.Contains(status.Problem, "was killed") {
		t.Errorf("got %+v", status)
	}
}

func TestAMacGetsTheTextAsAnArgument(t *testing.T) {
	script := filepath.Join(t.TempDir(), "osascript")
	check(t, os.WriteFile(script, []byte("#!/bin/sh\nprintf '%s\\n' \"$@\" >\"$0.args\"\n"), 0o700))
	check(t, mac(script).show(t.Context(), awkward))
	wantFile(t, script+".args",
		"-e\non run argv\n-e\ndisplay notification (item 2 of argv) with title (item 1 of argv)\n-e\nend run\n--\nagent-mail\n"+awkward+"\n")
}

// This guards whatever starts a daemon without turning alerts off.
func TestAThrowAwayHomeHasNoDesktop(t *testing.T) {
	for _, goos := range []string{"linux", "darwin"} {
		for _, home := range []string{t.TempDir(), ""} {
			way := desktopOf(goos, func(name string) string { return map[string]string{"HOME": home}[name] })
			if _, none := way.(noDesktop); !none {
				t.Errorf("on %s with HOME=%s, alerts would go to %T %v", goos, home, way, way)
			}
		}
	}
}

func TestTheBusComesFromTheEnvironment(t *testing.T) {
	for address, want := range map[string]bus{"unix:path=/a": "unix:path=/a", "": "unix:path=/r%2c1/bus", "autolaunch:": "unix:path=/r%2c1/bus"} {
		env := map[string]string{"DBUS_SESSION_BUS_ADDRESS": address, "XDG_RUNTIME_DIR": "/r,1"}
		if got := desktopOf("linux", func(name string) string { return env[name] }); got != want {
			t.Errorf("with %q got %v, want %v", address, got, want)
		}
	}
}
