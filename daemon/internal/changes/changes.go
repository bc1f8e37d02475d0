// Package changes is the record of uncommitted work: who has written what in each
// checkout, and what has been lost. Callers look at the files; this package never
// does. It imports claims, and what claims imports.
package changes

import (
	"encoding/json"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A checkout is a row of the checkouts table. Its id is zero until something is recorded there.
type checkout struct {
	id, revision  int64
	path, project string
	scan          api.Scan
	refs          api.Refs
	compared      string
	seen          api.Time
}

func loadCheckouts(c *roster.Call, where string, args ...any) []checkout {
	return store.All(c.Tx, func(row store.Row) (k checkout) {
		row.Scan(&k.id, &k.revision, &k.path, &k.project, fromJSON{&k.scan}, fromJSON{&k.refs}, &k.compared, &k.seen)
		return k
	}, "SELECT id, revision, path, project, scan, refs, compared, seen_at FROM checkouts WHERE "+where, args...)
}

func findCheckout(c *roster.Call, at api.Checkout) checkout {
	if found := loadCheckouts(c, "path = ? AND host = ?", at.Checkout, at.Host); len(found) > 0 {
		return found[0]
	}
	return checkout{path: at.Checkout, project: c.KeyAt(at.Place)}
}

// fromJSON scans a column into a value of ours.
type fromJSON struct{ into any }

func (j fromJSON) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), j.into)
}

func toJSON(value any) string {
	encoded, _ := json.Marshal(value) // these are plain types
	return string(encoded)
}

func (k checkout) files(c *roster.Call, where string, args ...any) []api.KnownFile {
	return store.All(c.Tx, func(row store.Row) (f api.KnownFile) {
		row.Scan((*string)(&f.Path), fromJSON{&f.FileState}, &f.Head, &f.Stamp, &f.Since)
		return f
	}, "SELECT path, state, head, stamp, dirty_at FROM files WHERE checkout_id = ? AND "+where, append([]any{k.id}, args...)...)
}

// A change is a row of the changes table. As one of its losses, it also has that row.
type change struct {
	api.Share
	id       int64
	path     api.FileName
	before   api.FileState
	after    api.Version
	state    api.ChangeState
	time     api.Time
	loss     api.Share
	lossDone api.ChangeState
	told     bool
}

const changeColumns = "g.id, g.path, g.author, g.added, g.removed, g.before, g.after, g.state, g.created_at"

func (g *change) fields() []any {
	return []any{&g.id, (*string)(&g.path), &g.Owner, &g.Added, &g.Removed, fromJSON{&g.before}, fromJSON{&g.after}, &g.state, &g.time}
}

func (k checkout) changes(c *roster.Call, where string, args ...any) []change {
	return store.All(c.Tx, func(row store.Row) (g change) {
		row.Scan(g.fields()...)
		return g
	}, "SELECT "+changeColumns+" FROM changes g WHERE g.checkout_id = ? AND "+where+" ORDER BY g.id", append([]any{k.id}, args...)...)
}

func (k checkout) losses(c *roster.Call, where string, args ...any) []change {
	return store.All(c.Tx, func(row store.Row) (g change) {
		row.Scan(append(g.fields(), &g.loss.Owner, &g.loss.Added, &g.loss.Removed, &g.lossDone, &g.told)...)
		return g
	}, "SELECT "+changeColumns+`, l.owner, l.added, l.removed, l.state, l.told FROM losses l JOIN changes g ON g.id = l.change_id
		WHERE l.checkout_id = ? AND `+where+" ORDER BY g.id", append([]any{k.id}, args...)...)
}

func (k checkout) openLosses(c *roster.Call) []change { return k.losses(c, "l.state = 'lost'") }

func endLoss(c *roster.Call, ref api.LossRef, how api.ChangeState) {
	if c.Exec("UPDATE losses SET state = ? WHERE change_id = ? AND owner = ? AND state = 'lost'", how, ref.Change, ref.Owner) > 0 {
		c.Emit(api.LossChanged, store.About{})
	}
}

// Dismiss implements [api.DismissLosses].
func Dismiss(c *roster.Call, req api.DismissRequest) (int, error) {
	actor, err := c.Actor()
	if err != nil {
		return 0, err
	}
	all, dismissed := newAuthors(c), 0
	for _, k := range loadCheckouts(c, "TRUE") {
		for _, g := range k.losses(c, "l.state = 'lost' AND g.id IN (SELECT value FROM json_each(?))", store.List(req.IDs)) {
			if req.Agent != "" && all.name(g.loss.Owner) != req.Agent {
				continue
			}
			if actor.Agent != nil && !all.belongsTo(g.loss.Owner, actor) {
				return 0, api.Errorf(api.Forbidden, "the work lost in change %d is not yours; only its author or the user can give it up", g.id)
			}
			endLoss(c, api.LossRef{Change: g.id, Owner: g.loss.Owner}, api.Dismissed)
			dismissed++
		}
	}
	return dismissed, nil
}
