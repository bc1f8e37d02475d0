package slack

import (
	"log/slog"
	"strings"
	"testing"

	"agentmail/configs"
	"agentmail/daemon/api"
)

func TestSettingsChooseTheWorkOrNameTheWayOut(t *testing.T) {
	type settings = configs.Settings
	for name, c := range map[string]struct {
		change        func(*settings)
		running, says string
	}{
		"everything":     {func(*settings) {}, "slack slack-dashboard slack-replies", ""},
		"nothing":        {func(s *settings) { *s = configs.Defaults() }, "", ""},
		"no echo":        {func(s *settings) { s.SlackEcho = "none" }, "slack-dashboard slack-replies", ""},
		"no app token":   {func(s *settings) { s.SlackAppToken = "" }, "slack slack-dashboard", "config set slack_app_token"},
		"nobody allowed": {func(s *settings) { s.SlackUsers = nil }, "slack slack-dashboard", "config set slack_allowed_users"},
		"a user by name": {func(s *settings) { s.SlackUsers = []string{owner, "@me"} }, "slack slack-dashboard", "entry 2 of slack_allowed_users"},
		"channel's name": {func(s *settings) { s.SlackChannel = "#agents" }, "slack slack-dashboard", "not a channel's id"},
		"tokens swapped": {func(s *settings) { s.SlackBotToken = s.SlackAppToken }, "slack", "holds an app-level token"},
		"bad API URL":    {func(s *settings) { s.SlackAPIURL = "slack" }, "slack", "slack_api_url is not a URL"},
		"no channel": {
			func(s *settings) { s.SlackChannel, s.SlackDashboard, s.SlackReplies = "", false, false }, "", "config set slack_channel",
		},
		"only a webhook": {
			func(s *settings) { s.SlackBotToken, s.SlackWebhook = "", "http://127.0.0.1/secret-hook" }, "slack", "slack_dashboard is on, but slack_bot_token",
		},
		"bad webhook": {
			func(s *settings) { *s = configs.Defaults(); s.SlackWebhook = "T0/B0/secret-hook" }, "slack", "slack_webhook is not a URL",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := configs.Defaults()
			s.SlackBotToken, s.SlackAppToken, s.SlackChannel, s.SlackUsers = "xoxb-secret-", "xapp-secret-", "C01", []string{owner}
			s.SlackDashboard, s.SlackReplies = true, true
			c.change(&s)
			plugins, runners := Extensions(s, ownSecrets, slog.New(slog.DiscardHandler))
			var running []string
			problem := ""
			for _, plugin := range plugins {
				running = append(running, plugin.Name())
			}
			for _, runner := range runners {
				if reporter, ok := runner.(api.Reporter); ok && reporter.Problem() == "" {
					running = append(running, reporter.Name())
				} else if ok {
					problem += reporter.Problem()
				}
			}
			wantSame(t, "running", strings.Join(running, " "), c.running)
			if !strings.Contains(problem, c.says) || c.says == "" && problem != "" {
				t.Errorf("the problem is %q, want %q", problem, c.says)
			}
			wantNone(t, problem, "secret-")
		})
	}
}
