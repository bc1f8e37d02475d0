package mailbox

import (
	"context"
	"path/filepath"
	"strings"

	"agentmail/daemon/api"
)

// A Project is a repository, or outside git a directory.
type Project struct {
	ID           int64    `json:"id"`
	Slug         string   `json:"slug"`
	HumanKey     string   `json:"human_key"`
	Created      api.Time `json:"created_at"`
	IdentityMode string   `json:"identity_mode,omitzero"`
}

func projectOf(p api.ProjectInfo) Project {
	return Project{p.ID, p.Slug, p.Key, p.Created, p.NamePolicy}
}

// ProjectArgs are those of ensure_project.
type ProjectArgs struct {
	HumanKey     string `json:"human_key" is:"required" about:"The project's absolute path"`
	IdentityMode string `json:"identity_mode" enum:"any,strict,coerce" about:"Whether names must be adjective+noun"`
}

// EnsureProject is ensure_project.
func (c Client) EnsureProject(ctx context.Context, a ProjectArgs) (Project, error) {
	site, err := c.Site(ctx, a.HumanKey)
	ref := site.Ref()
	if key := strings.TrimSpace(a.HumanKey); api.Is(err, api.ProjectNotFound) && filepath.IsAbs(key) {
		ref, err = api.ProjectRef{Name: key}, nil
	} else if api.Is(err, api.ProjectNotFound) {
		err = api.Errorf(api.InvalidArgument, "%q is no project, and a new one needs an absolute path; give that of your working directory", key)
	}
	if err != nil {
		return Project{}, err
	}
	info, err := api.EnsureProject.Call(ctx, c.Service, api.Caller{}, api.EnsureProjectRequest{Project: ref, NamePolicy: strings.ToLower(a.IdentityMode)})
	return projectOf(info), err
}
