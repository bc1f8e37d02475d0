package compat

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/mailbox"
)

func macroCommands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{startSessionCommand(env), prepareThreadCommand(env), reservationCycleCommand(env), handshakeCommand(env)}
}

// joinFlags are those of the macros that register an agent.
func joinFlags(env *cmdutil.Env, cmd *cobra.Command, args *mailbox.JoinArgs) {
	f := cmd.Flags()
	f.StringVarP(&env.As, "agent", "a", "", "the name to take, also spelled --name (default: the calling session's, or a new one)")
	f.StringVar(&args.Program, "program", "", "the harness that the agent runs in")
	f.StringVar(&args.Model, "model", "", "its model")
	f.StringVar(&args.Task, "task", "", "what it is working on")
	args.InboxLimit = f.Int("inbox-limit", 10, "show at most this many messages")
}

func joinedText(joined mailbox.Joined, between string, mail mailbox.Mail) string {
	text := render.Line(fmt.Sprintf("you are %s in %s", joined.AgentName, joined.Project.HumanKey)) + "\n" + between + "\n" + render.Lines(
		mail.Inbox,
		"no mail",
		messageRow,
	)
	if mail.MoreMail {
		text += "\nthere is more; raise --inbox-limit"
	}
	return text
}

func startSessionCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.StartArgs
	cmd := &cobra.Command{
		Use: "start-session [PROJECT]", Short: "Register an agent, reserve files for it and show its mail", Args: positions(&env.Project),
		Example: cmdutil.Example(`macros start-session --project ~/code/app --program codex-cli --model gpt-5 --task "Auth refactor" --reserve 'src/auth/**'`),
	}
	joinFlags(env, cmd, &args.JoinArgs)
	f := cmd.Flags()
	f.StringArrayVar(&args.Paths, "path", nil, "a file, directory or glob to reserve, also spelled --reserve; may be repeated")
	f.StringVar(&args.Reason, "reason", "", "why (default: the task)")
	f.Var((*cmdutil.SpanFlag)(&args.TTL), "ttl", "for how long (default 1h)")
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Started, error) {
		args.HumanKey, args.Agent = env.Project, env.As
		started, err := client.StartSession(ctx, args)
		rememberName(started.Joined)
		return started, err
	}, func(s mailbox.Started) string { return joinedText(s.Joined, reservedText(s.Reservations), s.Mail) })
}

func prepareThreadCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.PrepareArgs
	cmd := &cobra.Command{
		Use: "prepare-thread --thread ID", Short: "Register an agent, and show it a thread in brief and its mail", Args: cmdutil.RequireFlags("thread"),
		Example: cmdutil.Example("macros prepare-thread --thread-id bd-123 --program codex-cli --model gpt-5"),
	}
	joinFlags(env, cmd, &args.JoinArgs)
	f := cmd.Flags()
	f.StringVar(&args.Thread, "thread", "", "the thread, also spelled --thread-id")
	f.BoolVar(&args.Examples, "include-examples", false, "also show a few of its messages")
	f.BoolVar(&args.LLM, "llm-mode", false, "have the model at llm_url write the summary")
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Prepared, error) {
		args.Project, args.Agent = env.Project, env.As
		prepared, err := client.PrepareThread(ctx, args)
		rememberName(prepared.Joined)
		return prepared, err
	}, func(p mailbox.Prepared) string { return joinedText(p.Joined, summaryText(p.Thread), p.Mail) })
}

func summaryText(s mailbox.Summarized) string {
	lines := []string{render.Line(fmt.Sprintf("thread %s: %s, summarized by %s", s.Thread, render.Count(s.Summary.Messages, "message"), s.Method))}
	add := func(label string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				lines = append(lines, "  "+label+": "+render.Line(text))
			}
		}
	}
	add("note", s.Note)
	add("participants", strings.Join(s.Summary.Participants, ", "))
	add("point", s.Summary.KeyPoints...)
	add("to do", s.Summary.ActionItems...)
	for _, m := range s.Examples {
		lines = append(lines, "  example: "+messageRow(m))
	}
	return strings.Join(lines, "\n")
}

func reservationCycleCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.CycleArgs
	cmd := &cobra.Command{
		Use: "file-reservation-cycle", Short: "Reserve files and, with --auto-release, release them at once",
		Example: cmdutil.Example("macros file-reservation-cycle --agent GreenCastle --path 'src/auth/**' --auto-release"),
	}
	cmd.Flags().BoolVar(&args.AutoRelease, "auto-release", false, "release them again, which leaves only the report of conflicts")
	return reservingCommand(env, cmd, &args.ReserveArgs, func(ctx context.Context, client mailbox.Client) (mailbox.Cycled, mailbox.Reserved, error) {
		cycled, err := client.ReservationCycle(ctx, args)
		return cycled, cycled.Reservations, err
	}, func(c mailbox.Cycled) string {
		if c.Released == nil {
			return reservedText(c.Reservations)
		}
		return reservedText(c.Reservations) + "\n" + reservationLines("released", c.Released.Reservations)
	})
}

func handshakeCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.HandshakeArgs
	cmd := &cobra.Command{
		Use:   "contact-handshake --to AGENT",
		Short: "Request contact with an agent, and optionally approve it and send a first message", Args: cmdutil.RequireFlags("to"),
		Example: cmdutil.Example(`macros contact-handshake --from GreenCastle --to BlueLake --auto-accept --welcome-body "Shall we agree on the API?"`),
	}
	agentFlag(env, cmd)
	f := cmd.Flags()
	f.StringVar(&args.Target, "to", "", "the agent to ask, also spelled --target")
	f.StringVar(&args.ToProject, "to-project", "", "its project, if that is another")
	f.StringVar(&args.Reason, "reason", "", "what to tell it")
	f.Var((*cmdutil.SpanFlag)(&args.TTL), "ttl", "how long the answer holds (default 7d)")
	f.BoolVar(&args.AutoAccept, "auto-accept", false, "approve the request on its behalf")
	f.StringVar(&args.Subject, "subject", "", "the subject of a first message, also spelled --welcome-subject")
	f.StringVar(&args.Body, "body", "", "its text, also spelled --welcome-body")
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Handshake, error) {
		args.Project, args.Requester = env.Project, env.As
		return client.Handshake(ctx, args)
	}, func(h mailbox.Handshake) string {
		contact := cmp.Or(h.Response, &h.Request)
		text := render.Line(fmt.Sprintf("%s → %s: %s", contact.From, contact.To, contact.Status))
		if h.Welcome != nil {
			text += "\n" + sentText(*h.Welcome)
		}
		return text
	})
}
