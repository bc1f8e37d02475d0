package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/hooks"
	"agentmail/integrations/harness"
)

// This file holds what the commands that harnesses run have in common, and remind.

func harnessFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "harness", "", "the harness that runs this: "+strings.Join(harnesses.Names(), ", ")+" (default: detected)")
}

func checkHarness(name string) error {
	if name != "" && harnesses.Named(name) == nil {
		return fmt.Errorf("there is no harness %q; use one of %s", name, strings.Join(harnesses.Names(), ", "))
	}
	return nil
}

// hurried connects for a caller that has a deadline. It goes around a daemon
// that has hung, and around a bad setting, rather than stay silent.
func (a *app) hurried(patience time.Duration) (api.Service, error) {
	c, err := a.connect()
	if err != nil {
		return nil, err
	}
	c.Patience, c.Lenient, c.Warn = patience, true, nil
	return c, nil
}

func (a *app) payload(wait time.Duration, large func(gjson.Result)) (gjson.Result, error) {
	if isTerminal(a.in) {
		return gjson.Result{}, nil
	}
	return harness.ReadPayload(a.in, wait, large)
}

func hookTimeout() time.Duration { return currentSettings().HookTimeout }

func (a *app) remindCommand() *cobra.Command {
	return a.hookCommand(&cobra.Command{
		Use:   "remind",
		Short: "Tell a session's model that it has mail",
		Long: "Read a hook's JSON on stdin and print a notice in the form that the harness passes to its model, or as\n" +
			"plain text if no harness fits. With no mail it says nothing. It exits 0, except to have Claude Code's\n" +
			"wake hook start a turn.",
		Example: "  agent-mail remind --as bob",
	}, func(ctx context.Context, hook hooks.Hook) (hooks.Answer, error) { return hook.Remind(ctx) })
}

// hookCommand completes a command that answers a hook's payload within the deadline, and never fails.
func (a *app) hookCommand(cmd *cobra.Command, respond func(context.Context, hooks.Hook) (hooks.Answer, error)) *cobra.Command {
	hook := hooks.Hook{Table: harnesses}
	var debug bool
	cmd.Annotations, cmd.Args = map[string]string{neverFails: "yes"}, noArguments
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var status atomic.Int32
		var latest atomic.Value
		latest.Store("")
		hook.Meanwhile = func(text string) { latest.Store(text) }
		answer := sync.OnceValue(func() error { return a.print(nil, latest.Load().(string)) })
		err := hooks.Within(cmd.Context(), hookTimeout, func(ctx context.Context) (err error) {
			defer a.close()
			if hook.Service, err = a.hurried(400 * time.Millisecond); err != nil {
				return err
			}
			hook.Bells, hook.Remote = a.client.Paths.Bells(), configs.IsRemote()
			wait := 400 * time.Millisecond
			if hook.Harness != "" {
				wait = math.MaxInt64 // a payload is sure to come, and nothing can be said without it
			}
			braced := hook
			hook.Payload, err = a.payload(wait, func(head gjson.Result) {
				braced.Payload = head
				braced.Brace(ctx)
			})
			if err != nil {
				return fmt.Errorf("stdin is not a hook's JSON: %w", err)
			}
			final, err := respond(ctx, hook)
			if status.Store(int32(final.Status)); err == nil || final.Text != "" {
				latest.Store(final.Text)
			}
			return errors.Join(err, checkHarness(hook.Harness), answer())
		})
		_ = answer() // with what was known when time ran out, if it did
		if status.Load() != 0 {
			return exitStatus(status.Load())
		}
		// Some harnesses read stderr when stdout is empty.
		if debug {
			return err
		}
		return nil
	}
	harnessFlag(cmd, &hook.Harness)
	cmd.Flags().StringVar(&hook.As, "as", "", "act for this agent (default: the calling session)")
	cmd.Flags().BoolVar(&debug, "debug", false, "say on stderr what went wrong")
	return cmd
}
