package main

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"agentmail/configs"
	"agentmail/hooks"
	"agentmail/installer"
	"agentmail/integrations/mcp/mailbox"
)

func (a *app) preCommitCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pre-commit", Short: "Check the staged files against others' claims, for git's hook", Hidden: true,
		Example:     example("hooks pre-commit"),
		Annotations: map[string]string{neverFails: "yes"},
		Args:        noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if os.Getenv("AGENT_MAIL_BYPASS") == "1" {
				return nil
			}
			var answered atomic.Pointer[hooks.Answer]
			// No harness is waiting, and a commit of many files takes git itself a while.
			limit := func() time.Duration { return 10 * hookTimeout() }
			err := hooks.Within(cmd.Context(), limit, func(ctx context.Context) error {
				defer a.close()
				service, err := a.hurried(400 * time.Millisecond)
				if err != nil {
					return err
				}
				if _, err := os.Stat(a.client.Paths.Database); os.IsNotExist(err) && a.client.URL == "" {
					return nil // nothing is claimed, and asking would make a store
				}
				answer, err := hooks.GuardCommit(ctx, service, a.caller(ctx, service))
				answered.Store(&answer)
				return err
			})
			if answer := answered.Load(); answer != nil && answer.Text != "" {
				fmt.Fprintln(a.errs, answer.Text)
				return exitStatus(answer.Status)
			}
			if err != nil {
				return fmt.Errorf("this commit was not checked against claims: %w", err)
			}
			return nil
		},
	}
}

func gitHook(ctx context.Context, in string) (hook installer.GitHook, caveat string, err error) {
	hook.Refusal = hooks.CommitRefused
	if paths, err := locate(); err == nil { // a container may have no home
		hook.Journal = installer.JournalIn(paths.State)
	}
	if hook.Exe, err = executable(); err == nil {
		hook.Dir, caveat, err = installer.GitHooksFolder(ctx, in)
	}
	return hook, caveat, err
}

// editGitHook adds the commit guard to this repository, or removes it, as the report says.
func editGitHook(ctx context.Context, report *setupReport) error {
	hook, caveat, err := gitHook(ctx, ".")
	if err != nil {
		return err
	}
	hook.DryRun = report.DryRun
	edit, done, needless := hook.Install, "set in ", "already up to date in "
	if report.removing {
		edit, done, needless = hook.Uninstall, "removed from ", "not in "
	}
	diff, err := edit()
	if err != nil {
		return err
	}
	if diff == "" {
		done = needless
	}
	report.other("Commit guard: "+done+hook.Path(), diff)
	if _, err := os.Lstat(hook.Aside()); err == nil && !report.DryRun {
		report.other("Your earlier hook is kept as "+hook.Aside(), "")
	}
	if caveat != "" && !report.removing {
		report.other("Note: "+caveat, "")
	}
	return nil
}

func removeCommitGuards(paths configs.Paths, report *setupReport) error {
	removed, err := installer.Installer{Journal: installer.JournalIn(paths.State), DryRun: report.DryRun}.RemoveCommitGuards()
	for _, change := range removed {
		report.other("Commit guard: removed from "+change.File, change.Diff)
	}
	return err
}

// setCommitGuard is [editGitHook] for the tools, which name their repository.
func setCommitGuard(ctx context.Context, repository string, on bool) (mailbox.Guard, error) {
	hook, caveat, err := gitHook(ctx, repository)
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

// A gitHookStatus is the state of this repository's commit guard.
type gitHookStatus struct {
	File    string          `json:"file"`
	State   installer.State `json:"state"`
	Problem string          `json:"problem,omitzero"`
}

func inspectGitHook(ctx context.Context) (*gitHookStatus, error) {
	hook, _, err := gitHook(ctx, ".")
	if err != nil {
		return nil, err
	}
	status := &gitHookStatus{File: hook.Path()}
	if status.State, err = hook.Inspect(); err != nil {
		status.Problem = err.Error()
	} else if status.State != installer.Installed {
		status.Problem = "run 'agent-mail hooks install --git'"
	}
	return status, nil
}
