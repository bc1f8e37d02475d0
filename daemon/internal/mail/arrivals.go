package mail

import (
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// arrivalSample is how much of an agent's mail a wait looks at, so that a backlog does not slow it.
const arrivalSample = 100

// Arrivals implements [api.Arrivals].
func Arrivals(c *roster.Call, req api.ArrivalsRequest) (api.Arrived, error) {
	box, err := openMailbox(c, req.Project, false)
	if err != nil {
		return api.Arrived{}, err
	}
	arrived := api.Arrived{IDs: []int64{}, Latest: newestMessage(c), Now: c.Now}
	switch {
	case req.ReplyTo != 0:
		question, err := mustView(c, box.actor, req.ReplyTo)
		if err != nil {
			return arrived, err
		}
		replies := repliesTo(c, box.actor, req.ReplyTo)
		for _, m := range replies {
			arrived.IDs = append(arrived.IDs, m.ID)
		}
		switch {
		case !question.sentBy(c, box.actor): // nobody else may learn who had a blind copy
		case req.Conversing:
			converse(c, box.actor, req.ReplyTo, replies, &arrived)
		case len(replies) == 0:
			arrived.Awaited, _ = awaited(c, deliveriesOf(c, req.ReplyTo))
		}
	case !box.whole:
		arrived.IDs = oldestWaiting(c, box.actor.IDs, arrivalSample)
	case req.After != nil:
		arrived.IDs = store.Column[int64](c.Tx, `SELECT message_id FROM project_mail INDEXED BY project_inbox
			WHERE project_id = ? AND inbound = 1 AND message_id > ? LIMIT ?`, box.project.ID, *req.After, arrivalSample)
	}
	return arrived, chargeWait(c, box.actor, arrived.IDs)
}

func repliesTo(c *roster.Call, actor *roster.Actor, question int64) (replies []*message) {
	for _, id := range store.Column[int64](c.Tx, "SELECT id FROM messages WHERE reply_to = ? AND reply_to > 0 ORDER BY id", question) {
		if m := view(c, actor, id); m != nil && !m.sentBy(c, actor) && !isOldNotice(c, m) {
			replies = append(replies, m)
		}
	}
	return replies
}

// isOldNotice reports whether a message is bad news of ours that has been seen. The real answer may still come.
func isOldNotice(c *roster.Call, m *message) bool {
	return m.senderID == roster.PostmasterID && slices.ContainsFunc(deliveriesOf(c, m.ID), delivery.seen)
}

// converse also takes an answer that does not say what it answers, and works out whom the asker is still waiting for.
func converse(c *roster.Call, actor *roster.Actor, question int64, replies []*message, arrived *api.Arrived) {
	later := deliveries(c, `d.agent_id IN (SELECT value FROM json_each(?)) AND d.message_id > ? AND d.disposition = 'accepted'
		ORDER BY d.message_id DESC LIMIT ?`, store.List(actor.IDs), question, arrivalSample)
	copies, anyAnswered := deliveriesOf(c, question), false
	var silent []delivery
	for _, given := range copies {
		from := c.Heir(c.Agent(given.agent)).ID
		answered := slices.ContainsFunc(replies, func(m *message) bool { return m.senderID == from })
		for _, d := range later {
			// Mail that crossed with the question was written without it.
			if d.sender == from && d.role != roleAll && d.crossed < question {
				if answered = true; !d.seen() {
					arrived.IDs = append(arrived.IDs, d.message)
				}
			}
		}
		anyAnswered = anyAnswered || answered
		if !answered && (given.role == roleTo || given.role == roleAll) {
			silent = append(silent, given)
		}
	}
	slices.Sort(arrived.IDs)
	arrived.IDs = slices.Compact(arrived.IDs)

	switch {
	case anyAnswered && len(silent) > 0:
		// An answer that has been seen must not end the wait for the others.
		arrived.IDs = slices.DeleteFunc(arrived.IDs, func(id int64) bool {
			return slices.ContainsFunc(later, func(d delivery) bool { return d.message == id && d.seen() })
		})
	case len(arrived.IDs) > 0:
		return
	default:
		silent = copies
	}
	var gone bool
	if arrived.Awaited, gone = awaited(c, silent); len(arrived.IDs) > 0 {
		return
	}
	arrived.Hopeless, arrived.Wanted = gone, isWanted(c, actor)
	for _, d := range silent {
		if gone && d.outlook != "" { // its sender needs no notice of what it is being told
			c.Exec("UPDATE deliveries SET outlook = '' WHERE agent_id = ? AND message_id = ?", d.agent, question)
		}
	}
}

// awaited describes the holders of the first few copies. Gone is true if there are some, and none of them can answer.
func awaited(c *roster.Call, copies []delivery) (first []api.Recipient, gone bool) {
	const most = 5
	gone = len(copies) > 0
	for _, d := range copies {
		a := c.Heir(c.Agent(d.agent))
		r := api.Recipient{Name: a.Name, Outlook: outlook(c, a, d, false), Presence: c.Presence(a)}
		gone = gone && (r.Presence.State == api.Offline || r.Outlook == api.Never)
		if len(first) < most {
			first = append(first, r)
		}
	}
	return first, gone
}

// isWanted reports whether an agent has mail whose sender may be waiting for it in turn.
func isWanted(c *roster.Call, actor *roster.Actor) bool {
	if actor.Agent == nil || c.SubagentOf(actor) != 0 { // what a subagent reads stays new, and would end its every wait
		return false
	}
	listening := unmuted(c, actor)
	return slices.ContainsFunc(actor.IDs, func(agent int64) bool {
		return store.Value[bool](c.Tx, `SELECT 1 FROM (SELECT rouses, crossed FROM deliveries INDEXED BY deliveries_waiting
			WHERE agent_id = ? AND `+isWaiting+` ORDER BY message_id DESC LIMIT ?) WHERE crossed > 0 OR (? AND rouses = ?) LIMIT 1`,
			agent, arrivalSample, slices.Contains(listening, agent), rousesByDefault)
	})
}
