package claims

import (
	"cmp"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/pattern"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A meeting is an active claim that overlaps something that the caller named.
type meeting struct {
	*claim
	// path is the caller's.
	path      string
	elsewhere bool
}

func (m meeting) conflict(c *roster.Call) api.Conflict {
	return api.Conflict{Path: m.path, Claim: m.describe(c), Elsewhere: m.elsewhere}
}

func checkCount(paths []api.Path) error {
	switch {
	case len(paths) == 0:
		return api.Errorf(api.InvalidArgument, "give at least one path")
	case len(paths) > api.MaxClaimPaths:
		return api.Errorf(api.LimitExceeded, "there are %d paths and the limit is %d; use a directory or a glob", len(paths), api.MaxClaimPaths)
	}
	return nil
}

// meet loads the claims of some matches, oldest first, and leaves out those that have ended.
func meet(c *roster.Call, matches []match) (found []meeting) {
	if len(matches) == 0 {
		return nil
	}
	claims := map[int64]*claim{}
	for _, k := range load(c, "WHERE id IN (SELECT value FROM json_each(?)) AND +ended_at = 0", store.List(claimIDs(matches))) {
		claims[k.ID] = k
	}
	for _, m := range matches {
		if k := claims[m.claim]; k != nil {
			found = append(found, meeting{k, m.path, m.elsewhere})
		}
	}
	slices.SortStableFunc(found, func(a, b meeting) int { return cmp.Compare(a.ID, b.ID) })
	return found
}

// meetings returns the claims of a search that overlap any of the paths.
func (s *search) meetings(project int64, paths []api.Path) ([]meeting, error) {
	matches, err := s.matchEach(project, together(paths))
	return meet(s.Call, slices.Concat(matches...)), err
}

func (b *bid) forPaths(c *roster.Call, req api.AcquireRequest, matches []match) {
	b.Shared = req.Shared
	for _, p := range req.Paths {
		if !slices.Contains(b.Paths, p) {
			b.Paths = append(b.Paths, p)
		}
	}
	first, _ := pattern.Compile(b.Paths[0]) // it did when it was matched
	alike := store.Column[int64](c.Tx,
		"SELECT claim_id FROM claim_paths INDEXED BY claim_paths_by_prefix WHERE active = 1 AND project_id = ? AND prefix = ? AND path = ?",
		b.projectID, first.Prefix(), b.Paths[0].Path)
	for _, m := range meet(c, matches) {
		switch {
		case m.serves(c, b.actor):
			if m.ownerID == b.ownerID && b.isSameHolder(c, m.claim) && slices.Contains(alike, m.ID) && slices.Equal(m.paths(c), b.Paths) {
				b.same = m.claim
			}
		case m.Shared && b.Shared:
		case m.elsewhere:
			b.elsewhere = append(b.elsewhere, m)
		default:
			b.rivals = append(b.rivals, m)
		}
	}
}

func (k *claim) savePaths(c *roster.Call) {
	for _, p := range k.Paths {
		compiled, _ := pattern.Compile(p) // it did when rivals were sought
		c.Exec("INSERT INTO claim_paths VALUES (?, ?, ?, ?, ?, ?, 1, ?)", k.ID, k.projectID, p.Checkout, p.Path, p.Kind, compiled.Prefix(), p.Folding)
	}
}

// CheckPaths implements [api.CheckPaths].
func CheckPaths(c *roster.Call, req api.CheckRequest) (api.Checked, error) {
	checked := api.Checked{Free: true, Conflicts: []api.Conflict{}, Now: c.Now}
	actor, project, err := acting(c, req.Acting)
	if err != nil {
		return checked, err
	}
	found, err := newSearch(c, len(req.Paths)).meetings(project.ID, req.Paths)
	for _, m := range found {
		switch conflict := m.conflict(c); {
		case m.serves(c, actor):
			checked.Own = append(checked.Own, conflict)
		case conflict.Claim.Owner.Status != api.OwnerOffline && (!m.blocks() || !m.givesWay(c, actor)):
			checked.Conflicts, checked.Free = append(checked.Conflicts, conflict), checked.Free && !conflict.Blocks()
		}
	}
	return checked, err
}

// within returns a full path relative to a directory, if it lies there.
func within(folder, full string) (string, bool) {
	return strings.CutPrefix(full, strings.TrimSuffix(folder, "/")+"/")
}
