package mail

import (
	"cmp"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Why a copy is held or refused. One that an inbound policy holds has no reason.
const (
	byInboundPolicy = "policy" // the session bus's word in a receipt
	awaitingContact = "awaiting contact approval"
	queueFull       = "held queue full"
	contactDenied   = "contact denied"
)

// admit decides the fate of an agent's copy of a message, by its preferences and contact
// policy, and then its inbound policy.
func admit(c *roster.Call, message int64, to *roster.Agent, role string) (api.Disposition, string) {
	if to.IsMirror() {
		return admitMirror(c, to)
	}
	if to.Inbound == api.Refuse {
		return api.Refused, byInboundPolicy
	}
	if p := to.Preferences; role != roleSubscriber && (to.Contact != api.OpenToAll || p.NoDirect || p.NoBroadcasts || p.NoImportances != nil) {
		if disposition, reason := screen(c, read(c, message), to, role); disposition != api.Accepted {
			return disposition, reason
		}
	}
	if to.Inbound == api.Hold {
		return api.Held, ""
	}
	return api.Accepted, ""
}

// screen applies preferences and a contact policy. It asks for contact on the sender's behalf.
func screen(c *roster.Call, m *message, to *roster.Agent, role string) (api.Disposition, string) {
	byPolicy := "contact policy " + string(to.Contact)
	switch {
	case m.senderID == roster.OverseerID || m.senderID == roster.PostmasterID || m.senderID == to.ID:
		return api.Accepted, ""
	case m.Broadcast && to.Preferences.NoBroadcasts:
		return api.Refused, "declines broadcasts"
	case !m.Broadcast && to.Preferences.NoDirect:
		return api.Refused, "declines direct mail"
	case slices.Contains(to.Preferences.NoImportances, m.Importance):
		return api.Refused, "declines mail of " + string(m.Importance) + " importance"
	case to.Contact == api.OpenToAll:
		return api.Accepted, ""
	case to.Contact == api.BlockAll:
		return api.Refused, byPolicy
	case m.senderID == 0 && to.Contact == api.OpenToColleagues && isNeighbour(c, cmp.Or(m.FromProject, m.Project), to):
		return api.Accepted, ""
	case m.senderID == 0:
		return api.Refused, byPolicy // there is nobody to approve
	}

	asked := contactBetween(c, m.senderID, to.ID)
	switch {
	case asked.is(api.ContactDenied):
		return api.Refused, contactDenied
	case asked.is(api.ContactApproved) || contactBetween(c, to.ID, m.senderID).is(api.ContactApproved) || isExpected(c, m, to):
		return api.Accepted, ""
	case role == roleAll:
		return api.Refused, byPolicy
	}
	// The first messages are the ones to keep, and no other sender can push them out.
	if held := heldFrom(c, m.senderID, to.ID); len(held) >= max(1, c.Settings.HeldLimit) && m.ID > held[len(held)-1] {
		return api.Refused, queueFull
	}
	if asked == nil {
		askContact(c, c.Agent(m.senderID), to, "", 0)
	}
	return api.Held, awaitingContact
}

// isExpected reports whether mail from an agent that is no contact gets in anyway.
func isExpected(c *roster.Call, m *message, to *roster.Agent) bool {
	if m.ReplyTo != 0 && store.Value[bool](c.Tx, `SELECT 1 FROM messages m JOIN deliveries d ON d.message_id = m.id
		WHERE m.id = ? AND m.sender_id = ? AND d.agent_id = ?`, m.ReplyTo, to.ID, m.senderID) {
		return true // it answers what the recipient wrote to it
	}
	// Both must have been in the thread before, or anyone could get in by naming one.
	tookPart := func(agent int64) bool {
		return store.Value[bool](c.Tx, `SELECT 1 FROM messages m JOIN deliveries d ON d.message_id = m.id
			WHERE m.thread_id = ?1 AND m.id < ?2 AND d.disposition = 'accepted' AND ?3 IN (m.sender_id, d.agent_id) AND m.sender_id IS NOT ?4 LIMIT 1`,
			m.threadID, m.ID, agent, m.senderID)
	}
	return to.Contact == api.OpenToColleagues && (isNeighbour(c, m.FromProject, to) || (tookPart(to.ID) && tookPart(m.senderID)))
}

// isNeighbour reports whether a project is the agent's own, or in one product with it.
func isNeighbour(c *roster.Call, project string, a *roster.Agent) bool {
	p := c.ProjectAt(api.Place{Project: project})
	return project == a.Project.Key || (p.Repository != "" && p.Repository == a.Project.Repository) || c.ShareProduct(p.ID, a.Project.ID)
}

// heldFrom lists, oldest first, one sender's mail that waits for an agent's approval.
func heldFrom(c *roster.Call, from, to int64) []int64 {
	return store.Column[int64](c.Tx, `SELECT m.id FROM deliveries d INDEXED BY deliveries_held CROSS JOIN messages m ON m.id = d.message_id
		WHERE d.agent_id = ? AND `+isHeld+` AND d.reason = ? AND m.sender_id = ? ORDER BY d.message_id`, to, awaitingContact, from)
}

// readmit decides an agent's held mail again, after its policies or contacts have changed.
func readmit(c *roster.Call, a *roster.Agent) {
	var refused []int64
	for _, d := range deliveries(c, "d.agent_id = ?1 AND d.message_id IN (SELECT message_id FROM deliveries INDEXED BY deliveries_held WHERE agent_id = ?1 AND "+
		isHeld+") ORDER BY d.message_id", a.ID) {
		if disposition, reason := admit(c, d.message, a, d.role); disposition != api.Held || reason != d.reason {
			dispose(c, a.ID, d.message, disposition, reason)
			review(c, d.message)
			if disposition == api.Refused {
				refused = append(refused, d.message)
			}
		}
	}
	reportLosses(c, a.ID, refused)
	trimHeld(c, a)
}
