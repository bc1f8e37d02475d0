package daemonctl

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/agents"
	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/installer"
	"agentmail/integrations/harness"
)

// A StatusReport is the state of the daemon, the store and the settings.
type StatusReport struct {
	Running bool `json:"running"`
	PID     int  `json:"pid,omitzero"`
	// Daemon is absent if none answered.
	Daemon  *api.Daemon `json:"daemon,omitzero"`
	Version string      `json:"version"`
	Service bool        `json:"service"`
	Store   string      `json:"store"`
	// Remote is true if the daemon is elsewhere. Store is then its URL.
	Remote bool `json:"remote,omitzero"`
	// HTTP and SlackEcho are the daemon's or, with none, what the settings ask for.
	HTTP      api.HTTPStatus `json:"http"`
	SlackEcho string         `json:"slack_echo"`
	Healthy   bool           `json:"healthy"`
	Problems  []string       `json:"problems"`
	api.AgentList
	Channels []channelReport `json:"channels"`
	// Link is absent unless this machine is linked to others.
	Link *agents.LinkReport `json:"link,omitzero"`
}

// A channelReport says what one harness still needs to take pushed mail.
type channelReport struct {
	Harness  string            `json:"harness"`
	Title    string            `json:"title"`
	Findings []harness.Finding `json:"findings"`
}

// StatusCommand reports on the daemon and the store.
func StatusCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the daemon, the store's health and the running sessions",
		Long: "Show the daemon, the store's health and the running sessions. It exits 1 if something is broken; a stopped daemon is not,\n" +
			"unless AGENT_MAIL_URL names it.",
		Example: "  agent-mail status",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := GatherStatus(cmd.Context(), env)
			if err != nil {
				return err
			}
			// Other machines' agents listen there.
			report.Agents = slices.DeleteFunc(report.Agents, func(a api.Agent) bool { return a.Machine != "" })
			if report.Healthy {
				if link, err := agents.GatherLink(cmd.Context(), env); err == nil && link.Linked {
					report.Link = &link
				}
			}
			if err := env.Print(report, report.text()); err != nil || report.Healthy {
				return err
			}
			return cmdutil.ErrReported
		},
	}
	env.JSONFlag(cmd)
	return cmd
}

// GatherStatus asks the daemon, or else looks at the store.
func GatherStatus(ctx context.Context, env *cmdutil.Env) (StatusReport, error) {
	if configs.IsRemote() {
		return gatherRemoteStatus(ctx, env)
	}
	c, err := cmdutil.NewControl()
	if err == nil {
		err = env.Confinement(c.Paths)
	}
	if err != nil {
		return StatusReport{}, err
	}
	store, err := env.Hurried(4 * time.Second)
	if err != nil {
		return StatusReport{}, err
	}
	r := StatusReport{Version: env.Version, Service: c.Service.Installed(), Store: c.Paths.Database, Problems: []string{}}
	r.Agents = []api.Agent{}
	problem := func(err error) {
		if err != nil {
			r.Problems = append(r.Problems, strings.Split(err.Error(), "\n")...)
		}
	}
	loaded, err := configs.Load(c.Paths.Config)
	problem(err)
	for _, warning := range loaded.Warnings {
		env.Note("warning: %s", warning)
	}

	r.HTTP, r.SlackEcho = api.HTTPStatus{Port: loaded.Settings.Port, Dashboard: loaded.Settings.Dashboard}, loaded.Settings.SlackEchoState()

	r.PID, r.Running, err = daemon.Holder(c.Paths.Lock)
	problem(err)
	if status, err := api.DaemonStatus.Call(ctx, env.Client.Daemon(), api.Caller{}, api.None{}); err == nil {
		r.Daemon, r.HTTP, r.SlackEcho = &status, status.HTTP, status.SlackEcho
	} else if r.Running {
		problem(errors.New("the daemon does not answer, so commands go around it; run 'agent-mail restart'"))
		env.Client.Patience = time.Millisecond
	}

	var unusable error
	if r.Daemon == nil {
		_, unusable = api.CheckStore.Call(ctx, store, api.Caller{}, api.None{})
	} else if r.Daemon.Problem != "" {
		unusable = errors.New(r.Daemon.Problem)
	}
	list, err := api.ListAgents.Call(ctx, store, api.Caller{}, api.ListAgentsRequest{AllProjects: true})
	problem(cmp.Or(unusable, err))
	if err == nil {
		r.AgentList = list
	}
	r.Healthy, r.Channels = len(r.Problems) == 0, channelReports(env.Harnesses, r.Agents)
	return r, nil
}

func gatherRemoteStatus(ctx context.Context, env *cmdutil.Env) (StatusReport, error) {
	store, err := env.Hurried(4 * time.Second)
	if err == nil {
		err = env.Confinement(env.Client.Paths)
	}
	if err != nil {
		return StatusReport{}, err
	}
	r := StatusReport{Version: env.Version, Store: env.Client.URL, Remote: true, Problems: []string{}}
	r.Agents = []api.Agent{}
	status, err := api.DaemonStatus.Call(ctx, store, api.Caller{}, api.None{})
	if err == nil {
		r.Running, r.Daemon, r.HTTP, r.SlackEcho = true, &status, status.HTTP, status.SlackEcho
		var list api.AgentList
		if list, err = api.ListAgents.Call(ctx, store, api.Caller{}, api.ListAgentsRequest{AllProjects: true}); err == nil {
			r.AgentList = list
		}
	}
	if status.Problem != "" {
		err = errors.New(status.Problem)
	}
	if err != nil {
		r.Problems = append(r.Problems, err.Error())
	}
	r.Healthy, r.Channels = err == nil, channelReports(env.Harnesses, r.Agents)
	return r, nil
}

func channelReports(harnesses harness.Table, agents []api.Agent) []channelReport {
	reports := []channelReport{}
	in := installer.Installer{Installation: harness.Installation{Getenv: os.Getenv}}
	for _, h := range harnesses {
		if traits := h.Traits(); traits.Channel != nil && in.Present(h) {
			own := slices.DeleteFunc(slices.Clone(agents), func(a api.Agent) bool { return render.SessionOf(a).Harness != traits.Name })
			findings := traits.Channel.Report(harness.Examination{Installation: in.Installation, Agents: own})
			reports = append(reports, channelReport{traits.Name, traits.Title, findings})
		}
	}
	return reports
}
