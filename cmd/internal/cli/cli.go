// Package cli is the command line: it puts the groups of commands together, and
// runs one. It is the wiring, and so may import any package. Commands parse
// flags, call daemon/api and print; the rules live in the engine.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"agentmail/cmd/internal/cli/changes"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/agents"
	"agentmail/cmd/internal/cli/claims"
	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/compat"
	"agentmail/cmd/internal/cli/daemonctl"
	"agentmail/cmd/internal/cli/hook"
	"agentmail/cmd/internal/cli/mail"
	"agentmail/cmd/internal/cli/setup"
	"agentmail/cmd/internal/cli/storage"
	"agentmail/cmd/internal/cli/watch"
	"agentmail/cmd/internal/demo"
	"agentmail/integrations/harness"
)

// Run runs a command line and returns the exit status. That is never 2, which
// harnesses read as "block". Version is empty unless it was set when building.
func Run(argv []string, version string, harnesses harness.Table) (status int) {
	args := compat.Unalias(argv)
	env := NewEnv(version, harnesses)
	root := rootFor(env, args)
	root.SetArgs(args)

	failure := 1
	command, _, err := root.Find(args)
	if err == nil && command.Annotations[cmdutil.NeverFails] != "" {
		failure = 0
		signal.Ignore(syscall.SIGPIPE) // the harness may have stopped listening
	}
	defer func() {
		if raised := recover(); raised != nil {
			fmt.Fprintf(env.Errs, "agent-mail: hit a bug: %v\n%s", raised, debug.Stack())
			status = failure
		}
	}()

	err = cmdutil.CheckArguments(command, args)
	if err == nil {
		err = root.ExecuteContext(context.Background())
	}
	if failure != 0 {
		env.Close() // a hook closes within its own deadline
	}
	if err == nil {
		return 0
	}
	if chosen, ok := errors.AsType[cmdutil.ExitStatus](err); ok {
		return int(chosen)
	}
	if !errors.Is(err, cmdutil.ErrReported) {
		for line := range strings.Lines(err.Error()) {
			env.Note("%s", strings.TrimRight(line, "\n"))
		}
	}
	return failure
}

// NewEnv is what the commands of this process are handed.
func NewEnv(version string, harnesses harness.Table) *cmdutil.Env {
	if version == "" {
		version = builtVersion()
	}
	return cmdutil.NewEnv(compat.Extend(cmdutil.Program{Version: version, Harnesses: harnesses}))
}

// rootFor spares the commands that run all the time the building of every other,
// which takes a fifth of the time to start.
func rootFor(env *cmdutil.Env, args []string) *cobra.Command {
	frequent := map[string]func(*cmdutil.Env) *cobra.Command{
		"remind": hook.RemindCommand, "guard": hook.GuardCommand, "status-line": hook.StatusLineCommand,
		"send": mail.SendCommand, "mcp": hook.MCPCommand, "version": versionCommand,
	}
	if len(args) == 0 || frequent[args[0]] == nil {
		return Root(env)
	}
	root := bareRoot(env)
	root.AddCommand(frequent[args[0]](env))
	return root
}

func bareRoot(env *cmdutil.Env) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "agent-mail",
		Short: "Mail between coding agents",
		Long: "agent-mail gives every session of your coding agents a name and an inbox.\n" +
			"Run 'agent-mail install' once, or 'agent-mail demo' to see it work first.",
		Example:           "  agent-mail who\n  agent-mail send --to \"Quiet Lantern\" \"the schema is frozen\"",
		SilenceErrors:     true,
		SilenceUsage:      true,
		Args:              cmdutil.NoArguments,
		PersistentPreRunE: cmdutil.RefuseEmptySelectors,
	}
	root.SetIn(env.In)
	root.SetOut(env.Out)
	root.SetErr(env.Errs)
	root.SetFlagErrorFunc(cmdutil.FlagError)
	root.SetGlobalNormalizationFunc(compat.FlagSpelling)
	root.CompletionOptions.DisableDefaultCmd = true
	return root
}

// Root is the whole tree of commands.
func Root(env *cmdutil.Env) *cobra.Command {
	root := bareRoot(env)
	root.Flags().BoolP("version", "v", false, "print the version")
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("version") {
			return versionCommand(env).RunE(cmd, args)
		}
		return cmd.Help()
	}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Set up", append(setup.Commands(env), demo.Command(env), versionCommand(env), completionCommand(env))},
		{"Uncommitted work", changes.Commands(env)},
		{"Mail", mail.Commands(env)},
		{"Agents", agents.Commands(env)},
		{"Claims", claims.Commands(env)},
		{"Watch", watch.Commands(env)},
		{"Daemon", daemonctl.Commands(env)},
		{"Data", storage.Commands(env)},
		{"Run by harnesses", hook.Commands(env)},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	addHelp(root)
	compat.AddTo(env, root)
	return root
}
