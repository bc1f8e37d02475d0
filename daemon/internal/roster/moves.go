package roster

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
	"agentmail/daemon/plaintext"
)

// A folder is one that a caller has seen, with what the file system knows it as.
type folder struct{ path, identity string }

// folders has the project's first, since that may hold the checkout.
func (c *Call) folders() []folder {
	place := c.Caller.Place
	return slices.DeleteFunc([]folder{{place.Project, place.RootIdentity}, {place.Checkout, place.Identity}}, func(f folder) bool { return f.identity == "" })
}

// movedFrom returns where a folder used to be, if it has been moved since it was last seen.
func (c *Call) movedFrom(f folder) string {
	was := store.Value[string](c.Tx, "SELECT path FROM folders WHERE identity = ?", f.identity)
	c.folderIsNew = c.folderIsNew || was == ""
	if was == "" || was == f.path {
		return ""
	}
	// A folder that is mounted in two places has not moved. One that has left a link behind has, and so has one that is spelt anew.
	if plaintext.CaseAndForm.Key(was) == plaintext.CaseAndForm.Key(f.path) {
		return was
	}
	if there, _ := filepath.EvalSymlinks(was); there == was && local.Identity(was) == f.identity {
		return ""
	}
	return was
}

// HasMoved reports whether the caller's checkout or project has been moved since it was last seen.
func (c *Call) HasMoved() bool {
	return slices.ContainsFunc(c.folders(), func(f folder) bool { return c.movedFrom(f) != "" })
}

// NoteFolder remembers where the caller's folders are, if something is being written anyway.
func (c *Call) NoteFolder() {
	if !c.folderIsNew || !c.Writing() {
		return
	}
	for _, f := range c.folders() {
		c.Exec("INSERT OR IGNORE INTO folders VALUES (?, ?)", f.identity, f.path)
	}
}

// FollowMove keeps a checkout that has been moved the same project.
func (c *Call) FollowMove() {
	for _, f := range c.folders() {
		from := c.movedFrom(f)
		if from == "" {
			continue
		}
		c.Lock()
		// Whatever was at the new path before is another project. It keeps its mail, and is found again if it has only been moved too.
		aside := f.path + " (until " + c.Now.String() + ")"
		c.rewritePaths(f.path, aside)
		c.rewritePaths(cmp.Or(c.movedFrom(f), from), f.path)
		c.Exec("UPDATE projects SET label = ? WHERE key = ?", path.Base(f.path), f.path)
		c.Exec("UPDATE checkouts SET compared = '' WHERE host = ''")
		clear(c.projects)
		c.Emit(api.AgentChanged, store.About{})
	}
}

// rewritePaths changes every path at or below a folder.
func (c *Call) rewritePaths(from, to string) {
	within := func(column string) string {
		return "(" + column + " = ?1 OR (" + column + " > ?1 || '/' AND " + column + " < ?1 || '0'))"
	}
	c.Exec("DELETE FROM conflicts WHERE host = '' AND ("+within("first")+" OR "+within("second")+")", from)
	for _, at := range [][2]string{
		{"projects", "key"}, {"projects", "git_dir"}, {"folders", "path"}, {"marked_folders", "path"}, {"sessions", "checkout"}, {"claim_paths", "checkout"}, {"claims", "source"},
		{"checkouts", "path"}, {"checkouts", "project"}, {"objects", "project"}, {"conflicts", "project"},
	} {
		c.Exec("UPDATE OR IGNORE "+at[0]+" SET "+at[1]+" = ?2 || substr("+at[1]+", length(?1) + 1) WHERE "+within(at[1]), from, to)
	}
}
