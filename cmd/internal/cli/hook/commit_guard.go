package hook

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/hooks"
)

// PreCommitCommand is what git's hook runs.
func PreCommitCommand(env *cmdutil.Env) *cobra.Command {
	return &cobra.Command{
		Use: "pre-commit", Short: "Check the staged files against others' claims, for git's hook", Hidden: true,
		Example:     cmdutil.Example("hooks pre-commit"),
		Annotations: map[string]string{cmdutil.NeverFails: "yes"},
		Args:        cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if os.Getenv("AGENT_MAIL_BYPASS") == "1" {
				return nil
			}
			var answered atomic.Pointer[hooks.Answer]
			// No harness is waiting, and a commit of many files takes git itself a while.
			limit := func() time.Duration { return 10 * hookTimeout() }
			err := hooks.Within(cmd.Context(), limit, func(ctx context.Context) error {
				defer env.Close()
				service, err := connectBriefly(env, 400*time.Millisecond)
				if err != nil {
					return err
				}
				if _, err := os.Stat(env.Client.Paths.Database); os.IsNotExist(err) && env.Client.URL == "" {
					return nil // nothing is claimed, and asking would make a store
				}
				answer, err := hooks.GuardCommit(ctx, service, env.Caller(ctx, service))
				answered.Store(&answer)
				return err
			})
			if answer := answered.Load(); answer != nil && answer.Text != "" {
				fmt.Fprintln(env.Errs, answer.Text)
				return cmdutil.ExitStatus(answer.Status)
			}
			if err != nil {
				return fmt.Errorf("this commit was not checked against claims: %w", err)
			}
			return nil
		},
	}
}
