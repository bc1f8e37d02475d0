package watch

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/integrations/slack"
)

func slackDashboardCommand(env *cmdutil.Env) *cobra.Command {
	var watch cmdutil.DurationFlag
	cmd := &cobra.Command{
		Use: "slack-dashboard", Short: "Post the summary to Slack, or bring it up to date", Args: cmdutil.NoArguments,
		Long: "Post the summary to Slack as one message, or edit the one that is there. It needs slack_bot_token and\n" +
			"slack_channel, and no daemon. With slack_dashboard = true, the daemon keeps the same message current.",
		Example: "  agent-mail slack-dashboard\n  agent-mail slack-dashboard --watch 30",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if watch.Value != nil && *watch.Value < time.Second {
				return cmdutil.UsageError(cmd, "--watch must be a second or more")
			}
			return refreshSlackDashboard(env, cmd, watch.Value)
		},
	}
	cmd.Flags().Var(&watch, "watch", "go on, and look for changes this often (30 or 30s, 5m)")
	env.JSONFlag(cmd)
	return cmd
}

// refreshSlackDashboard posts the dashboard.
// With --watch it outlasts an outage, and fails only on what needs the person.
func refreshSlackDashboard(env *cmdutil.Env, cmd *cobra.Command, every *time.Duration) error {
	loaded, err := env.LoadConfig()
	if err != nil {
		return err
	}
	dashboard, err := slack.NewDashboard(loaded.Settings, cmdutil.CurrentSecrets)
	if err != nil {
		return err
	}
	service, err := env.Connect()
	if err != nil {
		return err
	}
	service.Warn = nil // loading the settings has warned already
	// A post that is under way is recorded first, or the next run would make another.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for first := true; ; {
		done, err := dashboard.Refresh(ctx, service, first)
		switch {
		case every != nil && ctx.Err() != nil:
			return nil
		case every != nil && slack.Passing(err):
			env.Note("%v", err)
			err = nil
		case err == nil && done.Action != slack.Unchanged:
			first, err = false, env.Print(done, fmt.Sprintf("%s dashboard (%s %s)", done.Action, done.Channel, done.TS))
		}
		if err != nil || every == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(*every):
		}
	}
}
