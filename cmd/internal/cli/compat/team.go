package compat

import (
	"cmp"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/hook"
	"agentmail/cmd/internal/cli/mail"
	"agentmail/cmd/internal/cli/storage"
	"agentmail/daemon/api"
)

// The team files hold the commands of the team workflows.

func addTeamSpellings(env *cmdutil.Env, root *cobra.Command) {
	addHidden(root,
		broadcastCommand(env),
		cmdutil.CommandGroup("threads", "List, create, answer and resolve threads", mail.ThreadCommands(env, "threads")...),
		cmdutil.CommandGroup("messages", "Read a thread's messages", readMessagesCommand(env)),
		teamReserveCommand(env),
		cmdutil.CommandGroup("reservations", "List and audit the claims on paths", listReservationsCommand(env), auditReservationsCommand(env)),
		cmdutil.CommandGroup("server", "Control the daemon", serverCommands(env)...),
		serveCommand(env),
	)
}

func broadcastCommand(env *cmdutil.Env) *cobra.Command {
	o := mail.SendOptions{SendRequest: api.SendRequest{To: []string{api.Broadcast}}}
	cmd := &cobra.Command{
		Use: "broadcast [TEXT | -]", Short: "Send a message to the whole project",
		Example: cmdutil.Example(`broadcast --subject "Do not merge" --priority urgent`), Args: cmdutil.Arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return mail.SendText(env, cmd, o, args) },
	}
	o.ContentFlags(cmd)
	cmd.Flags().StringVar(&o.Thread, "thread", "", "a thread's name, or the id of a message in it")
	return env.CallerFlags(cmd)
}

func readMessagesCommand(env *cmdutil.Env) *cobra.Command {
	var req api.ThreadRequest
	cmd := &cobra.Command{
		Use: "read --thread ID", Short: "Show a thread, and mark your mail in it read",
		Example: cmdutil.Example("messages read --thread 7"), Args: cmdutil.RequireFlags("thread"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			req.Project = env.ProjectRef()
			thread, errThread := cmdutil.Ask(cmd.Context(), env, api.GetThread, req)
			me, errMe := cmdutil.Ask(cmd.Context(), env, api.WhoAmI, api.None{})
			if err := cmp.Or(errThread, errMe); err != nil {
				return err
			}
			// A script has no mail of its own, and would mark the project's view.
			if err := env.Print(thread, mail.ThreadText(thread)); err != nil || me.Agent == nil {
				return err
			}
			var shown api.MarkRequest
			for _, m := range thread.Messages {
				shown.IDs = append(shown.IDs, m.ID)
			}
			_, err := cmdutil.Ask(cmd.Context(), env, api.MarkRead, shown)
			return err
		},
	}
	cmd.Flags().StringVar(&req.Thread, "thread", "", "a thread's name, or the id of a message in it")
	cmd.Flags().IntVar(&req.Limit, "limit", 0, "only the newest messages; 0 is all")
	return env.CallerFlags(cmd)
}

func serveCommand(env *cmdutil.Env) *cobra.Command {
	cmd := hook.MCPCommand(env)
	cmd.Use, cmd.Short, cmd.Example = "serve", "Serve the team tools on stdin and stdout", cmdutil.Example("serve")
	tools := cmd.Flag("tools")
	tools.DefValue = "team"
	_ = tools.Value.Set(tools.DefValue) // it takes any string
	serve := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer storage.KeepArchive(cmd.Context(), env)()
		return serve(cmd, args)
	}
	return cmd
}
