package compat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/mailbox"
)

func reservationCommands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{
		reservationListCommand(env, "list", "List a project's reservations, and the newest of those that have ended"),
		reservationListCommand(env, "active", "List the reservations that are in force"),
		reservationListCommand(env, "soon", "List the reservations that are about to expire"),
		reserveCommand(env), renewReservationsCommand(env), releaseReservationsCommand(env),
	}
}

func reservationLine(r mailbox.Reservation) string {
	line := fmt.Sprintf("%d %s %s", r.ID, r.Agent, r.Pattern)
	if !r.Exclusive {
		line += " [shared]"
	}
	if r.Contested {
		line += " [contested]"
	}
	if r.Released != 0 {
		line += " [ended " + r.Released.String() + "]"
	} else if r.Expires != nil {
		line += " [until " + r.Expires.String() + "]"
	}
	if r.Reason != "" {
		line += fmt.Sprintf(" [reason %q]", r.Reason)
	}
	return render.Line(line)
}

func reservationLines(verb string, all []mailbox.Reservation) string {
	return render.Lines(all, verb+" nothing", func(r mailbox.Reservation) string { return verb + " " + reservationLine(r) })
}

func reservedText(r mailbox.Reserved) string {
	text := reservationLines("reserved", r.Granted)
	for _, conflict := range r.Conflicts {
		for _, detail := range conflict.Details {
			text += "\nconflict: " + render.Line(detail)
		}
	}
	return text
}

func reservationListCommand(env *cmdutil.Env, name, short string) *cobra.Command {
	activeOnly, minutes, limit := name != "list", uint32(30), uint32(0)
	cmd := &cobra.Command{
		Use:     name + " [PROJECT]",
		Short:   short,
		Example: cmdutil.Example("file_reservations " + name + " ~/code/app"),
		Args:    positions(&env.Project),
	}
	cmd.Flags().Uint32Var(&limit, "limit", 0, "only the newest this many")
	switch name {
	case "list":
		cmd.Flags().BoolVar(&activeOnly, "active-only", false, "leave out those that have ended")
	case "soon":
		cmd.Flags().Uint32Var(&minutes, "minutes", minutes, "only those that expire within this many minutes")
	}
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) ([]mailbox.Reservation, error) {
		all, err := client.Reservations(ctx, byFlags(env).In, activeOnly)
		if name == "soon" {
			by := minutesFromNow(int64(minutes))
			all = slices.DeleteFunc(all, func(r mailbox.Reservation) bool { return r.Expires == nil || *r.Expires > by })
		}
		return all[max(0, len(all)-cmp.Or(int(limit), len(all))):], err
	}, func(all []mailbox.Reservation) string { return render.Lines(all, "no reservations", reservationLine) })
}

// takesPaths makes a command take PROJECT AGENT PATH..., or only the paths after --agent.
func takesPaths(env *cmdutil.Env, cmd *cobra.Command, paths *[]string) {
	agentFlag(env, cmd)
	cmd.Use += " [PROJECT AGENT] [PATH...]"
	cmd.Long = cmd.Short + ".\nWith --agent every argument is a path, and with --project alone the first is the agent."
	cmd.Flags().StringArrayVar(paths, "path", nil, "a file, directory or glob, in place of an argument; may be repeated")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		leading := 2
		if env.As != "" {
			leading = 0
		} else if env.Project != "" {
			leading = 1
		}
		leading = min(leading, len(args))
		*paths = append(*paths, args[leading:]...)
		return positions(&env.Project, &env.As)(cmd, args[:leading])
	}
}

// reservingCommand is [mailboxCommand] for a call that reserves, and fails after
// printing the result if that has a conflict.
func reservingCommand[Result any](env *cmdutil.Env, cmd *cobra.Command, args *mailbox.ReserveArgs,
	call func(context.Context, mailbox.Client) (Result, mailbox.Reserved, error), text func(Result) string,
) *cobra.Command {
	takesPaths(env, cmd, &args.Paths)
	f := cmd.Flags()
	f.Var((*cmdutil.SpanFlag)(&args.TTL), "ttl", "how long it lasts, also spelled --ttl-seconds (default 1h)")
	f.StringVar(&args.Reason, "reason", "", "what to tell those who meet it")
	exclusive, shared := f.Bool("exclusive", true, "keep others from editing"), f.Bool("shared", false, "the same as --exclusive=false")
	var holders []string
	cmd.PostRunE = func(*cobra.Command, []string) error {
		slices.Sort(holders)
		if len(holders) > 0 {
			return fmt.Errorf("%s reserved some of that first; do not edit it until you have agreed, or they have let go",
				strings.Join(slices.Compact(holders), ", "))
		}
		return nil
	}
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (result Result, err error) {
		args.By, args.Exclusive = byFlags(env), new(*exclusive && !*shared)
		if len(args.Paths) == 0 {
			return result, cmdutil.UsageError(cmd, "give a path after the project and the agent, or with --path")
		}
		result, reserved, err := call(ctx, client)
		for _, conflict := range reserved.Conflicts {
			holders = append(holders, conflict.Holders...)
		}
		return result, err
	}, text)
}

func reserveCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.ReserveArgs
	cmd := &cobra.Command{
		Use: "reserve", Short: "Reserve files, and exit 1 if another agent got there first",
		Example: cmdutil.Example("file_reservations reserve ~/code/app GreenCastle 'src/auth/**' --ttl 3600 --reason bd-123"),
	}
	return reservingCommand(env, cmd, &args, func(ctx context.Context, client mailbox.Client) (_, _ mailbox.Reserved, _ error) {
		reserved, err := client.Reserve(ctx, args)
		return reserved, reserved, err
	}, reservedText)
}

// selectingCommand makes a command that works on an agent's reservations: those given, or else all.
func selectingCommand(env *cmdutil.Env, name, short string, args *mailbox.WhichArgs) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name,
		Short:   short + ": those given, or else all",
		Example: cmdutil.Example("file_reservations " + name + " ~/code/app GreenCastle"),
	}
	takesPaths(env, cmd, &args.Paths)
	cmd.Flags().Func("id", "reservations' `ids`; repeat the flag or separate with commas", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			id, err := api.OfClaim.ID(context.Background(), env, text)
			if err != nil {
				return err
			}
			args.IDs = append(args.IDs, id)
		}
		return nil
	})
	return cmd
}

func renewReservationsCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.RenewArgs
	cmd := selectingCommand(env, "renew", "Extend an agent's reservations", &args.WhichArgs)
	cmd.Flags().Var((*cmdutil.SpanFlag)(&args.Extend), "extend", "by how much, also spelled --extend-seconds (default 30m)")
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Renewed, error) {
		args.By = byFlags(env)
		return client.Renew(ctx, args)
	}, func(r mailbox.Renewed) string { return reservationLines("renewed", r.Reservations) })
}

func releaseReservationsCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.WhichArgs
	return mailboxCommand(
		env,
		selectingCommand(env, "release", "Release an agent's reservations", &args),
		func(ctx context.Context, client mailbox.Client) (mailbox.Released, error) {
			args.By = byFlags(env)
			return client.Release(ctx, args)
		},
		func(r mailbox.Released) string { return reservationLines("released", r.Reservations) },
	)
}
