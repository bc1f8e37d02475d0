package roster

import (
	"encoding/json"
	"fmt"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// A Dialog is one whose end no hook has reported.
type Dialog struct {
	api.Dialog
	// Subagent is the harness's id for the one that asks, if any.
	Subagent string   `json:"subagent,omitzero"`
	Opened   api.Time `json:"opened"`
}

func dialogsKey(s *Session) string { return fmt.Sprint("dialogs/", s.AgentID) }

// Dialogs lists a session's, oldest first.
func (c *Call) Dialogs(s *Session) (dialogs []Dialog) {
	if s.Stuck != api.Approval {
		return nil
	}
	if json.Unmarshal([]byte(store.Value[string](c.Tx, "SELECT value FROM notes WHERE key = ?", dialogsKey(s))), &dialogs) != nil {
		return nil // the note has expired
	}
	return dialogs
}

// SetDialogs stores them, and brings s in line, which the caller has to store.
func (c *Call) SetDialogs(s *Session, dialogs []Dialog) {
	if len(dialogs) == 0 {
		c.Exec("DELETE FROM notes WHERE key = ?", dialogsKey(s))
		s.Stuck, s.StuckAt = "", 0
		return
	}
	encoded, _ := json.Marshal(dialogs) // strings and numbers cannot fail
	c.Exec("REPLACE INTO notes VALUES (?, ?, ?)", dialogsKey(s), string(encoded), c.Now.Add(abandonAfter))
	s.Stuck, s.StuckAt = api.Approval, dialogs[0].Opened
}

// stuck says why a running session cannot go on without the person, and since when. The state is empty if it can.
func (c *Call) stuck(a *Agent) (api.State, api.Time) {
	s := a.Session
	if s == nil {
		return "", 0
	}
	profile, recorded := c.syncProfile(a)
	if !recorded {
		profile = api.Profile{}
	}
	for _, dialog := range c.Dialogs(s) {
		if c.isOpen(a, dialog, profile) {
			return api.Approval, dialog.Opened
		}
	}
	switch {
	case profile.Asking && !s.Unattended:
		return api.Approval, min(c.Now, profile.Updated)
	case profile.Stopped != "" && profile.Updated >= max(s.Began, s.Started):
		return profile.Stopped, min(c.Now, profile.Updated)
	case s.Stuck == api.Approval, profile.Busy != nil && *profile.Busy && profile.Updated > s.StuckAt:
		return "", 0
	}
	return s.Stuck, s.StuckAt
}

// isOpen looks for signs of an answer that ran no hook. Where it cannot look, it says no: a false alarm is the worse fault.
func (c *Call) isOpen(a *Agent, d Dialog, profile api.Profile) bool {
	switch {
	case d.Subagent == "" && profile.Settled > d.Opened:
		return false
	case d.Variable == "":
		return true
	}
	return c.Liveness(a) == local.Alive && !c.World.HasStarted(local.Process(a.Session.Host), d.After, d.Variable)
}

// IsStuck reports whether the session cannot go on without the person.
func (c *Call) IsStuck(a *Agent) bool {
	state, _ := c.stuck(a)
	return state != ""
}

// isAsking reports whether the session is in a turn that waits for the person.
func (c *Call) isAsking(a *Agent) bool {
	state, _ := c.stuck(a)
	return state == api.Approval
}
