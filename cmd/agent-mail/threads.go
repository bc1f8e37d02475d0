package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/resolve"
)

func (a *app) threadCommand() *cobra.Command {
	var req api.ThreadRequest
	cmd := &cobra.Command{
		Use:     "thread ID",
		Short:   "Show a thread, or list, create, answer and resolve them",
		Long:    "Show a thread, by its name or any of its messages. Put -- before a name that is also a command below.",
		Example: example("thread 7", "thread list --status active"),
		Args:    arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Project, req.Thread = a.projectRef(), args[0]
			thread, err := ask(cmd.Context(), a, api.GetThread, req)
			if err != nil {
				return err
			}
			return a.print(thread, threadText(thread))
		},
	}
	cmd.Flags().IntVar(&req.Limit, "limit", 0, "only the newest messages; 0 is all")
	cmd.AddCommand(a.threadCommands("thread")...)
	return a.callerFlags(cmd)
}

func threadText(t api.Thread) string {
	heading := fmt.Sprintf("thread %s [%s] with %s", t.ID, t.Status, strings.Join(t.Participants, ", "))
	if t.More {
		heading += " (older messages left out)"
	}
	return render.Line(heading) + "\n" + rows(t.Messages, t.Now, "")
}

// threadCommands are those below a command of the given name.
func (a *app) threadCommands(parent string) []*cobra.Command {
	return []*cobra.Command{a.listThreadsCommand(parent), a.createThreadCommand(parent), a.replyToThreadCommand(parent), a.resolveThreadCommand(parent)}
}

func (a *app) listThreadsCommand(parent string) *cobra.Command {
	var req api.ListThreadsRequest
	cmd := &cobra.Command{
		Use: "list", Short: "List the project's threads, the most recently written to first", Example: example(parent + " list --status active"), Args: noArguments,
	}
	f := cmd.Flags()
	f.StringVar(&req.Status, "status", "", "active or resolved (default: both)")
	f.IntVar(&req.Limit, "limit", 50, "the most threads to show, up to 500")
	f.Var((*idFlag)(&req.Before), "before", "only those last written to before this message")
	all := f.Bool("all", false, "every project's")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if req.Project = a.projectRef(); req.Project == (api.ProjectRef{}) && !*all {
			req.Project = resolve.ProjectRef(".")
		}
		list, err := ask(cmd.Context(), a, api.ListThreads, req)
		if err != nil {
			return err
		}
		if list.More {
			a.note("there are older threads; add --before %d", list.Threads[len(list.Threads)-1].Last.ID)
		}
		return a.print(list, render.Lines(list.Threads, "no threads", func(t api.ThreadHead) string {
			facts := render.Count(t.Count, "message")
			if t.Unread > 0 {
				facts += fmt.Sprintf(", %d unread", t.Unread)
			}
			return render.Line(fmt.Sprintf("%s [%s] %s, last %s ago: %s", t.ID, t.Status, facts, render.Age(list.Now.Sub(t.Last.Time)), render.Preview(t.First)))
		}))
	}
	return a.productFlag(a.callerFlags(cmd))
}

func (a *app) createThreadCommand(parent string) *cobra.Command {
	var o sendOptions
	cmd := &cobra.Command{
		Use:     "create --subject TEXT --participants NAMES [TEXT | -]",
		Short:   "Start a thread, with a message that tells its participants",
		Example: example(parent + ` create --subject "Schema change" --participants bob,carol --name schema`),
		Args: func(cmd *cobra.Command, args []string) error {
			if o.Subject == "" || len(o.To) == 0 {
				return usageError(cmd, "--subject and --participants are required")
			}
			return arguments(0, 1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.sendText(cmd, o, args) },
	}
	o.contentFlags(cmd)
	cmd.Flags().StringSliceVar(&o.To, "participants", nil, "who takes part besides you; repeat the flag or separate with commas")
	cmd.Flags().StringVar(&o.Thread, "name", "", "a name for it (default: its first message's id)")
	return a.callerFlags(cmd)
}

func (a *app) replyToThreadCommand(parent string) *cobra.Command {
	var o sendOptions
	cmd := &cobra.Command{
		Use: "reply ID [TEXT | -]", Short: "Write to everyone who has taken part in a thread", Example: example(parent + ` reply 7 "agreed"`), Args: arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Thread, o.ToThread = args[0], true
			return a.sendText(cmd, o, args[1:])
		},
	}
	o.contentFlags(cmd)
	cmd.Flags().StringSliceVar(&o.To, "to", nil, "further recipients, who then take part")
	return a.callerFlags(cmd)
}

func (a *app) resolveThreadCommand(parent string) *cobra.Command {
	return a.callerFlags(&cobra.Command{
		Use: "resolve ID", Short: "Mark a thread resolved, until new mail reopens it", Example: example(parent + " resolve 7"), Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			thread, err := ask(cmd.Context(), a, api.ResolveThread, api.ThreadRequest{Project: a.projectRef(), Thread: args[0]})
			if err != nil {
				return err
			}
			return a.print(thread, "resolved thread "+render.Line(thread.ID))
		},
	})
}
