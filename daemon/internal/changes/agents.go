package changes

import (
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

func touchedBy(c *roster.Call, author int64) []api.FileName {
	return store.First(c.Tx, func(row store.Row) (files []api.FileName) {
		row.Scan(fromJSON{&files})
		return files
	}, "SELECT touched FROM authors WHERE id = ?", author)
}

// noteTouched keeps the last few files that an agent has surely changed.
func noteTouched(c *roster.Call, all *authors, actor api.Author, files []api.FileName) {
	const most = 3
	a := all.each(actor)[0].agent
	if !actor.Certain() || a == nil {
		return
	}
	id, files := c.AuthorOf(a), files[:min(len(files), most)]
	was := touchedBy(c, id)
	next := slices.Concat(files, slices.DeleteFunc(slices.Clone(was), func(f api.FileName) bool { return slices.Contains(files, f) }))
	if next = next[:min(len(next), most)]; !slices.Equal(next, was) {
		c.Exec("UPDATE authors SET touched = ? WHERE id = ?", toJSON(next), id)
	}
}

// DescribeWork adds each agent's branch, and the files that it last changed.
func DescribeWork(c *roster.Call, agents []api.Agent) {
	branches := map[string]string{}
	for i, a := range agents {
		if a.Session == nil || a.Machine != "" {
			continue
		}
		checkout := a.Session.Checkout
		if _, known := branches[checkout]; !known {
			branches[checkout] = store.Value[string](
				c.Tx,
				"SELECT coalesce(refs ->> '$.branch', '') FROM checkouts WHERE path = ? ORDER BY seen_at DESC",
				checkout,
			)
		}
		agents[i].Branch, agents[i].Changed = branches[checkout], touchedBy(c, c.AuthorOf(&roster.Agent{ID: a.ID}))
	}
}

// OthersWork finds the uncommitted work of running agents, other than the caller, at some paths.
func OthersWork(c *roster.Call, paths []api.Path) (underway []api.Underway) {
	actor, err := c.Actor()
	if err != nil || len(paths) == 0 {
		return nil
	}
	all := newAuthors(c)
	for owner, work := range all.liveWorkAt(paths) {
		if !all.belongsTo(owner, actor) {
			underway = append(underway, api.Underway{Agent: all.name(owner), Files: len(work.Files)})
		}
	}
	slices.SortFunc(underway, func(a, b api.Underway) int { return strings.Compare(a.Agent, b.Agent) })
	return underway
}

// Bequeath makes one agent's changes, losses and commits another's.
func Bequeath(c *roster.Call, from, to *roster.Agent) {
	c.EndSubagents(from, 0)
	c.Exec("DELETE FROM calls WHERE author_id IN (SELECT id FROM authors WHERE agent_id = ?)", from.ID)
	c.Exec("UPDATE authors SET agent_id = ? WHERE agent_id = ?", to.ID, from.ID)
}
