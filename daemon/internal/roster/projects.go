package roster

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// A Project is a row of the projects table. Its ID is zero until [Call.Save]
// stores it, so that looking at a directory leaves no trace.
type Project struct {
	ID int64
	api.Project
	// Repository is what other machines know it by, or empty if it is not shared.
	Repository string
	// seen is the place that led to it in this call, if one did.
	seen api.Place
}

const selectProject = "SELECT id, key, slug, label, repository FROM projects "

func scanProject(row store.Row) (p Project) {
	row.Scan(&p.ID, &p.Key, &p.Slug, &p.Label, &p.Repository)
	return p
}

// ProjectByID returns a stored project.
func (c *Call) ProjectByID(id int64) Project {
	p, known := c.projects[id]
	if !known {
		p = c.remember(store.First(c.Tx, scanProject, selectProject+"WHERE id = ?", id))
	}
	return p
}

func (c *Call) remember(p Project) Project {
	if c.projects == nil {
		c.projects = map[int64]Project{0: {}}
	}
	c.projects[p.ID] = p
	return p
}

// KeyAt returns the key of a directory's project. Where the working trees of a repository cannot
// find each other, they all belong to the project of the first that was seen.
func (c *Call) KeyAt(place api.Place) string {
	if place.GitDir == "" {
		return place.Project
	}
	return cmp.Or(store.Value[string](c.Tx, "SELECT key FROM projects WHERE git_dir = ? ORDER BY id LIMIT 1", place.GitDir), place.Project)
}

// ProjectAt returns the project of a resolved directory.
func (c *Call) ProjectAt(place api.Place) Project {
	if c.Caller.Remote { // what it has seen is not of this machine's folders
		place = api.Place{Project: place.Project, Marked: place.Marked}
	}
	if p := store.First(c.Tx, scanProject, selectProject+"WHERE key = ?", c.KeyAt(place)); p.ID != 0 || place.Project == "" {
		c.remember(p)
		p.seen = place
		return p
	}
	label := path.Base(strings.TrimPrefix(place.Project, placeholderPrefix))
	if label == "/" {
		label = "root"
	}
	slug := fmt.Sprintf("%s-%.5x", label, sha256.Sum256([]byte(place.Project)))
	p := Project{Project: api.Project{Key: place.Project, Slug: slug, Label: label}, seen: place}
	if name := c.repositoryOf(p); c.shares(name) && !c.isExcluded(p) && !c.mayBeExcluded(p) {
		p.Repository = name
	}
	return p
}

// Save stores a project if it is new.
func (c *Call) Save(p Project) Project {
	isNew := p.ID == 0
	if isNew {
		c.takeOverPlaceholder(p)
		c.Exec("INSERT OR IGNORE INTO projects (key, slug, label, repository, created_at) VALUES (?, ?, ?, ?, ?)", p.Key, p.Slug, p.Label, p.Repository, c.Now)
		p.ID = store.Value[int64](c.Tx, "SELECT id FROM projects WHERE key = ?", p.Key)
	}
	return c.noteSeen(p, isNew)
}

// Project resolves a reference. An unknown name is an error, never a new project.
func (c *Call) Project(ref api.ProjectRef) (Project, error) {
	if ref.Product != "" {
		return Project{}, api.Errorf(api.InvalidArgument, "this is for one project, not a product; name one of its projects")
	}
	if place := cmp.Or(ref.Place, c.Caller.Place); place.Fault != "" {
		return Project{}, unreadable(place)
	}
	if ref.Name != "" {
		return c.projectNamed(ref)
	}
	if ref.Place.Project != "" {
		return c.ProjectAt(ref.Place), nil
	}
	// A harness may run its hooks and tools from anywhere; its session stays put.
	if c.actor != nil && c.actor.Agent != nil && (c.Caller.Session != nil || c.Caller.Place.Project == "") {
		return c.actor.Agent.Project, nil
	}
	if c.Placeless(ref) {
		return Project{}, api.Errorf(api.ProjectNotFound, "no project was given; name one")
	}
	if c.Caller.Place.Project == "" {
		return Project{}, api.Errorf(api.ProjectNotFound, "the working directory no longer exists; change to one that does, or name a project")
	}
	return c.ProjectAt(c.Caller.Place), nil
}

func unreadable(place api.Place) error { return api.Errorf(api.ProjectNotFound, "%s", place.Fault) }

// Placeless reports whether ref is empty and the caller has no working
// directory to stand in for it, as with the dashboard and the plugins.
func (c *Call) Placeless(ref api.ProjectRef) bool {
	return ref == api.ProjectRef{} && c.Caller.Place.Project == "" && c.Caller.Shell == nil && c.Caller.Session == nil && c.Caller.As == ""
}

// Near is [Call.Project] for an operation that uses the project only to tell
// which of several names is meant. For a placeless caller it is the zero project.
func (c *Call) Near(ref api.ProjectRef) (Project, error) {
	if c.Placeless(ref) {
		return Project{}, nil
	}
	return c.Project(ref)
}

const selectProjectInfo = "SELECT id, key, slug, label, created_at, name_policy FROM projects "

func scanProjectInfo(row store.Row) (p api.ProjectInfo) {
	row.Scan(&p.ID, &p.Key, &p.Slug, &p.Label, &p.Created, &p.NamePolicy)
	return p
}

// ListProjects implements [api.ListProjects].
func ListProjects(c *Call, _ api.None) ([]api.ProjectInfo, error) {
	return store.All(c.Tx, scanProjectInfo, selectProjectInfo+"ORDER BY label COLLATE NOCASE, key"), nil
}

// FindProject implements [api.FindProject].
func FindProject(c *Call, ref api.ProjectRef) (api.Project, error) {
	project, err := c.Project(ref)
	return project.Project, err
}

// EnsureProject implements [api.EnsureProject].
func EnsureProject(c *Call, req api.EnsureProjectRequest) (api.ProjectInfo, error) {
	if !slices.Contains([]string{"", "any", "strict", "coerce"}, req.NamePolicy) {
		return api.ProjectInfo{}, api.Errorf(api.InvalidArgument, "%.40q is not a name policy; use any, strict or coerce", req.NamePolicy)
	}
	if path.IsAbs(req.Project.Name) {
		req.Project = api.ProjectRef{Place: api.Place{Project: path.Clean(req.Project.Name)}}
	}
	p, err := c.Project(req.Project)
	if err = cmp.Or(err, api.CheckLine("the project's key", p.Key, 4*api.MaxPattern)); err != nil {
		return api.ProjectInfo{}, err
	}
	p = c.Save(p)
	if req.NamePolicy != "" {
		c.Exec("UPDATE projects SET name_policy = ? WHERE id = ?", req.NamePolicy, p.ID)
	}
	return store.First(c.Tx, scanProjectInfo, selectProjectInfo+"WHERE id = ?", p.ID), nil
}

func (c *Call) projectNamed(ref api.ProjectRef) (Project, error) {
	name, base := ref.Name, path.Base(ref.Name)
	var matches, all []Project
	all = store.All(c.Tx, scanProject, selectProject+"ORDER BY id DESC")
	for _, p := range all {
		if p.Key == path.Clean(name) || p.Slug == name {
			return p, nil
		}
		if strings.EqualFold(p.Label, base) || strings.EqualFold(c.shortLabel(p), base) {
			matches = append(matches, p)
		}
	}
	if slices.ContainsFunc(matches, func(p Project) bool { return !p.IsPlaceholder() }) {
		matches = slices.DeleteFunc(matches, Project.IsPlaceholder)
	}
	keys := func(projects []Project) string {
		return listSome(projects, func(p Project) string { return p.Key })
	}
	switch {
	case ref.Exact && path.IsAbs(name):
		return Project{}, api.Errorf(api.ProjectNotFound,
			"project not found: %q; check the path, or make it with ensure_project or 'agent-mail macros start-session'", name)
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return Project{}, api.Errorf(api.AmbiguousName, "project %q is ambiguous; give one of these paths: %s", name, keys(matches))
	case len(all) == 0:
		return Project{}, api.Errorf(api.ProjectNotFound, "no project %q; give the path of an existing directory", name)
	}
	return Project{}, api.Errorf(api.ProjectNotFound, "no project %q; give the path of an existing directory, or one of: %s", name, keys(all))
}

// shortLabel is the project's part of a full name.
func (c *Call) shortLabel(p Project) string {
	if alias, ok := c.Settings.SessionAliases[p.Label]; ok {
		return alias
	}
	return p.Label
}

// listSome names the first few items for an error message.
func listSome[T any](items []T, name func(T) string) string {
	const most = 8
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, name(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(names, ", ")
}
