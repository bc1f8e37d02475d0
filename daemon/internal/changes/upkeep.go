package changes

import (
	"slices"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

const (
	// keepChanges is how long a change can be recovered. A loss that nobody has seen to, and the
	// work in a checkout that has gone, are kept for longer.
	keepChanges = 7 * 24 * time.Hour
	keepLosses  = 30 * 24 * time.Hour
)

const (
	isLost = "id IN (SELECT change_id FROM losses WHERE state = 'lost')"
	// isCurrent is true of the newest change of each author whose work is still uncommitted.
	isCurrent = "id IN (SELECT max(id) FROM changes WHERE state = 'uncommitted' GROUP BY checkout_id, path, author)"
	// hashesOfChange are the copies that a change needs.
	hashesOfChange = "coalesce(before ->> '$.base.hash', ''), coalesce(before ->> '$.now.hash', ''), coalesce(after ->> '$.hash', '')"
)

func copiesOf(c *roster.Call, rest string, args ...any) []api.ChangeCopies {
	return store.All(c.Tx, func(row store.Row) api.ChangeCopies {
		g := api.ChangeCopies{Hashes: make([]string, 3)}
		row.Scan(&g.ID, &g.Hashes[0], &g.Hashes[1], &g.Hashes[2])
		g.Hashes = slices.DeleteFunc(slices.Compact(g.Hashes), func(hash string) bool { return hash == "" })
		return g
	}, "SELECT id, "+hashesOfChange+" FROM changes "+rest, args...)
}

// Prune implements [api.PruneChanges].
func Prune(c *roster.Call, req api.PruneChangesRequest) (needed api.NeededCopies, err error) {
	if !req.DryRun {
		c.Lock()
	}
	ids := store.Column[int64](c.Tx, "SELECT id FROM changes WHERE created_at < iif("+isLost+", ?, ?) AND NOT "+isCurrent,
		c.Now.Add(-keepLosses), max(req.Before, c.Now.Add(-keepChanges)))
	ids = append(ids, req.IDs...)
	for _, k := range loadCheckouts(c, "host = ?", req.Host) {
		gone := slices.Contains(req.Gone, k.path)
		if !gone && len(req.Paths) == 0 {
			continue
		}
		paths := req.Paths
		if gone {
			paths = nil
		}
		for _, g := range covered(k.changes(c, "TRUE"), k.path, paths, func(g change) api.FileName { return g.path }) {
			ids = append(ids, g.id)
		}
		if !req.DryRun {
			needed.Freed = append(needed.Freed, k.forgetFiles(c, paths)...)
		}
	}
	const chosen = "WHERE id IN (SELECT value FROM json_each(?))"
	for _, g := range copiesOf(c, chosen, store.List(ids)) {
		needed.Forgotten, needed.Freed = needed.Forgotten+1, append(needed.Freed, g.Hashes...)
	}
	if req.DryRun {
		return api.NeededCopies{Forgotten: needed.Forgotten}, nil
	}
	if c.Exec("DELETE FROM changes "+chosen, store.List(ids)) > 0 {
		c.Emit(api.LossChanged, store.About{})
	}
	c.Exec("DELETE FROM checkouts WHERE host = ? AND path IN (SELECT value FROM json_each(?))", req.Host, store.List(req.Gone))
	c.Exec("DELETE FROM objects WHERE created_at < ?", c.Now.Add(-keepLosses))
	c.Exec("DELETE FROM conflicts WHERE NOT "+isRecent, c.Now.Add(-keepChanges))
	c.Exec("DELETE FROM calls WHERE created_at < ?", c.Now.Add(-keepChanges))
	c.Exec("UPDATE upkeep SET copies_tidied_at = ?, copied = 0", c.Now)

	const ours = "WHERE checkout_id IN (SELECT id FROM checkouts WHERE host = ?1)"
	needed.Pinned = store.Column[string](c.Tx, `SELECT hash FROM (SELECT state ->> '$.now.hash' AS hash FROM files `+ours+`
		UNION SELECT state ->> '$.base.hash' FROM files `+ours+`
		UNION SELECT facts ->> '$.hunks' FROM conflicts) WHERE hash NOT NULL`, req.Host)
	needed.History = copiesOf(c, ours+" ORDER BY "+isLost+", id", req.Host)
	needed.Idle = store.Column[string](c.Tx, "SELECT path FROM checkouts WHERE host = ? AND seen_at < ?", req.Host, c.Now.Add(-keepLosses))
	return needed, nil
}

// forgetFiles returns the copies that they needed.
func (k checkout) forgetFiles(c *roster.Call, paths []api.Path) (hashes []string) {
	for _, f := range covered(k.files(c, "TRUE"), k.path, paths, func(f api.KnownFile) api.FileName { return f.Path }) {
		hashes = append(hashes, f.Base.Hash, f.Now.Hash)
		const ofFile = "FROM conflicts WHERE path = ? AND ? IN (first, second)"
		hashes = append(hashes, store.Column[string](c.Tx, "SELECT coalesce(facts ->> '$.hunks', '') "+ofFile, string(f.Path), k.path)...)
		c.Exec("DELETE "+ofFile, string(f.Path), k.path)
		k.saveFile(c, api.FileUpdate{KnownFile: f, Forget: true})
	}
	c.Exec("UPDATE checkouts SET revision = revision + 1 WHERE id = ?", k.id)
	return hashes
}

// Carry puts one store's record in place of another's, since no restore takes
// the checkouts back. Heirs has each agent's id in the next store.
func Carry(old, next *store.Tx, heirs map[int64]int64) {
	next.Exec("DELETE FROM checkouts")
	next.Exec("DELETE FROM objects")
	next.Exec("DELETE FROM conflicts")
	next.Exec("DELETE FROM authors WHERE id != 1")
	next.Exec("UPDATE claims SET subagent_id = 0 WHERE subagent_id != 0")
	for _, id := range store.Column[int64](old, "SELECT id FROM authors WHERE id != 1") {
		agent := store.Value[int64](old, "SELECT coalesce(agent_id, 0) FROM authors WHERE id = ?", id)
		store.CopyRows(old, next, "authors", map[string]any{"agent_id": store.OrNull(heirs[agent])}, "id = ?", id)
	}
	for _, table := range []string{"checkouts", "files", "calls", "changes", "losses", "objects", "conflicts"} {
		store.CopyRows(old, next, table, nil, "TRUE")
	}
}
