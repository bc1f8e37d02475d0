package compat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/mailbox"
)

func robotHealthCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{Use: "health", Short: "Say whether the store can be written, with or without the daemon", Example: cmdutil.Example("robot health")}
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Health, error) {
		return client.Health(ctx, api.None{})
	}, func(h mailbox.Health) string { return h.Status })
}

type mailboxAgents struct {
	Agents []mailbox.Agent `json:"agents"`
}

func listMailboxAgents(ctx context.Context, client mailbox.Client, in mailbox.In, activeOnly bool) (mailboxAgents, error) {
	agents, err := client.Agents(ctx, in)
	return mailboxAgents{slices.DeleteFunc(agents, func(agent mailbox.Agent) bool {
		return activeOnly && (agent.Presence == api.Offline || agent.Presence == api.Stale)
	})}, err
}

func (list mailboxAgents) text() string {
	return render.Lines(list.Agents, "no agents", func(agent mailbox.Agent) string {
		facts := slices.DeleteFunc([]string{string(agent.Presence), agent.Program, agent.Model}, func(fact string) bool { return fact == "" })
		line := fmt.Sprintf("%s (%s)", agent.Name, strings.Join(facts, ", "))
		if agent.Task != "" {
			line += ": " + agent.Task
		}
		return render.Line(line)
	})
}

func robotAgentsCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agents [PROJECT]",
		Short:   "List a project's agents",
		Example: cmdutil.Example("robot agents --project ~/code/app --active"),
		Args:    positions(&env.Project),
	}
	activeOnly := cmd.Flags().Bool("active-only", false, "leave out those that are offline or stale; also spelled --active")
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailboxAgents, error) {
		return listMailboxAgents(ctx, client, byFlags(env).In, *activeOnly)
	}, mailboxAgents.text)
}

// A cockpit is what an agent wants to know as it starts work.
type cockpit struct {
	Project string `json:"project_key"`
	// AgentName is empty, and Agent null, for a caller who is no agent.
	AgentName string         `json:"agent_name"`
	Agent     *mailbox.Agent `json:"agent"`
	Unread    int            `json:"unread"`
	mailboxAgents
	Reservations []mailbox.Reservation `json:"file_reservations"`
	// Endpoint is pass or fail. Detail is its URL, or why there is none.
	Endpoint string `json:"mcp_endpoint"`
	Detail   string `json:"mcp_endpoint_detail"`
}

func agentStartCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "start [PROJECT [AGENT]]", Short: "Show your name, unread mail, peers and reservations, and whether HTTP is served",
		Example: cmdutil.Example("agent start --json"), Args: positions(&env.Project, &env.As),
	}
	agentFlag(env, cmd)
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (cockpit, error) {
		return gatherCockpit(ctx, env, client)
	}, cockpit.text)
}

func gatherCockpit(ctx context.Context, env *cmdutil.Env, client mailbox.Client) (c cockpit, err error) {
	me, site, err := client.Identify(ctx, byFlags(env))
	if err != nil {
		return c, err
	}
	c.Project, c.Unread = site.Place.Project, me.Unread
	if me.Agent != nil {
		c.Agent = new(mailbox.AgentOf(*me.Agent))
		c.AgentName = c.Agent.Name
	}
	in := mailbox.In{Project: c.Project}
	if c.mailboxAgents, err = listMailboxAgents(ctx, client, in, true); err != nil {
		return c, err
	}
	daemon, _ := api.DaemonStatus.Call(ctx, env.Client.Daemon(), api.Caller{}, api.None{}) // with none, there is no URL
	c.Endpoint, c.Detail = "fail", cmp.Or(daemon.HTTP.Problem, "no daemon is running; only HTTP clients need one, and 'agent-mail start' starts it")
	if url := cmp.Or(env.Client.URL, daemon.HTTP.URL); url != "" {
		c.Endpoint, c.Detail = "pass", url+"/mcp"
	}
	c.Reservations, err = client.Reservations(ctx, in, true)
	return c, err
}

func (c cockpit) text() string {
	you := "you are no agent yet; 'agent-mail macros start-session' makes one, and --agent names it"
	if c.Agent != nil {
		you = fmt.Sprintf("you are %s, with %s", c.AgentName, render.Count(c.Unread, "unread message"))
	}
	indent := func(lines string) string { return "  " + strings.ReplaceAll(lines, "\n", "\n  ") }
	return strings.Join([]string{
		render.Line("project: " + c.Project), render.Line(you),
		"active agents:", indent(c.mailboxAgents.text()),
		"reservations:", indent(render.Lines(c.Reservations, "none", reservationLine)),
		render.Line(fmt.Sprintf("mcp_endpoint=%s (%s)", c.Endpoint, c.Detail)),
	}, "\n")
}
