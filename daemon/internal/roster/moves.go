package roster

import (
	"path"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// MovedFrom returns where the caller's checkout used to be, if it has been moved since it was last seen.
func (c *Call) MovedFrom() string {
	place := c.Caller.Place
	if place.Identity == "" {
		return ""
	}
	was := store.Value[string](c.Tx, "SELECT path FROM folders WHERE identity = ?", place.Identity)
	c.folderKnown = was != ""
	// A folder that is mounted in two places has not moved.
	if was == "" || was == place.Checkout || local.Identity(was) == place.Identity {
		return ""
	}
	return was
}

// NoteFolder remembers where the caller's checkout is, if something is being written anyway.
func (c *Call) NoteFolder() {
	if place := c.Caller.Place; place.Identity != "" && !c.folderKnown && c.Writing() {
		c.Exec("INSERT OR IGNORE INTO folders VALUES (?, ?)", place.Identity, place.Checkout)
	}
}

// FollowMove rewrites every path at or below a checkout that has been moved, so that it stays the same project.
func (c *Call) FollowMove() {
	from, to := c.MovedFrom(), c.Caller.Place.Checkout
	if from == "" {
		return
	}
	c.Lock()
	within := func(column string) string {
		return "(" + column + " = ?1 OR (" + column + " > ?1 || '/' AND " + column + " < ?1 || '0'))"
	}
	moved := func(column string) string { return "?2 || substr(" + column + ", length(?1) + 1)" }
	// Whatever was at the new path before is another project, and keeps its mail under another key.
	if store.Value[bool](c.Tx, "SELECT 1 FROM projects WHERE key = ?", from) {
		c.Exec("UPDATE projects SET key = key || ' (former ' || id || ')' WHERE key = ?", to)
		c.Exec("UPDATE projects SET label = ? WHERE key = ?", path.Base(to), from)
	}
	c.Exec("DELETE FROM conflicts WHERE host = '' AND ("+within("first")+" OR "+within("second")+")", from)
	c.Exec("UPDATE checkouts SET path = path || ' (former ' || id || ')' WHERE host = '' AND path = ?", to)
	c.Exec("UPDATE checkouts SET compared = '' WHERE host = ''")
	for _, at := range [][2]string{
		{"projects", "key"}, {"folders", "path"}, {"marked_folders", "path"}, {"sessions", "checkout"}, {"claim_paths", "checkout"}, {"claims", "source"},
		{"checkouts", "path"}, {"checkouts", "project"}, {"objects", "project"}, {"conflicts", "project"},
	} {
		c.Exec("UPDATE OR IGNORE "+at[0]+" SET "+at[1]+" = "+moved(at[1])+" WHERE "+within(at[1]), from, to)
	}
	clear(c.projects)
	c.Emit(api.AgentChanged, store.About{})
}
