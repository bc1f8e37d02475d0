// Package mail has the commands that send and read mail.
// It may import anything but compat and the package above it.
package mail

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// Commands are those of this group.
func Commands(env *cmdutil.Env) []*cobra.Command {
	return []*cobra.Command{
		SendCommand(env), replyCommand(env), inboxCommand(env), markReadCommand(env), ackCommand(env), threadCommand(env),
		searchCommand(env), attachmentCommand(env), waitCommand(env), receiptsCommand(env),
	}
}

// wholeProject reports whether the flags ask for a project's mail, not an agent's.
func wholeProject(env *cmdutil.Env) bool { return env.Project != "" && env.As == "" }

func rows(messages []api.Message, now api.Time, none string) string {
	return render.Lines(messages, none, func(m api.Message) string { return render.Row(m, now) })
}

func inboxCommand(env *cmdutil.Env) *cobra.Command {
	var req api.InboxRequest
	var peek bool
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "Show an agent's mail, or a whole project's",
		Long: "Show the calling agent's newest mail. Outside a session, with --all, or with --project and no --as,\n" +
			"show the whole project's. An agent is no longer reminded of mail that it has been shown.",
		Example: "  agent-mail inbox --as bob --unread",
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			req.Project, req.WholeProject = env.ProjectRef(), req.WholeProject || wholeProject(env)
			if peek && req.MarkRead {
				return cmdutil.UsageError(cmd, "--peek changes nothing, so it cannot go with --mark-read")
			}
			op := api.Fetch
			if peek {
				op = api.Peek
			}
			inbox, err := cmdutil.Ask(cmd.Context(), env, op, req)
			if err != nil {
				return err
			}
			env.NoteProject(inbox.Project)
			if inbox.Remaining > 0 {
				env.Note("%d more unread; raise --limit, or mark these read", inbox.Remaining)
			}
			if inbox.Held > 0 {
				env.Note("%d message(s) held by inbound policy", inbox.Held)
			}
			return env.Print(inbox, rows(inbox.Messages, inbox.Now, "inbox empty"))
		},
	}
	f := cmd.Flags()
	f.BoolVar(&req.Unread, "unread", false, "only unread mail")
	f.IntVar(&req.Limit, "limit", 20, "the most messages to show; 0 is all")
	f.BoolVar(&req.WholeProject, "all", false, "the whole project's mail")
	f.Var(env.MessageID(&req.ID), "id", "one message")
	f.BoolVar(&req.MarkRead, "mark-read", false, "mark what is shown read")
	f.BoolVar(&peek, "peek", false, "look without counting as the agent's having seen it")
	return env.CallerFlags(cmd)
}

func markReadCommand(env *cmdutil.Env) *cobra.Command {
	return markCommand(env, false, &cobra.Command{
		Use:     "mark-read (ID... | --all)",
		Short:   "Mark mail read",
		Long:    "Mark an agent's mail read. Outside a session this marks the project's view, and no agent's own mail.",
		Example: "  agent-mail mark-read --as bob 7 8",
	})
}

func ackCommand(env *cmdutil.Env) *cobra.Command {
	return markCommand(env, true, &cobra.Command{
		Use: "ack (ID... | --all)", Short: "Acknowledge mail, which also marks it read", Example: "  agent-mail ack --as bob 7",
	})
}

func markCommand(env *cmdutil.Env, ack bool, cmd *cobra.Command) *cobra.Command {
	req := api.MarkRequest{Ack: ack}
	var flagged []string
	cmd.Args = cmdutil.Arguments(0, math.MaxInt)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, text := range append(args, flagged...) {
			id, err := api.OfMessage.ID(cmd.Context(), env, text)
			if err != nil {
				return err
			}
			req.IDs = append(req.IDs, id)
		}
		if len(req.IDs) == 0 && !req.All {
			return cmdutil.UsageError(cmd, "give message ids, or --all")
		}
		req.Project, req.WholeProject = env.ProjectRef(), wholeProject(env)
		marked, err := cmdutil.Ask(cmd.Context(), env, api.MarkRead, req)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("marked %d message(s) read", marked.Read)
		if ack {
			text = fmt.Sprintf("acknowledged %d message(s)", marked.Acknowledged)
		}
		if len(marked.Unknown) > 0 {
			missing := fmt.Sprintf("not in this inbox: %s; --as names whose it is", render.IDs(marked.Unknown))
			if ack { // someone is waiting for it; the session bus's mark-read forgives
				return fmt.Errorf("%s; %s", text, missing)
			}
			env.Note("%s", missing)
		}
		return env.Print(marked, text)
	}
	cmd.Flags().StringSliceVar(&flagged, "id", nil, "a message id, in place of the argument")
	cmd.Flags().BoolVar(&req.All, "all", false, "every unread message")
	return env.CallerFlags(cmd)
}

func searchCommand(env *cmdutil.Env) *cobra.Command {
	var req api.SearchRequest
	cmd := &cobra.Command{
		Use:     "search QUERY...",
		Short:   "Search the project's mail, newest first",
		Long:    `Search subjects and bodies. "Phrases", OR, NOT, parentheses, subject:word and a trailing * work; all else is plain text.`,
		Example: `  agent-mail search '"rate limit" OR throttl*'`,
		Args:    cmdutil.Arguments(1, math.MaxInt),
		RunE:    func(cmd *cobra.Command, args []string) error { return Search(cmd.Context(), env, req, args) },
	}
	cmd.Flags().IntVar(&req.Limit, "limit", 20, "the most messages to show; 0 is all")
	cmd.Flags().BoolVar(&req.AllProjects, "all", false, "search every project")
	return env.ProductFlag(env.CallerFlags(cmd))
}

// Search prints the mail that has some words.
func Search(ctx context.Context, env *cmdutil.Env, req api.SearchRequest, words []string) error {
	req.Project, req.Query = env.ProjectRef(), strings.Join(words, " ")
	found, err := cmdutil.Ask(ctx, env, api.Search, req)
	if err != nil {
		return err
	}
	if found.More {
		env.Note("there are older matches; raise --limit")
	}
	return env.Print(found, rows(found.Messages, found.Now, "no mail matches"))
}

func attachmentCommand(env *cmdutil.Env) *cobra.Command {
	return env.CallerFlags(&cobra.Command{
		Use:     "attachment ID [NAME]",
		Short:   "Print a message's attachment",
		Example: "  agent-mail attachment 7 trace.log > trace.log",
		Args:    cmdutil.Arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := api.OfMessage.ID(cmd.Context(), env, args[0])
			if err != nil {
				return err
			}
			file, err := cmdutil.Ask(cmd.Context(), env, api.GetAttachment, api.AttachmentRequest{Message: id, Name: strings.Join(args[1:], "")})
			switch {
			case err != nil:
				return err
			case env.JSON || cmdutil.IsTerminal(env.Out):
				return env.Print(file, render.Line(file.Name)+":"+render.Body("\n"+strings.TrimSuffix(string(file.Data), "\n")))
			}
			_, err = cmdutil.Raw(env.Out).Write(file.Data)
			return err
		},
	})
}

func receiptsCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ReceiptsRequest
	cmd := &cobra.Command{
		Use:     "receipts [ID]",
		Short:   "Show what became of a message, or of the project's recent mail",
		Example: "  agent-mail receipts 7",
		Args:    cmdutil.Arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 {
				if req.ID, err = api.OfMessage.ID(cmd.Context(), env, args[0]); err != nil {
					return err
				}
			}
			req.Project = env.ProjectRef()
			list, err := cmdutil.Ask(cmd.Context(), env, api.Receipts, req)
			if err != nil {
				return err
			}
			lines := []string{render.Lines(list.Receipts, "no delivery receipts", render.Receipt)}
			if len(list.Recipients) > 1 {
				lines = append(lines, render.Progress(list.Recipients)...)
			}
			return env.Print(list, strings.Join(lines, "\n"))
		},
	}
	cmd.Flags().Var(env.MessageID(&req.ID), "id", "one message, in place of the argument")
	cmd.Flags().IntVar(&req.Limit, "limit", 50, "the most receipts to show; 0 is all")
	return env.CallerFlags(cmd)
}
