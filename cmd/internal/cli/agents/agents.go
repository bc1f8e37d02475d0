// Package agents has the commands that list and steer agents, here and on linked machines.
// It may import anything but compat and the package above it.
package agents

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// Commands are those of this group.
func Commands(env *cmdutil.Env) []*cobra.Command {
	agents := &cobra.Command{
		Use:     "agents",
		Short:   "Register, list and find agents",
		Example: "  agent-mail agents list",
		Args:    cmdutil.NoArguments,
		RunE:    cmdutil.ShowHelp,
	}
	agents.AddCommand(registerCommand(env), listCommand(env, "list", "List the project's agents, offline ones too", true), searchAgentsCommand(env),
		agentStatusCommand(env))
	return []*cobra.Command{
		listCommand(env, "who", "List the agents at work in the project", false), whoamiCommand(env), agents, contactsCommand(env),
		muteCommand(env, "mute", "Stop telling an agent of new mail", true),
		muteCommand(env, "unmute", "Tell an agent of new mail again", false),
		inboundCommand(env), takeoverCommand(env), machinesCommand(env),
	}
}

func listCommand(env *cmdutil.Env, name, short string, offline bool) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Example: cmdutil.Example("who --all", "who --role reviewer"), Args: cmdutil.NoArguments}
	if offline {
		cmd.Example = cmdutil.Example("agents list --all", "agents list --role reviewer --status active")
	}
	return findingAgents(env, cmd, offline)
}

func searchAgentsCommand(env *cmdutil.Env) *cobra.Command {
	return findingAgents(env, &cobra.Command{
		Use: "search [WORD...]", Short: "Find agents by words of their name, role, capabilities, status or task",
		Example: cmdutil.Example("agents search --capability react", "agents search parser --all"), Args: cmdutil.Arguments(0, math.MaxInt),
	}, true)
}

// findingAgents completes a command that lists the agents that fit its flags and words.
func findingAgents(env *cmdutil.Env, cmd *cobra.Command, offline bool) *cobra.Command {
	var req api.ListAgentsRequest
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		req.Project, req.Text = env.ProjectRef(), strings.Join(words, " ")
		list, err := cmdutil.Ask(cmd.Context(), env, api.ListAgents, req)
		switch filtered := req.Role+req.Status+req.Text != "" || len(req.Capabilities) > 0; {
		case err != nil:
			return err
		case len(list.Agents) > 0:
			return env.Print(list, agentTable(list))
		case filtered || env.Product != "":
			return env.Print(list, "no agent matches")
		case req.AllProjects:
			return env.Print(list, "no agents; each session becomes one after 'agent-mail install'")
		}
		return env.Print(list, "no agents in this project; --all lists every project's")
	}
	f := cmd.Flags()
	f.BoolVar(&req.AllProjects, "all", false, "every project")
	f.BoolVar(&req.Offline, "offline", offline, "include agents whose session has ended")
	f.StringVar(&req.Role, "role", "", "only those with this role")
	f.StringSliceVar(&req.Capabilities, "capability", nil, "only those that have this; may be repeated")
	f.StringVar(&req.Status, "status", "", "only those with this declared status or presence; active is neither offline nor stale")
	return env.ProductFlag(env.CallerFlags(cmd))
}

func agentTable(list api.AgentList) string {
	lines := []string{"NAME\tPRESENCE\tHARNESS\tPROJECT\tNOTES"}
	for _, agent := range list.Agents {
		session := render.SessionOf(agent)
		harness := cmp.Or(session.Harness, session.Client, agent.Program, "-")
		lines = append(lines, fmt.Sprintf("%s\t%s\t%s\t%s\t%s", render.Line(agent.DisplayName), render.Presence(agent.Presence, list.Now),
			render.Line(harness), render.Line(agent.Project.Label), render.Line(agentNotes(agent))))
		for _, subagent := range agent.Subagents {
			lines = append(lines, fmt.Sprintf("  %s\tbusy\t\t\tsubagent", render.Line(subagent)))
		}
	}
	return cmdutil.Columns(lines)
}

func agentNotes(agent api.Agent) string {
	var notes []string
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(agent.You, "you")
	add(agent.DisplayName != agent.Name, "also "+agent.Name)
	add(agent.Muted, "muted")
	add(agent.Session != nil && agent.Session.Stopped, "not woken until you prompt it")
	add(agent.Inbound != api.Accept, "inbound "+string(agent.Inbound))
	add(agent.Contact != api.OpenToAll, "contact policy "+string(agent.Contact))
	add(agent.Role != "", agent.Role)
	add(len(agent.Capabilities) > 0, "can "+strings.Join(agent.Capabilities, " + "))
	add(agent.Status != "", "status "+agent.Status)
	declines := declined(agent.Preferences)
	add(len(declines) > 0, "declines "+strings.Join(declines, " + "))
	add(agent.Preferences.AutoRespond, "auto-respond")
	add(agent.Task != "", agent.Task)
	return strings.TrimPrefix(strings.Join(append([]string{strings.Join(notes, ", ")}, render.Doing(agent)...), "; "), "; ")
}

func whoamiCommand(env *cmdutil.Env) *cobra.Command {
	return env.CallerFlags(&cobra.Command{
		Use: "whoami", Short: "Print the name that this shell acts under", Example: "  agent-mail whoami --json", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			me, err := cmdutil.Ask(cmd.Context(), env, api.WhoAmI, api.None{})
			if err != nil {
				return err
			}
			if me.Agent != nil {
				return env.Print(me, render.Line(me.Agent.DisplayName))
			}
			return env.Print(me, me.Name)
		},
	})
}

func agentStatusCommand(env *cmdutil.Env) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "status --id NAME", Short: "Show one agent, online or not", Example: "  agent-mail agents status --id alice", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if name == "" {
				return cmdutil.UsageError(cmd, "--id is required")
			}
			list, err := cmdutil.Ask(cmd.Context(), env, api.ListAgents, api.ListAgentsRequest{Project: env.ProjectRef(), Name: name})
			if err != nil {
				return err
			}
			return env.Print(list.Agents[0], agentTable(list))
		},
	}
	cmd.Flags().StringVar(&name, "id", "", "its name or session id")
	return env.CallerFlags(cmd)
}
