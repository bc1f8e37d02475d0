package claims

import (
	"fmt"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/mail"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// title names a claim in a notice.
func (k *claim) title(c *roster.Call) string { return fmt.Sprintf("claim %d (%s)", k.ID, k.subject(c)) }

func (k *claim) subject(c *roster.Call) string {
	d := k.Claim
	d.Paths = k.paths(c)
	return render.Subject(d)
}

// finish ends a claim, and tells those whom that concerns.
func (k *claim) finish(c *roster.Call, end api.ClaimEnd) {
	k.end, k.end.Time = end, c.Now
	k.save(c)
	c.Exec("UPDATE claim_paths SET active = 0 WHERE claim_id = ?", k.ID)
	supersede(c, k)
	k.endContests(c)

	// Losing a claim matters at the owner's next edit, which is no reason to wake it.
	switch yours := "Your " + k.title(c); {
	case k.isMirror() || end.How == released || (k.process.PID != 0 && end.How != forced):
	case end.How == done && c.Is(k.ownerID):
	case end.How == done:
		k.tell(c, k.ownerID, false, fmt.Sprintf("%s has been marked done by %q%s.", yours, end.By, k.note()))
	case end.How == yielded:
		k.tellOwnerAloud(c, "has given way to another agent, since you were idle and had nothing uncommitted under it. Claim it again if you need it.")
	case end.How == forced && end.Authority == byThePerson && end.By == api.Overseer:
		k.tellOwnerAloud(c, "was released by the user. You no longer hold it.")
	case end.How == expired:
		k.tellOwnerAloud(c, "has expired. Claim it again if you still need it.")
	case end.How == forced:
		k.tell(c, k.ownerID, false, fmt.Sprintf("%s was released by %q, on the unverified authority %q. You no longer hold it.", yours, end.By, end.Authority))
	case end.How == taken && strings.Contains(end.By, "@"):
		k.tell(c, k.ownerID, false, fmt.Sprintf("%s was taken by %q while you or this machine were away. You no longer hold it.", yours, end.By))
	default:
		k.tell(c, k.ownerID, false, fmt.Sprintf("%s was %s by %q while you were offline. You no longer hold it.", yours, end.How, end.By))
	}
	// Even if it was taken: the taker may want other paths, and trying again is how a waiter comes to wait for it.
	k.callWaiters(c, "is over ("+end.How+")")
}

// tell sends a notice about the claim.
func (k *claim) tell(c *roster.Call, agent int64, wake bool, text string) {
	if agent != scriptID {
		mail.Notify(c, c.Agent(agent), c.ProjectByID(k.projectID), text, wake)
	}
}

// tellOwnerAloud is for news that is all in our own words.
func (k *claim) tellOwnerAloud(c *roster.Call, news string) {
	if k.ownerID != scriptID {
		mail.NotifyAloud(c, c.Agent(k.ownerID), c.ProjectByID(k.projectID), "Your "+k.brief(c)+" "+news, false)
	}
}

// await has an agent that the claim turned away told when that may have changed.
func (k *claim) await(c *roster.Call, actor *roster.Actor, wanted string) {
	if actor.Agent != nil && !store.Value[bool](c.Tx, "SELECT 1 FROM claim_waiters WHERE claim_id = ? AND agent_id = ?", k.ID, actor.Agent.ID) {
		c.Exec("INSERT INTO claim_waiters VALUES (?, ?, ?, ?)", k.ID, actor.Agent.ID, c.Now, wanted)
		c.Emit(api.ClaimRefused, store.About{Project: k.projectID, Agent: actor.Agent.ID})
	}
}

func (k *claim) callWaiters(c *roster.Call, what string) {
	for _, agent := range store.Column[int64](c.Tx, "SELECT agent_id FROM claim_waiters WHERE claim_id = ?", k.ID) {
		c.Exec("DELETE FROM claim_waiters WHERE claim_id = ? AND agent_id = ?", k.ID, agent)
		// Neither an agent that has gone nor the one that did this needs telling.
		a, owner := c.Agent(agent), ownerOf(c, k.ownerID).Name
		switch {
		case c.Liveness(a) == local.Dead || a.Name == k.end.By || agent == k.ownerID || agent == scriptID:
		case k.end.How == done:
			k.tell(c, agent, true, fmt.Sprintf("The %s of %q, which turned you away, %s%s. Do not do it again.", k.title(c), owner, what, k.note()))
		default: // its holder chose its paths, so they are kept out of the first line
			mail.NotifyAloud(c, a, c.ProjectByID(k.projectID),
				fmt.Sprintf("Claim %d of %q, which turned you away, %s. You can try again.\nThe claim: %s", k.ID, owner, what, k.subject(c)), true)
		}
	}
}
