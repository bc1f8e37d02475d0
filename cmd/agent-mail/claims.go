package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/resolve"
)

func (a *app) claimCommands() []*cobra.Command {
	return []*cobra.Command{
		a.claimCommand(), a.releaseCommand(), a.renewCommand(), a.checkCommand(), a.claimsCommand(),
		a.workCommand(), a.experimentCommand(), a.coordinationCommand(), a.runCommand(),
	}
}

// actingFlags adds the flags of a command that takes or changes claims.
func (a *app) actingFlags(cmd *cobra.Command, acting *api.Acting) *cobra.Command {
	cmd.Flags().StringVar(&acting.Owner, "owner", "", "act as a script of this name, which needs no registering")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		acting.Project = a.projectRef()
		if acting.Owner != "" && a.as != "" {
			return usageError(cmd, "--owner cannot go with --as")
		}
		return nil
	}
	return a.callerFlags(cmd)
}

func (a *app) site(ctx context.Context) (resolve.Site, error) {
	service, err := a.connect()
	if err != nil {
		return resolve.Site{}, err
	}
	return resolve.SiteOf(ctx, service, a.projectRef())
}

// claimPaths resolves the paths that were typed.
func (a *app) claimPaths(ctx context.Context, typed []string) ([]api.Path, error) {
	site, err := a.site(ctx)
	if err != nil {
		return nil, err
	}
	return site.Paths(typed, false)
}

// heldPaths is [app.claimPaths] for paths that may have been reserved from the project's
// root. A full path that exists elsewhere is a mistake, and is not taken for one of those.
func (a *app) heldPaths(ctx context.Context, typed []string) ([]api.Path, error) {
	site, err := a.site(ctx)
	if err != nil {
		return nil, err
	}
	for i, path := range typed {
		if _, missing := os.Lstat(path); missing != nil {
			typed[i] = site.Rooted(path)
		}
	}
	return site.Paths(typed, false)
}

// acquire asks for a claim, and prints it or fails with the conflicts.
func (a *app) acquire(ctx context.Context, req api.AcquireRequest, text func(api.Claim) string) error {
	got, err := ask(ctx, a, api.Acquire, req)
	if err != nil {
		return err
	}
	if !got.Ready() {
		return a.refuse(got, got.Conflicts, got.Now, render.Asides(got)...)
	}
	a.noteProject(got.Claim.Project)
	for _, aside := range render.Asides(got) {
		a.note("%s", aside)
	}
	return a.print(got, text(*got.Claim))
}

// refuse fails with a line for each conflict. Only --json also prints the result.
func (a *app) refuse(result any, conflicts []api.Conflict, now api.Time, more ...string) error {
	reasons := render.Lines(conflicts, "", func(c api.Conflict) string { return render.Conflict(c, now) })
	return errors.Join(errors.New(strings.Join(append([]string{reasons}, more...), "\n")), a.print(result, ""))
}

// printClaims runs an operation and prints a line for each claim that it returns.
func printClaims[Req any](ctx context.Context, a *app, op api.Op[Req, api.ClaimList], req Req, none string, line func(api.Claim) string) error {
	list, err := ask(ctx, a, op, req)
	if err != nil {
		return err
	}
	return a.print(list, render.Lines(list.Claims, none, line))
}

func (a *app) claimCommand() *cobra.Command {
	req := api.AcquireRequest{Kind: api.PathClaim}
	cmd := &cobra.Command{
		Use:   "claim PATH...",
		Short: "Claim files, directories or globs, to keep other agents from editing them",
		Long: "Claim all of the paths, or none and exit 1. Quote a glob, and end a directory that does not exist yet with a slash.\n" +
			"A claim lasts as long as its owner's session, or a day for an owner with none.",
		Example: "  agent-mail claim --as alice 'src/auth/**' --ttl 1h --reason 'token refresh'",
		Args:    arguments(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Paths, err = a.claimPaths(cmd.Context(), args); err != nil {
				return err
			}
			return a.acquire(cmd.Context(), req, render.Granted)
		},
	}
	f := cmd.Flags()
	f.BoolVar(&req.Shared, "shared", false, "only warn others, and let them share it")
	f.Var((*spanFlag)(&req.TTL), "ttl", "end the claim after this long")
	f.StringVar(&req.Reason, "reason", "", "what to tell those who are turned away")
	return a.actingFlags(cmd, &req.Acting)
}

// selectClaims adds arguments to a selection: digits and the session bus's ids are ids, and all else is a path.
func (a *app) selectClaims(ctx context.Context, selection *api.Selection, args []string) (err error) {
	const uuidLength = 36 // a file may well be named by a bare hash
	var typed []string
	for _, arg := range args {
		if id, err := strconv.ParseUint(arg, 10, 63); err == nil {
			selection.IDs = append(selection.IDs, int64(id))
		} else if old, _ := api.ParseID(arg); old < 0 && len(arg) == uuidLength {
			selection.IDs = append(selection.IDs, old)
		} else {
			typed = append(typed, arg)
		}
	}
	if len(typed) > 0 {
		selection.Paths, err = a.heldPaths(ctx, typed)
	}
	return err
}

func (a *app) releaseCommand() *cobra.Command {
	var req api.ReleaseRequest
	cmd := &cobra.Command{
		Use:     "release (ID... | PATH... | --all)",
		Short:   "Release claims",
		Long:    "Release claims of any kind. Digits and UUIDs are ids, so write ./12 for a file called 12. A path leaves the rest of its claim standing.",
		Example: "  agent-mail release --as alice 'src/auth/**'\n  agent-mail release 12 --authority 'its owner is stuck'",
		Args:    arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.All == (len(args) > 0) {
				return usageError(cmd, "give either ids and paths, or --all")
			}
			if err := a.selectClaims(cmd.Context(), &req.Selection, args); err != nil {
				return err
			}
			return printClaims(cmd.Context(), a, api.Release, req, "no claims to release", render.Released)
		},
	}
	cmd.Flags().BoolVar(&req.All, "all", false, "all of your claims in the project")
	cmd.Flags().StringVar(&req.Authority, "authority", "", "why another's claim may be released, by id; it is recorded, and the owner is told")
	return a.actingFlags(cmd, &req.Acting)
}

func (a *app) renewCommand() *cobra.Command {
	var req api.RenewRequest
	cmd := &cobra.Command{
		Use:     "renew [ID... | PATH...]",
		Short:   "Make your claims last longer",
		Example: "  agent-mail renew --as alice --ttl 2h",
		Args:    arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.All = req.All || len(args) == 0
			if err := a.selectClaims(cmd.Context(), &req.Selection, args); err != nil {
				return err
			}
			return printClaims(cmd.Context(), a, api.Renew, req, "no claims to renew", func(k api.Claim) string { return "renewed " + render.Claim(k) })
		},
	}
	cmd.Flags().BoolVar(&req.All, "all", false, "all of your claims in the project, as with no arguments")
	cmd.Flags().Var((*spanFlag)(&req.TTL), "ttl", "how long from now (default: as long as before)")
	return a.actingFlags(cmd, &req.Acting)
}

func (a *app) checkCommand() *cobra.Command {
	var req api.CheckRequest
	return a.actingFlags(&cobra.Command{
		Use:     "check PATH...",
		Short:   "Exit 1 if another agent's claim blocks an edit of these paths",
		Example: "  agent-mail check src/auth/token.go",
		Args:    arguments(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Paths, err = a.heldPaths(cmd.Context(), args); err != nil {
				return err
			}
			checked, err := ask(cmd.Context(), a, api.CheckPaths, req)
			if err != nil {
				return err
			}
			if !checked.Free {
				return a.refuse(checked, checked.Conflicts, checked.Now)
			}
			for _, conflict := range checked.Conflicts {
				a.note("%s", render.Conflict(conflict, checked.Now))
			}
			lines := []string{"free"}
			for _, own := range checked.Own {
				lines = append(lines, fmt.Sprintf("%s is covered by your claim %d", render.Line(own.Path), own.Claim.ID))
			}
			return a.print(checked, strings.Join(lines, "\n"))
		},
	}, &req.Acting)
}

// filterFlags adds the flags of a command that lists claims.
func (a *app) filterFlags(cmd *cobra.Command, req *api.ListClaimsRequest) *cobra.Command {
	cmd.Flags().BoolVar(&req.AllProjects, "all", false, "every project's")
	cmd.Flags().StringVar(&req.Owner, "owner", "", "only this owner's")
	cmd.Args, cmd.PreRun = noArguments, func(*cobra.Command, []string) { req.Project = a.projectRef() }
	return a.productFlag(a.callerFlags(cmd))
}

func (a *app) claimsCommand() *cobra.Command {
	var req api.ListClaimsRequest
	cmd := &cobra.Command{
		Use:     "claims",
		Short:   "List claims on paths, experiment numbers and build slots",
		Example: "  agent-mail claims\n  agent-mail claims --ended",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if req.Ended {
				return printClaims(cmd.Context(), a, api.ListClaims, req, "no ended claims", render.Claim)
			}
			req.Kinds = []api.ClaimKind{api.PathClaim, api.ExperimentClaim, api.BuildSlot}
			return printClaims(cmd.Context(), a, api.ListClaims, req, "no active claims", render.Claim)
		},
	}
	cmd.Flags().BoolVar(&req.Ended, "ended", false, "the newest claims and leases that are over, and how they ended")
	return a.filterFlags(cmd, &req)
}

func (a *app) experimentCommand() *cobra.Command {
	req := api.AcquireRequest{Kind: api.ExperimentClaim}
	cmd := &cobra.Command{
		Use:     "claim-experiment",
		Short:   "Reserve a lab notebook's next experiment number",
		Example: "  agent-mail claim-experiment --as alice --notebook lab-notebook",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			site, err := a.busSite(cmd.Context())
			if err != nil {
				return err
			}
			if req.Source, err = site.Notebook(req.Source); err != nil {
				return err
			}
			req.Project = site.Ref()
			return a.acquire(cmd.Context(), req, func(k api.Claim) string { return fmt.Sprint(k.Key, " ", k.ID) })
		},
	}
	cmd.Flags().StringVar(&req.Source, "notebook", "", "the directory that holds experiments/ (default: lab-notebook, or else the checkout)")
	localFlag(cmd, &req)
	return a.actingFlags(cmd, &req.Acting)
}

func localFlag(cmd *cobra.Command, req *api.AcquireRequest) {
	cmd.Flags().BoolVar(&req.Local, "local", false, "hold it on this machine only, as when the link to others is down")
}
