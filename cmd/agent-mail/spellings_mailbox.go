package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentmail/daemon/api"
	"agentmail/integrations/mcp/mailbox"
	"agentmail/integrations/resolve"
)

// The spellings_mailbox files hold MCP Agent Mail's commands. Each is one of the
// mailbox tools, and with --json prints what that tool answers.

func (a *app) addMailboxSpellings(root *cobra.Command) {
	for _, command := range []*cobra.Command{
		commandGroup("mail", "Send and read mail", a.mailboxMailCommands()...),
		commandGroup("acks", "List the mail that an agent has yet to acknowledge", a.ackCommands()...),
		commandGroup("file_reservations", "Reserve (claim) files, and list the reservations", a.reservationCommands()...),
		commandGroup("macros", "Register, reserve or make contact in one step", a.macroCommands()...),
		commandGroup("robot", "Report the store's health and a project's agents, for scripts", a.robotHealthCommand(), a.robotAgentsCommand()),
		commandGroup("agent", "Show what an agent needs to know as it starts work", a.agentStartCommand()),
		commandGroup("amctl", "Print the variables that keep agents' builds apart", a.buildEnvCommand()),
		a.amRunCommand(), a.serveHTTPCommand(),
	} {
		addHidden(root, command)
		command.SetGlobalNormalizationFunc(mailboxFlagSpelling)
		for _, sub := range append(command.Commands(), command) {
			if strings.Contains(sub.Name(), "_") {
				sub.Aliases = append(sub.Aliases, strings.ReplaceAll(sub.Name(), "_", "-"))
			} else if strings.Contains(sub.Name(), "-") {
				sub.Aliases = append(sub.Aliases, strings.ReplaceAll(sub.Name(), "-", "_"))
			}
		}
	}
	ours := func(name string) *cobra.Command {
		command, _, _ := root.Find([]string{name})
		return command
	}
	addHidden(ours("config"), a.setPortCommand())
	addHidden(root, respelled(a.resetCommand(), "clear-and-reset-everything", "clear-and-reset-everything --force --no-archive"))
	// It calls its backups archives.
	addHidden(ours("archive"),
		respelled(a.saveCommand(), "save", "archive save --label nightly"),
		respelled(a.backupsCommand(), "list", "archive list"),
		respelled(a.restoreCommand(), "restore FILE", "archive restore nightly --dry-run"))
	addHidden(ours("doctor"),
		respelled(a.backupsCommand(), "backups", "doctor backups"),
		respelled(a.restoreCommand(), "restore FILE", "doctor restore nightly --dry-run"))
}

// respelled gives one of our commands another name, and an example of that.
func respelled(cmd *cobra.Command, use, sample string) *cobra.Command {
	cmd.Use, cmd.Example = use, example(sample)
	return cmd
}

// mailboxFlagSpelling lets a flag be spelled as the tools' parameter is.
func mailboxFlagSpelling(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	switch name = strings.TrimPrefix(strings.ReplaceAll(name, "_", "-"), "file-reservation-"); name {
	case "project-key", "human-key":
		name = "project"
	case "as", "agent-name", "name", "from", "from-agent", "sender", "sender-name", "requester":
		name = "agent"
	case "target", "to-agent":
		name = "to"
	case "body-md", "message", "welcome-body":
		name = "body"
	case "welcome-subject":
		name = "subject"
	case "task-description":
		name = "task"
	case "priority":
		name = "importance"
	case "ack":
		name = "ack-required"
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
	case "active", "unread", "urgent":
		name += "-only"
	}
	return pflag.NormalizedName(name)
}

// mailboxDesk returns a desk for the calling shell. A desk is told of --agent with each call.
func (a *app) mailboxDesk(ctx context.Context) (mailbox.Desk, error) {
	service, err := a.connect()
	if err != nil {
		return mailbox.Desk{}, err
	}
	unnamed := *a
	unnamed.as = ""
	here, err := resolve.SiteOf(ctx, service, api.ProjectRef{})
	return mailbox.Desk{Machine: toolOptions().Machine, Service: service, Caller: unnamed.caller(ctx, service), Here: here}, err
}

// byFlags is the agent and project that were named, by flag or by position.
func (a *app) byFlags() mailbox.By {
	return mailbox.By{In: mailbox.In{Project: a.project}, Agent: a.as}
}

func (a *app) projectFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&a.project, "project", "p", "", "a project's path or name (default: the working directory's)")
	a.jsonFlag(cmd)
}

func (a *app) agentFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&a.as, "agent", "a", "", "act as this agent (default: the calling session)")
}

// deskCommand completes a command that makes one call at a desk, and prints the result.
// A command that acts as an agent adds [app.agentFlag].
func deskCommand[Result any](a *app, cmd *cobra.Command, call func(context.Context, mailbox.Desk) (Result, error), text func(Result) string) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		desk, err := a.mailboxDesk(cmd.Context())
		if err != nil {
			return err
		}
		result, err := call(cmd.Context(), desk)
		if api.Is(err, api.StoreUnavailable) {
			err = cmp.Or(confinement(a.client.Paths), err)
		}
		if err != nil {
			return err
		}
		return a.print(result, text(result))
	}
	if cmd.Args == nil {
		cmd.Args = noArguments
	}
	a.projectFlag(cmd)
	return cmd
}

// positions fills, from the arguments in order, those of into that no flag has filled.
func positions(into ...*string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for _, value := range into {
			if *value != "" || len(args) == 0 {
				continue
			}
			if *value, args = args[0], args[1:]; *value == "" { // an unset shell variable must not choose the default
				return usageError(cmd, "an argument is empty; give it a value, or leave it out")
			}
		}
		return noArguments(cmd, args)
	}
}
