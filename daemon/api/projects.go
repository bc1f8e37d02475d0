package api

// Operations on projects.
var (
	// FindProject resolves a project's name, so that a caller can resolve paths in it.
	FindProject = declare(Op[ProjectRef, Project]{Name: "projects.find", Remote: true})
	// EnsureProject stores a project if it is new, whether or not it has a directory.
	EnsureProject = declare(Op[EnsureProjectRequest, ProjectInfo]{Name: "projects.ensure", Mutation: true, Remote: true})
	// ListProjects lists every project, by label.
	ListProjects = declare(Op[None, []ProjectInfo]{Name: "projects.list", Remote: true})
)

// A Project is a repository with its worktrees, or a plain directory.
type Project struct {
	Key   string `json:"key"`
	Slug  string `json:"slug"`
	Label string `json:"label"`
}

// ProjectInfo is all that is stored about a project.
type ProjectInfo struct {
	Project
	ID      int64 `json:"id"`
	Created Time  `json:"created"`
	// NamePolicy is empty if the setting decides.
	NamePolicy string `json:"name_policy,omitzero"`
}

// EnsureProjectRequest names a project. An empty NamePolicy leaves its own as it is.
type EnsureProjectRequest struct {
	Project    ProjectRef `json:"project,omitzero"`
	NamePolicy string     `json:"name_policy,omitzero"`
}
