package roster

import (
	"path"
	"strings"
	"unicode/utf8"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// A project is shared with other machines if it has a repository. What they have
// in that repository is kept under one of its clones here or, with none, under
// a placeholder: a project whose key is placeholderPrefix and the repository.
const placeholderPrefix = "linked:"

// IsPlaceholder reports whether the project has no clone on this machine.
func (p Project) IsPlaceholder() bool { return strings.HasPrefix(p.Key, placeholderPrefix) }

func isRepository(name string) bool {
	return name != "" && utf8.ValidString(name) && api.CheckLine("", name, api.MaxLabel) == nil
}

// repositoryOf goes by what callers have seen, unless nothing is to be shared.
func (c *Call) repositoryOf(p Project) string {
	switch {
	case c.Settings.NATSURL == "":
		return ""
	case !path.IsAbs(p.Key):
		return strings.ToLower(strings.TrimPrefix(p.Key, placeholderPrefix))
	case p.seen.Names != "":
		return p.seen.Remote
	}
	return store.Value[string](c.Tx, "SELECT remote FROM projects WHERE id = ?", p.ID)
}

// RefreshRepositories takes up new remotes and changed settings.
func (c *Call) RefreshRepositories() {
	projects := store.All(c.Tx, scanProject, selectProject+"WHERE repository != '' OR ?", c.Settings.NATSURL != "")
	names := make([]string, len(projects))
	for i, p := range projects {
		names[i] = c.repositoryOf(p)
		withheld := ""
		if names[i] != "" && c.isExcluded(p) {
			withheld = names[i]
		}
		if withheld != store.Value[string](c.Tx, "SELECT withheld FROM projects WHERE id = ?", p.ID) {
			c.Exec("UPDATE projects SET withheld = ? WHERE id = ?", withheld, p.ID)
		}
	}
	for i, p := range projects {
		if !c.shares(names[i]) || c.mayBeExcluded(p) {
			names[i] = ""
		}
		if names[i] != p.Repository {
			c.Exec("UPDATE projects SET repository = ? WHERE id = ?", names[i], p.ID)
			delete(c.projects, p.ID)
		}
	}
}

// SharedRepositories lists those that have a clone here.
func (c *Call) SharedRepositories() []string {
	return store.Column[string](c.Tx, "SELECT DISTINCT repository FROM projects WHERE repository != '' AND key NOT GLOB ? ORDER BY 1", placeholderPrefix+"*")
}

// Clones lists the other projects of p's repository. Other machines' agents and claims in them are also p's.
func (c *Call) Clones(p Project) []int64 {
	if p.Repository == "" {
		return nil
	}
	return store.Column[int64](c.Tx, "SELECT id FROM projects WHERE repository = ? AND repository != '' AND id != ?", p.Repository, p.ID)
}

// ProjectOf returns the project that another machine's repository is kept under.
// It is not stored yet if it is a new placeholder, and zero if it is not shared here.
func (c *Call) ProjectOf(repository string) (Project, error) {
	if !isRepository(repository) || repository != strings.ToLower(repository) || path.IsAbs(repository) {
		return Project{}, api.Errorf(api.InvalidArgument, "%.80q names no repository", repository)
	}
	if !c.shares(repository) {
		return Project{}, nil
	}
	p := store.First(c.Tx, scanProject, selectProject+"WHERE repository = ? AND repository != '' ORDER BY key GLOB ?, id LIMIT 1", repository,
		placeholderPrefix+"*")
	if p.ID == 0 {
		p = c.ProjectAt(api.Place{Project: placeholderPrefix + repository})
		p.Repository = repository
	}
	return p, nil
}

// takeOverPlaceholder gives a first clone the history that came before it.
func (c *Call) takeOverPlaceholder(p Project) {
	if p.Repository != "" &&
		c.Exec("UPDATE OR IGNORE projects SET key = ?, slug = ?, label = ? WHERE key = ?", p.Key, p.Slug, p.Label, placeholderPrefix+p.Repository) > 0 {
		clear(c.projects)
	}
}
