package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
	"agentmail/integrations/resolve"
)

func (a *app) addBusSpellings(root *cobra.Command) {
	reload := a.gracefulCommand()
	reload.Use, reload.Example = "reload", example("reload")
	addHidden(root, a.listenersCommand(), reload, a.auditCommand(), a.claimPathCommand(), a.releaseClaimCommand())
}

type listeners struct {
	Version     int                   `json:"version"`
	Source      string                `json:"source"`
	Fresh       bool                  `json:"fresh"`
	GeneratedAt int64                 `json:"generatedAt"`
	Sessions    []render.Registration `json:"sessions"`
}

func (a *app) listenersCommand() *cobra.Command {
	var noSync bool
	cmd := &cobra.Command{
		Use: "listeners", Short: "List the running sessions of every project", Example: "  agent-mail listeners", Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := ask(cmd.Context(), a, api.ListAgents, api.ListAgentsRequest{Project: a.projectRef(), AllProjects: a.project == ""})
			if err != nil {
				return err
			}
			result := listeners{Version: 1, Source: "live-registry", Fresh: true, GeneratedAt: time.Now().UnixMilli(), Sessions: render.Registrations(list.Agents)}
			if noSync {
				result.Source = "presence-snapshot"
			}
			return a.print(result, listenerLines(list))
		},
	}
	cmd.Flags().BoolVar(&noSync, "no-sync", false, "accepted for old scripts; presence is always current")
	return a.callerFlags(cmd)
}

func listenerLines(list api.AgentList) string {
	return render.Lines(list.Agents, "no sessions listening", func(agent api.Agent) string { return render.Listener(agent, list.Now) })
}

// busSite is for the session bus's commands, whose relative paths start at
// --project even when the working directory lies below it.
func (a *app) busSite(ctx context.Context) (resolve.Site, error) {
	site, err := a.site(ctx)
	if dir, missing := local.Canonical(a.project); a.project != "" && missing == nil {
		site.Dir = dir
	}
	return site, err
}

func (a *app) claimPathCommand() *cobra.Command {
	req := api.AcquireRequest{Kind: api.PathClaim}
	var typed []string
	var directories bool
	cmd := &cobra.Command{
		Use: "claim-path --path PATH...", Short: "Claim files or directories, all or none", Example: "  agent-mail claim-path --path go.mod --owner ci", Args: requireFlags("path"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			site, err := a.busSite(cmd.Context())
			if err != nil {
				return err
			}
			if req.Paths, err = site.Paths(typed, directories); err != nil {
				return err
			}
			return a.acquire(cmd.Context(), req, func(k api.Claim) string {
				return fmt.Sprintln(k.ID) + render.Lines(k.Paths, "", func(p api.Path) string { return fmt.Sprintf("  %s %s", p.Kind, render.Line(p.Path)) })
			})
		},
	}
	cmd.Flags().StringArrayVar(&typed, "path", nil, "a path; repeat it for more")
	cmd.Flags().BoolVar(&directories, "directory", false, "the paths are directories")
	return a.actingFlags(cmd, &req.Acting)
}

func (a *app) releaseClaimCommand() *cobra.Command {
	return a.releaseAnyCommand(&cobra.Command{
		Use: "release-claim --id ID", Short: "Release a claim, whoever holds it", Example: "  agent-mail release-claim --id 12",
	})
}

// releaseAnyCommand checks no owner, as on the session bus. Releasing another's
// claim is recorded as forced, with the command as the authority.
func (a *app) releaseAnyCommand(cmd *cobra.Command) *cobra.Command {
	req := api.ReleaseRequest{Selection: api.Selection{IDs: []int64{0}}}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		req.Authority = cmd.CommandPath()
		return printClaims(cmd.Context(), a, api.Release, req, "", render.Released)
	}
	takesID(cmd, &req.IDs[0])
	return a.actingFlags(cmd, &req.Acting)
}
