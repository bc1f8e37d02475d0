package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"agentmail/cmd/internal/cli"
	"agentmail/cmd/internal/cli/cmdutil"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// commandTree is the whole tree, as it stands when a command runs.
func commandTree() *cobra.Command {
	root := cli.Root(cli.NewEnv("", harnesses))
	root.InitDefaultHelpCmd()
	return root
}

// runnable lists a command and all below it, less those that only hold others.
func runnable(cmd *cobra.Command) (all []*cobra.Command) {
	if !cmd.HasSubCommands() || cmd.HasAvailableLocalFlags() {
		all = append(all, cmd)
	}
	for _, sub := range cmd.Commands() {
		all = append(all, runnable(sub)...)
	}
	return all
}

func isHidden(cmd *cobra.Command) bool { return cmd != nil && (cmd.Hidden || isHidden(cmd.Parent())) }

// synopsis is the way to call a command, without the program's name.
func synopsis(cmd *cobra.Command) string {
	return strings.TrimPrefix(cmd.Parent().CommandPath()+" "+cmd.Use, cmd.Root().Name()+" ")
}

func shownFlags(cmd *cobra.Command) (flags []*pflag.Flag) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			flags = append(flags, f)
		}
	})
	return flags
}

func describeFlag(f *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(f)
	name := strings.TrimSpace("--" + f.Name + " " + value)
	if f.Shorthand != "" {
		name = "-" + f.Shorthand + ", " + name
	}
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		usage += " (default: " + f.DefValue + ")"
	}
	return "- " + code(name) + ": " + prose(usage)
}

// describeCommand describes a flag only where it is first met. Met holds, by a
// flag's description, the command that has it, or "" for a common flag.
func describeCommand(page *reference, cmd *cobra.Command, met map[string]string) {
	var fresh []string
	known := map[string][]string{}
	for _, f := range shownFlags(cmd) {
		text := describeFlag(f)
		if first, ok := met[text]; ok {
			known[first] = append(known[first], "--"+f.Name)
		} else {
			fresh, met[text] = append(fresh, text), strings.TrimPrefix(cmd.CommandPath(), "agent-mail ")
		}
	}
	about := prose(cmd.Short) + "."
	for _, first := range slices.Sorted(maps.Keys(known)) {
		if first == "" {
			about += " Takes " + code(known[first]...) + "."
		} else {
			about += " As for " + code(first) + ": " + code(known[first]...) + "."
		}
	}
	page.paragraph("**%s**: %s", code(synopsis(cmd)), about)
	if fresh != nil {
		page.paragraph("%s", strings.Join(fresh, "\n"))
	}
}

func TestReferenceOfCommands(t *testing.T) {
	t.Setenv("HOME", t.TempDir()) // so that help which depends on it is always stale
	root, met := commandTree(), map[string]string{}
	var page reference
	page.paragraph("## Common flags\n")
	for _, f := range shownFlags(new(cmdutil.Env).CallerFlags(&cobra.Command{})) {
		met[describeFlag(f)] = ""
		page.WriteString(describeFlag(f) + "\n")
	}

	for _, group := range root.Groups() {
		page.paragraph("## %s", group.ID)
		for _, top := range root.Commands() {
			for _, cmd := range runnable(top) {
				if top.GroupID == group.ID && !isHidden(cmd) {
					describeCommand(&page, cmd, met)
				}
			}
		}
	}

	page.paragraph("## Other tools' spellings")
	page.paragraph("These are left out of `agent-mail help all`. [Migrating](migrating.md) says what differs.")
	page.table("Command", "Does", "Flags")
	for _, cmd := range runnable(root) {
		if isHidden(cmd) {
			var names []string
			for _, f := range shownFlags(cmd) {
				names = append(names, "--"+f.Name)
			}
			page.row(code(synopsis(cmd)), prose(cmd.Short), code(names...))
		}
	}
	wantGenerated(t, "commands.md", page.String())
}
