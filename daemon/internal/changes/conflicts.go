package changes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A conflict is a row of the conflicts table. Its sides have their authors, and no commits.
type conflict struct {
	api.FoundConflict
	// Told are the authors who have heard of it.
	Told    []api.Author `json:"told,omitzero"`
	project string
	since   api.Time
}

// sideName can be no checkout's path if it is a branch's name.
func sideName(s api.ConflictSide) string { return cmp.Or(s.Checkout, "branch "+s.Branch) }

func (x conflict) names() (first, second string) {
	a, b := sideName(x.Sides[0]), sideName(x.Sides[1])
	return min(a, b), max(a, b)
}

func (x conflict) key() [3]string {
	first, second := x.names()
	return [3]string{first, second, string(x.Path)}
}

// isRecent is true of a conflict unless one of its checkouts has been left alone since some time.
const isRecent = "(NOT EXISTS (SELECT 1 FROM checkouts k WHERE k.host = conflicts.host AND k.path IN (first, second) AND k.seen_at < ?))"

func loadConflicts(c *roster.Call, where string, args ...any) []conflict {
	return store.All(c.Tx, func(row store.Row) (x conflict) {
		row.Scan(fromJSON{&x}, &x.project, &x.since)
		return x
	}, "SELECT facts, project, created_at FROM conflicts WHERE "+where+" ORDER BY first, second, path", args...)
}

func (k checkout) conflicts(c *roster.Call, host string) []conflict {
	return loadConflicts(c, "host = ? AND ? IN (first, second)", host, k.path)
}

func (k checkout) rivals(c *roster.Call, host string) []string {
	return store.Column[string](c.Tx, `SELECT DISTINCT iif(first = ?2, second, first) AS other FROM conflicts
		WHERE host = ?1 AND ?2 IN (first, second) AND other GLOB '/*'`, host, k.path)
}

// SurveyNeighbours implements [api.SurveyNeighbours].
func SurveyNeighbours(c *roster.Call, req api.NeighboursRequest) (n api.Neighbours, _ error) {
	k, all := findCheckout(c, req.Checkout), newAuthors(c)
	uncommitted := func(of checkout, paths []api.FileName) (files []api.KnownFile) {
		if paths == nil {
			files = of.files(c, "TRUE")
		}
		for _, path := range paths {
			files = append(files, of.files(c, "path = ?", string(path))...)
		}
		return slices.DeleteFunc(files, func(f api.KnownFile) bool { return len(all.shares(f.FileState)) == 0 })
	}
	paths := req.Paths
	if paths != nil {
		// A file that has gone may have been renamed to one of the others.
		for _, path := range store.Column[string](c.Tx, "SELECT path FROM files WHERE checkout_id = ? AND stamp = 'absent'", k.id) {
			paths = append(paths, api.FileName(path))
		}
		paths = slices.Compact(slices.Sorted(slices.Values(paths)))
	}
	n.Own = uncommitted(k, paths)
	for _, other := range loadCheckouts(c, "project = ? AND host = ? AND id != ? AND seen_at >= ?", k.project, req.Checkout.Host, k.id, c.Now.Add(-keepChanges)) {
		if other.refs.Head != "" {
			n.Others = append(n.Others, api.Neighbour{Checkout: other.path, Refs: other.refs, Files: uncommitted(other, paths)})
		}
	}
	n.Conflicted = render.Each(k.conflicts(c, req.Checkout.Host), func(x conflict) api.FileName { return x.Path })
	n.Heirs = all.heirs
	return n, nil
}

// RecordConflicts implements [api.RecordConflicts].
func RecordConflicts(c *roster.Call, req api.ConflictReport) (api.None, error) {
	c.Lock()
	k, all, host := findCheckout(c, req.Checkout), newAuthors(c), req.Checkout.Host
	if req.Paths == nil {
		c.Exec("UPDATE checkouts SET compared = ? WHERE id = ?", req.Compared, k.id)
	}
	earlier, changed := map[[3]string]conflict{}, false
	for _, x := range k.conflicts(c, host) {
		earlier[x.key()] = x
	}
	news := conflictNews{all: all, heard: loadConflicts(c, "host = ? AND project = ?", host, k.project), files: map[conflictNotice]*render.Amount{}}
	for _, found := range req.Found {
		x := conflict{FoundConflict: found, since: c.Now}
		was, known := earlier[x.key()]
		if known {
			x.Told, x.since = was.Told, was.since
		}
		delete(earlier, x.key())
		for i := range x.Sides {
			x.Sides[i] = all.withAuthors(k, x.Sides[i], x.Path, host)
		}
		news.add(&x)
		if own := x.Sides[0]; own.Default { // until now the branch may have been compared without its checkout
			c.Exec("DELETE FROM conflicts WHERE host = ? AND first = ? AND second = ? AND path = ?",
				host, x.Sides[1].Checkout, sideName(api.ConflictSide{Branch: own.Branch}), string(x.Path))
		}
		first, second := x.names()
		c.Exec("REPLACE INTO conflicts VALUES (?, ?, ?, ?, ?, ?, ?)", host, first, second, string(x.Path), k.project, toJSON(x), x.since)
		changed = changed || !known || x.Hunks != was.Hunks
	}
	for key := range earlier {
		if (req.Paths == nil || slices.Contains(req.Paths, api.FileName(key[2]))) && !slices.Contains(req.Skipped, key[0]) && !slices.Contains(req.Skipped, key[1]) {
			c.Exec("DELETE FROM conflicts WHERE host = ? AND first = ? AND second = ? AND path = ?", host, key[0], key[1], key[2])
			changed = true
		}
	}
	if changed {
		c.Emit(api.LossChanged, store.About{})
	}
	news.tell(c)
	return api.None{}, nil
}

// withAuthors puts their makers in place of a side's commits. A commit that no agent made is of whoever had changed the file there.
func (all *authors) withAuthors(k checkout, s api.ConflictSide, path api.FileName, host string) api.ConflictSide {
	makers := all.makers(k, s.Commits)
	s.Authors = slices.AppendSeq(s.Authors, maps.Values(makers))
	if len(makers) < len(s.Commits) {
		s.Authors = append(s.Authors, store.Column[api.Author](all.c.Tx, `SELECT DISTINCT author FROM changes
			WHERE checkout_id = (SELECT id FROM checkouts WHERE path = ? AND host = ?) AND path = ? AND state = 'committed' AND created_at >= ?`,
			s.Checkout, host, string(path), s.Since)...)
	}
	s.Authors, s.Commits = slices.Compact(slices.Sorted(slices.Values(render.Each(s.Authors, all.of)))), nil
	return s
}

// conflictNews gathers what to tell, so that an agent hears of each rival once however many files they share.
type conflictNews struct {
	all   *authors
	heard []conflict
	files map[conflictNotice]*render.Amount
}

type conflictNotice struct {
	hearer, rival api.Author
	ofDefault     bool
}

func (n *conflictNews) add(x *conflict) {
	for i, side := range x.Sides {
		other := x.Sides[1-i]
		rival := n.all.of(api.AnyOf(other.Authors...))
		for _, hearer := range n.all.of(api.AnyOf(side.Authors...)).Each() {
			hasHeard := func(of conflict) bool {
				sameRival := slices.ContainsFunc(of.Sides[:], func(s api.ConflictSide) bool { return sideName(s) == sideName(other) || (s.Default && other.Default) })
				return of.Path == x.Path && sameRival && n.all.of(api.AnyOf(of.Told...)).Meets(hearer)
			}
			// One who has written both sides, as by amending what it has pushed, needs no telling.
			if !n.all.anyLive(hearer) || hasHeard(*x) || without(rival, api.ThePerson) == hearer {
				continue
			}
			x.Told = append(x.Told, hearer)
			// A side's work may only have moved, from one checkout of the default branch or onto that.
			if (side.Default || other.Default) && slices.ContainsFunc(n.heard, hasHeard) {
				continue
			}
			// A conflict that was stashed away for a moment is no news when it is back.
			const remembered = time.Hour
			about, c, agent := fmt.Sprint("conflict ", hearer, " ", sideName(other), " ", x.Path), n.all.c, n.all.each(hearer)[0].agent.ID
			if c.Now.Sub(store.Value[api.Time](c.Tx, "SELECT created_at FROM cautions WHERE agent_id = ? AND about = ?", agent, about)) < remembered {
				continue
			}
			c.Exec("REPLACE INTO cautions VALUES (?, ?, ?)", agent, about, c.Now)
			notice := conflictNotice{hearer, without(rival, hearer), other.Default}
			if n.files[notice] == nil {
				n.files[notice] = &render.Amount{}
			}
			n.files[notice].Add(x.Path, api.Share{}, false)
		}
	}
}

func (n *conflictNews) tell(c *roster.Call) {
	for notice, amount := range n.files {
		rival := "the user"
		if notice.rival != "" {
			rival = n.all.who(notice.rival)
		}
		text := fmt.Sprintf("Your work in %s is in conflict with that of %s, in another checkout: git could not merge the two. "+
			"'agent-mail conflicts' shows the lines. Agree on who adapts.", amount.Names(), rival)
		if notice.ofDefault {
			by := ""
			if notice.rival != "" {
				by = ", by a commit of " + rival
			}
			text = fmt.Sprintf("The default branch has moved into conflict with your work in %s%s. 'agent-mail conflicts' shows the lines.", amount.Names(), by)
		}
		hearer := n.all.each(notice.hearer)[0]
		mail.Warn(c, hearer.agent, hearer.subagent, text)
	}
}

func (all *authors) describe(x conflict) api.MergeConflict {
	listed := api.MergeConflict{Path: x.Path, Project: x.project, Agents: []string{}, Since: x.since, Copy: x.Hunks}
	for i, side := range x.Sides {
		names := render.Each(all.each(api.AnyOf(side.Authors...)), func(a author) string { return a.Name })
		listed.Authors[i], listed.Branches[i], listed.Checkouts[i], listed.Did[i] = append([]string{}, names...), side.Branch, side.Checkout, side.Did
		listed.Agents = append(listed.Agents, names...)
	}
	return listed
}

// ListConflicts implements [api.ListConflicts].
func ListConflicts(c *roster.Call, req api.ConflictsRequest) (api.ConflictList, error) {
	list, all := api.ConflictList{Conflicts: []api.MergeConflict{}, Now: c.Now}, newAuthors(c)
	if req.Wide {
		scope, err := c.ScopeOrAll(req.Project)
		list.Conflicts = append(list.Conflicts, render.Each(conflictsIn(c, scope), all.describe)...)
		return list, err
	}
	project, err := c.Project(req.Project)
	if err != nil {
		return list, err
	}
	found := loadConflicts(c, "project = ? AND "+isRecent, project.Key, c.Now.Add(-keepChanges))
	if len(req.Paths) > 0 {
		found = covered(found, req.Paths[0].Checkout, req.Paths, func(x conflict) api.FileName { return x.Path })
	}
	list.Conflicts = append(list.Conflicts, render.Each(found, all.describe)...)
	return list, nil
}

// ConflictNeeds has one need for each pair of sides.
func ConflictNeeds(c *roster.Call, scope roster.Scope) (needs []api.Need) {
	all := newAuthors(c)
	found := conflictsIn(c, scope)
	for len(found) > 0 {
		x, files := found[0], render.Amount{}
		for first, second := x.names(); len(found) > 0 && found[0].key()[0] == first && found[0].key()[1] == second; found = found[1:] {
			files.Add(found[0].Path, api.Share{}, false)
		}
		listed := all.describe(x)
		need := api.Need{Kind: api.NeedMerge, Since: x.since, Project: c.ProjectAt(api.Place{Project: x.project}).Project}
		need.Text = fmt.Sprintf("%s and %s have changes to %s that git could not merge.", render.Side(listed, 0), render.Side(listed, 1), files.Names())
		for _, a := range all.each(api.AnyOf(slices.Concat(x.Sides[0].Authors, x.Sides[1].Authors)...)) {
			if a.agent != nil {
				need.Agent, need.AgentUID = a.Name, a.agent.UID
			}
		}
		needs = append(needs, need)
	}
	return needs
}

func conflictsIn(c *roster.Call, scope roster.Scope) []conflict {
	return loadConflicts(c, roster.InScope("(SELECT id FROM projects WHERE key = conflicts.project)")+" AND "+
		strings.Replace(isRecent, "?", "?2", 1), scope.Arg(), c.Now.Add(-keepChanges))
}
