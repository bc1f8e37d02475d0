package doctor

import (
	"context"
	"errors"
	"strings"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/installer"
	"agentmail/installer/service"
	"agentmail/integrations/harness"
	"agentmail/integrations/resolve"
)

const restart = "run 'agent-mail restart'"

// examineSelf checks what all harnesses share, and lists the running agents.
func (d Doctor) examineSelf(ctx context.Context, patients []Patient) ([]harness.Finding, []api.Agent) {
	if d.Remote != "" {
		return d.examineRemote(ctx)
	}
	loaded, unreadable := configs.Load(d.Paths.Config)
	daemon, silent := api.DaemonStatus.Call(ctx, d.Daemon, api.Caller{}, api.None{})
	agents, unusable := d.useStore(ctx, daemon)

	findings := d.settings(loaded, unreadable)
	if unusable != nil {
		findings = append(findings, failure("store", "see 'agent-mail logs'", unusable.Error()))
	} else {
		findings = append(findings, harness.Passed("store", "%s can be written", d.Paths.Database))
	}
	findings = append(findings, d.service())
	findings = append(findings, d.daemon(daemon, silent)...)
	findings = append(findings, d.link(ctx, loaded.Settings)...)
	findings = append(findings, d.alerts(ctx)...)
	findings = append(findings, d.leftOut(ctx)...)
	if d.CommitGuard == installer.Outdated {
		findings = append(findings,
			harness.Failed("commit guard", "run 'agent-mail hooks install --git'", "this repository's is turned off, or runs a binary elsewhere"))
	}
	if len(patients) == 0 {
		findings = append(findings, harness.Noted("harnesses", "start one once, then "+reinstall, "no harness has a config directory here"))
	}
	return append(findings, waking(loaded.Settings, silent == nil, patients)), agents
}

// failure splits one of our own errors, which end with their way out.
func failure(check, otherwise, message string) harness.Finding {
	if i := strings.Index(message, "; "); i >= 0 {
		return harness.Failed(check, message[i+2:], "%s", message[:i])
	}
	return harness.Failed(check, otherwise, "%s", message)
}

func (d Doctor) useStore(ctx context.Context, daemon api.Daemon) ([]api.Agent, error) {
	if daemon.Problem != "" {
		return nil, errors.New(daemon.Problem)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := api.CheckStore.Call(ctx, d.Store, api.Caller{}, api.None{})
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("another process holds the lock on " + d.Paths.Database + "; " + restart)
	}
	if err != nil {
		return nil, err
	}
	list, err := api.ListAgents.Call(ctx, d.Store, api.Caller{}, api.ListAgentsRequest{AllProjects: true})
	return list.Agents, err
}

func (d Doctor) settings(loaded configs.Loaded, unreadable error) (findings []harness.Finding) {
	edit := "correct " + d.Paths.Config
	if unreadable != nil {
		for line := range strings.SplitSeq(unreadable.Error(), "\n") {
			findings = append(findings, failure("settings", edit, line))
		}
	}
	for _, warning := range loaded.Warnings {
		findings = append(findings, harness.Noted("settings", edit, "%s", warning))
	}
	if findings == nil {
		findings = append(findings, harness.Passed("settings", "%s", d.Paths.Config))
	}
	return findings
}

func (d Doctor) service() harness.Finding {
	s := d.Service
	switch {
	case s.Foreign():
		return harness.Failed("service", "set the AGENT_MAIL_ and XDG_ variables as it has them, or remove it and "+reinstall,
			"%s does not serve this command's store", s.File())
	case !s.Installed():
		return harness.Noted("service", reinstall+" or, where there is no "+service.Manager()+" user manager, 'agent-mail start' after each reboot",
			"not installed, so nothing starts the daemon at login")
	case s.Existing() != s.Definition():
		return harness.Noted("service", reinstall, "%s was edited, or written for another binary than %s", s.File(), s.Exe)
	}
	return harness.Passed("service", "%s", s.File())
}

func (d Doctor) daemon(daemon api.Daemon, silent error) []harness.Finding {
	const start = "run 'agent-mail start'"
	switch {
	case silent != nil && d.Running:
		return []harness.Finding{harness.Failed("socket", restart, "a daemon runs, but does not answer on %s", d.Paths.Socket)}
	case silent != nil && d.Service.Installed():
		return []harness.Finding{harness.Failed("daemon", start+"; 'agent-mail logs' says why it ended", "stopped, though its service is installed")}
	case silent != nil:
		return []harness.Finding{harness.Noted("daemon", start, "stopped; mail works without it")}
	}
	findings := []harness.Finding{harness.Passed("daemon", "pid %d answers on %s", daemon.PID, d.Paths.Socket)}
	if daemon.Version != d.Version {
		findings = append(findings, harness.Failed("version", reinstall, "the daemon is %s and this command is %s", daemon.Version, d.Version))
	}
	switch {
	case daemon.HTTP.Problem != "":
		cause, fix, _ := strings.Cut(daemon.HTTP.Problem, "; ")
		findings = append(findings, harness.Noted("http", fix, "%s, so scripts and the dashboard cannot reach this daemon", cause))
	case daemon.HTTP.Warning != "":
		findings = append(findings, failure("http", restart, daemon.HTTP.Warning))
	case daemon.HTTP.URL != "":
		findings = append(findings, harness.Passed("http", "%s", daemon.HTTP.URL))
	}
	for _, plugin := range daemon.Plugins {
		if plugin.Problem != "" && plugin.Name != api.LinkName && plugin.Name != api.AlertsName {
			findings = append(findings, failure("plugin", "see 'agent-mail logs', then "+restart, plugin.Name+": "+plugin.Problem))
		}
	}
	return findings
}

func waking(settings configs.Settings, daemonAnswers bool, patients []Patient) harness.Finding {
	switch {
	case settings.Wake == "off":
		return harness.Noted("waking", "run 'agent-mail config set wake direct'", "off, so an idle session sees mail at its next prompt")
	case !daemonAnswers:
		return harness.Noted("waking", restart, "needs the daemon, so an idle session sees mail at its next prompt")
	}
	var unwakeable []string
	for _, p := range patients {
		if _, wakes := p.Harness.(harness.Waker); !wakes {
			unwakeable = append(unwakeable, p.Harness.Traits().Title)
		}
	}
	if unwakeable != nil {
		return harness.Passed("waking", "on (%s); %s cannot be woken", settings.Wake, strings.Join(unwakeable, " and "))
	}
	return harness.Passed("waking", "on (%s)", settings.Wake)
}

// leftOut names this project's untracked folders that are too large to keep copies of.
func (d Doctor) leftOut(ctx context.Context) (findings []harness.Finding) {
	list, _ := api.ListChanges.Call(ctx, d.Store, api.Caller{Place: resolve.Here(".")}, api.ChangesRequest{Lost: true}) // the store has its own finding
	for _, folder := range list.LeftOut {
		problem, remedy := render.LeftOut(folder)
		findings = append(findings, harness.Noted("changes", remedy, "%s", problem))
	}
	return findings
}
