package compat

import (
	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/watch"
	"agentmail/daemon/api"
	"agentmail/integrations/compat/mailbox"
)

func productInboxCommand(env *cmdutil.Env) *cobra.Command {
	var inbox mailbox.InboxArgs
	cmd := &cobra.Command{
		Use:     "inbox PRODUCT [AGENT]",
		Short:   "List the mail to one name in all its projects, newest first",
		Long:    "List the mail of every agent of that name in the product, by default the calling session's name. Nothing counts as fetched.",
		Example: cmdutil.Example("products inbox shop alice --urgent-only --include-bodies"),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := mailboxClient(cmd.Context(), env)
			if err != nil {
				return err
			}
			if len(args) > 1 {
				inbox.Agent = args[1]
			} else if me, _ := cmdutil.Ask(cmd.Context(), env, api.WhoAmI, api.None{}); me.Agent != nil {
				inbox.Agent = me.Name
			} else {
				return cmdutil.UsageError(cmd, "this shell belongs to no agent; name one after the product")
			}
			page, err := client.ProductInbox(cmd.Context(), env.Product, inbox)
			if err != nil {
				return err
			}
			return env.Print(page, pageText("no mail")(page))
		},
	}
	f := cmd.Flags()
	inbox.Limit = f.Int("limit", 20, "the most messages to show; 0 is all")
	inbox.Bodies = f.Bool("include-bodies", false, "show the text too")
	f.BoolVar(&inbox.UrgentOnly, "urgent-only", false, "only high and urgent mail")
	f.BoolVar(&inbox.UnreadOnly, "unread-only", false, "only mail that is not marked read")
	f.Func("since", "only mail after this `time`, such as 2030-01-31T12:00:00Z", func(text string) (err error) {
		inbox.Since, err = api.ParseTime(text)
		return err
	})
	return watch.OfProduct(env, cmd, 1, 2)
}

func productSummaryCommand(env *cmdutil.Env) *cobra.Command {
	var summary mailbox.SummaryArgs
	cmd := &cobra.Command{
		Use: "summarize-thread PRODUCT THREAD", Short: "Summarize the threads of one name in all its projects",
		Example: cmdutil.Example("products summarize-thread shop bd-123"),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := mailboxClient(cmd.Context(), env)
			if err != nil {
				return err
			}
			summary.Thread = args[1]
			result, err := client.SummarizeProduct(cmd.Context(), env.Product, summary)
			if err != nil {
				return err
			}
			return env.Print(result, summaryText(result))
		},
	}
	cmd.Flags().BoolVar(&summary.Examples, "include-examples", false, "also show a few of its messages")
	cmd.Flags().BoolVar(&summary.LLM, "llm-mode", false, "have the model at llm_url write the summary")
	return watch.OfProduct(env, cmd, 2, 2)
}
