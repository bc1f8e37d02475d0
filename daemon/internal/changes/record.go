package changes

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Record implements [api.RecordChanges].
func Record(c *roster.Call, req api.RecordRequest) (api.RecordResult, error) {
	if !c.Settings.KeepChanges {
		return api.RecordResult{}, nil
	}
	c.Lock()
	k := findCheckout(c, req.Checkout)
	if len(req.Files) > 0 && req.Revision != k.revision {
		return api.RecordResult{Stale: true}, nil
	}
	if k.id == 0 {
		k.id = c.Insert("INSERT INTO checkouts (path, host, project, seen_at) VALUES (?, ?, ?, ?)", k.path, req.Checkout.Host, k.project, c.Now)
	}
	if err := k.recordCaller(c, req); err != nil {
		return api.RecordResult{}, err
	}
	all := newAuthors(c)
	k.recordFiles(c, all, req)
	if req.Gone && !req.More {
		c.Exec("UPDATE checkouts SET refs = '{}' WHERE id = ?", k.id)
	}
	if req.Move != nil && req.Move.From == k.refs {
		k.recordMove(c, all, *req.Move)
	}
	if err := k.tellOfTaking(c, all, req.Taking); err != nil {
		return api.RecordResult{}, err
	}
	if req.Scan != nil && req.Scan.Began >= k.scan.Began {
		k.scan = *req.Scan
		c.Exec("UPDATE checkouts SET scan = ? WHERE id = ?", toJSON(k.scan), k.id)
		k.settleCalls(c, all)
	}
	if req.Copied > 0 {
		c.Exec("UPDATE upkeep SET copied = copied + ?, copies_tidied_at = iif(copies_tidied_at = 0, ?, copies_tidied_at)", req.Copied, c.Now)
	}
	if !req.More {
		k.tellOfLosses(c, all, req.Gone)
	}
	// A call that has only ended changes nobody's view of who did what.
	if len(req.Files) > 0 || slices.ContainsFunc(req.Calls, func(call api.ToolCall) bool { return call.Closed == 0 }) {
		k.revision++
	}
	c.Exec("UPDATE checkouts SET revision = ?, seen_at = ? WHERE id = ?", k.revision, c.Now, k.id)
	return api.RecordResult{Revision: k.revision}, nil
}

// recordCaller stores the calls that the caller begins or ends, and what it has been told.
func (k checkout) recordCaller(c *roster.Call, req api.RecordRequest) error {
	var me int64
	if req.Enlist || len(req.Cautioned)+len(req.Spent) > 0 || slices.ContainsFunc(req.Calls, func(call api.ToolCall) bool { return call.Closed == 0 }) {
		actor, err := c.Follow(false)
		if err != nil || actor.Agent == nil {
			return err
		}
		me = c.Enlist(actor)
		for _, about := range req.Cautioned {
			c.Exec("REPLACE INTO cautions VALUES (?, ?, ?)", actor.Agent.ID, about, c.Now)
		}
		for _, about := range req.Spent {
			c.Exec("DELETE FROM cautions WHERE agent_id = ? AND about = ?", actor.Agent.ID, about)
		}
	}
	for _, call := range req.Calls {
		switch {
		case call.Closed == 0:
			k.doubtEarlierCalls(c, me, call.Opened)
			c.Exec("REPLACE INTO calls VALUES (?, ?, ?, ?, 0, ?)", k.id, me, call.ID, toJSON(call), c.Now)
		case call.Edit && !req.More:
			c.Exec("DELETE FROM calls WHERE checkout_id = ? AND author_id = ? AND id = ?", k.id, string(call.Author), call.ID)
		default:
			c.Exec("UPDATE calls SET facts = ?, ends_at = ? WHERE checkout_id = ? AND author_id = ? AND id = ?",
				toJSON(call), max(call.Closed, call.Lingers), k.id, string(call.Author), call.ID)
		}
	}
	return nil
}

// doubtEarlierCalls is for an author that begins a call well after some that have not ended. Those may be running still, or have been refused.
func (k checkout) doubtEarlierCalls(c *roster.Call, author int64, now api.Time) {
	const together = 2 * time.Second
	for _, call := range store.All(c.Tx, func(row store.Row) (call api.ToolCall) {
		row.Scan(fromJSON{&call})
		return call
	}, "SELECT facts FROM calls WHERE checkout_id = ? AND author_id = ? AND ends_at = 0", k.id, author) {
		if !call.Edit && now.Sub(call.Opened) > together {
			call.Closed, call.Lingers = now, now.Add(api.Lingering)
			c.Exec(
				"UPDATE calls SET facts = ?, ends_at = ? WHERE checkout_id = ? AND author_id = ? AND id = ?",
				toJSON(call),
				call.Lingers,
				k.id,
				author,
				call.ID,
			)
		}
	}
}

// settleCalls forgets the calls that were over when the last scan began, since all that they did is on record.
func (k checkout) settleCalls(c *roster.Call, all *authors) {
	c.Exec("DELETE FROM calls WHERE checkout_id = ? AND ends_at BETWEEN 1 AND ?", k.id, k.scan.Began)
	for _, call := range k.calls(c, all) {
		if call.Closed != 0 && max(call.Closed, call.Lingers) <= k.scan.Began {
			c.Exec("DELETE FROM calls WHERE checkout_id = ? AND author_id = ? AND id = ?", k.id, string(call.Author), call.ID)
		}
	}
}

func (k checkout) recordFiles(c *roster.Call, all *authors, req api.RecordRequest) {
	if len(req.Files) == 0 {
		return
	}
	open := map[api.FileName][]change{}
	for _, g := range k.openLosses(c) {
		open[g.path] = append(open[g.path], g)
	}
	changed := map[api.Author][]api.FileName{}
	var madeWay []change
	var regainers []api.Author
	for _, u := range req.Files {
		for _, ref := range u.Back {
			endLoss(c, ref, api.Recovered)
			regainers = append(regainers, ref.Owner)
		}
		k.retireChanges(c, all, u)
		if u.Change != nil {
			madeWay = append(madeWay, k.addChange(c, all, u, open[u.Path])...)
			changed[u.Change.Owner] = append(changed[u.Change.Owner], u.Path)
			for _, g := range open[u.Path] {
				if hasMovedOn(c, all, g, u.Change.Owner) {
					endLoss(c, api.LossRef{Change: g.id, Owner: g.loss.Owner}, api.Dismissed)
				}
			}
		}
		k.saveFile(c, u)
	}
	withdrawNews(c, all, api.AnyOf(regainers...))
	tellOfMakingWay(c, all, madeWay)
	for _, actor := range slices.Sorted(maps.Keys(changed)) {
		noteTouched(c, all, actor, changed[actor])
		tellOfBreaches(c, all, req.Checkout.Place, actor, changed[actor])
	}
}

func (k checkout) saveFile(c *roster.Call, u api.FileUpdate) {
	if u.Forget {
		c.Exec("DELETE FROM files WHERE checkout_id = ? AND path = ?", k.id, string(u.Path))
		return
	}
	c.Exec("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", k.id, string(u.Path), toJSON(u.FileState), u.Head, u.Stamp, cmp.Or(u.Since, c.Now))
}

// hasMovedOn reports whether a loss's owner has heard of it, and is now changing the file anew.
func hasMovedOn(c *roster.Call, all *authors, g change, actor api.Author) bool {
	owner := all.each(g.loss.Owner)[0]
	return g.told && actor.Certain() && all.of(actor) == all.of(g.loss.Owner) && owner.agent != nil && !mail.HasYetToHearOfLoss(c, owner.agent.ID)
}

// isDiscard reports whether a change has left nothing of the uncommitted work that a file held.
func isDiscard(u api.FileUpdate) bool {
	before := u.Change.Before
	return !before.Now.Matches(before.Base) && (u.Now.Matches(before.Base) || (!u.Now.Exists() && before.Now.Exists()))
}

// retireChanges notes what has become of the earlier changes of authors who have nothing uncommitted left in a file.
func (k checkout) retireChanges(c *roster.Call, all *authors, u api.FileUpdate) {
	const earlier = "FROM changes WHERE checkout_id = ? AND path = ? AND state = 'uncommitted'"
	shares := all.shares(u.FileState)
	for _, author := range store.Column[api.Author](c.Tx, "SELECT DISTINCT author "+earlier, k.id, string(u.Path)) {
		if slices.ContainsFunc(shares, func(s api.Share) bool { return s.Owner == all.of(author) }) {
			continue
		}
		state := api.Committed
		if u.Forget && !u.Now.Exists() && u.Stamp == "" {
			state = api.Ignored
		} else if u.Change != nil && (isDiscard(u) || u.Base.Hash == u.Change.Before.Base.Hash || len(u.Change.Losses) > 0) {
			state = api.Superseded
		}
		c.Exec("UPDATE changes SET state = ? WHERE id IN (SELECT id "+earlier+" AND author = ?)", state, k.id, string(u.Path), author)
	}
}

// addChange takes the file's open losses. It returns the lines that have had to make way for a recovery, and are of the
// running agent that caused the loss. Those are no loss in their turn, or the two agents would undo each other for ever.
func (k checkout) addChange(c *roster.Call, all *authors, u api.FileUpdate, open []change) (madeWay []change) {
	state := api.Uncommitted
	switch {
	case isDiscard(u):
		state = api.Discard
	case len(all.shares(u.FileState)) == 0:
		state = api.Committed
	}
	g := u.Change
	id := c.Insert("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		k.id, string(u.Path), g.Owner, g.Added, g.Removed, toJSON(g.Before), toJSON(u.Now), state, c.Now)
	for _, loss := range g.Losses {
		state := api.Lost
		if g.Recovery && loss.Owner.Certain() && all.anyLive(loss.Owner) && slices.ContainsFunc(open, func(earlier change) bool {
			return all.of(earlier.Owner) == all.of(loss.Owner) && slices.Contains(u.Back, api.LossRef{Change: earlier.id, Owner: earlier.loss.Owner})
		}) {
			state, madeWay = api.Superseded, append(madeWay, change{Share: g.Share, id: id, path: u.Path, before: g.Before, loss: loss})
		}
		c.Exec("INSERT OR IGNORE INTO losses VALUES (?, ?, ?, ?, ?, ?, 0)", id, k.id, loss.Owner, loss.Added, loss.Removed, state)
	}
	return madeWay
}
