package mail

import (
	"cmp"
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
	if arrived.Other != 0 {
		return arrived, chargeWait(c, box.actor, []int64{arrived.Other})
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

// converse narrows a wait to the answers that are new, with or without a reply id, and works out whom the asker is still waiting for.
func converse(c *roster.Call, actor *roster.Actor, question int64, replies []*message, arrived *api.Arrived) {
	copies := deliveriesOf(c, question)
	unthreaded, silent := answersTo(c, actor, copies, replies)
	// What a subagent or a stranger reads leaves no mark, so all that can be done is to give it every answer.
	if actor.Agent == nil || c.SubagentOf(actor) != 0 {
		if arrived.IDs = sortedSet(arrived.IDs, unthreaded); len(arrived.IDs) == 0 {
			arrived.Awaited, arrived.Hopeless = awaited(c, copies)
		}
		return
	}
	answers := sortedSet(arrived.IDs, unthreaded)
	arrived.IDs = store.Column[int64](c.Tx, `SELECT DISTINCT message_id FROM deliveries WHERE agent_id IN (SELECT value FROM json_each(?))
		AND message_id IN (SELECT value FROM json_each(?)) AND `+isWaiting+" ORDER BY 1", store.List(actor.IDs), store.List(answers))
	if len(arrived.IDs) > 0 {
		if len(silent) < len(copies) {
			arrived.Awaited, _ = awaited(c, slices.DeleteFunc(silent, isOnlooker))
		}
		return
	}
	if asked := slices.DeleteFunc(slices.Clone(silent), isOnlooker); len(silent) < len(copies) && len(asked) > 0 {
		copies = asked
	}
	arrived.Awaited, arrived.Hopeless = awaited(c, copies)
	if arrived.Earlier = answers; !arrived.Hopeless {
		arrived.Other = pressingMail(c, actor)
	}
	for _, d := range copies {
		if arrived.Hopeless && d.outlook != "" { // its sender needs no notice of what it is being told
			c.Exec("UPDATE deliveries SET outlook = '' WHERE agent_id = ? AND message_id = ?", d.agent, question)
		}
	}
}

func sortedSet(a, b []int64) []int64 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func isOnlooker(d delivery) bool { return d.role != roleTo && d.role != roleAll }

// answersTo returns the direct mail that a question's recipients have written to the asker since they saw it,
// and the copies of those who have neither done that nor replied.
func answersTo(c *roster.Call, asker *roster.Actor, copies []delivery, replies []*message) (answers []int64, silent []delivery) {
	for _, given := range copies {
		from := c.Heir(c.Agent(given.agent)).ID
		answered := slices.ContainsFunc(replies, func(m *message) bool { return m.senderID == from })
		for _, d := range deliveries(c, "d.agent_id IN (SELECT value FROM json_each(?)) AND d.message_id > ? AND d.sender_id = ? AND d.role != ? AND d.disposition = 'accepted'",
			store.List(asker.IDs), given.message, from, roleAll) {
			// A copy names only one message that it crossed with, which may be a later one than the question.
			if d.crossed < given.message || (d.crossed > given.message && given.seen() && cmp.Or(given.fetched, given.read) <= d.disposed) {
				answers, answered = append(answers, d.message), true
			}
		}
		if !answered {
			silent = append(silent, given)
		}
	}
	return answers, silent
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

// pressingMail returns a waiting message whose sender may be waiting for the actor in turn, or zero.
func pressingMail(c *roster.Call, actor *roster.Actor) int64 {
	listening := unmuted(c, actor)
	for _, agent := range actor.IDs {
		if id := store.Value[int64](c.Tx, `SELECT message_id FROM (SELECT message_id, rouses, crossed FROM deliveries INDEXED BY deliveries_waiting
			WHERE agent_id = ? AND `+isWaiting+` ORDER BY message_id DESC LIMIT ?) WHERE crossed > 0 OR (? AND rouses = ?) ORDER BY 1 LIMIT 1`,
			agent, arrivalSample, slices.Contains(listening, agent), rousesByDefault); id != 0 {
			return id
		}
	}
	return 0
}
