// Package hook has the commands that harnesses and git run.
// It may import anything but compat and the package above it.
package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/early"
	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/hooks"
	"agentmail/integrations/harness"
)

// Commands are those of this group.
func Commands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{MCPCommand(env), RemindCommand(env), GuardCommand(env)}
}

func harnessFlag(env *cmdutil.Env, cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "harness", "", "the harness that runs this: "+strings.Join(env.Harnesses.Names(), ", ")+" (default: detected)")
}

func checkHarness(env *cmdutil.Env, name string) error {
	if name != "" && env.Harnesses.Named(name) == nil {
		return fmt.Errorf("there is no harness %q; use one of %s", name, strings.Join(env.Harnesses.Names(), ", "))
	}
	return nil
}

func readPayload(env *cmdutil.Env, wait time.Duration, large func(gjson.Result)) (gjson.Result, error) {
	if cmdutil.IsTerminal(env.In) {
		return gjson.Result{}, nil
	}
	return harness.ReadPayload(io.MultiReader(bytes.NewReader(early.Taken), env.In), wait, large)
}

func hookTimeout() time.Duration { return cmdutil.CurrentSettings().HookTimeout }

// RemindCommand is the hook that runs at every other moment of a session.
func RemindCommand(env *cmdutil.Env) *cobra.Command {
	return hookCommand(env, &cobra.Command{
		Use:   "remind",
		Short: "Tell a session's model that it has mail",
		Long: "Read a hook's JSON on stdin and print a notice in the form that the harness passes to its model, or as\n" +
			"plain text if no harness fits. With no mail it says nothing. It exits 0, except to have Claude Code's\n" +
			"wake hook start a turn.",
		Example: "  agent-mail remind --as bob",
	}, func(ctx context.Context, hook hooks.Hook) (hooks.Answer, error) { return hook.Remind(ctx) })
}

// hookCommand completes a command that answers a hook's payload within the deadline, and never fails.
func hookCommand(env *cmdutil.Env, cmd *cobra.Command, respond func(context.Context, hooks.Hook) (hooks.Answer, error)) *cobra.Command {
	hook := hooks.Hook{Table: env.Harnesses, Self: harness.ThisProcess(), Limit: hookTimeout}
	var debug bool
	cmd.Annotations, cmd.Args = map[string]string{cmdutil.NeverFails: "yes"}, cmdutil.NoArguments
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var status atomic.Int32
		var latest atomic.Value
		latest.Store("")
		hook.Meanwhile = func(text string) { latest.Store(text) }
		answer := sync.OnceValue(func() error { return env.Print(nil, latest.Load().(string)) })
		err := hooks.Within(cmd.Context(), hookTimeout, func(ctx context.Context) (err error) {
			defer env.Close()
			if hook.Service, err = connectBriefly(env, 400*time.Millisecond); err != nil {
				return err
			}
			hook.Bells, hook.Pulses, hook.Remote = env.Client.Paths.Bells(), pulses(env), configs.IsRemote()
			recorder := env.Recorder(api.Caller{})
			hook.Copies, hook.Host = recorder.Copies, recorder.Host
			hook.FinishLater = func(checkout string) {
				if hook.Copies.NeedsRunner(checkout) {
					_ = detach("hooks", "scan", checkout) // the next hook tries again
				}
			}
			wait := 400 * time.Millisecond
			if hook.Harness != "" {
				wait = math.MaxInt64 // a payload is sure to come, and nothing can be said without it
			}
			braced := hook
			hook.Payload, err = readPayload(env, wait, func(head gjson.Result) {
				braced.Payload = head
				braced.Brace(ctx)
			})
			if err != nil {
				return fmt.Errorf("stdin is not a hook's JSON: %w", err)
			}
			final, err := respond(ctx, hook)
			status.Store(int32(final.Status))
			if err == nil || final.Text != "" {
				latest.Store(final.Text)
			}
			return errors.Join(err, checkHarness(env, hook.Harness), answer())
		})
		_ = answer() // with what was known when time ran out, if it did
		if status.Load() != 0 {
			return cmdutil.ExitStatus(status.Load())
		}
		// Some harnesses read stderr when stdout is empty.
		if debug {
			return err
		}
		return nil
	}
	harnessFlag(env, cmd, &hook.Harness)
	cmd.Flags().StringVar(&hook.As, "as", "", "act for this agent (default: the calling session)")
	cmd.Flags().BoolVar(&debug, "debug", false, "say on stderr what went wrong")
	return cmd
}

// connectBriefly is for a process that exits at its deadline, whatever it is doing.
func connectBriefly(env *cmdutil.Env, patience time.Duration) (api.Service, error) {
	service, err := env.Hurried(patience)
	if err == nil {
		env.Client.Delegate = sync.OnceFunc(func() { _ = detach("who", "--all") }) // any command migrates; the next hook tries again
	}
	return service, err
}

// detach starts a command of ours that outlives this process, and holds none of the harness's streams.
func detach(args ...string) error {
	exe, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(exe, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}
