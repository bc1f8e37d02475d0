package mail

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// A mailbox is whose mail a request means: an agent's, or a whole project's.
type mailbox struct {
	actor   *roster.Actor
	project roster.Project
	whole   bool
}

func openMailbox(c *roster.Call, ref api.ProjectRef, whole bool) (mailbox, error) {
	actor, err := c.Actor()
	if err != nil {
		return mailbox{}, err
	}
	project, err := c.Near(ref)
	return mailbox{actor, project, whole || actor.Agent == nil}, err
}

// Peek implements [api.Peek].
func Peek(c *roster.Call, req api.InboxRequest) (api.Inbox, error) {
	_, inbox, err := readInbox(c, req)
	return inbox, err
}

// Fetch implements [api.Fetch].
func Fetch(c *roster.Call, req api.InboxRequest) (api.Inbox, error) {
	box, inbox, err := readInbox(c, req)
	if err != nil || c.SubagentOf(box.actor) != 0 { // a subagent may read its parent's mail, which stays new to the parent
		return inbox, err
	}
	if req.New {
		if err := chargeWait(c, box.actor, idsOf(inbox.Messages)); err != nil {
			return api.Inbox{}, err
		}
	}
	for _, m := range inbox.Messages {
		for _, agent := range box.actor.IDs {
			if c.Exec("UPDATE deliveries SET fetched_at = ? WHERE agent_id = ? AND message_id = ? AND disposition = 'accepted' AND fetched_at = 0",
				c.Now, agent, m.ID) > 0 {
				closeBroadcast(c, m.ID)
				changed(c, agent, m.ID)
			}
		}
		if req.MarkRead && m.NextOffset == 0 {
			box.mark(c, m.ID, false)
		}
	}
	return inbox, nil
}

func readInbox(c *roster.Call, req api.InboxRequest) (mailbox, api.Inbox, error) {
	box, err := openMailbox(c, req.Project, req.WholeProject)
	if err != nil {
		return box, api.Inbox{}, err
	}
	if req.Limit < 0 || req.Offset < 0 {
		return box, api.Inbox{}, api.Errorf(api.InvalidArgument, "a limit or offset cannot be negative; a limit of 0 is no limit")
	}
	p := newPage(c, req.Limit, req.Budget)
	more := false
	switch {
	case req.ID != 0:
		err = p.addFrom(c, box.actor, req.ID, req.Offset)
	case req.Filter != nil:
		more, err = p.addFiltered(c, *req.Filter)
	default:
		ids, newestFirst := box.candidates(c, req)
		p.fill(c, box.actor, ids)
		if newestFirst {
			slices.Reverse(p.messages)
		}
	}
	if err != nil {
		return box, api.Inbox{}, err
	}

	inbox := api.Inbox{Project: box.project.Project, Messages: p.messages, More: more, Now: c.Now}
	if !box.whole {
		inbox.Agent, inbox.Project = box.actor.Name(), box.actor.Agent.Project.Project
		inbox.Held = countHeld(c, box.actor.IDs)
		inbox.Remaining = tallyOf(c, box.actor.IDs...).unread - store.Value[int](c.Tx, `SELECT count(DISTINCT message_id) FROM deliveries
			WHERE agent_id IN (SELECT value FROM json_each(?)) AND message_id IN (SELECT value FROM json_each(?)) AND `+isUnread,
			store.List(box.actor.IDs), store.List(idsOf(p.messages)))
	}
	return box, inbox, nil
}

func idsOf(messages []api.Message) (ids []int64) {
	for _, m := range messages {
		ids = append(ids, m.ID)
	}
	return ids
}

// addFrom adds one message, with its body from a byte offset on.
func (p *page) addFrom(c *roster.Call, actor *roster.Actor, id int64, offset int) error {
	m, err := mustView(c, actor, id)
	if err != nil {
		return err
	}
	if offset > len(m.Body) {
		return api.Errorf(api.InvalidArgument, "the body of message %d has only %d bytes; use a smaller offset", id, len(m.Body))
	}
	for offset < len(m.Body) && !utf8.RuneStart(m.Body[offset]) {
		offset--
	}
	m.Body = m.Body[offset:]
	p.add(m.Message)
	if p.messages[0].NextOffset != 0 {
		p.messages[0].NextOffset += offset
	}
	return nil
}

// candidates lists the ids for a page, in the order in which they get a place on it.
func (box mailbox) candidates(c *roster.Call, req api.InboxRequest) (ids []int64, newestFirst bool) {
	limit := cmp.Or(req.Limit, -1)
	if req.Limit == 0 && req.Budget > 0 {
		limit = req.Budget / 50 // no row is shorter
	}
	switch {
	case box.whole && req.Unread:
		return store.Column[int64](c.Tx, `SELECT message_id FROM project_mail INDEXED BY project_unread
			WHERE project_id = ? AND inbound = 1 AND read_at = 0 ORDER BY message_id DESC LIMIT ?`, box.project.ID, limit), true
	case box.whole:
		return newestIn(c, box.project, limit), true
	case !req.Unread:
		ids = collect(c, box.actor.IDs, "WHERE agent_id = ? AND disposition = 'accepted' ORDER BY message_id DESC", limit)
		slices.Reverse(ids)
		return ids, true
	}
	waiting := oldestWaiting(c, box.actor.IDs, limit)
	ids = waiting
	if !req.New && (limit < 0 || len(ids) < limit) {
		for _, id := range collect(c, box.actor.IDs, "INDEXED BY deliveries_fetched WHERE agent_id = ? AND "+isFetched+" ORDER BY message_id", limit) {
			// Two identities of one session may each have a copy.
			if _, twice := slices.BinarySearch(waiting, id); !twice {
				ids = append(ids, id)
			}
		}
	}
	return ids, false
}

func newestIn(c *roster.Call, p roster.Project, limit int) []int64 {
	return store.Column[int64](c.Tx, `SELECT message_id FROM project_mail INDEXED BY project_inbox
		WHERE project_id = ? AND inbound = 1 ORDER BY message_id DESC LIMIT ?`, p.ID, limit)
}

func oldestWaiting(c *roster.Call, agents []int64, limit int) []int64 {
	return collect(c, agents, "INDEXED BY deliveries_waiting WHERE agent_id = ? AND "+isWaiting+" ORDER BY message_id", limit)
}

// collect gathers message ids from several agents' deliveries, in order. One
// query for each lets SQLite stop at the limit and not sort a backlog.
func collect(c *roster.Call, agents []int64, rest string, limit int) []int64 {
	ids := []int64{}
	for _, agent := range agents {
		ids = append(ids, store.Column[int64](c.Tx, "SELECT message_id FROM deliveries "+rest+" LIMIT ?", agent, limit)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
