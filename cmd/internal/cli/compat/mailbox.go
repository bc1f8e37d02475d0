package compat

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/storage"
	"agentmail/daemon/api"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/mcp/tool"
	"agentmail/integrations/resolve"
)

// The mailbox files hold MCP Agent Mail's commands. Each is one of the
// mailbox tools, and with --json prints what that tool answers.

func addMailboxSpellings(env *cmdutil.Env, root *cobra.Command) {
	for _, command := range []*cobra.Command{
		cmdutil.CommandGroup("mail", "Send and read mail", mailboxMailCommands(env)...),
		cmdutil.CommandGroup("acks", "List the mail that an agent has yet to acknowledge", ackCommands(env)...),
		cmdutil.CommandGroup("file_reservations", "Reserve (claim) files, and list the reservations", reservationCommands(env)...),
		cmdutil.CommandGroup("macros", "Register, reserve or make contact in one step", macroCommands(env)...),
		cmdutil.CommandGroup("robot", "Report the store's health and a project's agents, for scripts", robotHealthCommand(env), robotAgentsCommand(env)),
		cmdutil.CommandGroup("agent", "Show what an agent needs to know as it starts work", agentStartCommand(env)),
		cmdutil.CommandGroup("amctl", "Print the variables that keep agents' builds apart", buildEnvCommand(env)),
		amRunCommand(env), serveHTTPCommand(env),
	} {
		addHidden(root, command)
		command.SetGlobalNormalizationFunc(mailboxFlagSpelling)
	}
	ours := func(name string) *cobra.Command {
		command, _, _ := root.Find([]string{name})
		return command
	}
	addHidden(ours("products"), productInboxCommand(env), productSummaryCommand(env))
	addHidden(ours("config"), setPortCommand(env))
	addHidden(root, respelled(forced(storage.ResetCommand(env)), "clear-and-reset-everything", "clear-and-reset-everything --force --no-archive"))
	// It calls its backups archives.
	addHidden(ours("archive"),
		respelled(storage.SaveCommand(env), "save", "archive save --label nightly"),
		respelled(storage.BackupsCommand(env), "list", "archive list"),
		respelled(forced(storage.RestoreCommand(env)), "restore FILE", "archive restore nightly --dry-run"))
	addHidden(ours("doctor"),
		respelled(storage.BackupsCommand(env), "backups", "doctor backups"),
		respelled(storage.RestoreCommand(env), "restore FILE", "doctor restore nightly --dry-run"))
}

// respelled gives one of our commands another name, and an example of that.
func respelled(cmd *cobra.Command, use, sample string) *cobra.Command {
	cmd.Use, cmd.Example = use, cmdutil.Example(sample)
	return cmd
}

// forced adds its words for going ahead unasked, and for taking no backup.
func forced(cmd *cobra.Command) *cobra.Command {
	for theirs, ours := range map[string]string{"force": "yes", "no-archive": "no-backup"} {
		if flag := cmd.Flag(ours); flag != nil {
			cmd.Flags().VarPF(flag.Value, theirs, "", "the same as --"+ours).NoOptDefVal = "true"
		}
	}
	return cmd
}

// mailboxFlagSpelling lets a flag be spelled as the tools' parameter is.
func mailboxFlagSpelling(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name = strings.TrimPrefix(strings.ReplaceAll(name, "_", "-"), "file-reservation-"); name {
	case "project-key", "human-key":
		name = "project"
	case "agent-name", "name", "from", "from-agent", "sender-name", "requester":
		name = "agent"
	case "target", "to-agent":
		name = "to"
	case "body-md", "welcome-body":
		name = "body"
	case "welcome-subject":
		name = "subject"
	case "task-description":
		name = "task"
	case "priority":
		name = "importance"
	case "attachment-paths":
		name = "attach"
	case "message-id", "ids":
		name = "id"
	case "paths", "reserve":
		name = "path"
	case "thread-id":
		name = "thread"
	case "since-ts":
		name = "since"
	case "ttl-seconds", "extend-seconds":
		name = strings.TrimSuffix(name, "-seconds")
	case "active":
		name = "active-only"
	}
	return pflag.NormalizedName(name)
}

// mailboxClient is the calling shell. It is told of --agent with each call.
func mailboxClient(ctx context.Context, env *cmdutil.Env) (mailbox.Client, error) {
	service, err := env.Connect()
	if err != nil {
		return mailbox.Client{}, err
	}
	unnamed := *env
	unnamed.As = ""
	here, err := resolve.SiteOf(ctx, service, api.ProjectRef{})
	return mailbox.Client{Client: tool.Client{Service: service, Caller: unnamed.Caller(ctx, service), Here: here}, Machine: machine()}, err
}

// byFlags is the agent and project that were named, by flag or by position.
func byFlags(env *cmdutil.Env) mailbox.By {
	return mailbox.By{In: mailbox.In{Project: env.Project}, Agent: env.As}
}

func projectFlag(env *cmdutil.Env, cmd *cobra.Command) {
	cmd.Flags().StringVarP(&env.Project, "project", "p", "", "a project's path or name (default: the working directory's)")
	env.JSONFlag(cmd)
}

// actsAsAgent annotates a command that has [agentFlag].
const actsAsAgent = "acts-as-agent"

func agentFlag(env *cmdutil.Env, cmd *cobra.Command) {
	cmd.Annotations = map[string]string{actsAsAgent: "yes"}
	cmd.Flags().StringVarP(&env.As, "agent", "a", "", "act as this agent (default: the calling session)")
}

// mailboxCommand completes a command that makes one call as a client, and prints the result.
// A command that acts as an agent adds [agentFlag].
func mailboxCommand[Result any](env *cmdutil.Env, cmd *cobra.Command, call func(context.Context, mailbox.Client) (Result, error),
	text func(Result) string) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := mailboxClient(cmd.Context(), env)
		if err != nil {
			return err
		}
		if cmd.Annotations[actsAsAgent] != "" && env.As == "" {
			env.As = rememberedName(cmd.Context(), client, byFlags(env).In)
		}
		result, err := call(cmd.Context(), client)
		if api.Is(err, api.StoreUnavailable) {
			err = cmp.Or(env.Confinement(env.Client.Paths), err)
		}
		if err != nil {
			return err
		}
		return env.Print(result, text(result))
	}
	if cmd.Args == nil {
		cmd.Args = cmdutil.NoArguments
	}
	projectFlag(env, cmd)
	return cmd
}

// positions fills, from the arguments in order, those of into that no flag has filled.
func positions(into ...*string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for _, value := range into {
			if *value != "" || len(args) == 0 {
				continue
			}
			*value, args = args[0], args[1:]
			if *value == "" { // an unset shell variable must not choose the default
				return cmdutil.UsageError(cmd, "an argument is empty; give it a value, or leave it out")
			}
		}
		return cmdutil.NoArguments(cmd, args)
	}
}
