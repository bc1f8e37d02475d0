package setup

import (
	"context"
	"errors"
	"os"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/configs"
	"agentmail/daemon/worktree"
	"agentmail/hooks"
	"agentmail/installer"
	"agentmail/integrations/resolve"
)

// GitHook describes the commit guard of the repository that a directory is in.
func GitHook(ctx context.Context, in string) (hook installer.GitHook, caveat string, err error) {
	hook.Refusal = hooks.CommitRefused
	if paths, err := cmdutil.Locate(); err == nil { // a container may have no home
		hook.Journal = installer.JournalIn(paths.State)
	}
	if hook.Exe, err = cmdutil.Executable(); err == nil {
		hook.Dir, caveat, err = installer.GitHooksFolder(ctx, in)
	}
	return hook, caveat, err
}

// editGitHook adds the commit guard to this repository and its submodules, or removes it, as the report says.
func editGitHook(ctx context.Context, report *setupReport) error {
	var faults []error
	for _, repository := range append([]string{"."}, worktree.Submodules(resolve.Here(".").Checkout)...) {
		faults = append(faults, editOneGitHook(ctx, repository, report))
	}
	return errors.Join(faults...)
}

func editOneGitHook(ctx context.Context, repository string, report *setupReport) error {
	hook, caveat, err := GitHook(ctx, repository)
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

// A gitHookStatus is the state of this repository's commit guard.
type gitHookStatus struct {
	File    string          `json:"file"`
	State   installer.State `json:"state"`
	Problem string          `json:"problem,omitzero"`
}

func inspectGitHook(ctx context.Context) (*gitHookStatus, error) {
	hook, _, err := GitHook(ctx, ".")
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
