package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/top"
	"agentmail/daemon/api"
)

func (a *app) topCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Watch agents, claims and mail, live in the terminal",
		Long: "Show what needs you, who is working on what, and the newest mail, until q is pressed.\n" +
			"With --json, or when the output is no terminal, print it once.",
		Example: "  agent-mail top\n  agent-mail top --project .\n  agent-mail top --json",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, req := cmd.Context(), api.OverviewRequest{Project: a.projectRef()}
			overview, err := ask(ctx, a, api.GetOverview, req)
			title := cmp.Or(a.project, a.product, "All projects")
			if a.project != "" && err == nil {
				if project, err := ask(ctx, a, api.FindProject, req.Project); err == nil {
					title = project.Label
				}
			}
			if a.json || !isTerminal(a.out) || os.Getenv("TERM") == "dumb" {
				if err != nil {
					return err
				}
				return a.print(overview, top.Snapshot(title, overview))
			}
			// Trying again may cure a fault in the store or the settings, and nothing else.
			if err != nil && !api.Is(err, api.StoreUnavailable) && !api.Is(err, api.BadConfig) {
				return err
			}
			a.client.Warn = nil // it would write over the screen
			screen := top.Screen{In: a.in, Out: raw(a.out).(*os.File), Colour: os.Getenv("NO_COLOR") == ""}
			return screen.Run(ctx, top.Source{Title: title, Service: a.client, Caller: a.caller(ctx, a.client), Request: req, Direct: a.client.Direct})
		},
	}
	cmd.Flags().StringVar(&a.project, "project", "", "a project's path or name (default: every project)")
	a.jsonFlag(cmd)
	return a.productFlag(cmd)
}
