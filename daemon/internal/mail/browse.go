package mail

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// MessageInScope is a condition on a message m: it was sent to or from the scope ?1.
const MessageInScope = `(?1 = '' OR EXISTS (SELECT 1 FROM project_mail
	WHERE message_id = m.id AND +project_id IN (SELECT value FROM json_each(nullif(?1, '')))))`

// newestFirst lists the ids, below a given one, of the messages sent to or from some projects.
func newestFirst(c *roster.Call, scope roster.Scope, before int64, limit int) (ids []int64) {
	if scope.All {
		return store.Column[int64](c.Tx, "SELECT id FROM messages WHERE id < ? ORDER BY id DESC LIMIT ?", before, limit)
	}
	for _, project := range scope.Projects {
		ids = append(ids, store.Column[int64](c.Tx, `
			SELECT message_id FROM project_mail INDEXED BY project_inbox WHERE project_id = ?1 AND inbound = 1 AND message_id < ?2
			UNION ALL SELECT message_id FROM project_mail INDEXED BY project_outbox WHERE project_id = ?1 AND inbound = 0 AND message_id < ?2
			ORDER BY 1 DESC LIMIT ?3`, project, before, limit)...)
	}
	ids = descending(ids)
	return ids[:min(len(ids), limit)]
}

// A window is an [api.Window] with its project found and its defaults filled in.
type window struct {
	actor  *roster.Actor
	scope  roster.Scope
	before int64
	limit  int
}

func openWindow(c *roster.Call, req api.Window) (w window, err error) {
	const usual, most = 50, 500
	if req.Limit < 0 || req.Limit > most {
		return w, api.Errorf(api.InvalidArgument, "the limit must be from 1 to %d; page on with before", most)
	}
	w.before, w.limit = cmp.Or(req.Before, math.MaxInt64), cmp.Or(req.Limit, usual)
	if w.actor, err = c.Actor(); err == nil {
		w.scope, err = c.ScopeOrAll(req.Project)
	}
	return w, err
}

// A filed message is its id, and its thread's id and state.
type filed struct {
	id, thread int64
	resolved   bool
}

func scanFiled(row store.Row) (f filed) {
	row.Scan(&f.id, &f.thread, &f.resolved)
	return f
}

// backwards walks the window's messages from the newest, for as long as it is asked to.
func (w window) backwards(c *roster.Call) iter.Seq[filed] {
	return func(yield func(filed) bool) {
		for before, batch := w.before, w.limit+1; ; batch *= 2 {
			found := store.All(c.Tx, scanFiled, `SELECT m.id, t.id, t.resolved_at > 0 FROM json_each(?) n CROSS JOIN messages m ON m.id = n.value
				CROSS JOIN threads t ON t.id = m.thread_id ORDER BY m.id DESC`, store.List(newestFirst(c, w.scope, before, batch)))
			for _, f := range found {
				before = f.id
				if !yield(f) {
					return
				}
			}
			if len(found) < batch {
				return
			}
		}
	}
}

// ListMessages implements [api.ListMessages].
func ListMessages(c *roster.Call, req api.ListMessagesRequest) (api.MessageList, error) {
	list := api.MessageList{Messages: []api.Message{}, Now: c.Now}
	w, err := openWindow(c, req.Window)
	if err != nil {
		return list, err
	}
	if req.Agent != "" {
		req.IDs = store.Column[int64](c.Tx, `WITH a AS (SELECT id FROM agents WHERE uid = ?1)
			SELECT * FROM (SELECT id FROM messages WHERE sender_id = (SELECT id FROM a) ORDER BY created_at DESC, id DESC LIMIT ?2)
			UNION SELECT * FROM (SELECT message_id FROM deliveries WHERE agent_id = (SELECT id FROM a) AND (role != ?3 OR ?4) ORDER BY message_id DESC LIMIT ?2)
			ORDER BY 1 DESC LIMIT ?2`, req.Agent, w.limit, roleBCC, w.actor.Person)
	}
	for _, id := range req.IDs {
		if m := view(c, w.actor, id); m != nil {
			list.Messages = append(list.Messages, excerpt(m.Message, req.Preview))
		}
	}
	if req.IDs != nil {
		return list, nil
	}
	for f := range w.backwards(c) {
		if m := view(c, w.actor, f.id); m != nil {
			list.More = len(list.Messages) == w.limit
			if list.More {
				break
			}
			list.Messages = append(list.Messages, excerpt(m.Message, req.Preview))
		}
	}
	return list, nil
}

// ListThreads implements [api.ListThreads].
func ListThreads(c *roster.Call, req api.ListThreadsRequest) (api.ThreadList, error) {
	list := api.ThreadList{Threads: []api.ThreadHead{}, Now: c.Now}
	w, err := openWindow(c, req.Window)
	if err != nil {
		return list, err
	}
	walk := w.backwards(c)
	switch req.Status {
	case "", "active":
	case "resolved": // they may be few, and far apart
		walk = slices.Values(store.All(c.Tx, scanFiled, `SELECT m.id, t.id, 1 FROM threads t INDEXED BY threads_resolved
			CROSS JOIN messages m ON m.thread_id = t.id WHERE t.resolved_at > 0 AND m.id < ?2 AND `+MessageInScope+" ORDER BY m.id DESC", w.scope.Arg(), w.before))
	default:
		return list, api.Errorf(api.InvalidArgument, "%.40q is not a thread's status; use active or resolved", req.Status)
	}
	met := map[int64]bool{}
	for f := range walk {
		if met[f.thread] || (f.resolved && req.Status == "active") {
			continue
		}
		last := view(c, w.actor, f.id)
		if last == nil {
			continue
		}
		met[f.thread] = true
		if w.wasListed(c, f.thread) {
			continue
		}
		list.More = len(list.Threads) == w.limit
		if list.More {
			break
		}
		list.Threads = append(list.Threads, headOf(c, w.actor, last))
	}
	return list, nil
}

// wasListed reports whether an earlier page has had the thread.
func (w window) wasListed(c *roster.Call, thread int64) bool {
	return store.Value[bool](c.Tx, "SELECT 1 FROM messages m WHERE thread_id = ?2 AND id >= ?3 AND "+MessageInScope+" LIMIT 1", w.scope.Arg(), thread, w.before)
}

func headOf(c *roster.Call, actor *roster.Actor, last *message) api.ThreadHead {
	var firstID int64
	h := store.First(c.Tx, func(row store.Row) (h api.ThreadHead) {
		row.Scan(&h.ID, &h.Status, &h.Count, &firstID, &h.Unread, &h.FirstUnread)
		return h
	}, `SELECT key, iif(resolved_at > 0, 'resolved', 'active'),
			(SELECT count(*) FROM messages WHERE thread_id = ?1), (SELECT min(id) FROM messages WHERE thread_id = ?1),
			unread.count, unread.first
		FROM threads, (SELECT count(DISTINCT m.id) AS count, coalesce(min(m.id), 0) AS first FROM messages m CROSS JOIN deliveries d ON d.message_id = m.id
			WHERE m.thread_id = ?1 AND d.agent_id IN (SELECT value FROM json_each(?2)) AND `+isUnread+`) unread
		WHERE id = ?1`, last.threadID, store.List(actor.IDs))
	first := last
	if firstID != last.ID {
		first = cmp.Or(view(c, actor, firstID), last)
	}
	h.Subject, h.First, h.Last = first.Subject, excerpt(first.Message, api.PreviewLength), excerpt(last.Message, api.PreviewLength)
	return h
}
