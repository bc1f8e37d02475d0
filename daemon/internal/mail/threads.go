package mail

import (
	"cmp"
	"slices"
	"strconv"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// findNamed returns the thread that a sender gave a name, in the first of some projects that has one.
func findNamed(c *roster.Call, name string, projects ...int64) int64 {
	for _, project := range projects {
		if thread := store.Value[int64](c.Tx, `SELECT id FROM threads t WHERE named = 1 AND key = ?1 AND (project_id = ?2 OR EXISTS (
			SELECT 1 FROM messages m CROSS JOIN project_mail p ON p.message_id = m.id WHERE m.thread_id = t.id AND p.project_id = ?2))
			ORDER BY id DESC LIMIT 1`, name, project); thread != 0 {
			return thread
		}
	}
	return 0
}

// findThread returns the thread that a name means in the given projects: one
// that a sender called that, or else the thread of the message with that id.
func findThread(c *roster.Call, name string, projects ...int64) int64 {
	if thread := findNamed(c, name, projects...); thread != 0 {
		return thread
	}
	id, _ := api.ParseID(name)
	if uid, ok := api.ParseUID(name); ok {
		id = c.Imported(api.OfMessage, uid)
	}
	return store.Value[int64](c.Tx, "SELECT thread_id FROM messages WHERE id = ?", id)
}

// thread returns the draft's thread, making one if need be.
func (d *draft) thread(c *roster.Call) int64 {
	if earlier := cmp.Or(d.parent, d.old); earlier != nil && (d.Thread == "" || d.Thread == earlier.Thread) {
		return earlier.threadID
	}
	if d.Thread != "" {
		thread := findNamed(c, d.Thread, d.project.ID, d.home.ID)
		if thread == 0 && d.uid == "" { // in an imported record, a number is no id of ours
			if numbered := findThread(c, d.Thread); d.isNear(c, numbered) {
				thread = numbered
			}
		}
		if thread != 0 {
			return thread
		}
	}
	return c.Insert("INSERT INTO threads (project_id, key, named, subject, created_at) VALUES (?, ?, ?, ?, ?)",
		d.project.ID, d.Thread, d.Thread != "", d.Subject, cmp.Or(d.at, c.Now))
}

// isNear reports whether a thread has reached the draft's projects or its sender.
// If not, a number such as a ticket's only happens to be the id of a message in it.
func (d *draft) isNear(c *roster.Call, thread int64) bool {
	return store.Value[bool](c.Tx, `SELECT 1 FROM messages m WHERE thread_id = ?1 AND (
		EXISTS (SELECT 1 FROM project_mail WHERE message_id = m.id AND +project_id IN (?2, ?3))
		OR EXISTS (SELECT 1 FROM deliveries WHERE message_id = m.id AND agent_id = ?4)) LIMIT 1`, thread, d.project.ID, d.home.ID, d.senderID)
}

func isPrivateThread(c *roster.Call, thread int64) bool {
	return store.Value[bool](c.Tx, "SELECT private FROM threads WHERE id = ?", thread)
}

// sharePrivacy keeps a thread out of Slack once any of its mail has asked for that,
// since what follows repeats the subject and quotes the text.
func (d *draft) sharePrivacy(c *roster.Call, thread int64) {
	// Mail from Slack or from another machine is marked only so that it is not posted twice.
	private := d.private || (d.NoSlack && d.via != api.ViaSlack && d.machine == "")
	for _, earlier := range []*message{d.parent, d.old} {
		private = private || (earlier != nil && isPrivateThread(c, earlier.threadID))
	}
	if private {
		c.Exec("UPDATE threads SET private = 1 WHERE id = ? AND NOT private", thread)
	}
	d.NoSlack = d.NoSlack || private || isPrivateThread(c, thread)
}

// extendThread reopens a thread for a new message, which also names a new one.
func extendThread(c *roster.Call, thread, message int64) {
	c.Exec("UPDATE threads SET key = iif(key = '', ?, key), resolved_at = 0 WHERE id = ? AND (key = '' OR resolved_at > 0)",
		strconv.FormatInt(message, 10), thread)
}

func threadFor(c *roster.Call, req api.ThreadRequest) (*roster.Actor, int64, error) {
	if req.Limit < 0 {
		return nil, 0, api.Errorf(api.InvalidArgument, "the limit cannot be negative; 0 is no limit")
	}
	actor, err := c.Actor()
	if err != nil {
		return nil, 0, err
	}
	project, err := c.Near(req.Project)
	if err != nil {
		return nil, 0, err
	}
	if req.Of != 0 {
		return actor, store.Value[int64](c.Tx, "SELECT thread_id FROM messages WHERE id = ?", req.Of), nil
	}
	thread := findThread(c, req.Thread, project.ID)
	if thread == 0 {
		// It may have reached the caller as a blind copy, or be asked for by the user from elsewhere.
		named := store.Column[int64](c.Tx, `SELECT id FROM threads t WHERE named = 1 AND key = ?1 AND (?2 OR EXISTS (SELECT 1 FROM messages m
			LEFT JOIN deliveries d ON d.message_id = m.id, json_each(?3) me WHERE m.thread_id = t.id AND me.value IN (m.sender_id, d.agent_id)))`,
			req.Thread, c.SeesAll(actor) || project.Key == "", store.List(actor.IDs))
		if len(named) == 1 {
			thread = named[0]
		}
	}
	return actor, thread, nil
}

// GetThread implements [api.GetThread].
func GetThread(c *roster.Call, req api.ThreadRequest) (api.Thread, error) {
	actor, id, err := threadFor(c, req)
	if err != nil {
		return api.Thread{}, err
	}
	return describeThread(c, actor, id, req)
}

// ResolveThread implements [api.ResolveThread].
func ResolveThread(c *roster.Call, req api.ThreadRequest) (api.Thread, error) {
	actor, id, err := threadFor(c, req)
	if err != nil {
		return api.Thread{}, err
	}
	if c.Exec("UPDATE threads SET resolved_at = ? WHERE id = ? AND resolved_at = 0", c.Now, id) > 0 {
		c.Emit(api.ThreadResolved, store.About{Message: store.Value[int64](c.Tx, "SELECT min(id) FROM messages WHERE thread_id = ?", id)})
	}
	return describeThread(c, actor, id, req)
}

func describeThread(c *roster.Call, actor *roster.Actor, id int64, req api.ThreadRequest) (api.Thread, error) {
	t := store.First(c.Tx, func(row store.Row) (t api.Thread) {
		row.Scan(&t.ID, &t.Subject, &t.Status)
		return t
	}, "SELECT key, subject, iif(resolved_at > 0, 'resolved', 'active') FROM threads WHERE id = ?", id)

	ids := store.Column[int64](c.Tx, "SELECT id FROM messages WHERE thread_id = ? ORDER BY id DESC", id)
	p := newPage(c, req.Limit, req.Budget)
	t.More = p.fill(c, actor, slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return req.Before != 0 && id >= req.Before }))
	if len(p.messages) == 0 {
		return api.Thread{}, api.Errorf(api.NotFound, "there is no thread %.80q that you can see; give its name or the id of any message in it",
			cmp.Or(req.Thread, strconv.FormatInt(req.Of, 10)))
	}
	if view(c, actor, ids[len(ids)-1]) == nil {
		t.Subject = "" // it is that hidden message's
	}
	slices.Reverse(p.messages)
	t.Messages, t.Now = p.messages, c.Now
	t.Participants = []string{}
	for _, agent := range participants(c, actor, id) {
		t.Participants = append(t.Participants, c.Agent(agent).Name)
	}
	slices.Sort(t.Participants)
	return t, nil
}

// participants lists those who, as far as the actor can see, sent the thread's
// messages or were openly addressed in them.
func participants(c *roster.Call, actor *roster.Actor, thread int64) (agents []int64) {
	// A long thread has few people in it, so each one's messages are tried only until one is visible.
	type part struct{ agent, message int64 }
	for _, p := range store.All(c.Tx, func(row store.Row) (p part) {
		row.Scan(&p.agent, &p.message)
		return p
	}, `SELECT sender_id, id FROM messages WHERE thread_id = ?1 AND sender_id IS NOT NULL
		UNION ALL SELECT d.agent_id, m.id FROM messages m CROSS JOIN deliveries d ON d.message_id = m.id
		WHERE m.thread_id = ?1 AND d.role NOT IN ('bcc', 'all')`, thread) {
		if !slices.Contains(agents, p.agent) && view(c, actor, p.message) != nil {
			agents = append(agents, p.agent)
		}
	}
	return agents
}

// joinThread makes the draft an answer to the newest message of its thread, for everyone in it.
func (d *draft) joinThread(c *roster.Call, actor *roster.Actor) error {
	req := api.ThreadRequest{Project: d.Project, Thread: d.Thread, Limit: 1}
	_, id, err := threadFor(c, req)
	if err != nil {
		return err
	}
	thread, err := describeThread(c, actor, id, req)
	if err != nil {
		return err
	}
	d.Thread, d.ReplyTo = "", thread.Messages[0].ID
	for _, agent := range participants(c, actor, id) {
		if agent != d.senderID && agent != roster.PostmasterID {
			d.add(c, c.Agent(agent), roleTo)
		}
	}
	return nil
}
