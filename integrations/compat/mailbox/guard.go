package mailbox

import (
	"cmp"
	"context"

	"agentmail/daemon/api"
)

// A Guard is the state of a repository's commit guard.
type Guard struct {
	Hook      string `json:"hook"`
	Installed bool   `json:"installed"`
	Changed   bool   `json:"changed"`
	Note      string `json:"note,omitzero"`
}

// GuardArgs are those of install_precommit_guard.
type GuardArgs struct {
	In
	Repository string `json:"code_repo_path"`
}

// RemovalArgs are those of uninstall_precommit_guard.
type RemovalArgs struct {
	Repository string `json:"code_repo_path" is:"required"`
}

// InstallGuard is install_precommit_guard.
func (c Client) InstallGuard(ctx context.Context, a GuardArgs) (Guard, error) {
	return c.setGuard(ctx, a, true)
}

// UninstallGuard is uninstall_precommit_guard.
func (c Client) UninstallGuard(ctx context.Context, a RemovalArgs) (Guard, error) {
	return c.setGuard(ctx, GuardArgs{Repository: a.Repository}, false)
}

func (c Client) setGuard(ctx context.Context, a GuardArgs, on bool) (Guard, error) {
	if c.Caller.Remote {
		return Guard{}, api.Errorf(api.LocalOnly, "a git hook can be changed only on the repository's own machine; run 'agent-mail hooks install --git' there")
	}
	path := cmp.Or(a.Repository, a.Project, ".")
	repository, ok := c.Directory(path)
	if !ok {
		return Guard{}, api.Errorf(api.InvalidArgument, "%q is not a directory; give code_repo_path as the repository's absolute path", path)
	}
	guard, err := c.SetGuard(ctx, repository.Dir, on)
	if err != nil {
		return guard, api.Errorf(api.InvalidArgument, "in %s (code_repo_path): %v", repository.Dir, err)
	}
	if project, err := c.Site(ctx, a.Project); on && a.Project != "" && (err != nil || project.Place.Project != repository.Place.Project) {
		guard.Note = "it checks the reservations of " + repository.Place.Project + ", not those of project_key; reserve its files there"
	}
	return guard, nil
}
