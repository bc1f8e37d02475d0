package local_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"agentmail/daemon/local"
)

// roleVariable makes the test binary a child process with that role.
const roleVariable = "LOCAL_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "linger":
		fmt.Println("running")
		bufio.NewScanner(os.Stdin).Scan()
	case "report":
		fmt.Print(local.Host(os.Getppid()), slices.Index(local.Ancestors(os.Getppid()), local.Host(os.Getppid())))
	default:
		m.Run()
	}
}

func self(t *testing.T) string {
	path, err := os.Executable()
	check(t, err)
	return path
}

func child(role, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{roleVariable + "=" + role, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

// linger starts a child that runs until it is killed. Its name has the
// characters that mislead a careless reader of the kernel's record.
func linger(t *testing.T, args ...string) (*exec.Cmd, local.Process) {
	program := t.TempDir() + "/a) Z 1 (b"
	check(t, os.Symlink(self(t), program))
	cmd := child("linger", program, args...)
	_, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() }) // the test may have ended it already
	bufio.NewScanner(out).Scan()
	p, ok := local.Find(cmd.Process.Pid)
	if !ok {
		t.Fatal("a running child was not found")
	}
	return cmd, p
}

func wantLiveness(t *testing.T, what string, p local.Process, want local.Liveness) {
	t.Helper()
	if got := local.Check(p); got != want {
		t.Errorf("%s: got liveness %d, want %d", what, got, want)
	}
}

func TestCheck(t *testing.T) {
	cmd, p := linger(t)
	earlier, rebooted, contained := p, p, p
	earlier.Start--
	rebooted.Boot = "another boot"
	contained.Namespace = "another namespace"

	wantLiveness(t, "running", p, local.Alive)
	wantLiveness(t, "an earlier holder of its pid", earlier, local.Dead)
	wantLiveness(t, "before a reboot", rebooted, local.Dead)
	wantLiveness(t, "another namespace", contained, local.Unverifiable)
	wantLiveness(t, "no process", local.Process{}, local.Unverifiable)

	check(t, cmd.Process.Kill())
	_ = cmd.Wait() // it reports the kill
	wantLiveness(t, "killed", p, local.Dead)
	wantLiveness(t, "another namespace, with its pid free here", contained, local.Unverifiable)
}

func TestHasStarted(t *testing.T) {
	me, _ := local.Find(os.Getpid())
	_, p := linger(t)
	const its = roleVariable + "=linger"
	if !local.HasStarted(me, p.Start, its) {
		t.Error("a running child was not found")
	}
	if local.HasStarted(me, p.Start+1, its) || local.HasStarted(me, p.Start, roleVariable+"=other") || local.HasStarted(p, 0, its) {
		t.Error("an older child, one with another environment, or another's was found")
	}
}

func TestArguments(t *testing.T) {
	cmd, p := linger(t, "two words", "--flag")
	if got := local.Arguments(p.PID); !slices.Equal(got, cmd.Args) {
		t.Errorf("got %q, want %q", got, cmd.Args)
	}
}

func TestHostLooksPastShells(t *testing.T) {
	me, _ := local.Find(os.Getpid())
	// The exit keeps each shell from replacing itself with its command.
	const script = `"$0" "$@"; exit`
	command := []string{self(t)}
	for shells := range 3 {
		out, err := child("report", command[0], command[1:]...).Output()
		check(t, err)
		if got, want := strings.TrimSpace(string(out)), fmt.Sprint(me, shells); got != want {
			t.Errorf("under %d shells, the host and its place among the ancestors are %s, want %s", shells, got, want)
		}
		command = append([]string{"/bin/sh", "-c", script}, command...)
	}
}
