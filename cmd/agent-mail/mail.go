package main

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

func (a *app) mailCommands() []*cobra.Command {
	return []*cobra.Command{
		a.sendCommand(), a.replyCommand(), a.inboxCommand(), a.markReadCommand(), a.ackCommand(), a.threadCommand(),
		a.searchCommand(), a.attachmentCommand(), a.waitCommand(), a.receiptsCommand(), a.notifyCommand(),
	}
}

// wholeProject reports whether the flags ask for a project's mail, not an agent's.
func (a *app) wholeProject() bool { return a.project != "" && a.as == "" }

func rows(messages []api.Message, now api.Time, none string) string {
	return render.Lines(messages, none, func(m api.Message) string { return render.Row(m, now) })
}

func (a *app) inboxCommand() *cobra.Command {
	var req api.InboxRequest
	var peek bool
	cmd := &cobra.Command{
		Use:   "inbox",
		Short: "Show an agent's mail, or a whole project's",
		Long: "Show the calling agent's newest mail. Outside a session, with --all, or with --project and no --as,\n" +
			"show the whole project's. An agent is no longer reminded of mail that it has been shown.",
		Example: "  agent-mail inbox --as bob --unread",
		Args:    noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			req.Project, req.WholeProject = a.projectRef(), req.WholeProject || a.wholeProject()
			if peek && req.MarkRead {
				return usageError(cmd, "--peek changes nothing, so it cannot go with --mark-read")
			}
			op := api.Fetch
			if peek {
				op = api.Peek
			}
			inbox, err := ask(cmd.Context(), a, op, req)
			if err != nil {
				return err
			}
			a.noteProject(inbox.Project)
			if inbox.Remaining > 0 {
				a.note("%d more unread; raise --limit, or mark these read", inbox.Remaining)
			}
			if inbox.Held > 0 {
				a.note("%d message(s) held by inbound policy", inbox.Held)
			}
			return a.print(inbox, rows(inbox.Messages, inbox.Now, "inbox empty"))
		},
	}
	f := cmd.Flags()
	f.BoolVar(&req.Unread, "unread", false, "only unread mail")
	f.IntVar(&req.Limit, "limit", 20, "the most messages to show; 0 is all")
	f.BoolVar(&req.WholeProject, "all", false, "the whole project's mail")
	f.Var((*idFlag)(&req.ID), "id", "one message")
	f.BoolVar(&req.MarkRead, "mark-read", false, "mark what is shown read")
	f.BoolVar(&peek, "peek", false, "look without counting as the agent's having seen it")
	return a.callerFlags(cmd)
}

func (a *app) markReadCommand() *cobra.Command {
	return a.markCommand(false, &cobra.Command{
		Use:     "mark-read (ID... | --all)",
		Short:   "Mark mail read",
		Long:    "Mark an agent's mail read. Outside a session this marks the project's view, and no agent's own mail.",
		Example: "  agent-mail mark-read --as bob 7 8",
	})
}

func (a *app) ackCommand() *cobra.Command {
	return a.markCommand(true, &cobra.Command{
		Use: "ack (ID... | --all)", Short: "Acknowledge mail, which also marks it read", Example: "  agent-mail ack --as bob 7",
	})
}

func (a *app) markCommand(ack bool, cmd *cobra.Command) *cobra.Command {
	req := api.MarkRequest{Ack: ack}
	var flagged []string
	cmd.Args = arguments(0, math.MaxInt)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for _, text := range append(args, flagged...) {
			id, err := api.ParseID(text)
			if err != nil {
				return err
			}
			req.IDs = append(req.IDs, id)
		}
		if len(req.IDs) == 0 && !req.All {
			return usageError(cmd, "give message ids, or --all")
		}
		req.Project, req.WholeProject = a.projectRef(), a.wholeProject()
		marked, err := ask(cmd.Context(), a, api.MarkRead, req)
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
			a.note("%s", missing)
		}
		return a.print(marked, text)
	}
	cmd.Flags().StringSliceVar(&flagged, "id", nil, "a message id, in place of the argument")
	cmd.Flags().BoolVar(&req.All, "all", false, "every unread message")
	return a.callerFlags(cmd)
}

func (a *app) searchCommand() *cobra.Command {
	var req api.SearchRequest
	cmd := &cobra.Command{
		Use:     "search QUERY...",
		Short:   "Search the project's mail, newest first",
		Long:    `Search subjects and bodies. "Phrases", OR, NOT, parentheses, subject:word and a trailing * work; all else is plain text.`,
		Example: `  agent-mail search '"rate limit" OR throttl*'`,
		Args:    arguments(1, math.MaxInt),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.search(cmd.Context(), req, args) },
	}
	cmd.Flags().IntVar(&req.Limit, "limit", 20, "the most messages to show; 0 is all")
	cmd.Flags().BoolVar(&req.AllProjects, "all", false, "search every project")
	return a.productFlag(a.callerFlags(cmd))
}

func (a *app) search(ctx context.Context, req api.SearchRequest, words []string) error {
	req.Project, req.Query = a.projectRef(), strings.Join(words, " ")
	found, err := ask(ctx, a, api.Search, req)
	if err != nil {
		return err
	}
	if found.More {
		a.note("there are older matches; raise --limit")
	}
	return a.print(found, rows(found.Messages, found.Now, "no mail matches"))
}

func (a *app) attachmentCommand() *cobra.Command {
	return a.callerFlags(&cobra.Command{
		Use:     "attachment ID [NAME]",
		Short:   "Print a message's attachment",
		Example: "  agent-mail attachment 7 trace.log > trace.log",
		Args:    arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := api.ParseID(args[0])
			if err != nil {
				return err
			}
			file, err := ask(cmd.Context(), a, api.GetAttachment, api.AttachmentRequest{Message: id, Name: strings.Join(args[1:], "")})
			switch {
			case err != nil:
				return err
			case a.json || isTerminal(a.out):
				return a.print(file, render.Line(file.Name)+":"+render.Body("\n"+strings.TrimSuffix(string(file.Data), "\n")))
			}
			_, err = raw(a.out).Write(file.Data)
			return err
		},
	})
}

func (a *app) receiptsCommand() *cobra.Command {
	var req api.ReceiptsRequest
	cmd := &cobra.Command{
		Use:     "receipts [ID]",
		Short:   "Show what became of a message, or of the project's recent mail",
		Example: "  agent-mail receipts 7",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 0 {
				if req.ID, err = api.ParseID(args[0]); err != nil {
					return err
				}
			}
			req.Project = a.projectRef()
			list, err := ask(cmd.Context(), a, api.Receipts, req)
			if err != nil {
				return err
			}
			return a.print(list, render.Lines(list.Receipts, "no delivery receipts", render.Receipt))
		},
	}
	cmd.Flags().Var((*idFlag)(&req.ID), "id", "one message, in place of the argument")
	cmd.Flags().IntVar(&req.Limit, "limit", 50, "the most receipts to show; 0 is all")
	return a.callerFlags(cmd)
}
