package roster

import (
	"path"
	"slices"
	"strings"

	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// isExcluded reports whether shared_projects excludes a project by any name that it has on this machine.
func (c *Call) isExcluded(p Project) bool {
	exclusions := c.Settings.Exclusions()
	if len(exclusions) == 0 || p.IsPlaceholder() {
		return false
	}
	names := []string{p.Slug, c.shortLabel(p)}
	for _, folder := range c.foldersOf(p) {
		names = append(names, local.Names(folder)...)
	}
	return slices.ContainsFunc(names, c.Settings.Excludes) || slices.ContainsFunc(exclusions, func(written string) bool {
		return (path.IsAbs(written) || strings.HasPrefix(written, "~")) && leadsTo(strings.TrimRight(written, "*"), names)
	})
}

// leadsTo reports whether a path, whatever links are in it, ends above or within the project that has these names.
func leadsTo(written string, names []string) bool {
	dir, errDir := local.Canonical(written)
	place, errPlace := local.Locate(written)
	return errDir == nil && errPlace == nil && slices.ContainsFunc(names, func(name string) bool {
		return name == place.Project || strings.HasPrefix(name+"/", dir+"/")
	})
}

// foldersOf lists a project's key, and the folders whose marker files have named it.
func (c *Call) foldersOf(p Project) []string {
	folders := append(store.Column[string](c.Tx, "SELECT path FROM marked_folders WHERE project_id = ?", p.ID), p.Key)
	if p.marked != "" {
		folders = append(folders, p.marked)
	}
	return folders
}

// noteFolder keeps the folder that a stored project was reached through, and stops sharing the project if that is excluded.
func (c *Call) noteFolder(p Project) Project {
	if p.marked != "" && !store.Value[bool](c.Tx, "SELECT 1 FROM marked_folders WHERE project_id = ? AND path = ?", p.ID, p.marked) {
		c.Exec("INSERT INTO marked_folders VALUES (?, ?)", p.ID, p.marked)
	}
	if c.Settings.NATSURL == "" || !c.isExcluded(p) {
		return p
	}
	if c.shares(c.repositoryOf(p)) {
		c.RefreshRepositories()
	}
	p.Repository = ""
	return p
}

// shares reports whether a repository may cross the link. Its clones are one project, so an exclusion of one holds for all.
func (c *Call) shares(repository string) bool {
	return isRepository(repository) && c.Settings.Shares(repository) &&
		(len(c.Settings.Exclusions()) == 0 || !store.Value[bool](c.Tx, "SELECT 1 FROM projects WHERE withheld = ?", repository))
}
