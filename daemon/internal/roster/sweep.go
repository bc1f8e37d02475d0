package roster

import (
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// Sweep ends the sessions whose process has died, and deletes agents that left
// no trace. If exact is false, nobody has been watching, so a session is taken
// to have ended at its last sign of life.
func (c *Call) Sweep(exact bool) {
	for _, s := range store.All(c.Tx, scanSession, selectSession+"INDEXED BY sessions_open WHERE ended_at = 0") {
		liveness := c.World.Check(s.Host)
		if liveness == local.Alive {
			continue
		}
		a := c.Agent(s.AgentID)
		switch {
		case a.IsMirror() && c.IsReporting(a.Machine):
		case liveness == local.Dead && exact:
			c.end(a, c.Now)
		case liveness == local.Dead || c.Now.Sub(a.Seen) >= abandonAfter:
			c.end(a, a.Seen)
		}
	}
	c.sweepSubagents()
	for _, a := range c.agents(`INDEXED BY agents_unkept JOIN sessions s ON s.agent_id = a.id
		WHERE a.kept = 0 AND a.seen_at <= ?1 AND a.owner_id IS NULL AND s.ended_at BETWEEN 1 AND ?1`, c.Now.Add(-forgetAfter)) {
		for _, owned := range c.agents("WHERE a.owner_id = ?", a.ID) {
			if !c.Keeper.Keeps(c, owned) && c.Now.Sub(owned.Seen) >= forgetAfter {
				c.remove(owned)
			}
		}
		if c.Keeper.Keeps(c, a) || len(c.owned(a)) > 0 {
			c.Exec("UPDATE agents SET kept = 1 WHERE id = ?", a.ID)
		} else {
			c.remove(a)
		}
	}
}
