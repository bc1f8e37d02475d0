package daemonctl

import (
	"log/slog"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/integrations/nats"
	"agentmail/integrations/slack"
)

func linkRunners(s configs.Settings, version string, log *slog.Logger) []api.Runner {
	if s.NATSURL == "" {
		return nil
	}
	return []api.Runner{nats.New(s, version, log)}
}

// slackExtensions returns the daemon's plugins and runners for these settings.
func slackExtensions(s configs.Settings, log *slog.Logger) ([]api.Plugin, []api.Runner) {
	return slack.Extensions(s, cmdutil.CurrentSecrets, log)
}
