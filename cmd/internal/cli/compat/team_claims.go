package compat

import (
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/claims"
	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/compat/team"
)

func teamReserveCommand(env *cmdutil.Env) *cobra.Command {
	req := api.AcquireRequest{Kind: api.PathClaim, TTL: mailbox.UsualTTL}
	cmd := &cobra.Command{
		Use: "reserve PATH...", Short: "Claim paths for an hour; a leading slash is the project's root", Args: cmdutil.Arguments(1, math.MaxInt),
		Example: cmdutil.Example("reserve /src/auth/ --purpose refactor --mode exclusive"),
	}
	f := cmd.Flags()
	f.StringVar(&req.Reason, "purpose", "", "what to tell those who are turned away")
	f.Var((*cmdutil.SpanFlag)(&req.TTL), "expires-in", "end it after this long (default 1h)")
	mode := f.String("mode", "exclusive", "exclusive or shared")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if req.Shared, err = team.IsShared(*mode); err != nil {
			return err
		}
		site, err := claims.Site(cmd.Context(), env)
		if err != nil {
			return err
		}
		if req.Paths, err = site.Claimed(render.Each(args, site.Rooted), false); err != nil {
			return err
		}
		return claims.Acquire(cmd.Context(), env, req, render.Granted)
	}
	return claims.ActingFlags(env, cmd, &req.Acting)
}

func listReservationsCommand(env *cmdutil.Env) *cobra.Command {
	req := api.ListClaimsRequest{Kinds: []api.ClaimKind{api.PathClaim}}
	cmd := &cobra.Command{
		Use: "list", Short: "List the claims on paths; --agent narrows them to one owner's", Example: cmdutil.Example("reservations list --agent alice"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return claims.PrintClaims(cmd.Context(), env, api.ListClaims, req, "no reservations", render.Claim)
		},
	}
	cmd.Flags().StringVar(&req.Owner, "agent", "", "the same as --owner")
	return claims.FilterFlags(env, cmd, &req)
}

func auditReservationsCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "audit", Short: "List reservations by status; --status stale also clears those whose owner has exited",
		Example: cmdutil.Example("reservations audit --status stale"), Args: cmdutil.NoArguments,
	}
	status := cmd.Flags().String("status", "all", "stale (the owner has exited, or been silent for a day), active or all")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := mailboxClient(cmd.Context(), env)
		if err != nil {
			return err
		}
		client.Caller.As = env.As
		audit, err := team.Client{Client: client.Client}.AuditIn(cmd.Context(), env.ProjectRef(), *status)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(audit.Reservations, func(r team.Reservation) bool { return r.Status == "stale" }) {
			env.Note("'agent-mail release ID --authority REASON' ends a stale one that is left")
		}
		return env.Print(audit, render.Lines(audit.Reservations, "no such reservations", func(r team.Reservation) string {
			return render.Line(fmt.Sprintf("%d [%s] %s, %s, by %s since %s", r.ID, r.Status, r.Path, r.Mode, r.Agent, r.Created))
		}))
	}
	return env.CallerFlags(cmd)
}
