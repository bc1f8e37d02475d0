package claims

import (
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

func isManual(a *roster.Agent) bool {
	return !a.IsMirror() && (a.Session == nil || (a.Session.Host.PID == 0 && a.Session.Ended == 0))
}

// isDead reports whether the holder has provably gone, so that the claim blocks nobody.
func (k *claim) isDead(c *roster.Call) bool { return k.owner(c).Status == api.OwnerOffline }

func (k *claim) owner(c *roster.Call) api.Owner { return k.heldBy(c, ownerOf(c, k.ownerID)) }

// subagent returns the one that holds the claim, if one does.
func (k *claim) subagent(c *roster.Call) (roster.Subagent, bool) {
	if k.subagentID == 0 {
		return roster.Subagent{}, false
	}
	return c.Running(c.Agent(k.ownerID), k.subagentID)
}

// serves reports whether a claim lets the actor in. A subagent may use its
// parent's claims, but its own keep out its parent and every other.
func (k *claim) serves(c *roster.Call, actor *roster.Actor) bool {
	if !actor.Is(k.ownerID) {
		return false
	}
	subagent, running := k.subagent(c)
	return !running || subagent.ID == c.SubagentOf(actor)
}

// heldBy lets a subagent, or the command that holds a slot, stand in for its owner's session.
func (k *claim) heldBy(c *roster.Call, o api.Owner) api.Owner {
	if subagent, running := k.subagent(c); running {
		o.Name = subagent.Name(c.Agent(k.ownerID))
	}
	if k.process.PID != 0 {
		o.PID, o.Status = k.process.PID, statusOf(c.World.Check(k.process))
	}
	return o
}

func statusOf(l local.Liveness) string {
	return map[local.Liveness]string{local.Alive: api.OwnerLive, local.Dead: api.OwnerOffline, local.Unverifiable: api.OwnerUnverifiable}[l]
}

func ownerOf(c *roster.Call, id int64) api.Owner {
	a := c.Agent(id)
	o := api.Owner{UID: a.UID, Name: a.Name, Status: statusOf(c.Liveness(a)), Presence: c.Presence(a), You: c.Is(id)}
	if id == scriptID {
		o.Name = api.Anonymous
	}
	if a.Project.ID == 0 { // neither the person nor a script has a presence on record
		o.Presence = api.Presence{State: api.Active, Since: c.Now}
	}
	if a.Session != nil {
		o.Session, o.PID, o.Started = a.Session.Conversation, a.Session.Host.PID, a.Session.Started
	}
	switch {
	case o.Status == api.OwnerOffline && a.IsMirror():
		o.Status = api.OwnerUnverifiable // if it has gone, its machine takes its claims back
	case o.Status == api.OwnerOffline:
	case isManual(a):
		o.Status = api.OwnerManual
	case o.Presence.Unverifiable:
		o.Status = api.OwnerUnverifiable
	}
	return o
}

// isOverdue reports whether the claim's time is up. Only a transaction that settles nothing meets such a one.
func (k *claim) isOverdue(c *roster.Call) bool { return k.Expires != 0 && k.Expires <= c.Now }

// A standing answers for many claims at once, asking after each owner only once.
type standing struct {
	c    *roster.Call
	dead map[int64]bool
	// yielding has the claims that may be contested, once it has been asked for.
	yielding []int64
}

func newStanding(c *roster.Call) *standing { return &standing{c: c, dead: map[int64]bool{}} }

func (s *standing) isDead(k *claim) bool {
	if k.process.PID != 0 {
		return k.isDead(s.c)
	}
	if _, known := s.dead[k.ownerID]; !known {
		s.dead[k.ownerID] = k.isDead(s.c)
	}
	return s.dead[k.ownerID]
}

func (s *standing) isContested(k *claim) bool {
	if s.yielding == nil {
		s.yielding = store.Column[int64](s.c.Tx, "SELECT DISTINCT claim_id FROM contests ORDER BY claim_id")
	}
	_, yields := slices.BinarySearch(s.yielding, k.ID)
	return yields && k.isContested(s.c)
}

func (s *standing) inForce(k *claim) bool {
	return !k.isOverdue(s.c) && !s.isDead(k) && !s.isContested(k)
}
