package mail

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/resolve"
)

func threadCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ThreadRequest
	cmd := &cobra.Command{
		Use:     "thread ID",
		Short:   "Show a thread, or list, create, answer and resolve them",
		Long:    "Show a thread, by its name or any of its messages. Put -- before a name that is also a command below.",
		Example: cmdutil.Example("thread 7", "thread list --status active"),
		Args:    cmdutil.Arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Project, req.Thread = env.ProjectRef(), args[0]
			thread, err := cmdutil.Ask(cmd.Context(), env, api.GetThread, req)
			if err != nil {
				return err
			}
			return env.Print(thread, ThreadText(thread))
		},
	}
	cmd.Flags().IntVar(&req.Limit, "limit", 0, "only the newest messages; 0 is all")
	cmd.AddCommand(ThreadCommands(env, "thread")...)
	return env.CallerFlags(cmd)
}

// ThreadText writes a thread under its heading.
func ThreadText(t api.Thread) string {
	heading := fmt.Sprintf("thread %s [%s] with %s", t.ID, t.Status, strings.Join(t.Participants, ", "))
	if t.More {
		heading += " (older messages left out)"
	}
	return render.Line(heading) + "\n" + rows(t.Messages, t.Now, "")
}

// ThreadCommands are those below a command of the given name.
func ThreadCommands(env *cmdutil.Env, parent string) []*cobra.Command {
	return []*cobra.Command{
		listThreadsCommand(env, parent),
		createThreadCommand(env, parent),
		replyToThreadCommand(env, parent),
		resolveThreadCommand(env, parent),
	}
}

func listThreadsCommand(env *cmdutil.Env, parent string) *cobra.Command {
	var req api.ListThreadsRequest
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the project's threads, the most recently written to first",
		Example: cmdutil.Example(parent + " list --status active"), Args: cmdutil.NoArguments,
	}
	f := cmd.Flags()
	f.StringVar(&req.Status, "status", "", "active or resolved (default: both)")
	f.IntVar(&req.Limit, "limit", 50, "the most threads to show, up to 500")
	f.Var(env.MessageID(&req.Before), "before", "only those last written to before this message")
	all := f.Bool("all", false, "every project's")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		req.Project = env.ProjectRef()
		if req.Project == (api.ProjectRef{}) && !*all {
			req.Project = resolve.ProjectRef(".")
		}
		list, err := cmdutil.Ask(cmd.Context(), env, api.ListThreads, req)
		if err != nil {
			return err
		}
		if list.More {
			env.Note("there are older threads; add --before %d", list.Threads[len(list.Threads)-1].Last.ID)
		}
		return env.Print(list, render.Lines(list.Threads, "no threads", func(t api.ThreadHead) string {
			facts := render.Count(t.Count, "message")
			if t.Unread > 0 {
				facts += fmt.Sprintf(", %d unread", t.Unread)
			}
			return render.Line(
				fmt.Sprintf("%s [%s] %s, last %s ago: %s", t.ID, t.Status, facts, render.Age(list.Now.Sub(t.Last.Time)), render.Preview(t.First)))
		}))
	}
	return env.ProductFlag(env.CallerFlags(cmd))
}

func createThreadCommand(env *cmdutil.Env, parent string) *cobra.Command {
	var o SendOptions
	cmd := &cobra.Command{
		Use:     "create --subject TEXT --participants NAMES [TEXT | -]",
		Short:   "Start a thread, with a message that tells its participants",
		Example: cmdutil.Example(parent + ` create --subject "Schema change" --participants bob,carol --name schema`),
		Args: func(cmd *cobra.Command, args []string) error {
			if o.Subject == "" || len(o.To) == 0 {
				return cmdutil.UsageError(cmd, "--subject and --participants are required")
			}
			return cmdutil.Arguments(0, 1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return SendText(env, cmd, o, args) },
	}
	o.ContentFlags(cmd)
	cmd.Flags().StringSliceVar(&o.To, "participants", nil, "who takes part besides you; repeat the flag or separate with commas")
	cmd.Flags().StringVar(&o.Thread, "name", "", "a name for it (default: its first message's id)")
	return env.CallerFlags(cmd)
}

func replyToThreadCommand(env *cmdutil.Env, parent string) *cobra.Command {
	var o SendOptions
	cmd := &cobra.Command{
		Use:     "reply ID [TEXT | -]",
		Short:   "Write to everyone who has taken part in a thread",
		Example: cmdutil.Example(parent + ` reply 7 "agreed"`), Args: cmdutil.Arguments(1, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.Thread, o.ToThread = args[0], true
			return SendText(env, cmd, o, args[1:])
		},
	}
	o.ContentFlags(cmd)
	cmd.Flags().StringSliceVar(&o.To, "to", nil, "further recipients, who then take part")
	return env.CallerFlags(cmd)
}

func resolveThreadCommand(env *cmdutil.Env, parent string) *cobra.Command {
	return env.CallerFlags(&cobra.Command{
		Use:     "resolve ID",
		Short:   "Mark a thread resolved, until new mail reopens it",
		Example: cmdutil.Example(parent + " resolve 7"), Args: cmdutil.Arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			thread, err := cmdutil.Ask(cmd.Context(), env, api.ResolveThread, api.ThreadRequest{Project: env.ProjectRef(), Thread: args[0]})
			if err != nil {
				return err
			}
			return env.Print(thread, "resolved thread "+render.Line(thread.ID))
		},
	})
}
