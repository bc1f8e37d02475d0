// Package claims has the commands that take and release claims, leases and slots.
// It may import anything but compat and the package above it.
package claims

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
	"agentmail/integrations/resolve"
)

// Commands are those of this group.
func Commands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{
		claimCommand(env), releaseCommand(env), renewCommand(env), checkCommand(env), claimsCommand(env),
		workCommand(env), experimentCommand(env), runCommand(env),
	}
}

// ActingFlags adds the flags of a command that takes or changes claims.
func ActingFlags(env *cmdutil.Env, cmd *cobra.Command, acting *api.Acting) *cobra.Command {
	cmd.Flags().StringVar(&acting.Owner, "owner", "", "act as a script of this name, which needs no registering")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		acting.Project = env.ProjectRef()
		if acting.Owner != "" && env.As != "" {
			return cmdutil.UsageError(cmd, "--owner cannot go with --as")
		}
		return nil
	}
	return env.CallerFlags(cmd)
}

// Site is where the paths that were typed are resolved.
func Site(ctx context.Context, env *cmdutil.Env) (resolve.Site, error) {
	service, err := env.Connect()
	if err != nil {
		return resolve.Site{}, err
	}
	return resolve.SiteOf(ctx, service, env.ProjectRef())
}

// ClaimPaths resolves the paths that were typed.
func ClaimPaths(ctx context.Context, env *cmdutil.Env, typed []string) ([]api.Path, error) {
	site, err := Site(ctx, env)
	if err != nil {
		return nil, err
	}
	return site.Claimed(typed, false)
}

// heldPaths is [ClaimPaths] for paths that may have been reserved from the project's
// root. A full path that exists elsewhere is a mistake, and is not taken for one of those.
func heldPaths(ctx context.Context, env *cmdutil.Env, typed []string) ([]api.Path, error) {
	site, err := Site(ctx, env)
	if err != nil {
		return nil, err
	}
	for i, path := range typed {
		if _, missing := os.Lstat(path); missing != nil {
			typed[i] = site.Rooted(path)
		}
	}
	return site.Claimed(typed, false)
}

// Acquire asks for a claim, and prints it or fails with the conflicts.
func Acquire(ctx context.Context, env *cmdutil.Env, req api.AcquireRequest, text func(api.Claim) string) error {
	got, err := cmdutil.Ask(ctx, env, api.Acquire, req)
	if err != nil {
		return err
	}
	if !got.Ready() {
		return refuse(env, got, got.Conflicts, got.Now, render.Asides(got)...)
	}
	granted := []api.Claim{*got.Claim}
	resolve.Examine(granted)
	got.Claim = &granted[0]
	env.NoteProject(got.Claim.Project)
	for _, aside := range render.Asides(got) {
		env.Note("%s", aside)
	}
	return env.Print(got, text(*got.Claim))
}

// refuse fails with a line for each conflict. Only --json also prints the result.
func refuse(env *cmdutil.Env, result any, conflicts []api.Conflict, now api.Time, more ...string) error {
	reasons := render.Lines(conflicts, "", func(c api.Conflict) string { return render.Conflict(c, now) })
	return errors.Join(errors.New(strings.Join(append([]string{reasons}, more...), "\n")), env.Print(result, ""))
}

// PrintClaims runs an operation and prints a line for each claim that it returns.
func PrintClaims[Req any](ctx context.Context, env *cmdutil.Env, op api.Op[Req, api.ClaimList], req Req, none string, line func(api.Claim) string) error {
	list, err := cmdutil.Ask(ctx, env, op, req)
	if err != nil {
		return err
	}
	resolve.Examine(list.Claims)
	return env.Print(list, render.Lines(list.Claims, none, line))
}

func claimCommand(env *cmdutil.Env) *cobra.Command {
	req := api.AcquireRequest{Kind: api.PathClaim}
	cmd := &cobra.Command{
		Use:   "claim PATH...",
		Short: "Claim files, directories or globs, to keep other agents from editing them",
		Long: "Claim all of the paths, or none and exit 1. Quote a glob, and end a directory that does not exist yet with a slash.\n" +
			"A claim lasts as long as its owner's session, or a day for an owner with none.",
		Example: "  agent-mail claim --as alice 'src/auth/**' --ttl 1h --reason 'token refresh'",
		Args:    cmdutil.Arguments(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Paths, err = ClaimPaths(cmd.Context(), env, args); err != nil {
				return err
			}
			return Acquire(cmd.Context(), env, req, render.Granted)
		},
	}
	f := cmd.Flags()
	f.BoolVar(&req.Shared, "shared", false, "only warn others, and let them share it")
	f.Var((*cmdutil.SpanFlag)(&req.TTL), "ttl", "end the claim after this long")
	f.StringVar(&req.Reason, "reason", "", "what to tell those who are turned away")
	return ActingFlags(env, cmd, &req.Acting)
}

// selectClaims adds arguments to a selection: digits and UUIDs are ids, and all else is a path.
func selectClaims(ctx context.Context, env *cmdutil.Env, selection *api.Selection, args []string) (err error) {
	const uuidLength = 36 // a file may well be named by a bare hash
	var typed []string
	for _, arg := range args {
		_, isUID := api.ParseUID(arg)
		if isID := arg != "" && strings.Trim(arg, "0123456789") == ""; !isID && (!isUID || len(arg) != uuidLength) {
			typed = append(typed, arg)
			continue
		}
		id, err := api.OfClaim.ID(ctx, env, arg)
		if err != nil {
			return err
		}
		selection.IDs = append(selection.IDs, id)
	}
	if len(typed) > 0 {
		selection.Paths, err = heldPaths(ctx, env, typed)
	}
	return err
}

func releaseCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ReleaseRequest
	cmd := &cobra.Command{
		Use:     "release (ID... | PATH... | --all)",
		Short:   "Release claims",
		Long:    "Release claims of any kind. Digits and UUIDs are ids, so write ./12 for a file called 12. A path leaves the rest of its claim standing.",
		Example: "  agent-mail release --as alice 'src/auth/**'\n  agent-mail release 12 --authority 'its owner is stuck'",
		Args:    cmdutil.Arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			if req.All == (len(args) > 0) {
				return cmdutil.UsageError(cmd, "give either ids and paths, or --all")
			}
			if err := selectClaims(cmd.Context(), env, &req.Selection, args); err != nil {
				return err
			}
			return PrintClaims(cmd.Context(), env, api.Release, req, "no claims to release", render.Released)
		},
	}
	cmd.Flags().BoolVar(&req.All, "all", false, "all of your claims in the project")
	cmd.Flags().BoolVar(&req.Force, "force", false, "release an agent's claim, by id; only you can, at a terminal")
	cmd.Flags().StringVar(&req.Authority, "authority", "", "why another's claim may be released, by id; it is recorded, and the owner is told")
	return ActingFlags(env, cmd, &req.Acting)
}

func renewCommand(env *cmdutil.Env) *cobra.Command {
	var req api.RenewRequest
	cmd := &cobra.Command{
		Use:     "renew [ID... | PATH...]",
		Short:   "Make your claims last longer",
		Example: "  agent-mail renew --as alice --ttl 2h",
		Args:    cmdutil.Arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.All = req.All || len(args) == 0
			if err := selectClaims(cmd.Context(), env, &req.Selection, args); err != nil {
				return err
			}
			return PrintClaims(cmd.Context(), env, api.Renew, req, "no claims to renew", func(k api.Claim) string { return "renewed " + render.Claim(k) })
		},
	}
	cmd.Flags().BoolVar(&req.All, "all", false, "all of your claims in the project, as with no arguments")
	cmd.Flags().Var((*cmdutil.SpanFlag)(&req.TTL), "ttl", "how long from now (default: as long as before)")
	return ActingFlags(env, cmd, &req.Acting)
}

func checkCommand(env *cmdutil.Env) *cobra.Command {
	var req api.CheckRequest
	return ActingFlags(env, &cobra.Command{
		Use:     "check PATH...",
		Short:   "Exit 1 if another agent's claim blocks an edit of these paths",
		Example: "  agent-mail check src/auth/token.go",
		Args:    cmdutil.Arguments(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Paths, err = heldPaths(cmd.Context(), env, args); err != nil {
				return err
			}
			checked, err := cmdutil.Ask(cmd.Context(), env, api.CheckPaths, req)
			if err != nil {
				return err
			}
			if !checked.Free {
				return refuse(env, checked, checked.Conflicts, checked.Now)
			}
			for _, conflict := range checked.Conflicts {
				env.Note("%s", render.Conflict(conflict, checked.Now))
			}
			lines := []string{"free"}
			for _, work := range checked.Underway {
				lines[0] = "free of claims"
				lines = append(lines, render.Line(fmt.Sprintf("%s has uncommitted work there, in %s", work.Agent, render.Count(work.Files, "file"))))
			}
			for _, own := range checked.Own {
				lines = append(lines, fmt.Sprintf("%s is covered by your claim %d", render.Line(own.Path), own.Claim.ID))
			}
			return env.Print(checked, strings.Join(lines, "\n"))
		},
	}, &req.Acting)
}

// FilterFlags adds the flags of a command that lists claims.
func FilterFlags(env *cmdutil.Env, cmd *cobra.Command, req *api.ListClaimsRequest) *cobra.Command {
	cmd.Flags().BoolVar(&req.AllProjects, "all", false, "every project's")
	cmd.Flags().StringVar(&req.Owner, "owner", "", "only this owner's")
	cmd.Args, cmd.PreRun = cmdutil.NoArguments, func(*cobra.Command, []string) { req.Project = env.ProjectRef() }
	return env.ProductFlag(env.CallerFlags(cmd))
}

func claimsCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ListClaimsRequest
	cmd := &cobra.Command{
		Use:     "claims",
		Short:   "List claims on paths, experiment numbers and build slots",
		Example: "  agent-mail claims\n  agent-mail claims --ended",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if req.Ended {
				return PrintClaims(cmd.Context(), env, api.ListClaims, req, "no ended claims", render.Claim)
			}
			req.Kinds = []api.ClaimKind{api.PathClaim, api.ExperimentClaim, api.BuildSlot}
			return PrintClaims(cmd.Context(), env, api.ListClaims, req, "no active claims", render.Claim)
		},
	}
	cmd.Flags().BoolVar(&req.Ended, "ended", false, "the newest claims and leases that are over, and how they ended")
	return FilterFlags(env, cmd, &req)
}

func experimentCommand(env *cmdutil.Env) *cobra.Command {
	req := api.AcquireRequest{Kind: api.ExperimentClaim}
	cmd := &cobra.Command{
		Use:     "claim-experiment",
		Short:   "Reserve a lab notebook's next experiment number",
		Example: "  agent-mail claim-experiment --as alice --notebook lab-notebook",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			site, err := ProjectSite(cmd.Context(), env)
			if err != nil {
				return err
			}
			if req, err = site.Experiment(req); err != nil {
				return err
			}
			req.Project = site.Ref()
			return Acquire(cmd.Context(), env, req, func(k api.Claim) string { return fmt.Sprint(k.Key, " ", k.ID) })
		},
	}
	cmd.Flags().StringVar(&req.Source, "notebook", "", "the directory that holds experiments/ (default: lab-notebook, or else the checkout)")
	localFlag(cmd, &req)
	return ActingFlags(env, cmd, &req.Acting)
}

func localFlag(cmd *cobra.Command, req *api.AcquireRequest) {
	cmd.Flags().BoolVar(&req.Local, "local", false, "hold it on this machine only, as when the link to others is down")
}

// ProjectSite is for commands whose relative paths start at
// --project even when the working directory lies below it.
func ProjectSite(ctx context.Context, env *cmdutil.Env) (resolve.Site, error) {
	site, err := Site(ctx, env)
	if dir, missing := local.Canonical(env.Project); env.Project != "" && missing == nil {
		site.Dir = dir
	}
	return site, err
}
