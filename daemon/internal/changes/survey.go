package changes

import (
	"slices"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

const (
	// repeatWithin is how long a denied call may be repeated, and go through.
	repeatWithin = 10 * time.Minute
	// Old copies are deleted this often, or as soon as so much has been added.
	tidyEvery = 6 * time.Hour
	tidyAfter = 64 << 20
)

// Survey implements [api.SurveyCheckout].
func Survey(c *roster.Call, req api.SurveyRequest) (api.Survey, error) {
	if !c.Settings.KeepChanges {
		return api.Survey{Off: true}, nil
	}
	actor, err := c.Presume()
	if err != nil {
		return api.Survey{}, err
	}
	k, all := findCheckout(c, req.Checkout), newAuthors(c)
	s := api.Survey{Guard: c.Settings.EditGuard, Revision: k.revision, Scan: k.scan, Refs: k.refs, Compared: k.compared, Me: all.caller(actor)}
	if req.Paths == nil {
		s.Files, s.Rivals, s.Siblings = k.files(c, "TRUE"), k.rivals(c, req.Checkout.Host), k.siblings(c, req.Checkout.Host)
		s.TidyDue = store.Value[bool](c.Tx, "SELECT copied > ? OR (copies_tidied_at > 0 AND abs(? - copies_tidied_at) > ?) FROM upkeep", tidyAfter, c.Now, tidyEvery.Milliseconds())
	}
	for _, path := range req.Paths {
		s.Files = append(s.Files, k.files(c, "path = ?", string(path))...)
	}
	for _, f := range s.Files {
		all.meet(f.FileState)
	}
	if slices.ContainsFunc(s.Files, func(f api.KnownFile) bool { return !f.Base.Exists() }) {
		for _, f := range k.files(c, "stamp = 'absent' AND state ->> '$.base' NOT NULL LIMIT 100") {
			s.Deleted = append(s.Deleted, f.Base)
		}
	}
	for _, g := range k.openLosses(c) {
		if req.Paths == nil || slices.Contains(req.Paths, g.path) {
			all.meet(g.before)
			s.Losses = append(s.Losses, api.OpenLoss{LossRef: api.LossRef{Change: g.id, Owner: g.loss.Owner}, Path: g.path, Before: g.before})
		}
	}
	s.Calls = k.calls(c, all)
	if req.Paths == nil && s.Me != "" {
		for _, other := range loadCheckouts(c, "id != ? AND host = ? AND id IN (SELECT checkout_id FROM calls WHERE author_id = ? AND ends_at = 0)",
			k.id, req.Checkout.Host, string(s.Me)) {
			s.Elsewhere = append(s.Elsewhere, api.Place{Project: other.project, Checkout: other.path})
		}
	}
	if req.Cautions && actor.Agent != nil {
		s.Cautions = store.Column[string](c.Tx, "SELECT about FROM cautions WHERE agent_id = ? AND (about GLOB 'warned *' OR (about GLOB 'denied *' AND abs(? - created_at) < ?))",
			actor.Agent.ID, c.Now, repeatWithin.Milliseconds())
	}
	s.Alone = !store.Value[bool](c.Tx, "SELECT 1 FROM checkouts WHERE project = ? AND id != ? LIMIT 1", k.project, k.id)
	s.Makers = all.makers(k, req.Objects)
	if req.Users {
		s.Users = k.users(c, all)
	}
	s.Authors, s.Heirs = all.infos(), all.heirs
	return s, nil
}

func (k checkout) siblings(c *roster.Call, host string) []string {
	return store.Column[string](c.Tx, `SELECT path FROM checkouts k WHERE project = ? AND host = ? AND id != ? AND refs != '{}'
		AND EXISTS (SELECT 1 FROM files WHERE checkout_id = k.id)`, k.project, host, k.id)
}

// calls returns the checkout's, and ends those whose second hook cannot be coming.
func (k checkout) calls(c *roster.Call, all *authors) []api.ToolCall {
	calls := store.All(c.Tx, func(row store.Row) (call api.ToolCall) {
		row.Scan(fromJSON{&call}, &call.Author)
		return call
	}, "SELECT facts, CAST(author_id AS TEXT) FROM calls WHERE checkout_id = ?", k.id)
	for i, call := range calls {
		maker := all.each(call.Author)[0]
		switch {
		case call.Closed != 0:
		case !maker.Live && maker.agent != nil:
			calls[i].Closed = max(call.Opened, c.Presence(maker.agent).Since).Add(lastGasp)
		case !maker.Live, all.of(call.Author) != call.Author: // a subagent's that has ended
			calls[i].Closed = call.Opened.Add(lastGasp)
		case maker.subagent == 0 && maker.agent.Session != nil:
			if at, interrupted := c.InterruptedAt(maker.agent); interrupted && at >= call.Opened {
				calls[i].Closed = at
			}
		}
	}
	return calls
}

// lastGasp is how long after its last sign of life an agent that has gone may have changed a file.
const lastGasp = 2 * time.Second
