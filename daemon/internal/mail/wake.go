package mail

import (
	"slices"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
	"agentmail/daemon/local"
)

// wakeLapse is how long a wake may go unanswered before another is sent.
const wakeLapse = 2 * time.Minute

// How readily a delivery wakes its recipient. [isUnannounced] must list any value that is added.
const (
	rousesIfAll     = 1
	rousesByDefault = 2
)

// leastRousing is the least that wakes, with the settings as they are.
func leastRousing(c *roster.Call) int {
	switch c.Settings.Wake {
	case "all":
		return rousesIfAll
	case "off":
		return rousesByDefault + 1
	}
	return rousesByDefault
}

func isWakeable(a *roster.Agent) bool { return !a.Muted && a.Inbound != api.Hold }

// wakeable lists the identities of an agent's session whose mail may wake it.
func wakeable(c *roster.Call, a *roster.Agent) []int64 {
	if !isWakeable(a) {
		return nil
	}
	return slices.DeleteFunc(c.Identities(a), func(id int64) bool { return id != a.ID && !isWakeable(c.Agent(id)) })
}

func hasRousing(c *roster.Call, agents []int64) bool {
	return slices.ContainsFunc(agents, func(agent int64) bool {
		return store.Value[bool](c.Tx, "SELECT 1 FROM deliveries INDEXED BY deliveries_untold WHERE agent_id = ? AND "+isRousing+" AND rouses >= ? LIMIT 1",
			agent, leastRousing(c))
	})
}

// wakeOutstanding reports whether a wake has been sent, and may yet be answered.
func wakeOutstanding(c *roster.Call, a *roster.Agent) bool {
	s := a.Session
	if s.Woken == 0 {
		return false
	}
	// A wake sent into a long, silent turn waits in the harness's queue; more would pile up.
	queued := s.Began != 0 && (s.Rung || !c.Interrupted(a))
	return queued || c.Now.Sub(s.Woken).Abs() < wakeLapse
}

// dueWakes returns the running, idle agents that have mail to be woken for and
// no wake on its way.
func dueWakes(c *roster.Call) (due []*roster.Agent) {
	if !c.World.Waking {
		return nil
	}
	const rousing = "EXISTS (SELECT 1 FROM deliveries INDEXED BY deliveries_untold WHERE " + isRousing + " AND rouses >= ?1 AND agent_id "
	for _, id := range store.Column[int64](c.Tx, `SELECT s.agent_id FROM sessions s INDEXED BY sessions_open
		WHERE s.ended_at = 0 AND s.wake_address != ''
			AND (`+rousing+`= s.agent_id) OR `+rousing+`IN (SELECT id FROM agents WHERE owner_id = s.agent_id)))`, leastRousing(c)) {
		a := c.Agent(id)
		s := a.Session
		if c.CanWake(s) && !wakeOutstanding(c, a) && !isStopped(c, a) && c.Liveness(a) != local.Dead && !c.InTurn(a) &&
			hasRousing(c, wakeable(c, a)) && !c.IsStuck(a) {
			due = append(due, a)
		}
	}
	return due
}

// TakeWakes implements [api.TakeWakes].
func TakeWakes(c *roster.Call, _ api.None) (api.WakeList, error) {
	list := api.WakeList{Wakes: []api.Wake{}}
	for _, a := range dueWakes(c) {
		s := *a.Session
		if s.Woken != 0 {
			// The last one started no turn, so it is not held against the budget.
			s.Woken, s.Missed = 0, s.Missed+1
			refund(c, a)
		}
		if c.CanWake(&s) && charge(c, a) {
			s.Woken, s.Rung = c.Now, false
			c.Emit(api.WakeSent, a.About())
			list.Wakes = append(list.Wakes, api.Wake{Agent: a.Name, UID: a.UID, Harness: s.Harness, Session: s.Conversation, Address: s.WakeAddress})
		}
		c.SetSession(a, s)
		if s.Woken == 0 {
			followUp(c, a)
		}
	}
	return list, nil
}

// FlagDueWakes emits an event if a wake has become due with none: one has
// lapsed, a turn has gone silent, or the settings have changed.
func FlagDueWakes(c *roster.Call) {
	if len(dueWakes(c)) > 0 {
		c.Emit(api.WakeDue, store.About{})
	}
}

// WakeFailed implements [api.WakeFailed].
func WakeFailed(c *roster.Call, wake api.Wake) (api.None, error) {
	a, err := c.Find(roster.Project{}, wake.UID)
	if err == nil && a.Owner == 0 && a.Session != nil && a.Session.WakeAddress == wake.Address {
		s := *a.Session
		s.Missed, s.Woken = roster.MostMissed, 0
		c.SetSession(a, s)
		refund(c, a)
		followUp(c, a)
		c.Emit(api.AgentChanged, a.About())
	}
	return api.None{}, nil // an agent that has gone needs no wake
}

// TakePushes implements [api.TakePushes].
func TakePushes(c *roster.Call, req api.PushRequest) (api.Pushes, error) {
	const batch = 20
	pushes := api.Pushes{Messages: []api.Message{}, Now: c.Now}
	actor, err := c.Recognize() // waiting for mail is no sign of life
	if err != nil || actor.Agent == nil || actor.Agent.Session == nil || actor.Agent.Session.Unattended {
		return pushes, err
	}
	a, agents := actor.Agent, wakeable(c, actor.Agent)
	var ids []int64
	for _, agent := range agents {
		// A push starts a turn, which a stranger's mail must not.
		ids = append(ids, store.Column[int64](c.Tx, "SELECT message_id FROM deliveries INDEXED BY deliveries_unpushed WHERE agent_id = ? AND "+
			isUnpushed+` AND disposed_at >= ? AND NOT (SELECT stranger FROM messages WHERE id = message_id)
			ORDER BY disposed_at, message_id LIMIT ?`, agent, req.Since, batch)...)
	}
	if len(ids) == 0 {
		return pushes, nil
	}
	// A push down an open channel starts a turn, so it too must stop at the
	// budget. If the daemon is also waking the session, that has counted it.
	if s := a.Session; s.Channel == api.ChannelAuthorized && !c.InTurn(a) && s.Woken == 0 {
		counted := c.CanWake(s) && hasRousing(c, agents) && !budgetSpent(c, a)
		if !counted && !charge(c, a) {
			return pushes, nil
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		p := newPage(c, 1, req.Budget)
		p.fill(c, actor, []int64{id})
		pushes.Messages = append(pushes.Messages, p.messages...)
		c.Exec("UPDATE deliveries SET pushed_at = ? WHERE message_id = ? AND agent_id IN (SELECT value FROM json_each(?))", c.Now, id, store.List(agents))
		changed(c, a.ID, id)
	}
	return pushes, nil
}
