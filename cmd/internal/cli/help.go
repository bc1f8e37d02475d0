package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
)

// everyday are the commands that the plain help shows, in the order that people need them.
var everyday = []struct {
	title string
	names []string
}{
	{"Get started", []string{"install", "doctor", "demo"}},
	{"See what your agents are doing", []string{"who", "top", "dashboard", "takeover"}},
	{"Uncommitted work", []string{"changes", "recover", "commit", "conflicts"}},
	{"Mail", []string{"send", "inbox", "reply", "search", "wait"}},
	{"Claims", []string{"claim", "release", "claims", "check"}},
	{"Upkeep", []string{"status", "config", "backup", "restore", "uninstall"}},
}

// addHelp has the root's help show the everyday commands, and 'help all' every one.
func addHelp(root *cobra.Command) {
	whole := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd != root {
			whole(cmd, args)
			return
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "%s\n\nExamples:\n%s\n", root.Long, root.Example)
		for _, group := range everyday {
			fmt.Fprintf(out, "\n%s:\n", group.title)
			for _, name := range group.names {
				command, _, _ := root.Find([]string{name})
				fmt.Fprintf(out, "  %-11s %s\n", name, command.Short)
			}
		}
		fmt.Fprintln(out, "\n'agent-mail help COMMAND' describes a command, and 'agent-mail help all' lists the rest.")
	})
	root.SetHelpCommand(helpCommand(func() { whole(root, nil) }))
	root.SetHelpCommandGroupID("Set up")
}

// Cobra's own help and completion commands succeed on a word they do not know.

func helpCommand(listAll func()) *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND | all]", Short: "Describe a command, or list them all", Example: cmdutil.Example("help send", "help all"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Equal(args, []string{"all"}) {
				listAll()
				return nil
			}
			topic, rest, err := cmd.Root().Find(args)
			if err == nil {
				err = cmdutil.NoArguments(topic, rest)
			}
			if err != nil {
				return err
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
		ValidArgsFunction: func(cmd *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
			topic, _, _ := cmd.Root().Find(args)
			for _, sub := range topic.Commands() {
				if sub.IsAvailableCommand() {
					names = append(names, cobra.CompletionWithDesc(sub.Name(), sub.Short))
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
}

func completionCommand(env *cmdutil.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print a shell's completion script",
		Example: `  source <(agent-mail completion bash)   # in ~/.bashrc
  source <(agent-mail completion zsh)    # in ~/.zshrc, after compinit
  agent-mail completion fish > ~/.config/fish/completions/agent-mail.fish`,
		Args:      cmdutil.Arguments(1, 1),
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(env.Out, true)
			case "zsh":
				return cmd.Root().GenZshCompletion(env.Out)
			case "fish":
				return cmd.Root().GenFishCompletion(env.Out, true)
			}
			return cmdutil.UsageError(cmd, "there is no completion for %q; use bash, zsh or fish", args[0])
		},
	}
}
