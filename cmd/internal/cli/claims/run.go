package claims

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
)

func runCommand(env *cmdutil.Env) *cobra.Command {
	req := api.AcquireRequest{Kind: api.BuildSlot, TTL: time.Hour}
	cmd := &cobra.Command{
		Use:   "run [--wait] SLOT -- COMMAND...",
		Short: "Run a command while holding a build slot",
		Long: "Run a command while no other holds the slot in any checkout of the project, or exit 1 if one does.\n" +
			"The command gets the signals and streams, and its exit status is passed on.",
		Example: "  agent-mail run --wait build -- make test",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			child, err := SlotAndChild(env, cmd, args, &req)
			if err != nil {
				return err
			}
			id, err := takeSlot(cmd.Context(), env, req)
			if err != nil {
				return err
			}
			defer KeepSlot(cmd.Context(), env, api.Selection{Acting: req.Acting, IDs: []int64{id}}, req.TTL)()
			return Supervise(child)
		},
	}
	f := cmd.Flags()
	f.BoolVar(&req.Waiting, "wait", false, "wait for the slot instead of failing")
	f.BoolVar(&req.Shared, "shared", false, "run beside others that share the slot")
	f.Var((*cmdutil.SpanFlag)(&req.TTL), "ttl", "how long the slot lasts if renewing it stops (default 1h)")
	return ActingFlags(env, cmd, &req.Acting)
}

// SlotAndChild reads SLOT -- COMMAND..., and completes the request for that slot.
func SlotAndChild(env *cmdutil.Env, cmd *cobra.Command, args []string, req *api.AcquireRequest) (*exec.Cmd, error) {
	if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
		return nil, cmdutil.UsageError(cmd, "give a slot's name, then --, then the command")
	}
	child := exec.Command(args[1], args[2:]...)
	child.Stdin, child.Stdout, child.Stderr = env.In, cmdutil.Raw(env.Out), cmdutil.Raw(env.Errs)
	self, _ := local.Find(os.Getpid())
	req.Key, req.Process, req.Reason = args[0], new(api.Process(self)), "running "+render.Line(filepath.Base(args[1]))
	return child, child.Err // before waiting for a slot in vain
}

func takeSlot(ctx context.Context, env *cmdutil.Env, req api.AcquireRequest) (int64, error) {
	got, err := cmdutil.Ask(ctx, env, api.Acquire, req)
	if err == nil && !got.Ready() && req.Waiting {
		env.Note("waiting for slot %s, which %q holds", req.Key, got.Conflicts[0].Claim.Owner.Name)
		got, err = api.Await(ctx, api.Acquire, env.Client, env.Caller(ctx, env.Client), req, cmdutil.ForEver)
	}
	switch {
	case err != nil:
		return 0, err
	case !got.Ready():
		return 0, fmt.Errorf("%w\nthe command was not run; --wait waits for the slot", refuse(env, got, got.Conflicts, got.Now))
	}
	return got.Claim.ID, nil
}

// KeepSlot renews a slot until the function that it returns releases it. A
// failure of either is only noted, since the command's own status matters more.
func KeepSlot(ctx context.Context, env *cmdutil.Env, slot api.Selection, ttl time.Duration) (release func()) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticks := time.Tick(ttl / 3); ; { // it never ticks if there is no TTL
			select {
			case <-stop:
				return
			case <-ticks:
			}
			if _, err := cmdutil.Ask(ctx, env, api.Renew, api.RenewRequest{Selection: slot}); api.Is(err, api.NotFound) {
				env.Note("the slot is lost, and the command runs on: %v", err)
				return
			} else if err != nil {
				env.Note("could not renew the slot, and will try again: %v", err)
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
		if _, err := cmdutil.Ask(ctx, env, api.Release, api.ReleaseRequest{Selection: slot}); err != nil && !api.Is(err, api.NotFound) {
			env.Note("could not release the slot, which is free all the same once this process exits or, from another machine, at its --ttl: %v", err)
		}
	}
}

// Supervise runs a command to its end, passing signals in and its status out.
func Supervise(child *exec.Cmd) error {
	signals := make(chan os.Signal, 8)
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(s) { // catching it would undo nohup for the child
			signal.Notify(signals, s)
		}
	}
	if err := child.Start(); err != nil {
		return err
	}
	go func() {
		for s := range signals {
			// A terminal sends its keys to the whole foreground group, and many
			// programs take a second Ctrl-C as an order to skip their clean-up.
			if typed := s == syscall.SIGINT || s == syscall.SIGQUIT; !typed || !inForeground(child.Process.Pid) {
				_ = child.Process.Signal(s) // it may have just exited
			}
		}
	}()
	if err := child.Wait(); child.ProcessState == nil {
		return err
	}
	if status, ok := child.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return cmdutil.ExitStatus(128 + int(status.Signal()))
	}
	return cmdutil.ExitStatus(child.ProcessState.ExitCode())
}

// inForeground reports whether a process gets the signals typed at our terminal.
func inForeground(pid int) bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	group, gone := unix.Getpgid(pid)
	return err == nil && gone == nil && group == foreground
}
