package claims

import (
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A Survey has the claims that a request's paths overlapped at one moment. Comparing
// patterns is slow, so that is done without the write lock, and then brought up to date.
// The zero Survey has compared nothing.
type Survey struct {
	project, newestClaim int64
	at                   api.Time
	// matches has a list for each set of paths that is to be one claim.
	matches [][]match
}

func together(paths []api.Path) [][]api.Path { return [][]api.Path{paths} }

func apart(paths []api.Path) (sets [][]api.Path) {
	for i, p := range paths {
		if !slices.Contains(paths[:i], p) {
			sets = append(sets, []api.Path{p})
		}
	}
	return sets
}

// SurveyAcquire prepares for [Acquire].
func SurveyAcquire(c *roster.Call, req api.AcquireRequest) Survey {
	return survey(c, req, together(req.Paths))
}

// SurveyReserve prepares for [Reserve].
func SurveyReserve(c *roster.Call, req api.AcquireRequest) Survey {
	if checkCount(req.Paths) != nil {
		return Survey{}
	}
	return survey(c, req, apart(req.Paths))
}

// survey leaves every complaint to the operation itself.
func survey(c *roster.Call, req api.AcquireRequest, sets [][]api.Path) Survey {
	if len(req.Paths) == 0 {
		return Survey{}
	}
	_, _ = c.Recognize() // for its project
	project, err := c.Project(req.Project)
	if err != nil || project.ID == 0 {
		return Survey{}
	}
	matches, err := newSearch(c, len(req.Paths)).matchEach(project.ID, sets)
	if err != nil {
		return Survey{}
	}
	return Survey{project.ID, store.Value[int64](c.Tx, "SELECT coalesce(max(id), 0) FROM claims"), c.Now, matches}
}

// current returns the matches of each set as they are now, but for claims that have ended.
func (old Survey) current(c *roster.Call, project int64, sets [][]api.Path) ([][]match, error) {
	if old.project != project {
		return newSearch(c, len(slices.Concat(sets...))).matchEach(project, sets)
	}
	changed := store.Column[int64](c.Tx, `SELECT id FROM claims WHERE id IN (SELECT value FROM json_each(?)) AND updated_at >= ?
		UNION ALL SELECT id FROM claims WHERE id > ? ORDER BY 1`, store.List(claimIDs(slices.Concat(old.matches...))), old.at, old.newestClaim)
	if len(changed) == 0 {
		return old.matches, nil
	}
	matches, err := searchAmong(c, changed).matchEach(project, sets)
	for i := range matches {
		for _, m := range old.matches[i] {
			if _, isChanged := slices.BinarySearch(changed, m.claim); !isChanged {
				matches[i] = append(matches[i], m)
			}
		}
	}
	return matches, err
}
