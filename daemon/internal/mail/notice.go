package mail

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// mostNamed is how many agents a notice names.
const mostNamed = 3

// noticeSample is how many waiting messages a notice looks at, whatever the backlog.
const noticeSample = 30

func peersOf(c *roster.Call, actor *roster.Actor) []int64 {
	return slices.DeleteFunc(c.Here(actor.Agent.Project), actor.Is)
}

// introduce tells an agent its name if it has peers, and theirs if they are few, which spares it a call before it writes.
func introduce(c *roster.Call, actor *roster.Actor, notice *api.Notice) bool {
	peers := peersOf(c, actor)
	if len(peers) == 0 {
		return false
	}
	notice.Name, notice.Peers = actor.Agent.Name, len(peers)
	if len(peers) <= mostNamed {
		notice.PeerNames = strings.Join(render.Each(peers, func(id int64) string { return strconv.Quote(c.Agent(id).Name) }), ", ")
	}
	return true
}

// readOut returns the words of our own waiting notices that a hook may say, and marks them read.
func readOut(c *roster.Call, actor *roster.Actor, agents []int64) (lines []string) {
	waiting := oldestWaiting(c, agents, noticeSample)
	if len(waiting) == 0 {
		return nil
	}
	for _, id := range store.Column[int64](c.Tx, "SELECT id FROM messages WHERE id IN (SELECT value FROM json_each(?)) AND +sender_id = ? AND type = ? ORDER BY id",
		store.List(waiting), roster.PostmasterID, spokenNotice) {
		line, _, _ := strings.Cut(read(c, id).Body, "\n")
		lines = append(lines, line)
		mark(c, actor, id, false)
	}
	return lines
}

// unmuted lists the actor's identities that want to hear of mail.
func unmuted(c *roster.Call, actor *roster.Actor) []int64 {
	if actor.Agent.Muted {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(actor.IDs), func(id int64) bool { return id != actor.Agent.ID && c.Agent(id).Muted })
}

// CountWaiting implements [api.CountWaiting].
func CountWaiting(c *roster.Call, _ api.None) (api.Waiting, error) {
	actor, err := c.Recognize()
	if err != nil || actor.Agent == nil {
		return api.Waiting{}, err
	}
	return *cmp.Or(summarize(c, unmuted(c, actor)), &api.Waiting{}), nil
}

// announce sums up the agents' waiting mail and records that they were told.
func announce(c *roster.Call, agents []int64) *api.Waiting {
	waiting := summarize(c, agents)
	if waiting == nil {
		return nil
	}
	for _, agent := range agents {
		if hasUnannounced(c, agent) {
			queueReceipts(c, "INDEXED BY deliveries_untold WHERE agent_id = ? AND "+isUnannounced, agent)
			c.Exec("UPDATE deliveries INDEXED BY deliveries_untold SET notified_at = ? WHERE agent_id = ? AND "+isUnannounced, c.Now, agent)
			changed(c, agent, 0)
		}
	}
	return waiting
}

func hasUnannounced(c *roster.Call, agent int64) bool {
	return store.Value[bool](c.Tx, "SELECT 1 FROM deliveries INDEXED BY deliveries_untold WHERE agent_id = ? AND "+isUnannounced+" LIMIT 1", agent)
}

func summarize(c *roster.Call, agents []int64) *api.Waiting {
	t := tallyOf(c, agents...)
	if t.waiting == 0 {
		return nil
	}
	oldest := oldestWaiting(c, agents, noticeSample)
	if len(oldest) == 0 {
		return nil // the tally is wrong, which doctor finds
	}
	w := api.Waiting{Count: t.waiting, Urgent: t.urgent, High: t.high}
	w.Oldest = store.Value[api.Time](c.Tx, "SELECT created_at FROM messages WHERE id = ?", oldest[0])
	w.Others = w.Count > noticeSample
	for _, agent := range agents {
		if len(agents) > 1 && len(w.For) < mostNamed && len(oldestWaiting(c, []int64{agent}, 1)) > 0 {
			w.For = append(w.For, c.Agent(agent).Name)
		}
	}
	const thePerson = "?" // which is no agent's name
	for _, name := range store.Column[string](c.Tx, `SELECT iif(m.from_user, '`+thePerson+`', coalesce(a.name, '')) FROM messages m LEFT JOIN agents a ON a.id = m.sender_id
		WHERE m.id IN (SELECT value FROM json_each(?)) ORDER BY m.id`, store.List(oldest)) {
		switch {
		case name == thePerson:
			w.FromUser = true
		case name == "":
			w.Unverified = true
		case slices.Contains(w.From, name):
		case len(w.From) < mostNamed:
			w.From = append(w.From, name)
		default:
			w.Others = true
		}
	}
	return &w
}
