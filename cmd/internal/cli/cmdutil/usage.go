package cmdutil

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentmail/daemon/api/render"
)

// ShowHelp runs a command that only holds others.
func ShowHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// UsageError is an error that points to the command's help.
func UsageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see '%s --help'", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// FlagError explains a flag that could not be parsed.
func FlagError(cmd *cobra.Command, err error) error {
	if strings.HasPrefix(err.Error(), "unknown shorthand flag: ' '") || strings.HasPrefix(err.Error(), "bad flag syntax") {
		return UsageError(cmd, "text that starts with a dash is read as a flag; put -- before it")
	}
	return UsageError(cmd, "%v", err)
}

// RefuseEmptySelectors keeps an unset shell variable from silently choosing
// the default agent or project, every agent, or the wider kind of claim.
func RefuseEmptySelectors(cmd *cobra.Command, _ []string) error {
	if cmd.Annotations[NeverFails] != "" {
		return nil
	}
	for _, name := range []string{
		"as", "agent", "owner", "project", "product", "to-project", "from-project", "session", "to", "participants", "event", "events", "mode",
	} {
		if flag := cmd.Flag(name); flag != nil && flag.Changed && isBlank(flag.Value) {
			return UsageError(cmd, "--%s is empty; give it a value, or leave it out", name)
		}
	}
	return nil
}

func isBlank(value pflag.Value) bool {
	text := value.String()
	if list, ok := value.(pflag.SliceValue); ok {
		text = strings.Join(list.GetSlice(), "")
	}
	return strings.TrimSpace(text) == ""
}

// NoArguments is for commands that take none, and for those that only hold others.
func NoArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if !cmd.HasSubCommands() {
		return UsageError(cmd, "unexpected argument %q", args[0])
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return UsageError(cmd, "unknown command %q (nearest: %s)", args[0], strings.Join(near, ", "))
	}
	return UsageError(cmd, "unknown command %q", args[0])
}

// Arguments accepts from least to most arguments.
func Arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return UsageError(cmd, "too few arguments for: %s", cmd.UseLine())
		case len(args) > most:
			return UsageError(cmd, "got %s, and takes at most %d (put text with spaces in quotes)", render.Count(len(args), "argument"), most)
		}
		return nil
	}
}

// CommandGroup is a command that only holds others.
func CommandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Args: NoArguments, RunE: ShowHelp}
	group.AddCommand(commands...)
	return group
}

// Example writes the command lines of a help page.
func Example(lines ...string) string {
	return "  agent-mail " + strings.Join(lines, "\n  agent-mail ")
}

// RequireFlags fails unless each of the flags has been given.
func RequireFlags(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for _, name := range names {
			if flag := cmd.Flag(name); !flag.Changed || flag.Value.String() == "" {
				return UsageError(cmd, "--%s is required", name)
			}
		}
		return NoArguments(cmd, args)
	}
}
