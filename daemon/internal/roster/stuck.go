package roster

import "agentmail/daemon/api"

// stuck says why a running session cannot go on without the person, and since when. The state is empty if it can.
func (c *Call) stuck(a *Agent) (api.State, api.Time) {
	s := a.Session
	if s == nil {
		return "", 0
	}
	// No hook marks an approval that has been given, but the harness's own record does.
	profile, recorded := c.syncProfile(a)
	switch {
	case recorded && profile.Asking:
		return api.Approval, min(c.Now, profile.Updated)
	case recorded && profile.Busy != nil && profile.Updated > s.StuckAt && (s.Stuck == api.Approval || *profile.Busy):
		return "", 0
	}
	return s.Stuck, s.StuckAt
}

// isAsking reports whether the session is in a turn that waits for the person.
func (c *Call) isAsking(a *Agent) bool {
	state, _ := c.stuck(a)
	return state == api.Approval
}
