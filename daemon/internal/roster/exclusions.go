package roster

import (
	"path"
	"path/filepath"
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
	listed := store.Column[string](c.Tx, `SELECT concat_ws(char(10), remote, names) FROM projects WHERE id = ?1
		UNION ALL SELECT concat_ws(char(10), path, names) FROM marked_folders WHERE project_id = ?1`, p.ID)
	listed = append(listed, p.Key, p.Slug, c.shortLabel(p), p.seen.Names, p.seen.MarkedNames)
	names := strings.FieldsFunc(strings.Join(listed, "\n"), func(r rune) bool { return r == '\n' })
	return slices.ContainsFunc(names, c.Settings.Excludes) || slices.ContainsFunc(exclusions, func(written string) bool {
		return (path.IsAbs(written) || strings.HasPrefix(written, "~")) && leadsTo(strings.TrimRight(written, "*"), names)
	})
}

// mayBeExcluded is true of a project that nobody has described yet, if there are exclusions.
func (c *Call) mayBeExcluded(p Project) bool {
	return len(c.Settings.Exclusions()) > 0 && path.IsAbs(p.Key) && p.seen.Names == "" &&
		store.Value[string](c.Tx, "SELECT names FROM projects WHERE id = ?", p.ID) == ""
}

// leadsTo reports whether a path, whatever links are in it, ends above or within the project that has these names.
// It reads no file or folder.
func leadsTo(written string, names []string) bool {
	dir, err := filepath.EvalSymlinks(local.ExpandHome(written))
	dir = strings.ToLower(strings.TrimSuffix(dir, "/")) + "/"
	return err == nil && slices.ContainsFunc(names, func(name string) bool {
		name = strings.ToLower(name) + "/"
		return strings.HasPrefix(name, dir) || strings.HasPrefix(dir, name)
	})
}

// NotePlace takes up what a caller has seen of its own project, if something is being written anyway.
func (c *Call) NotePlace() {
	if place := c.Caller.Place; place.Names != "" && c.Writing() && !c.Caller.Remote {
		if p := store.First(c.Tx, scanProject, selectProject+"WHERE key = ?", c.KeyAt(place)); p.ID != 0 {
			p.seen = place
			c.noteSeen(p, false)
		}
	}
}

// noteSeen keeps what was seen where a stored project was reached, and shares or withholds it accordingly.
func (c *Call) noteSeen(p Project, isNew bool) Project {
	seen, changed := p.seen, 0
	noteFolder := func(folder, names string) {
		changed += c.Exec("INSERT INTO marked_folders VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET names = ?3 WHERE ?3 NOT IN ('', names)", p.ID, folder, names)
	}
	if seen.GitDir != "" {
		c.Exec("UPDATE projects SET git_dir = ?2 WHERE id = ?1 AND git_dir != ?2", p.ID, seen.GitDir)
	}
	if seen.Names != "" {
		changed += c.Exec(`UPDATE projects SET remote = ?2, names = iif(key = ?4, ?3, names)
			WHERE id = ?1 AND (remote, names) != (?2, iif(key = ?4, ?3, names))`, p.ID, seen.Remote, seen.Names, seen.Project)
	}
	if seen.Names != "" && seen.Project != p.Key {
		noteFolder(seen.Project, seen.Names)
	}
	if seen.Marked != "" {
		noteFolder(seen.Marked, seen.MarkedNames)
	}
	if c.Settings.NATSURL != "" && (changed > 0 || (isNew && c.isExcluded(p))) {
		c.RefreshRepositories()
		p.Repository = c.ProjectByID(p.ID).Repository
	}
	return p
}

// shares reports whether a repository may cross the link. Its clones are one project, so an exclusion of one holds for all.
func (c *Call) shares(repository string) bool {
	return isRepository(repository) && c.Settings.Shares(repository) &&
		(len(c.Settings.Exclusions()) == 0 || !store.Value[bool](c.Tx, "SELECT 1 FROM projects WHERE withheld = ?", repository))
}
