package mail

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/resolve"
)

// SendOptions are the flags of every command that sends.
type SendOptions struct {
	api.SendRequest
	ttl    cmdutil.DurationFlag
	attach []string
}

func (o *SendOptions) DeliveryFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.Subject, "subject", "", "a one-line subject")
	f.StringVar((*string)(&o.Importance), "importance", "", "low, normal (default), high or urgent")
	f.Var(&o.ttl, "ttl", "expire the message if it is still unread after this time")
	f.StringVar(&o.IdempotencyKey, "idempotency-key", "", "store one message, however often you send with this key")
	f.StringVar(&o.From, "from", "", "send under a label, shown as unverified")
	f.BoolVar(&o.NoSlack, "no-slack", false, "keep the message out of any Slack echo")
}

func (o *SendOptions) flags(env *cmdutil.Env, cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&o.To, "to", nil, "recipients; repeat the flag or separate with commas")
	f.StringSliceVar(&o.CC, "cc", nil, "recipients of a copy")
	f.StringSliceVar(&o.BCC, "bcc", nil, "recipients whom the others do not see")
	f.StringVar(&o.Thread, "thread", "", "a thread's name, or the id of a message in it")
	f.Var(env.MessageID(&o.Replaces), "replaces", "withdraw this earlier message of yours, where it is unread")
	o.ContentFlags(cmd)
}

// ContentFlags are all but those that say where a message goes.
func (o *SendOptions) ContentFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&o.Body, "body", "", "the text, in place of the argument; - reads stdin")
	f.StringVar(&o.Type, "type", "", "a word for the kind of message, such as task")
	f.BoolVar(&o.AckRequired, "ack", false, "ask for an acknowledgement")
	f.StringArrayVar(&o.attach, "attach", nil, "attach a file from this checkout; may be repeated")
	o.DeliveryFlags(cmd)
}

// SendCommand sends a message.
func SendCommand(env *cmdutil.Env) *cobra.Command {
	var o SendOptions
	cmd := &cobra.Command{
		Use:   "send [TEXT | -]",
		Short: "Send a message, or with no --to a broadcast to the project",
		Example: `  agent-mail send --to "Quiet Lantern" "the schema is frozen"
  git diff | agent-mail send --to bob --subject "please review" -`,
		Args: cmdutil.Arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return SendText(env, cmd, o, args) },
	}
	o.flags(env, cmd)
	cmd.Flags().Var(env.MessageID(&o.ReplyTo), "reply-to", "answer this message")
	return env.CallerFlags(cmd)
}

func replyCommand(env *cmdutil.Env) *cobra.Command {
	var o SendOptions
	cmd := &cobra.Command{
		Use:     "reply ID [TEXT | -]",
		Short:   "Answer a message, in its thread",
		Example: `  agent-mail reply 7 "done"`,
		Args:    cmdutil.Arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.ReplyTo, err = api.OfMessage.ID(cmd.Context(), env, args[0]); err != nil {
				return err
			}
			return SendText(env, cmd, o, args[1:])
		},
	}
	o.flags(env, cmd)
	return env.CallerFlags(cmd)
}

// SendText sends the text of an argument or of --body, and prints who has it.
func SendText(env *cmdutil.Env, cmd *cobra.Command, o SendOptions, text []string) error {
	// An unset shell variable must not turn direct mail into a broadcast.
	copied := cmd.Flags().Changed("cc") || cmd.Flags().Changed("bcc")
	if copied && len(o.To)+len(o.CC)+len(o.BCC) == 0 && o.ReplyTo == 0 && o.Replaces == 0 {
		return cmdutil.UsageError(cmd, "--cc and --bcc name nobody, so this would be a broadcast; name a recipient, or leave them out")
	}
	if len(text) > 0 {
		if o.Body != "" {
			return cmdutil.UsageError(cmd, "give the text as an argument or with --body, not both")
		}
		o.Body = text[0]
	}
	if err := Complete(env, &o); err != nil {
		return err
	}
	sent, err := Send(cmd.Context(), env, o)
	if err != nil {
		return err
	}
	return env.Print(sent, render.Sent(sent))
}

// Send sends a message whose options are complete.
func Send(ctx context.Context, env *cmdutil.Env, o SendOptions) (api.Sent, error) {
	sent, err := cmdutil.Ask(ctx, env, api.Send, o.SendRequest)
	if err == nil && sent.Broadcast {
		env.NoteProject(sent.Project)
	}
	return sent, err
}

// Complete reads whatever the flags only point to.
func Complete(env *cmdutil.Env, o *SendOptions) error {
	o.Project, o.TTL = env.ProjectRef(), o.ttl.Value
	if o.Body == "-" {
		body, err := env.StdinText(api.MaxBody)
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
