package compat

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/claims"
	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/bus"
	"agentmail/integrations/resolve"
)

func coordinationCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "coordination",
		Short:   "Inspect and recover claims of every kind, and hand leases over",
		Example: "  agent-mail coordination list --condition owner-offline",
		Args:    cmdutil.NoArguments,
		RunE:    cmdutil.ShowHelp,
	}
	cmd.AddCommand(entriesCommand(env), recoverCommand(env), requestTransferCommand(env), respondTransferCommand(env), transfersCommand(env))
	return cmd
}

func entriesCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ListClaimsRequest
	var kind, condition string
	cmd := &cobra.Command{
		Use: "list", Short: "List claims and leases with their conditions", Example: "  agent-mail coordination list --all --json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if kind != "" {
				req.Kinds = []api.ClaimKind{api.ClaimKind(kind)}
			}
			list, err := cmdutil.Ask(cmd.Context(), env, api.ListClaims, req)
			if err == nil {
				resolve.Examine(list.Claims)
				list.Claims, err = resolve.InCondition(list.Claims, api.Condition(condition))
			}
			if err != nil {
				return err
			}
			return env.Print(struct {
				SchemaVersion int         `json:"schemaVersion"`
				Entries       []bus.Entry `json:"entries"`
			}{1, render.Each(list.Claims, bus.EntryOf)}, render.Lines(list.Claims, "no active coordination", render.Coordination))
		},
	}
	cmd.Flags().StringVar(&kind, "kind", "", "only work, path-claim, experiment-claim or build-slot")
	cmd.Flags().StringVar(&condition, "condition", "", "only those in this condition, such as owner-offline")
	return claims.FilterFlags(env, cmd, &req)
}

func recoverCommand(env *cmdutil.Env) *cobra.Command {
	req := api.ReleaseRequest{Selection: api.Selection{IDs: []int64{0}}, Recover: true}
	cmd := &cobra.Command{
		Use:     "recover ID",
		Short:   "Release an offline owner's claim, or with --authority anyone's",
		Example: "  agent-mail coordination recover 12",
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := cmdutil.Ask(cmd.Context(), env, api.Release, req)
			if err != nil {
				return err
			}
			return env.Print(bus.EntryOf(list.Claims[0]), bus.Recovered(list.Claims[0]))
		},
	}
	env.TakesID(cmd, api.OfClaim, &req.IDs[0])
	cmd.Flags().StringVar(&req.Authority, "authority", "", "why it may be forced; it is recorded, and the owner is told")
	return claims.ActingFlags(env, cmd, &req.Acting)
}

// printTransfer runs an operation and prints JSON, which is indented unless --json was given.
func printTransfer[Req any](ctx context.Context, env *cmdutil.Env, op api.Op[Req, api.Transfer], req Req) error {
	transfer, err := cmdutil.Ask(ctx, env, op, req)
	if err != nil {
		return err
	}
	record := bus.TransferOf(transfer)
	indented, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return env.Print(record, string(indented))
}

func requestTransferCommand(env *cmdutil.Env) *cobra.Command {
	var req api.TransferRequest
	cmd := &cobra.Command{
		Use:     "request-transfer ID",
		Short:   "Ask for another's lease, and get it if no answer comes in time",
		Example: "  agent-mail coordination request-transfer 12 --as bob --reason 'I have the fix'",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printTransfer(cmd.Context(), env, api.RequestTransfer, req)
		},
	}
	env.TakesID(cmd, api.OfClaim, &req.Claim)
	cmd.Flags().StringVar(&req.Reason, "reason", "", "what to tell its owner")
	cmd.Flags().Var((*cmdutil.SpanFlag)(&req.Timeout), "timeout", "how long its owner has, from 5s to 24h (default 5m)")
	return claims.ActingFlags(env, cmd, &req.Acting)
}

func respondTransferCommand(env *cmdutil.Env) *cobra.Command {
	var req api.TransferAnswer
	cmd := &cobra.Command{
		Use:     "respond-transfer ID --decision accept|decline",
		Short:   "Answer a request for your lease",
		Example: "  agent-mail coordination respond-transfer 3 --as alice --decision accept",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printTransfer(cmd.Context(), env, api.AnswerTransfer, req)
		},
	}
	env.TakesID(cmd, api.OfTransfer, &req.ID)
	cmd.Flags().StringVar(&req.Decision, "decision", "", "accept or decline")
	cmd.Flags().StringVar(&req.Message, "message", "", "what to tell the requester")
	return claims.ActingFlags(env, cmd, &req.Acting)
}

func transfersCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ListTransfersRequest
	cmd := &cobra.Command{
		Use: "transfers", Short: "List requests for leases", Example: "  agent-mail coordination transfers", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			req.Project = env.ProjectRef()
			list, err := cmdutil.Ask(cmd.Context(), env, api.ListTransfers, req)
			if err != nil {
				return err
			}
			return env.Print(struct {
				SchemaVersion int                  `json:"schemaVersion"`
				Requests      []bus.TransferRecord `json:"requests"`
			}{1, render.Each(list.Transfers, bus.TransferOf)}, render.Lines(list.Transfers, "no coordination transfers", bus.Transfer))
		},
	}
	cmd.Flags().BoolVar(&req.AllProjects, "all", false, "every project's")
	return env.CallerFlags(cmd)
}
