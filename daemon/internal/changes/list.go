package changes

import (
	"cmp"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
)

// A lister gathers the answer to one request.
type lister struct {
	*roster.Call
	api.ChangesRequest
	all *authors
	// whose is nil unless only one's work is wanted.
	whose *roster.Actor
	list  api.ChangeList
}

// List implements [api.ListChanges].
func List(c *roster.Call, req api.ChangesRequest) (api.ChangeList, error) {
	actor, err := c.Recognize()
	if err != nil {
		return api.ChangeList{}, err
	}
	l := lister{Call: c, ChangesRequest: req, all: newAuthors(c)}
	l.list = api.ChangeList{Changes: []api.Change{}, ForAgent: actor.Agent != nil, Off: !c.Settings.KeepChanges, Now: c.Now}
	project, err := c.Project(req.Project)
	if err != nil && req.FirstID == 0 && !req.Wide {
		return l.list, err
	}
	if err := l.choose(actor, project); err != nil {
		return l.list, err
	}
	here := cmp.Or(req.Project.Place.Checkout, c.Caller.Place.Checkout)
	if req.Project.Name != "" {
		here = ""
	}
	// A submodule is a project of its own, and an agent may have lost work in any.
	const asked = `project = ?1 OR path = ?2 OR (?2 != '' AND path > ?2 || '/' AND path < ?2 || '0' AND EXISTS (SELECT 1 FROM checkouts WHERE path = ?2 AND refs != '{}'))
		OR ?3 OR (?4 AND id IN (SELECT checkout_id FROM losses WHERE state = 'lost'))`
	where, args := asked+" ORDER BY path != ?2, path", []any{project.Key, here, req.FirstID != 0, req.Lost && req.Mine}
	if req.Wide {
		scope, err := c.ScopeOrAll(req.Project)
		if err != nil {
			return l.list, err
		}
		where, args = roster.InScope("(SELECT id FROM projects WHERE key = checkouts.project)")+" ORDER BY project, path", []any{scope.Arg()}
	}
	for _, k := range loadCheckouts(c, where, args...) {
		first := len(l.list.Changes)
		switch {
		case req.FirstID != 0:
			l.addHistory(k, "g.id BETWEEN ? AND ?", req.FirstID, req.LastID)
		case req.Since != 0:
			l.addHistory(k, "g.created_at >= ?", c.Now.Add(-req.Since))
		default:
			l.addPresent(k)
		}
		found := covered(l.list.Changes[first:], k.path, req.Paths, func(g api.Change) api.FileName { return g.Path })
		l.list.Changes = l.list.Changes[:first+len(found)]
		for _, folder := range k.scan.LeftOut {
			l.list.LeftOut = append(l.list.LeftOut, api.LeftOut{Checkout: k.path, Folder: folder})
		}
	}
	return l.list, nil
}

func (l *lister) choose(actor *roster.Actor, project roster.Project) error {
	if l.Mine {
		l.whose = actor
	}
	if l.ChangesRequest.Agent == "" {
		return nil
	}
	a, err := l.FindHere(project, l.ChangesRequest.Agent)
	if err != nil {
		return err
	}
	l.whose = &roster.Actor{}
	if a.ID != roster.OverseerID {
		var chosen int64
		for _, subagent := range l.Subagents(a) {
			if strings.EqualFold(subagent.Name(a), l.ChangesRequest.Agent) {
				chosen = subagent.ID
			}
		}
		l.whose = l.ActorFor(a, chosen)
	}
	return nil
}

func (l *lister) add(k checkout, g change, share api.Share, state api.ChangeState, by api.Author) {
	if (l.whose != nil && !l.all.belongsTo(share.Owner, l.whose)) || (l.Lost && by == "") {
		return
	}
	item := api.Change{
		ID: g.id, Path: g.path, Checkout: k.path, Project: k.project, Agent: l.all.name(share.Owner), Added: share.Added, Removed: share.Removed,
		State: state, By: l.all.name(by), Time: g.time, NoCopy: g.after.NoCopy,
	}
	if by != "" || state == api.Discard {
		item.NoCopy = g.before.Now.NoCopy
	}
	if l.Versions {
		l.all.meet(g.before)
		item.Versions = &api.ChangeVersions{Owner: l.all.of(share.Owner), Actor: l.all.of(g.Owner), File: g.before, After: g.after, Heirs: l.all.heirs}
	}
	if l.Versions && by != "" {
		for _, f := range k.files(l.Call, "path = ?", string(g.path)) {
			l.all.meet(f.FileState)
			item.Versions.Present = f.FileState
		}
	}
	l.list.Changes = append(l.list.Changes, item)
}

// addPresent lists what is lost, and then what is uncommitted, by author and file.
func (l *lister) addPresent(k checkout) {
	for _, g := range k.openLosses(l.Call) {
		l.add(k, g, g.loss, api.Lost, g.Owner)
	}
	if l.Lost {
		return
	}
	latest := map[api.FileName][]change{}
	for _, g := range k.changes(l.Call, `g.id IN (SELECT max(h.id) FROM files f CROSS JOIN changes h USING (checkout_id, path)
		WHERE f.checkout_id = ?1 AND h.state = 'uncommitted' GROUP BY h.path, h.author)`) {
		latest[g.path] = append(latest[g.path], g)
	}
	first := len(l.list.Changes)
	for _, f := range k.files(l.Call, "TRUE") {
		for _, share := range l.all.shares(f.FileState) {
			// Lines that came by a rename, or a recovery, came by another's change.
			newest, own := change{time: f.Since}, false
			for _, g := range latest[f.Path] {
				if theirs := l.all.of(g.Owner) == share.Owner; theirs || !own {
					newest, own = g, theirs
				}
			}
			newest.path, newest.before, newest.after = f.Path, f.FileState, f.Now
			l.add(k, newest, share, api.Uncommitted, "")
		}
	}
	slices.SortStableFunc(l.list.Changes[first:], func(a, b api.Change) int { return cmp.Compare(a.Agent, b.Agent) })
}

// addHistory lists some changes in order, each after what it took away.
func (l *lister) addHistory(k checkout, where string, args ...any) {
	losses := map[int64][]change{}
	for _, g := range k.losses(l.Call, where, args...) {
		losses[g.id] = append(losses[g.id], g)
	}
	for _, g := range k.changes(l.Call, where, args...) {
		for _, lost := range losses[g.id] {
			l.add(k, g, lost.loss, lost.lossDone, g.Owner)
		}
		l.add(k, g, g.Share, g.state, "")
	}
}
