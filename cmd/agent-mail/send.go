package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/resolve"
)

// sendOptions are the flags of every command that sends.
type sendOptions struct {
	api.SendRequest
	ttl    durationFlag
	attach []string
}

func (o *sendOptions) deliveryFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.Subject, "subject", "", "a one-line subject")
	f.StringVar((*string)(&o.Importance), "importance", "", "low, normal (default), high or urgent")
	f.Var(&o.ttl, "ttl", "expire the message if it is still unread after this time")
	f.StringVar(&o.IdempotencyKey, "idempotency-key", "", "store one message, however often you send with this key")
	f.StringVar(&o.From, "from", "", "send under a label, shown as unverified")
	f.BoolVar(&o.NoSlack, "no-slack", false, "keep the message out of any Slack echo")
}

func (o *sendOptions) flags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&o.To, "to", nil, "recipients; repeat the flag or separate with commas")
	f.StringSliceVar(&o.CC, "cc", nil, "recipients of a copy")
	f.StringSliceVar(&o.BCC, "bcc", nil, "recipients whom the others do not see")
	f.StringVar(&o.Thread, "thread", "", "a thread's name, or the id of a message in it")
	f.Var((*idFlag)(&o.Replaces), "replaces", "withdraw this earlier message of yours, where it is unread")
	o.contentFlags(cmd)
}

// contentFlags are all but those that say where a message goes.
func (o *sendOptions) contentFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.Body, "body", "", "the text, in place of the argument; - reads stdin")
	f.StringVar(&o.Type, "type", "", "a word for the kind of message, such as task")
	f.BoolVar(&o.AckRequired, "ack", false, "ask for an acknowledgement")
	f.StringArrayVar(&o.attach, "attach", nil, "attach a file from this checkout; may be repeated")
	o.deliveryFlags(cmd)
}

func (a *app) sendCommand() *cobra.Command {
	var o sendOptions
	cmd := &cobra.Command{
		Use:   "send [TEXT | -]",
		Short: "Send a message, or with no --to a broadcast to the project",
		Example: `  agent-mail send --to "Quiet Lantern" "the schema is frozen"
  git diff | agent-mail send --to bob --subject "please review" -`,
		Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return a.sendText(cmd, o, args) },
	}
	o.flags(cmd)
	cmd.Flags().Var((*idFlag)(&o.ReplyTo), "reply-to", "answer this message")
	return a.callerFlags(cmd)
}

func (a *app) replyCommand() *cobra.Command {
	var o sendOptions
	cmd := &cobra.Command{
		Use:     "reply ID [TEXT | -]",
		Short:   "Answer a message, in its thread",
		Example: `  agent-mail reply 7 "done"`,
		Args:    arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.ReplyTo, err = api.ParseID(args[0]); err != nil {
				return err
			}
			return a.sendText(cmd, o, args[1:])
		},
	}
	o.flags(cmd)
	return a.callerFlags(cmd)
}

func (a *app) sendText(cmd *cobra.Command, o sendOptions, text []string) error {
	// An unset shell variable must not turn direct mail into a broadcast.
	copied := cmd.Flags().Changed("cc") || cmd.Flags().Changed("bcc")
	if copied && len(o.To)+len(o.CC)+len(o.BCC) == 0 && o.ReplyTo == 0 && o.Replaces == 0 {
		return usageError(cmd, "--cc and --bcc name nobody, so this would be a broadcast; name a recipient, or leave them out")
	}
	if len(text) > 0 {
		if o.Body != "" {
			return usageError(cmd, "give the text as an argument or with --body, not both")
		}
		o.Body = text[0]
	}
	if err := a.complete(&o); err != nil {
		return err
	}
	sent, err := a.send(cmd.Context(), o)
	if err != nil {
		return err
	}
	return a.print(sent, render.Sent(sent))
}

func (a *app) send(ctx context.Context, o sendOptions) (api.Sent, error) {
	sent, err := ask(ctx, a, api.Send, o.SendRequest)
	if err == nil && sent.Broadcast {
		a.noteProject(sent.Project)
	}
	return sent, err
}

// complete reads whatever the flags only point to.
func (a *app) complete(o *sendOptions) error {
	o.Project, o.TTL = a.projectRef(), o.ttl.value
	if o.Body == "-" {
		body, err := a.stdinText(api.MaxBody)
		if err != nil {
			return err
		}
		o.Body = body
	}
	if len(o.attach) > api.MaxAttachments {
		return fmt.Errorf("there are %d attachments and the limit is %d; split the message", len(o.attach), api.MaxAttachments)
	}
	for _, path := range o.attach {
		file, err := resolve.Site{Place: resolve.Here("."), Dir: "."}.Attachment(path)
		if err != nil {
			return err
		}
		o.Attachments = append(o.Attachments, file)
	}
	return nil
}

func (a *app) notifyCommand() *cobra.Command {
	var o sendOptions
	var session string
	cmd := &cobra.Command{
		Use:     "notify --message TEXT",
		Short:   "Send a message from a script, to a project or one session",
		Example: `  agent-mail notify --project ~/code/app --from ci --message "build 41 passed"`,
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.Body == "" {
				return usageError(cmd, "--message is required")
			}
			o.KeepRefused = true // the session bus reports a refusal in a receipt
			if err := a.complete(&o); err != nil {
				return err
			}
			if session != "" {
				o.To = []string{session}
			}
			sent, err := a.send(cmd.Context(), o)
			if err != nil {
				return err
			}
			if !a.json {
				for _, line := range render.Outlooks(sent) {
					fmt.Fprintln(a.errs, line)
				}
			}
			return a.print(sent, notified(sent, a.client.Direct()))
		},
	}
	cmd.Flags().StringVar(&o.Body, "message", "", "the text; - reads stdin")
	cmd.Flags().StringVar(&session, "session", "", "one recipient's name or session id")
	cmd.Flags().Var((*idFlag)(&o.ReplyTo), "reply-to", "answer this message")
	o.deliveryFlags(cmd)
	return a.callerFlags(cmd)
}

// notified is the session bus's line for a send, which scripts match.
func notified(sent api.Sent, direct bool) string {
	switch {
	case sent.Duplicate != "":
		return fmt.Sprintf("already sent as %d; no second copy was stored", sent.ID)
	case direct:
		return fmt.Sprintf("daemon unreachable; spooled %d directly (no Slack echo)", sent.ID)
	}
	return fmt.Sprintf("spooled %d via daemon", sent.ID)
}
