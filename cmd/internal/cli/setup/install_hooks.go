package setup

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/cmd/internal/cli/hook"
	"agentmail/installer"
	"agentmail/integrations/harness"
)

func hooksCommand(env *cmdutil.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "hooks", Short: "Install, check or remove the hooks alone",
		Example: "  agent-mail hooks status", Args: cmdutil.NoArguments, RunE: cmdutil.ShowHelp,
	}
	edit := func(name, short string, choice installer.Choice) *cobra.Command {
		var o setupOptions
		var git bool
		sub := &cobra.Command{
			Use: name, Short: short, Example: "  agent-mail hooks " + name + " --codex\n  agent-mail hooks " + name + " --git", Args: cmdutil.NoArguments,
			RunE: func(cmd *cobra.Command, _ []string) (err error) {
				report := &setupReport{DryRun: o.dryRun, removing: len(choice.Remove) > 0, Harnesses: []installer.Report{}}
				if !git || anySet(o.only) {
					if report, err = o.apply(cmd.Context(), choice); err != nil {
						return err
					}
				}
				if git {
					report.fail(editGitHook(cmd.Context(), report))
				}
				return finish(env, report)
			},
		}
		o.dryRunFlag(sub)
		gitFlag(sub, &git)
		return setupFlags(env, sub, &o)
	}
	hooks := []harness.Part{harness.Hooks}
	cmd.AddCommand(
		edit("install", "Add the hooks that announce mail and guard claimed files", installer.Choice{Add: hooks, Alone: true}),
		hooksStatusCommand(env),
		edit("uninstall", "Remove the hooks", installer.Choice{Remove: hooks}),
		hook.PreCommitCommand(env), hook.ScanCommand(env), hook.PulseCommand(env),
	)
	return cmd
}

func gitFlag(cmd *cobra.Command, git *bool) {
	cmd.Flags().BoolVar(git, "git", false, "this repository's commit guard, and no harness that is not named")
}

func hooksStatusCommand(env *cmdutil.Env) *cobra.Command {
	type hookStatus struct {
		Harness string          `json:"harness"`
		State   installer.State `json:"state"`
		Problem string          `json:"problem,omitzero"`
	}
	var o setupOptions
	var git bool
	cmd := &cobra.Command{
		Use: "status", Short: "Say which harnesses have the hooks, and whether this repository has the commit guard",
		Example: "  agent-mail hooks status", Args: cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			in, selected, err := o.installer()
			if err != nil {
				return err
			}
			if git && !anySet(o.only) {
				selected = nil
			}
			statuses, lines := []hookStatus{}, []string{}
			for _, h := range selected {
				status := hookStatus{Harness: h.Traits().Name}
				if status.State, err = o.keepingChoices(in, h, installer.Choice{}).Inspect(h, harness.Hooks); err != nil {
					status.Problem = err.Error()
				} else if status.State != installer.Installed {
					status.Problem = "run 'agent-mail hooks install'"
				}
				statuses = append(statuses, status)
				lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s: %s; %s", status.Harness, status.State, status.Problem), "; "))
			}
			if len(lines) == 0 && !git {
				lines = append(lines, "no harness has a config directory here")
			}
			var guard *gitHookStatus
			if git || !anySet(o.only) {
				if guard, err = inspectGitHook(cmd.Context()); err == nil {
					lines = append(lines, strings.TrimSuffix(fmt.Sprintf("git: %s; %s", guard.State, guard.Problem), "; "))
				} else if git {
					return err
				}
			}
			return env.Print(struct {
				Hooks []hookStatus   `json:"hooks"`
				Git   *gitHookStatus `json:"git,omitzero"`
			}{statuses, guard}, strings.Join(lines, "\n"))
		},
	}
	gitFlag(cmd, &git)
	return setupFlags(env, cmd, &o)
}
