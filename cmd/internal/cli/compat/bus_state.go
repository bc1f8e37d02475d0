package compat

import (
	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/integrations/compat/bus"
	"agentmail/integrations/resolve"
)

func stateCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "state",
		Short:   "Print what the dashboards show, as JSON",
		Example: "  agent-mail state --project . | jq .totals",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			overview, err := cmdutil.Ask(cmd.Context(), env, api.GetOverview, api.OverviewRequest{Project: env.ProjectRef(), WholeBodies: true})
			if err != nil {
				return err
			}
			resolve.Examine(overview.Claims)
			env.JSON = true
			return env.Print(bus.StateOf(overview), "")
		},
	}
	cmd.Flags().StringVar(&env.Project, "project", "", "one project's path or name (default: all)")
	cmd.Flags().Bool("no-sync", false, "accepted for old scripts; the state is always current")
	env.JSONFlag(cmd)
	return cmd
}
