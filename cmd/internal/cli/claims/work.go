package claims

import (
	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

func workCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "work", Short: "Lease tasks, so that no two agents do the same one",
		Example: "  agent-mail work list", Args: cmdutil.NoArguments, RunE: cmdutil.ShowHelp,
	}
	cmd.AddCommand(workListCommand(env), workAcquireCommand(env), workUpdateCommand(env), workDoneCommand(env), ReleaseAnyCommand(env, &cobra.Command{
		Use: "release ID", Short: "Release a lease, whoever holds it", Example: "  agent-mail work release 12",
	}))
	return cmd
}

func workListCommand(env *cmdutil.Env) *cobra.Command {
	req := api.ListClaimsRequest{Kinds: []api.ClaimKind{api.WorkLease}}
	cmd := &cobra.Command{
		Use: "list", Short: "List work leases", Example: "  agent-mail work list --type issue",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return PrintClaims(cmd.Context(), env, api.ListClaims, req, "no active work", render.Claim)
		},
	}
	cmd.Flags().StringVar(&req.Type, "type", "", "only this type of resource")
	return FilterFlags(env, cmd, &req)
}

func workAcquireCommand(env *cmdutil.Env) *cobra.Command {
	req := api.AcquireRequest{Kind: api.WorkLease}
	cmd := &cobra.Command{
		Use:     "acquire --type TYPE --key KEY",
		Short:   "Take the lease on a task, or exit 1 if another has it",
		Example: "  agent-mail work acquire --as alice --type issue --key 42 --activity 'writing the test'",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if req.Type == "" || req.Key == "" {
				return cmdutil.UsageError(cmd, "give --type and --key")
			}
			site, err := ProjectSite(cmd.Context(), env)
			if err != nil {
				return err
			}
			if req.Source, err = site.File(req.Source); err != nil {
				return err
			}
			return Acquire(cmd.Context(), env, req, render.Claim)
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Type, "type", "", "the type of resource, such as issue or plan")
	f.StringVar(&req.Key, "key", "", "which one")
	f.StringVar(&req.Label, "label", "", "a title for people")
	f.StringVar(&req.Source, "source", "", "the file that describes it")
	f.StringVar(&req.State, "state", "", "working (the default) or waiting")
	f.StringVar(&req.Activity, "activity", "", "what is being done now")
	f.BoolVar(&req.Reopen, "reopen", false, "take it even if it is done")
	localFlag(cmd, &req)
	return ActingFlags(env, cmd, &req.Acting)
}

func workDoneCommand(env *cmdutil.Env) *cobra.Command {
	var req api.FinishWorkRequest
	cmd := &cobra.Command{
		Use:     "done --type TYPE --key KEY",
		Short:   "End a task's lease, and keep others from doing the task again",
		Example: "  agent-mail work done --as alice --type issue --key 42 --note 'fixed in 5f0c1e9'",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if req.Type == "" || req.Key == "" {
				return cmdutil.UsageError(cmd, "give --type and --key")
			}
			return PrintClaims(cmd.Context(), env, api.FinishWork, req, "", render.Done)
		},
	}
	f := cmd.Flags()
	f.StringVar(&req.Type, "type", "", "the type of resource, such as issue or plan")
	f.StringVar(&req.Key, "key", "", "which one")
	f.StringVar(&req.Note, "note", "", "what to tell those who wait for it, or ask for it later")
	return ActingFlags(env, cmd, &req.Acting)
}

func workUpdateCommand(env *cmdutil.Env) *cobra.Command {
	req := api.UpdateWorkRequest{AnyOwner: true}
	var activity string
	cmd := &cobra.Command{
		Use:     "update ID",
		Short:   "Change a lease's state or activity, whoever holds it",
		Example: "  agent-mail work update 12 --state waiting --activity 'in review'",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("activity") {
				req.Activity = &activity
			}
			return PrintClaims(cmd.Context(), env, api.UpdateWork, req, "", render.Claim)
		},
	}
	env.TakesID(cmd, api.OfClaim, &req.ID)
	cmd.Flags().StringVar(&req.State, "state", "", "working or waiting")
	cmd.Flags().StringVar(&activity, "activity", "", "what is being done now; empty clears it")
	return ActingFlags(env, cmd, &req.Acting)
}

// ReleaseAnyCommand checks no owner. Releasing another's
// claim is recorded as forced, with the command as the authority.
func ReleaseAnyCommand(env *cmdutil.Env, cmd *cobra.Command) *cobra.Command {
	req := api.ReleaseRequest{Selection: api.Selection{IDs: []int64{0}}}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		req.Authority = cmd.CommandPath()
		return PrintClaims(cmd.Context(), env, api.Release, req, "", render.Released)
	}
	env.TakesID(cmd, api.OfClaim, &req.IDs[0])
	return ActingFlags(env, cmd, &req.Acting)
}
