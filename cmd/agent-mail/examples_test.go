package main

import (
	"regexp"
	"strings"
	"testing"

	"agentmail/cmd/internal/cli"

	"github.com/spf13/cobra"
)

// The help leaves the spellings out, so a wrong example would go unnoticed.
func TestEverySpellingHasAnExampleThatParses(t *testing.T) {
	words := regexp.MustCompile(`'[^']*'|"[^"]*"|\S+`)
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			line, _, _ = strings.Cut(line, " < ")
			found, rest, err := cli.Root(cli.NewEnv("", harnesses)).Find(words.FindAllString(line, -1)[1:])
			if err == nil {
				err = found.ParseFlags(rest)
			}
			if err == nil {
				err = found.ValidateArgs(found.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
		}
	}
	for _, cmd := range runnable(commandTree()) {
		if isHidden(cmd) {
			visit(cmd)
		}
	}
}
