package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"agentmail/cmd/internal/cli"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	root := cli.Root(cli.NewEnv("", harnesses))
	root.InitDefaultHelpCmd()
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Short == "" {
			t.Errorf("%s has no description", cmd.CommandPath())
		}
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(root)
}

func TestHelpShowsTheEverydayCommandsAndHelpAllTheRest(t *testing.T) {
	listed := func(args ...string) (names []string) {
		root, out := cli.Root(cli.NewEnv("", harnesses)), new(strings.Builder)
		root.SetOut(out)
		root.SetArgs(args)
		if err := root.Execute(); err != nil {
			t.Fatal(err)
		}
		for _, cmd := range root.Commands() {
			if regexp.MustCompile(`(?m)^  ` + cmd.Name() + ` +` + regexp.QuoteMeta(cmd.Short) + `$`).MatchString(out.String()) {
				names = append(names, cmd.Name())
			}
		}
		return names
	}
	few, all := listed("help"), listed("help", "all")
	if len(few) > 25 || !slices.Contains(few, "install") || !slices.Equal(few, listed("--help")) {
		t.Errorf("help lists %d commands: %v", len(few), few)
	}
	for _, cmd := range commandTree().Commands() {
		if !cmd.Hidden && !slices.Contains(all, cmd.Name()) {
			t.Errorf("help all lacks %s", cmd.Name())
		}
	}
}
