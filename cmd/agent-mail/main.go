// Command agent-mail passes mail between coding agents.
//
// This package is the only one that wires the parts together, and may import
// any of them. Its commands parse flags, call daemon/api and print; the rules
// live in the engine.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentmail/integrations/harness"
	"agentmail/integrations/harness/claude"
	"agentmail/integrations/harness/codex"
	"agentmail/integrations/harness/gemini"
	"agentmail/integrations/harness/kimi"
	"agentmail/integrations/harness/opencode"
)

// version is set when building.
var version = "dev"

// harnesses is the table of every harness that we integrate with.
var harnesses = harness.Table{opencode.Harness{}, kimi.Harness{}, gemini.Harness{}, codex.Harness{}, claude.Harness{}}

func main() { os.Exit(run(unalias(os.Args))) }

// errReported fails a command that has already said why.
var errReported = errors.New("already reported")

// An exitStatus ends the program with that status, and no message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// neverFails annotates the commands that a harness runs for its own sake.
const neverFails = "never-fails"

// run returns the exit status. That is never 2, which harnesses read as "block".
func run(args []string) (status int) {
	a := &app{in: os.Stdin, out: inertWriter{os.Stdout}, errs: inertWriter{os.Stderr}}
	root := a.rootFor(args)
	root.SetArgs(args)
	failure := 1
	command, _, err := root.Find(args)
	if err == nil && command.Annotations[neverFails] != "" {
		failure = 0
		signal.Ignore(syscall.SIGPIPE) // the harness may have stopped listening
	}
	defer func() {
		if raised := recover(); raised != nil {
			fmt.Fprintf(a.errs, "agent-mail: hit a bug: %v\n%s", raised, debug.Stack())
			status = failure
		}
	}()

	err = checkArguments(command, args)
	if err == nil {
		err = root.ExecuteContext(context.Background())
	}
	if failure != 0 {
		a.close() // a hook closes within its own deadline
	}
	if err == nil {
		return 0
	}
	if chosen, ok := errors.AsType[exitStatus](err); ok {
		return int(chosen)
	}
	if !errors.Is(err, errReported) {
		for line := range strings.Lines(err.Error()) {
			a.note("%s", strings.TrimRight(line, "\n"))
		}
	}
	return failure
}

// rootFor spares the commands that run all the time the building of every other,
// which takes a fifth of the time to start.
func (a *app) rootFor(args []string) *cobra.Command {
	frequent := map[string]func() *cobra.Command{
		"remind": a.remindCommand, "guard": a.guardCommand, "status-line": a.statusLineCommand,
		"send": a.sendCommand, "mcp": a.mcpCommand, "version": a.versionCommand,
	}
	if len(args) == 0 || frequent[args[0]] == nil {
		return a.root()
	}
	root := a.bareRoot()
	root.AddCommand(frequent[args[0]]())
	return root
}

func (a *app) bareRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "agent-mail",
		Short: "Mail between coding agents",
		Long: "agent-mail gives every Claude Code, Codex, Gemini CLI, Kimi Code and OpenCode session a name and an inbox.\n" +
			"Run 'agent-mail install' once, or 'agent-mail demo' to see it work first.",
		Example:           "  agent-mail who\n  agent-mail send --to \"Quiet Lantern\" \"the schema is frozen\"",
		SilenceErrors:     true,
		SilenceUsage:      true,
		Args:              noArguments,
		PersistentPreRunE: refuseEmptySelectors,
	}
	root.SetIn(a.in)
	root.SetOut(a.out)
	root.SetErr(a.errs)
	root.SetFlagErrorFunc(flagError)
	root.SetGlobalNormalizationFunc(flagSpelling)
	root.CompletionOptions.DisableDefaultCmd = true
	return root
}

func (a *app) root() *cobra.Command {
	root := a.bareRoot()
	root.Flags().BoolP("version", "v", false, "print the version")
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("version") {
			return a.versionCommand().RunE(cmd, args)
		}
		return showHelp(cmd, args)
	}

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Set up", append(a.setupCommands(), a.completionCommand())},
		{"Mail", a.mailCommands()},
		{"Agents", a.agentCommands()},
		{"Claims", a.claimCommands()},
		{"Watch", a.watchCommands()},
		{"Daemon", a.daemonCommands()},
		{"Data", a.dataCommands()},
		{"Run by harnesses", []*cobra.Command{a.mcpCommand(), a.remindCommand(), a.guardCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.SetHelpCommand(helpCommand())
	root.SetHelpCommandGroupID("Set up")
	a.addSpellings(root)
	return root
}

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  agent-mail version", Args: noArguments,
		RunE: func(*cobra.Command, []string) error {
			return a.print(struct {
				Version string `json:"version"`
			}{version}, "agent-mail "+version)
		},
	}
	a.jsonFlag(cmd)
	return cmd
}
