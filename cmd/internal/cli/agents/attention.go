package agents

import (
	"fmt"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// attentionCommand makes a command that changes the agents that its flags select.
func attentionCommand(env *cmdutil.Env, cmd *cobra.Command, req *api.AttentionRequest, line func(api.Agent) string) *cobra.Command {
	cmd.Long = cmd.Short + ".\nIt applies to --session, to everyone online in --project, or else to the calling session."
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if env.As == "" || req.Name != "" {
			req.Project = env.ProjectRef()
		}
		list, err := cmdutil.Ask(cmd.Context(), env, api.SetAttention, *req)
		if err != nil {
			return err
		}
		return env.Print(list, render.Lines(list.Agents, "", line))
	}
	cmd.Flags().StringVar(&req.Name, "session", "", "an agent's name or session id")
	return env.CallerFlags(cmd)
}

func muteCommand(env *cmdutil.Env, name, short string, muted bool) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Example: "  agent-mail " + name + ` --session "Quiet Lantern"`, Args: cmdutil.NoArguments}
	return attentionCommand(env, cmd, &api.AttentionRequest{Muted: &muted}, func(agent api.Agent) string { return name + "d " + render.Located(agent) })
}

func inboundCommand(env *cmdutil.Env) *cobra.Command {
	var req api.AttentionRequest
	cmd := &cobra.Command{
		Use:     "inbound --policy accept|hold|refuse",
		Short:   "Have an agent accept, hold or refuse incoming mail",
		Example: `  agent-mail inbound --policy hold --session "Quiet Lantern"`,
		Args: func(cmd *cobra.Command, args []string) error {
			if req.Inbound == "" && len(args) == 1 {
				req.Inbound, args = api.Policy(args[0]), nil
			}
			if req.Inbound == "" {
				return cmdutil.UsageError(cmd, "--policy is required")
			}
			return cmdutil.NoArguments(cmd, args)
		},
	}
	cmd.Flags().StringVar((*string)(&req.Inbound), "policy", "", "accept, hold or refuse")
	return attentionCommand(env, cmd, &req, func(agent api.Agent) string {
		return fmt.Sprintf("%s — inbound policy %s", render.Names(agent), agent.Inbound)
	})
}
