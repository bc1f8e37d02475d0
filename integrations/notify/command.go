package notify

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"agentmail/daemon/api/render"
)

// A command is a line of the user's for the shell.
type command string

func (command) name() string { return "notify_command" }

func (command) probe(context.Context) error { return nil }

func (c command) show(ctx context.Context, text string) error {
	if err := run(ctx, text+"\n", "/bin/sh", "-c", string(c)); err != nil {
		return fmt.Errorf("notify_command failed: %w; correct it, then run 'agent-mail doctor --test-alert'", err)
	}
	return nil
}

// run runs a program, and kills it with all that it has started if ctx ends first.
func run(ctx context.Context, stdin, program string, args ...string) error {
	var said opening
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = "/", strings.NewReader(stdin), &said
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // what it left in the background may hold stderr open
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return errors.New("it did not finish in time, and was killed")
	case len(said) > 0:
		return fmt.Errorf("%w (%s)", err, clause(string(said)))
	default:
		return err
	}
}

// clause fits another program's words into an error of ours, where a semicolon starts the way out.
func clause(said string) string { return strings.ReplaceAll(render.Shorten(said, 200), ";", ",") }

// An opening keeps the start of what is written to it.
type opening []byte

func (o *opening) Write(p []byte) (int, error) {
	const most = 1024
	*o = append(*o, p[:min(len(p), most-len(*o))]...)
	return len(p), nil
}
