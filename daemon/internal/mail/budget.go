package mail

import (
	"fmt"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Mail keeps an agent going in three ways, and each costs one round of its budget:
// it starts or extends a turn, it ends a wait, or the agent looks for it and
// writes back. A round covers all the mail there is, so nothing is counted twice.

func budgetSpent(c *roster.Call, a *roster.Agent) bool {
	return c.Settings.WakeBudget > 0 && c.Budget(a).Rounds >= c.Settings.WakeBudget
}

// isStopped reports whether the agent has been denied a round, and still would be.
func isStopped(c *roster.Call, a *roster.Agent) bool { return c.Budget(a).Stopped && budgetSpent(c, a) }

func newestMessage(c *roster.Call) int64 {
	return store.Value[int64](c.Tx, "SELECT coalesce(max(id), 0) FROM messages")
}

// charge counts a round. If the budget is spent it reports false, and the first time tells the person.
func charge(c *roster.Call, a *roster.Agent) bool {
	b := c.Budget(a)
	if !budgetSpent(c, a) {
		c.SetBudget(a, roster.Budget{Rounds: b.Rounds + 1, Through: newestMessage(c), At: c.Now})
		return true
	}
	if !b.Stopped {
		b.Stopped = true
		c.SetBudget(a, b)
		c.Emit(api.LoopStopped, a.About())
		notify(c, c.Agent(roster.OverseerID), a.Project, nil, loopNotice, fmt.Sprintf(
			"Mail has kept %q going %d times since you last prompted it, which may be a reply loop. It is no longer woken, and its mail is kept. "+
				"Prompt it or write to it to go on, or raise wake_budget.", a.Name, b.Rounds))
	}
	return false
}

// refund takes back the round of a wake that started no turn.
func refund(c *roster.Call, a *roster.Agent) {
	b := c.Budget(a)
	b.Rounds = max(0, b.Rounds-1)
	c.SetBudget(a, b)
}

// payer returns the agent whose budget covers the caller, or nil if the caller is no model.
func payer(c *roster.Call, actor *roster.Actor) *roster.Agent {
	if c.Settings.WakeBudget == 0 || actor.Agent == nil || (actor.Agent.Session == nil && c.Caller.Via != api.ViaMCP) {
		return nil
	}
	return c.Host(actor.Agent)
}

// fromPeer is a condition on a message or a copy. Neither the person nor our notices make a loop.
const fromPeer = "coalesce(sender_id, 0) NOT IN (1, 2)"

// chargeWait counts the round in which some messages end a wait.
func chargeWait(c *roster.Call, actor *roster.Actor, arrived []int64) error {
	a := payer(c, actor)
	if a == nil || len(arrived) == 0 {
		return nil
	}
	// For each one that no round has covered, this says whether a peer sent it.
	fromPeers := store.Column[bool](c.Tx, "SELECT "+fromPeer+" FROM messages WHERE id IN (SELECT value FROM json_each(?)) AND id > ?",
		store.List(arrived), c.Budget(a).Through)
	if len(fromPeers) == 0 || slices.Contains(fromPeers, false) || charge(c, a) {
		return nil
	}
	return stop(c, a, "your new mail is kept, and this wait is over")
}

// chargeReply counts the round of an agent that has found mail by itself, and now writes to a peer.
func (d *draft) chargeReply(c *roster.Call, actor *roster.Actor) error {
	a := payer(c, actor)
	toPeer := d.broadcast() || slices.ContainsFunc(d.audience, func(to addressee) bool { return to.ID != roster.OverseerID })
	if a == nil || !toPeer || !d.answersNewMail(c, actor, c.Budget(a).Through) {
		return nil
	}
	if b := c.Budget(a); b.At != 0 && c.Now.Sub(b.At).Abs() >= roster.LoopPause {
		b.Through, b.At = newestMessage(c), c.Now // it has been at work, and that costs nothing
		c.SetBudget(a, b)
		return nil
	}
	if charge(c, a) {
		return nil
	}
	return stop(c, a, "nothing was sent")
}

// answersNewMail reports whether the sender has seen any mail from a peer that is later than
// a message, or has some from a recipient: there are ways to read that leave no mark.
func (d *draft) answersNewMail(c *roster.Call, actor *roster.Actor, after int64) bool {
	if p := d.parent; p != nil && p.ID > after && !actor.Is(p.senderID) && p.senderID != roster.OverseerID && p.senderID != roster.PostmasterID {
		return true
	}
	// Only the newest are looked at, so that a backlog does not slow a send.
	var recipients []int64
	if !d.broadcast() {
		recipients = render.Each(d.audience, func(to addressee) int64 { return to.ID })
	}
	return slices.ContainsFunc(actor.IDs, func(agent int64) bool {
		return store.Value[bool](c.Tx, `SELECT 1 FROM (SELECT sender_id, fetched_at + read_at AS seen FROM deliveries
			WHERE agent_id = ? AND message_id > ? ORDER BY message_id DESC LIMIT 20)
			WHERE (seen > 0 OR sender_id IN (SELECT value FROM json_each(?))) AND `+fromPeer+" LIMIT 1", agent, after, store.List(recipients))
	})
}

// stop tells an agent, and those who wait for it, that its budget is spent.
func stop(c *roster.Call, a *roster.Agent, result string) error {
	followUp(c, a)
	return roster.Recorded{Err: api.Errorf(api.LimitExceeded,
		"%s: mail has kept you going %d times since your user last prompted you (wake_budget), which may be a reply loop. "+
			"The user has been told. Finish your own work and end your turn, or write to %s", result, c.Budget(a).Rounds, api.Overseer)}
}

// refill is for the person's own mail, which is as good as a prompt.
func (d *draft) refill(c *roster.Call) {
	if d.senderID == roster.OverseerID {
		for _, to := range d.audience {
			c.SetBudget(c.Host(to.Agent), roster.Budget{})
		}
	}
}
