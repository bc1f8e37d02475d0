package main

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/integrations/slack"
)

// slackExtensions returns the daemon's plugins and runners for these settings.
func slackExtensions(s configs.Settings, log *slog.Logger) ([]api.Plugin, []api.Runner) {
	return slack.Extensions(s, currentSecrets, log)
}

func (a *app) slackDashboardCommand() *cobra.Command {
	var watch durationFlag
	cmd := &cobra.Command{
		Use: "slack-dashboard", Short: "Post the summary to Slack, or bring it up to date", Args: noArguments,
		Long: "Post the summary to Slack as one message, or edit the one that is there. It needs slack_bot_token and\n" +
			"slack_channel, and no daemon. With slack_dashboard = true, the daemon keeps the same message current.",
		Example: "  agent-mail slack-dashboard\n  agent-mail slack-dashboard --watch 30",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if watch.value != nil && *watch.value < time.Second {
				return usageError(cmd, "--watch must be a second or more")
			}
			return a.refreshSlackDashboard(cmd, watch.value)
		},
	}
	cmd.Flags().Var(&watch, "watch", "go on, and look for changes this often (30 or 30s, 5m)")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) refreshSlackDashboard(cmd *cobra.Command, every *time.Duration) error {
	loaded, err := a.loadConfig()
	if err != nil {
		return err
	}
	dashboard, err := slack.NewDashboard(loaded.Settings, currentSecrets)
	if err != nil {
		return err
	}
	service, err := a.connect()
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
			a.note("%v", err)
			err = nil
		case err == nil && done.Action != slack.Unchanged:
			first, err = false, a.print(done, fmt.Sprintf("%s dashboard (%s %s)", done.Action, done.Channel, done.TS))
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

func (a *app) slackManifestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "slack-manifest", Short: "Print the manifest to create the Slack app from", Example: "  agent-mail config slack-manifest", Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			return a.print(json.RawMessage(configs.SlackManifest), strings.TrimSpace(configs.SlackManifest))
		},
	}
}
