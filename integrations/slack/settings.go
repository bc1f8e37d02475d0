package slack

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// badSettings is a runner that is only there to show in status and doctor.
type badSettings string

func (badSettings) Name() string                           { return "slack-settings" }
func (b badSettings) Problem() string                      { return string(b) }
func (badSettings) Run(ctx context.Context, _ api.Service) { <-ctx.Done() }

// settingsProblems lists what is half set. It never quotes a secret.
func settingsProblems(s configs.Settings) []string {
	problems := []string{webhookProblem(s)}
	switch bot := botProblem(s); {
	case bot == "":
	case s.SlackDashboard:
		problems = append(problems, "slack_dashboard is on, but "+bot)
	case s.SlackReplies:
		problems = append(problems, "slack_replies is on, but "+bot)
	case s.SlackBotToken != "" || s.SlackChannel != "":
		problems = append(problems, bot)
	}
	if problem := repliesProblem(s); s.SlackReplies && problem != "" {
		problems = append(problems, "slack_replies is on, but "+problem)
	}
	return slices.DeleteFunc(problems, func(problem string) bool { return problem == "" })
}

func webhookProblem(s configs.Settings) string {
	if s.SlackWebhook != "" && !isURL(s.SlackWebhook) {
		return "slack_webhook is not a URL; copy the whole of it, from https://, off the app's Incoming Webhooks page"
	}
	return ""
}

// botProblem says why the Web API cannot be used, if it cannot.
func botProblem(s configs.Settings) string {
	switch {
	case s.SlackBotToken == "":
		return "slack_bot_token is not set; create the app from 'agent-mail config slack-manifest', then run 'agent-mail config set slack_bot_token xoxb-...'"
	case strings.HasPrefix(s.SlackBotToken, "xapp-"):
		return "slack_bot_token holds an app-level token; set it to the xoxb-... token on the app's OAuth & Permissions page"
	case s.SlackChannel == "":
		return "slack_channel is not set; invite the bot to a channel, then run 'agent-mail config set slack_channel C...'"
	case !isURL(s.SlackAPIURL):
		return "slack_api_url is not a URL; remove it to use Slack's own"
	}
	return ""
}

// repliesProblem says what replies lack besides the bot.
func repliesProblem(s configs.Settings) string {
	switch {
	case !strings.HasPrefix(s.SlackAppToken, "xapp-"):
		return "slack_app_token is not an app-level token; generate one with the scope connections:write on the app's Basic Information page, " +
			"then run 'agent-mail config set slack_app_token xapp-...'"
	case len(s.SlackUsers) == 0:
		return "slack_allowed_users is empty, so nobody may write; copy the member id from your Slack profile, then run 'agent-mail config set slack_allowed_users U...'"
	case s.SlackChannel != "" && !isID(s.SlackChannel, "CG"):
		return "slack_channel is not a channel's id; copy the id (C...) from the channel's details"
	}
	for i, user := range s.SlackUsers {
		if !isID(user, "UW") {
			return fmt.Sprintf("entry %d of slack_allowed_users is not a member id; copy the id (U...) from that person's Slack profile", i+1)
		}
	}
	return ""
}

func isURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != ""
}

func isID(text, initials string) bool {
	return len(text) > 1 && strings.Contains(initials, text[:1]) && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}
