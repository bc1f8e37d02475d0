package compat

import (
	"fmt"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/mail"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

func notifyCommand(env *cmdutil.Env) *cobra.Command {
	var o mail.SendOptions
	var session string
	cmd := &cobra.Command{
		Use:     "notify --message TEXT",
		Short:   "Send a message from a script, to a project or one session",
		Example: `  agent-mail notify --project ~/code/app --from ci --message "build 41 passed"`,
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.Body == "" {
				return cmdutil.UsageError(cmd, "--message is required")
			}
			o.KeepRefused = true // the session bus reports a refusal in a receipt
			if err := mail.Complete(env, &o); err != nil {
				return err
			}
			if session != "" {
				o.To = []string{session}
			}
			sent, err := mail.Send(cmd.Context(), env, o)
			if err != nil {
				return err
			}
			if !env.JSON {
				for _, line := range render.Outlooks(sent) {
					fmt.Fprintln(env.Errs, line)
				}
			}
			return env.Print(sent, notified(sent, env.Client.Direct()))
		},
	}
	cmd.Flags().StringVar(&o.Body, "message", "", "the text; - reads stdin")
	cmd.Flags().StringVar(&session, "session", "", "one recipient's name or session id")
	cmd.Flags().Var(env.MessageID(&o.ReplyTo), "reply-to", "answer this message")
	o.DeliveryFlags(cmd)
	return env.CallerFlags(cmd)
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
