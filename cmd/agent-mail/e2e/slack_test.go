package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/integrations/slack/slacktest"
)

func TestSlackEchoSurvivesRestartsMidBacklog(t *testing.T) {
	t.Parallel()
	u, slack := newSlackUser(t)
	u.run("start")
	u.run("send", "--as", "ana", "--to", "raj", "HISTORY")
	u.useSlackBot()
	u.run("stop")
	u.run("send", "--as", "ana", "--to", "raj", "--no-slack", "PRIVATE")
	var marks []string
	for i := range 24 {
		marks = append(marks, fmt.Sprintf("note-%02d", i))
		to := "raj"
		if i%8 == 7 {
			to = "Overseer" // which stands alone, and so splits the backlog into six posts
		}
		u.run("send", "--as", "ana", "--to", to, marks[i])
	}

	// The second post is under way at a stop, and the fourth has been refused at a crash.
	var calls atomic.Int32
	underWay, finish := make(chan struct{}), make(chan struct{})
	slack.Intercept(func(string, string) slacktest.Fault {
		switch calls.Add(1) {
		case 2:
			close(underWay)
			<-finish
		case 4:
			return slacktest.Fault{Status: 429, RetryAfter: time.Second}
		case 5:
			return slacktest.Fault{Status: 503}
		}
		return slacktest.Fault{}
	})
	running := u.childDaemon()
	<-underWay
	u.run("send", "--as", "raj", "--to", "ana", "while Slack hangs")
	check(t, running.Process.Signal(syscall.SIGTERM))
	close(finish)
	check(t, running.Wait())

	running = u.childDaemon()
	eventually(t, "the outage has begun", func() bool { return calls.Load() >= 5 })
	check(t, running.Process.Kill())
	_ = running.Wait() // it was killed
	u.run("start")
	awaitInSlack(t, slack, "while Slack hangs")

	shown := shownInSlack(slack)
	got := slices.DeleteFunc(strings.Fields(shown), func(word string) bool { return !strings.HasPrefix(word, "note-") })
	wantSame(t, "the echo", strings.Join(got, " "), strings.Join(marks, " "))
	wantSame(t, "posts", len(slack.Posts()), 7)
	wantNotIn(t, shown, "HISTORY", "PRIVATE")
}

func TestSlackFailuresShowInStatusAndDoctor(t *testing.T) {
	t.Parallel()
	u, slack := newSlackUser(t)
	u.run("config", "set", "slack_webhook", slack.WebhookURL())
	slack.Fail(slacktest.Webhook, slacktest.Fault{Status: 404, Code: "no_service"})
	u.run("start")
	u.run("send", "--as", "ana", "--to", "raj", "kept")
	eventually(t, "status shows the failure", func() bool { return strings.Contains(u.run("status"), "no_service") })
	doctor := u.try("doctor")
	wantSame(t, "doctor's status", doctor.status, 1)
	wantIn(t, doctor.out, "no_service", "config set slack_webhook")
	wantNotIn(t, doctor.out+u.run("status", "--json")+u.run("logs"), "secret-")

	u.run("config", "set", "slack_replies", "true")
	wantIn(t, u.run("status"), "slack_replies is on, but slack_bot_token is not set", "config set slack_app_token")
	u.run("config", "set", "slack_replies", "false")
	u.useSlackBot()
	awaitInSlack(t, slack, "kept")
	wantNotIn(t, u.run("status"), "plugin slack")
}

func TestSlackDashboardIsSharedWithTheDaemon(t *testing.T) {
	t.Parallel()
	u, slack := newSlackUser(t)
	wantFailure(t, u.try("slack-dashboard"), "slack_bot_token", "config slack-manifest")
	wantSame(t, "the manifest", gjson.Get(u.run("config", "slack-manifest"), "settings.socket_mode_enabled").Bool(), true)
	u.useSlackBot()
	wantFailure(t, u.try("slack-dashboard", "--watch", "0"), "--watch")
	ts := submatch(t, `\Aposted dashboard \(`+slacktest.Channel+` ([\d.]+)\)\z`, u.run("slack-dashboard"))
	wantSame(t, "again", u.run("slack-dashboard"), "updated dashboard ("+slacktest.Channel+" "+ts+")")

	slack.Delete(ts)
	watcher := u.background(binary, "slack-dashboard", "--watch", "1")
	awaitInSlack(t, slack, "2 agents")
	u.run("send", "--as", "ana", "--to", "raj", "watched")
	awaitInSlack(t, slack, "watched")
	check(t, watcher.Process.Signal(syscall.SIGINT))
	check(t, watcher.Wait())

	u.run("send", "--as", "ana", "--to", "raj", "by the daemon")
	u.run("config", "set", "slack_echo", "none")
	u.run("config", "set", "slack_dashboard", "true")
	u.run("start")
	awaitInSlack(t, slack, "by the daemon")
	wantSame(t, "posts", len(slack.Posts()), 1)

	slack.Fail("chat.update", slacktest.Fault{Code: "token_revoked"})
	wantFailure(t, u.try("slack-dashboard", "--watch", "1"), "token_revoked", "slack_bot_token")
}

func TestSlackRepliesReachTheAgent(t *testing.T) {
	t.Parallel()
	u, slack := newSlackUser(t)
	u.useSlackBot()
	u.run("config", "set", "slack_app_token", slacktest.AppToken)
	u.run("config", "set", "slack_allowed_users", "U0OWNER")
	u.run("config", "set", "slack_replies", "true")
	u.run("start")
	eventually(t, "the daemon is listening", slack.Connected)
	u.run("send", "--as", "ana", "--to", "Overseer", "may I deploy?")
	u.run("send", "--as", "raj", "--to", "ana", "the first post is recorded before this is made")
	awaitInSlack(t, slack, "is recorded")
	root := slack.Posts()[0].TS
	awaitTick := func(ts string) {
		eventually(t, "it is ticked", func() bool { return slices.Contains(slack.Reactions(ts), "white_check_mark") })
	}
	awaitTick(slack.Say("U0OWNER", root, "yes, deploy"))

	u.run("stop")
	missed := slack.Say("U0OWNER", "", "ana: then tag it")
	u.run("start")
	awaitTick(missed)
	inbox := u.run("inbox", "--as", "ana")
	wantIn(t, inbox, "from Overseer (the user, in Slack) ↩1: yes, deploy", "from Overseer (the user, in Slack): then tag it")
	wantSame(t, "messages from the person", strings.Count(inbox, "from Overseer"), 2)
	wantNotIn(t, shownInSlack(slack), "yes, deploy")
}
