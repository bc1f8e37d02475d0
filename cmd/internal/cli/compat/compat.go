// Package compat has the commands and flags that are spelled as in the three tools that
// agent-mail replaces. Only the package above it imports it, and it may import any other.
package compat

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/integrations/compat"
	"agentmail/integrations/compat/bus/importer"
	"agentmail/integrations/mcp/tool"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"agentmail/cmd/internal/cli/setup"
	"agentmail/configs"
	"agentmail/integrations/compat/mailbox"
)

// AddTo adds their commands to the tree of ours.
func AddTo(env *cmdutil.Env, root *cobra.Command) {
	addBusSpellings(env, root)
	addMailboxSpellings(env, root)
	addTeamSpellings(env, root)
}

// addHidden adds commands that the help leaves out. A group borrows its first command's example.
func addHidden(parent *cobra.Command, commands ...*cobra.Command) {
	for _, command := range commands {
		command.Hidden = true
		if command.HasSubCommands() {
			command.Example = command.Commands()[0].Example
		}
		parent.AddCommand(command)
	}
}

// FlagSpelling lets any command's --importance be spelled as the session bus has it.
func FlagSpelling(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if name == "priority" {
		return "importance"
	}
	return pflag.NormalizedName(name)
}

// machine is what the mailbox's tools need of this machine.
func machine() mailbox.Machine {
	return mailbox.Machine{SetGuard: setCommitGuard, Settings: cmdutil.CurrentSettings, Secrets: cmdutil.CurrentSecrets}
}

// setCommitGuard adds the commit guard to a repository, or removes it.
func setCommitGuard(ctx context.Context, repository string, on bool) (mailbox.Guard, error) {
	hook, caveat, err := setup.GitHook(ctx, repository)
	if err != nil {
		return mailbox.Guard{}, err
	}
	edit := hook.Uninstall
	if on {
		edit = hook.Install
	}
	diff, err := edit()
	return mailbox.Guard{Hook: hook.Path(), Installed: on, Changed: diff != "", Note: caveat}, err
}

// aliases are what MCP Agent Mail's users type.
func aliases() []string { return []string{"am", "mcp-agent-mail"} }

// Unalias returns the arguments to run. It also puts the binary's own path in
// place of an alias's, so that no harness or service comes to depend on one.
// Under MCP Agent Mail's names, and only then, that tool's variables count.
func Unalias(argv []string) []string {
	name := filepath.Base(argv[0])
	isAlias := slices.Contains(aliases(), name)
	if isAlias || (len(argv) > 1 && argv[1] == "serve-http") {
		configs.UseMailboxVariables()
	}
	if !isAlias {
		return argv[1:]
	}
	link, _ := exec.LookPath(argv[0])
	if to, err := os.Readlink(link); err == nil {
		argv[0] = to
		if !filepath.IsAbs(to) {
			argv[0] = filepath.Dir(link) + "/" + to // Join would drop a leading ./
		}
	}
	if name == "am" && len(argv) == 1 {
		return []string{"start"}
	}
	return argv[1:]
}

// Extend completes a program with their tools, routes, names and importer.
func Extend(p cmdutil.Program) cmdutil.Program {
	p.Tools = func() tool.Catalog { return compat.Catalog(machine()) }
	p.Routes, p.Aliases = compat.Routes, aliases()
	p.Predecessor = cmdutil.Importer{Format: "session-bus", Holds: importer.IsState, Read: importer.Read}
	return p
}
