package daemonctl

import (
	"fmt"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/installer/service"
)

func (r StatusReport) describeLocal(add func(format string, args ...any)) {
	if r.Running {
		add("daemon: running (pid %d)", r.PID)
	} else {
		add("daemon: stopped")
	}
	if r.Daemon != nil && r.Daemon.Version != r.Version {
		add("version: the daemon is %s and this command is %s; run 'agent-mail restart'", r.Daemon.Version, r.Version)
	}
	if r.Service {
		add("%s: installed", service.Manager())
	} else {
		add("%s: not installed", service.Manager())
	}
	if r.HTTP.Problem != "" {
		add("port: none, so the daemon runs without HTTP: %s", r.HTTP.Problem)
	} else {
		add("port: %d", r.HTTP.Port)
	}
	switch {
	case !r.HTTP.Dashboard:
		add("dashboard: off ('agent-mail dashboard --open' opens it)")
	case r.HTTP.URL == "":
		add("dashboard: on, once the daemon serves HTTP")
	default:
		add("dashboard: %s/", r.HTTP.URL)
	}
	add("slack echo: %s", r.SlackEcho)
	add("store: %s", r.Store)
}

func (r StatusReport) describeRemote(add func(format string, args ...any)) {
	if r.Daemon == nil {
		add("daemon: not reached at %s", r.Store)
		return
	}
	add("daemon: running at %s", r.Store)
	if r.Daemon.Version != r.Version {
		add("version: the daemon is %s and this command is %s; install the same one on both machines", r.Daemon.Version, r.Version)
	}
	add("slack echo: %s", r.SlackEcho)
}

func (r StatusReport) text() string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, render.Line(fmt.Sprintf(format, args...))) }
	if r.Remote {
		r.describeRemote(add)
	} else {
		r.describeLocal(add)
	}
	if r.Healthy {
		add("health: ok")
	}
	for _, problem := range r.Problems {
		add("health: FAILED: %s", problem)
	}
	if r.Daemon != nil {
		for _, plugin := range r.Daemon.Plugins {
			if plugin.Problem != "" && (r.Link == nil || plugin.Name != api.LinkName) {
				add("plugin %s: %s", plugin.Name, plugin.Problem)
			}
		}
	}
	if r.Link != nil {
		lines = append(lines, r.Link.Lines()...)
	}
	add("listening sessions: %d", len(r.Agents))
	for _, agent := range r.Agents {
		add("  %s", render.Listener(agent, r.Now))
	}
	for _, channel := range r.Channels {
		add("channel push in %s (optional; hooks announce mail without it):", channel.Title)
		for _, finding := range channel.Findings {
			add("  %s: %s", finding.Check, finding.Detail)
			if finding.Fix != "" {
				add("    fix: %s", finding.Fix)
			}
		}
	}
	return strings.Join(lines, "\n")
}
