package compat

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/mail"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/mcp/tool"
)

func mailboxMailCommands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{
		mailSendCommand(env), mailReplyCommand(env), mailInboxCommand(env),
		mailMarkCommand(env, "read", "Mark a message as read", "read", mailbox.Client.MarkRead),
		mailMarkCommand(env, "ack", "Acknowledge a message, which also marks it as read", "acknowledged", mailbox.Client.Acknowledge),
		mailSearchCommand(env),
	}
}

// messageRow writes a message as 'agent-mail inbox' does.
func messageRow(m mailbox.Message) string {
	row := api.Message{
		ID: m.ID, Time: m.Created, From: m.From, Unverified: m.Unverified, To: m.To, CC: m.CC, Thread: m.Thread, Subject: m.Subject, ReplyTo: m.ReplyTo,
		Importance: m.Importance, AckRequired: m.AckRequired, Read: m.Read != nil, Acknowledged: m.Acked != nil, Attachments: m.Attachments,
	}
	if m.Body == nil {
		return strings.TrimSuffix(render.Row(row, m.Created), ": ")
	}
	row.Body = *m.Body
	return render.Row(row, m.Created)
}

func pageText(none string) func(mailbox.Page) string {
	return func(page mailbox.Page) string {
		text := render.Lines(page.Messages, none, messageRow)
		if page.More {
			text += "\nthere is more; raise --limit"
		}
		if page.Held > 0 {
			text += "\n" + render.Count(page.Held, "message") + " held back by a policy"
		}
		return text
	}
}

func sentText(sent mailbox.Sent) string {
	text := fmt.Sprintf("sent %d in thread %s", sent.ID, render.Line(sent.Thread))
	if sent.Duplicate {
		text = fmt.Sprintf("already sent as %d; no second copy was stored", sent.ID)
	}
	for _, delivery := range sent.Deliveries {
		text += "\n  " + render.Line(delivery.Agent+": "+delivery.Outlook)
	}
	return text
}

// sendingCommand completes mail send and mail reply.
func sendingCommand(env *cmdutil.Env, cmd *cobra.Command, args *mailbox.SendArgs,
	send func(context.Context, mailbox.Client) (mailbox.Sent, error)) *cobra.Command {
	agentFlag(env, cmd)
	cmd.Flag("agent").Usage = "the sender, also spelled --from (default: the calling session)"
	f := cmd.Flags()
	f.StringSliceVarP(&args.To, "to", "t", nil, "recipients; repeat the flag or separate with commas")
	f.StringSliceVar(&args.CC, "cc", nil, "recipients of a copy")
	f.StringSliceVar(&args.BCC, "bcc", nil, "recipients whom the others do not see")
	f.StringVarP(&args.Subject, "subject", "s", "", "a one-line subject")
	f.StringVarP(&args.Body, "body", "b", "", "the text, in place of the argument; - reads stdin")
	f.StringVar((*string)(&args.Importance), "importance", "", "low, normal (default), high or urgent")
	f.BoolVar(&args.AckRequired, "ack-required", false, "ask for an acknowledgement")
	f.StringArrayVar(&args.AttachmentPaths, "attach", nil, "attach a file from the checkout; may be repeated")
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Sent, error) {
		text := mail.SendOptions{SendRequest: api.SendRequest{Body: args.Body}}
		if err := mail.Complete(env, &text); err != nil {
			return mailbox.Sent{}, err
		}
		args.Project, args.Sender, args.Body = env.Project, env.As, text.Body
		return send(ctx, client)
	}, sentText)
}

func mailSendCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.SendArgs
	cmd := &cobra.Command{
		Use: "send [TEXT | -]", Short: "Send a message; --to broadcast reaches the whole project", Args: positions(&args.Body),
		Example: cmdutil.Example(`mail send --project ~/code/app --from GreenCastle --to BlueLake --subject "Review" --body "Ready" --thread-id bd-123`),
	}
	cmd.Flags().StringVar(&args.Thread, "thread", "", "a thread's name, also spelled --thread-id")
	return sendingCommand(env, cmd, &args, func(ctx context.Context, client mailbox.Client) (mailbox.Sent, error) {
		if len(args.To)+len(args.CC)+len(args.BCC) == 0 {
			return mailbox.Sent{}, cmdutil.UsageError(cmd, "name a recipient with --to, or reach the whole project with --to broadcast")
		}
		return client.Send(ctx, args)
	})
}

// takesMessage makes a command need an id, from --id or else from where parse looks for it.
func takesMessage(env *cmdutil.Env, cmd *cobra.Command, id *int64, parse func(typed *string, args []string) cobra.PositionalArgs) {
	typed := cmd.Flags().String("id", "", "the message, in place of the argument; also spelled --message-id")
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		if err := parse(typed, args)(cmd, args); err != nil {
			return err
		}
		if *typed == "" {
			return cmdutil.UsageError(cmd, "give a message's id")
		}
		*id, err = api.OfMessage.ID(context.Background(), env, *typed)
		return err
	}
}

func mailReplyCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.SendArgs
	var reply mailbox.ReplyArgs
	cmd := &cobra.Command{
		Use:     "reply ID [TEXT | -]",
		Short:   "Answer a message, in its thread",
		Example: cmdutil.Example(`mail reply 7 --from BlueLake --body "Approved"`),
	}
	takesMessage(env, cmd, &reply.Parent, func(id *string, _ []string) cobra.PositionalArgs { return positions(id, &args.Body) })
	cmd.Flags().StringVar(&reply.SubjectPrefix, "subject-prefix", "", "what to put before the parent's subject")
	return sendingCommand(env, cmd, &args, func(ctx context.Context, client mailbox.Client) (mailbox.Sent, error) {
		reply.Envelope, reply.To, reply.Subject, reply.Body = args.Envelope, args.To, args.Subject, args.Body
		return client.Reply(ctx, reply)
	})
}

func mailInboxCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.InboxArgs
	cmd := &cobra.Command{
		Use: "inbox [PROJECT [AGENT]]", Short: "Show an agent's newest mail", Args: positions(&env.Project, &env.As),
		Example: cmdutil.Example("mail inbox --project ~/code/app --agent BlueLake --urgent-only"),
	}
	agentFlag(env, cmd)
	f := cmd.Flags()
	args.Limit = f.Int("limit", tool.DefaultLimit, "show at most this many messages")
	args.Bodies = f.Bool("include-bodies", true, "show the text; =false lists without counting as fetched")
	f.BoolVar(&args.UrgentOnly, "urgent-only", false, "only high and urgent mail")
	f.BoolVar(&args.UnreadOnly, "unread-only", false, "only mail that is not marked read")
	f.Func("since", "only mail after this `time`, such as 2030-01-31T12:00:00Z", func(text string) (err error) {
		args.Since, err = api.ParseTime(text)
		return err
	})
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Page, error) {
		args.By = byFlags(env)
		return client.FetchInbox(ctx, args)
	}, pageText("no mail"))
}

func mailMarkCommand(env *cmdutil.Env, name, short, done string,
	mark func(mailbox.Client, context.Context, mailbox.MarkArgs) (mailbox.Marked, error)) *cobra.Command {
	var id int64
	cmd := &cobra.Command{Use: name + " [PROJECT AGENT] ID", Short: short, Example: cmdutil.Example("mail " + name + " 7 --agent BlueLake")}
	takesMessage(env, cmd, &id, func(id *string, args []string) cobra.PositionalArgs {
		if len(args) == 1 {
			return positions(id)
		}
		return positions(&env.Project, &env.As, id)
	})
	agentFlag(env, cmd)
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Marked, error) {
		return mark(client, ctx, mailbox.MarkArgs{By: byFlags(env), ID: id})
	}, func(m mailbox.Marked) string { return fmt.Sprintf("message %d is %s", m.ID, done) })
}

func mailSearchCommand(env *cmdutil.Env) *cobra.Command {
	var args mailbox.SearchArgs
	cmd := &cobra.Command{
		Use: "search [PROJECT] QUERY", Short: "Search a project's mail", Example: cmdutil.Example(`mail search '"auth module" AND error' --limit 5`),
		Args: func(cmd *cobra.Command, typed []string) error {
			if len(typed) == 1 && args.Query == "" {
				return positions(&args.Query)(cmd, typed)
			}
			return positions(&env.Project, &args.Query)(cmd, typed)
		},
	}
	cmd.Flags().StringVarP(&args.Query, "query", "q", "", "what to look for, in place of the argument")
	args.Limit = cmd.Flags().Int("limit", tool.DefaultLimit, "show at most this many messages")
	return mailboxCommand(env, cmd, func(ctx context.Context, client mailbox.Client) (mailbox.Page, error) {
		args.Project = env.Project
		if args.Query == "" {
			return mailbox.Page{}, cmdutil.UsageError(cmd, "give the words to look for")
		}
		return client.Search(ctx, args)
	}, pageText("nothing found"))
}
