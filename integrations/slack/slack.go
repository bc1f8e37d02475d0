// Package slack shows the agents' mail in a Slack channel, keeps a dashboard
// there, and turns what allowed people write back into mail. It imports only
// configs and daemon/api, and keeps all that it must remember in notes.
//
// Start at [Extensions] for the daemon, and at [NewDashboard] for the command.
package slack

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"agentmail/configs"
	"agentmail/daemon/api"
)

// Extensions returns the daemon's share of the work that the settings ask for. What secrets returns is kept out of every post.
func Extensions(s configs.Settings, secrets func() []string, log *slog.Logger) ([]api.Plugin, []api.Runner) {
	return extensions(newLink(s, secrets, systemClock{}), log)
}

func extensions(l *link, log *slog.Logger) (plugins []api.Plugin, runners []api.Runner) {
	s := l.settings
	if state := s.SlackEchoState(); state == "all" || state == "important" {
		// Even with a mistyped address: without the plugin, the backlog would go.
		plugins = append(plugins, &echo{link: l, log: log})
	}
	if problems := settingsProblems(s); len(problems) > 0 {
		runners = append(runners, badSettings(strings.Join(problems, ". ")))
	}
	if s.SlackDashboard && botProblem(s) == "" {
		runners = append(runners, &keeper{Dashboard: Dashboard{l}, health: health{name: "slack-dashboard", log: log}, tick: presenceTick})
	}
	if s.SlackReplies && botProblem(s) == "" && repliesProblem(s) == "" {
		return plugins, append(runners, newReplies(l, log))
	}
	return plugins, append(runners, repliesOff{log})
}

// health is an [api.Reporter] that logs each new problem once.
type health struct {
	name    string
	log     *slog.Logger
	problem atomic.Pointer[string]
}

func (h *health) Name() string { return h.name }

func (h *health) Problem() string {
	if problem := h.problem.Load(); problem != nil {
		return *problem
	}
	return ""
}

// report records how the latest attempt went, unless it was only cut short.
func (h *health) report(ctx context.Context, err error) {
	switch {
	case ctx.Err() != nil:
	case err == nil:
		h.problem.Store(nil)
	case err.Error() != h.Problem():
		h.problem.Store(new(err.Error()))
		h.log.Error("plugin failed", "plugin", h.name, "error", err)
	}
}

type clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now() }
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

func sleep(ctx context.Context, c clock, d time.Duration) error {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-c.After(d):
		}
	}
	return ctx.Err()
}
