package watch

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/top"
	"agentmail/daemon/api"
	"agentmail/integrations/resolve"
)

func topCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Watch agents, claims and mail, live in the terminal",
		Long: "Show what needs you, who is working on what, and the newest mail, until q is pressed.\n" +
			"With --json, or when the output is no terminal, print it once.",
		Example: "  agent-mail top\n  agent-mail top --project .\n  agent-mail top --json",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, req := cmd.Context(), api.OverviewRequest{Project: env.ProjectRef()}
			overview, err := cmdutil.Ask(ctx, env, api.GetOverview, req)
			resolve.Examine(overview.Claims)
			title := cmp.Or(env.Project, env.Product, "All projects")
			if env.Project != "" && err == nil {
				if project, err := cmdutil.Ask(ctx, env, api.FindProject, req.Project); err == nil {
					title = project.Label
				}
			}
			if env.JSON || !cmdutil.IsTerminal(env.Out) || os.Getenv("TERM") == "dumb" {
				if err != nil {
					return err
				}
				return env.Print(overview, top.Snapshot(title, overview))
			}
			// Trying again may cure a fault in the store or the settings, and nothing else.
			if err != nil && !api.Is(err, api.StoreUnavailable) && !api.Is(err, api.BadConfig) {
				return err
			}
			env.Client.Warn = nil // it would write over the screen
			screen := top.Screen{In: env.In, Out: cmdutil.Raw(env.Out).(*os.File), Colour: os.Getenv("NO_COLOR") == ""}
			return screen.Run(ctx, top.Source{Title: title, Service: env.Client, Caller: env.Caller(ctx, env.Client), Request: req, Direct: env.Client.Direct})
		},
	}
	cmd.Flags().StringVar(&env.Project, "project", "", "a project's path or name (default: every project)")
	env.JSONFlag(cmd)
	return env.ProductFlag(cmd)
}
