package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentmail/daemon/api/render"
)

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see '%s --help'", fmt.Sprintf(format, args...), cmd.CommandPath())
}

func flagError(cmd *cobra.Command, err error) error {
	if strings.HasPrefix(err.Error(), "unknown shorthand flag: ' '") || strings.HasPrefix(err.Error(), "bad flag syntax") {
		return usageError(cmd, "text that starts with a dash is read as a flag; put -- before it")
	}
	return usageError(cmd, "%v", err)
}

// refuseEmptySelectors keeps an unset shell variable from silently choosing
// the default agent or project, every agent, or the wider kind of claim.
func refuseEmptySelectors(cmd *cobra.Command, _ []string) error {
	if cmd.Annotations[neverFails] != "" {
		return nil
	}
	for _, name := range []string{
		"as", "owner", "project", "product", "to-project", "from-project", "session", "to", "participants", "event", "events", "mode",
	} {
		if flag := cmd.Flag(name); flag != nil && flag.Changed && isBlank(flag.Value) {
			return usageError(cmd, "--%s is empty; give it a value, or leave it out", name)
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

// noArguments is for commands that take none, and for those that only hold others.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if !cmd.HasSubCommands() {
		return usageError(cmd, "unexpected argument %q", args[0])
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return usageError(cmd, "unknown command %q (nearest: %s)", args[0], strings.Join(near, ", "))
	}
	return usageError(cmd, "unknown command %q", args[0])
}

// arguments accepts from least to most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, "too few arguments for: %s", cmd.UseLine())
		case len(args) > most:
			return usageError(cmd, "got %s, and takes at most %d (put text with spaces in quotes)", render.Count(len(args), "argument"), most)
		}
		return nil
	}
}

func commandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: name, Short: short, Args: noArguments, RunE: showHelp}
	group.AddCommand(commands...)
	return group
}

// example writes the command lines of a help page.
func example(lines ...string) string {
	return "  agent-mail " + strings.Join(lines, "\n  agent-mail ")
}

// requireFlags fails unless each of the flags has been given.
func requireFlags(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for _, name := range names {
			if flag := cmd.Flag(name); !flag.Changed || flag.Value.String() == "" {
				return usageError(cmd, "--%s is required", name)
			}
		}
		return noArguments(cmd, args)
	}
}
