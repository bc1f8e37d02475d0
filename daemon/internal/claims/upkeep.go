package claims

import (
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

const (
	// keepDormant is how long a dead owner's claim waits for a resume.
	keepDormant = 7 * 24 * time.Hour
	// keepCautions is how long an agent is taken to remember a warning.
	keepCautions = 7 * 24 * time.Hour
)

// Settle expires claims and decides overdue transfers, in the order that they
// fell due. Every transaction starts with it.
func Settle(c *roster.Call) {
	for {
		type deadline struct {
			at      api.Time
			id      int64
			isClaim bool
		}
		next := store.First(c.Tx, func(row store.Row) (d deadline) {
			row.Scan(&d.at, &d.id, &d.isClaim)
			return d
		}, `SELECT expires_at, id, 1 FROM claims INDEXED BY claims_expiring WHERE ended_at = 0 AND expires_at > 0 AND expires_at <= ?1
			UNION ALL SELECT deadline_at, id, 0 FROM transfers `+openTransfers+`deadline_at <= ?1 ORDER BY 1, 2 LIMIT 1`, c.Now)
		switch {
		case next.id == 0:
			return
		case next.isClaim:
			byID(c, next.id).finish(c, api.ClaimEnd{How: expired})
		default:
			transferByID(c, next.id).lapse(c)
		}
	}
}

// Sweep ends the slots of dead commands and the claims of owners long gone, and
// forgets old cautions.
func Sweep(c *roster.Call) {
	yieldToWaiters(c)
	for _, k := range load(c, `INDEXED BY claims_active WHERE ended_at = 0 AND (pid > 0 OR imported_at <= ?1 AND owner_id IN (
		SELECT a.id FROM agents a JOIN sessions s ON s.agent_id = coalesce(a.owner_id, a.id)
		WHERE a.id = claims.owner_id AND s.ended_at BETWEEN 1 AND ?1))`, c.Now.Add(-keepDormant)) {
		if k.isDead(c) {
			k.finish(c, api.ClaimEnd{How: expired})
		}
	}
	if store.Value[bool](c.Tx, "SELECT 1 FROM cautions WHERE created_at < ? LIMIT 1", c.Now.Add(-keepCautions)) {
		c.Exec("DELETE FROM cautions WHERE created_at < ?", c.Now.Add(-keepCautions))
	}
}

// Keeper looks after agents' claims as they come and go.
type Keeper struct{}

// Arrived has little to do, since a dead owner's claims were only out of force.
// Those that were to last as long as a session cannot, if it is back without one.
func (Keeper) Arrived(c *roster.Call, a *roster.Agent) {
	if isManual(c.Agent(a.ID)) {
		for _, k := range load(c, "WHERE owner_id = ? AND ended_at = 0 AND pid = 0 AND expires_at = 0", a.ID) {
			k.finish(c, api.ClaimEnd{How: expired})
		}
	}
}

func (Keeper) Left(c *roster.Call, agent int64) {
	for _, k := range load(c, "WHERE owner_id = ? AND ended_at = 0 AND pid = 0", agent) {
		if k.isMirror() {
			if k.Kind != api.WorkLease { // the server says who has that
				k.finish(c, api.ClaimEnd{How: released})
			}
			continue
		}
		// A reservation that was waiting for it comes into force, and a resume must not undo that.
		if next := k.yielding(c); len(next) > 0 {
			k.finish(c, api.ClaimEnd{How: taken, By: ownerOf(c, next[0].ownerID).Name})
		}
		k.callWaiters(c, "no longer blocks you, because its owner has exited")
	}
}

func (Keeper) Merged(c *roster.Call, from, into *roster.Agent) {
	for _, column := range [][2]string{
		{"claims", "owner_id"}, {"transfers", "holder_id"}, {"transfers", "requester_id"},
		{"claim_waiters", "agent_id"}, {"cautions", "agent_id"},
	} {
		c.Exec("UPDATE OR IGNORE "+column[0]+" SET "+column[1]+" = ? WHERE "+column[1]+" = ?", into.ID, from.ID)
	}
}

func (Keeper) Keeps(c *roster.Call, a *roster.Agent) bool {
	return store.Value[bool](c.Tx, `SELECT EXISTS (SELECT 1 FROM claims WHERE owner_id = ?1)
		OR EXISTS (SELECT 1 FROM transfers WHERE ?1 IN (holder_id, requester_id))`, a.ID)
}
