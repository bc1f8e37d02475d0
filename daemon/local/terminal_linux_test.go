package local

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

func TestTerminalUseTellsAnInterfaceFromAOneShotRun(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	defer keyboard.Close()
	check(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	check(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(err)
	defer terminal.Close()

	start := func(output *os.File, foreground bool) int {
		cmd := exec.CommandContext(t.Context(), "sleep", "600")
		cmd.Stdin, cmd.Stdout, cmd.SysProcAttr = terminal, output, &syscall.SysProcAttr{Setsid: true, Setctty: foreground}
		check(cmd.Start())
		t.Cleanup(func() { _ = cmd.Wait() })
		return cmd.Process.Pid
	}
	want := func(what string, pid int, use TerminalUse) {
		t.Helper()
		if got := TerminalUseOf(pid); got != use {
			t.Errorf("%s: got %d, want %d", what, got, use)
		}
	}
	_, pipe, err := os.Pipe()
	check(err)
	defer pipe.Close()

	front := start(terminal, true)
	want("reading lines", front, Printing)
	_, err = term.MakeRaw(int(terminal.Fd()))
	check(err)
	want("reading keys", front, TakingKeys)
	want("beside a program that reads keys", start(terminal, false), Printing)
	want("piped into one", start(pipe, false), Redirected)
	want("no process", 0, UnknownUse)
}
