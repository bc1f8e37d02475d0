package compat

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/claims"
	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/daemonctl"
	"agentmail/cmd/internal/cli/hook"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/bus"
)

func addBusSpellings(env *cmdutil.Env, root *cobra.Command) {
	reload := daemonctl.GracefulCommand(env)
	reload.Use, reload.Example = "reload", cmdutil.Example("reload")
	for group, cmd := range map[string]*cobra.Command{"Mail": notifyCommand(env), "Claims": coordinationCommand(env), "Watch": stateCommand(env)} {
		cmd.GroupID = group
		root.AddCommand(cmd)
	}
	addHidden(root, listenersCommand(env), reload, hook.AuditCommand(env), claimPathCommand(env), releaseClaimCommand(env))
}

type listeners struct {
	Version     int                `json:"version"`
	Source      string             `json:"source"`
	Fresh       bool               `json:"fresh"`
	GeneratedAt int64              `json:"generatedAt"`
	Sessions    []bus.Registration `json:"sessions"`
}

func listenersCommand(env *cmdutil.Env) *cobra.Command {
	var noSync bool
	cmd := &cobra.Command{
		Use: "listeners", Short: "List the running sessions of every project", Example: "  agent-mail listeners", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := cmdutil.Ask(cmd.Context(), env, api.ListAgents, api.ListAgentsRequest{Project: env.ProjectRef(), AllProjects: env.Project == ""})
			if err != nil {
				return err
			}
			result := listeners{Version: 1, Source: "live-registry", Fresh: true, GeneratedAt: time.Now().UnixMilli(), Sessions: bus.Registrations(list.Agents)}
			if noSync {
				result.Source = "presence-snapshot"
			}
			return env.Print(result, listenerLines(list))
		},
	}
	cmd.Flags().BoolVar(&noSync, "no-sync", false, "accepted for old scripts; presence is always current")
	return env.CallerFlags(cmd)
}

func listenerLines(list api.AgentList) string {
	return render.Lines(list.Agents, "no sessions listening", func(agent api.Agent) string { return render.Listener(agent, list.Now) })
}

func claimPathCommand(env *cmdutil.Env) *cobra.Command {
	req := api.AcquireRequest{Kind: api.PathClaim}
	var typed []string
	var directories bool
	cmd := &cobra.Command{
		Use: "claim-path --path PATH...", Short: "Claim files or directories, all or none",
		Example: "  agent-mail claim-path --path go.mod --owner ci", Args: cmdutil.RequireFlags("path"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			site, err := claims.ProjectSite(cmd.Context(), env)
			if err != nil {
				return err
			}
			if req.Paths, err = site.Claimed(typed, directories); err != nil {
				return err
			}
			return claims.Acquire(cmd.Context(), env, req, func(k api.Claim) string {
				return fmt.Sprintln(k.ID) + render.Lines(k.Paths, "", func(p api.Path) string { return fmt.Sprintf("  %s %s", p.Kind, render.Line(p.Path)) })
			})
		},
	}
	cmd.Flags().StringArrayVar(&typed, "path", nil, "a path; repeat it for more")
	cmd.Flags().BoolVar(&directories, "directory", false, "the paths are directories")
	return claims.ActingFlags(env, cmd, &req.Acting)
}

func releaseClaimCommand(env *cmdutil.Env) *cobra.Command {
	return claims.ReleaseAnyCommand(env, &cobra.Command{
		Use: "release-claim --id ID", Short: "Release a claim, whoever holds it", Example: "  agent-mail release-claim --id 12",
	})
}
