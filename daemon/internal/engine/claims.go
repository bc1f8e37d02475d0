package engine

import (
	"agentmail/daemon/api"
	"agentmail/daemon/internal/changes"
	"agentmail/daemon/internal/claims"
	"agentmail/daemon/internal/roster"
)

// A new claim also concerns those who are already changing its files.

func acquire(c *roster.Call, req api.AcquireRequest, survey claims.Survey) (api.Acquired, error) {
	got, err := claims.Acquire(c, req, survey)
	changes.NoteUnderway(c, &got)
	return got, err
}

func reserve(c *roster.Call, req api.AcquireRequest, survey claims.Survey) ([]api.Acquired, error) {
	all, err := claims.Reserve(c, req, survey)
	for i := range all {
		changes.NoteUnderway(c, &all[i])
	}
	return all, err
}

func checkPaths(c *roster.Call, req api.CheckRequest) (api.Checked, error) {
	checked, err := claims.CheckPaths(c, req)
	checked.Underway = changes.OthersWork(c, req.Paths)
	return checked, err
}
