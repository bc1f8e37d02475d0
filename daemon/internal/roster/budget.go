package roster

import (
	"time"

	"agentmail/daemon/api"
)

// LoopPause is the silence that tells work from a reply loop.
const LoopPause = 10 * time.Minute

// A Budget counts the rounds in which mail has kept an agent going since the
// person last attended to it.
type Budget struct {
	Rounds int
	// Through is the newest message that those rounds cover, and At when the last began.
	Through int64
	At      api.Time
	// Stopped is true once the person has been told that they have run out.
	Stopped bool
}

// Host returns the agent whose session and budget an identity shares, which may be itself.
func (c *Call) Host(a *Agent) *Agent {
	if a.Owner != 0 {
		if owner := c.Agent(a.Owner); owner != nil {
			return owner
		}
	}
	return a
}

// Budget returns the agent's. Where no hook tells us of the person's prompts, a pause stands for one.
func (c *Call) Budget(a *Agent) Budget {
	if hooked := a.Session != nil && a.Session.Hooked; !hooked && c.Now.Sub(a.budget.At).Abs() >= LoopPause {
		return Budget{}
	}
	return a.budget
}

// SetBudget stores the agent's budget, unless nothing has changed.
func (c *Call) SetBudget(a *Agent, b Budget) {
	if a.budget != b {
		c.Exec("UPDATE agents SET rounds = ?, round_message = ?, round_at = ?, stopped = ? WHERE id = ?", b.Rounds, b.Through, b.At, b.Stopped, a.ID)
		a.budget = b
	}
}
