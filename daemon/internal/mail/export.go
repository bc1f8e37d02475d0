package mail

import (
	"cmp"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Export implements [api.Export].
func Export(c *roster.Call, req api.ExportRequest) (api.MessageRecords, error) {
	const mostBytes = 4 << 20
	page := api.MessageRecords{Messages: []api.MessageRecord{}}
	actor, errActor := c.Actor()
	scope, errScope := c.ScopeOrAll(req.Project)
	if err := cmp.Or(errActor, errScope); err != nil {
		return page, err
	}
	if !c.SeesAll(actor) {
		return page, api.Errorf(api.Forbidden, "an export shows blind copies and held mail, so it is the user's to make; search shows what you may see")
	}
	ids := req.IDs
	if ids == nil {
		ids = store.Column[int64](c.Tx,
			"SELECT id FROM messages m WHERE id > ?2 AND "+MessageInScope+" ORDER BY id LIMIT ?3", scope.Arg(), req.After, cmp.Or(req.Limit, 200))
	}
	refs, size := map[int64]api.AgentRef{}, 0
	ref := func(agent int64) api.AgentRef {
		if _, ok := refs[agent]; !ok {
			refs[agent] = c.Agent(agent).Ref()
		}
		return refs[agent]
	}
	for _, id := range ids {
		if m := read(c, id); m != nil {
			page.Messages = append(page.Messages, recordOf(c, m, ref))
			size += len(m.Body)
			if size > mostBytes && req.IDs == nil {
				break
			}
		}
	}
	return page, nil
}

func recordOf(c *roster.Call, m *message, ref func(int64) api.AgentRef) api.MessageRecord {
	r := api.MessageRecord{
		ID: m.ID, UID: m.UID, Time: m.Time, Project: m.Project, FromProject: m.FromProject, Via: m.Origin.Transport, Broadcast: m.Broadcast,
		ThreadID: m.Thread, Subject: m.Subject, Body: m.Body, Importance: m.Importance, Type: m.Type, AckRequired: m.AckRequired,
		NoSlack: m.NoSlack, AuditTo: m.AuditTo, IdempotencyKey: m.IdempotencyKey, Meta: m.Meta, Expires: m.Expires, Attachments: attachmentsOf(c, m.ID),
	}
	addTies(c, m, &r)
	if m.Unverified {
		r.Label = m.From
	} else {
		r.From = new(ref(m.senderID))
	}
	for _, d := range deliveriesOf(c, m.ID) {
		r.Deliveries = append(r.Deliveries, api.DeliveryRecord{
			Agent: ref(d.agent), Role: d.role, Disposition: d.disposition, Reason: d.reason,
			Disposed: d.disposed, Held: d.held, Notified: d.notified, Pushed: d.pushed, Fetched: d.fetched, Read: d.read, Acknowledged: d.acked,
		})
	}
	// Row ids would give another order in each store that holds the message.
	slices.SortFunc(r.Deliveries, func(a, b api.DeliveryRecord) int { return cmp.Compare(a.Agent.UID, b.Agent.UID) })
	return r
}

// addTies fills in a record's thread, parent and predecessor, in terms that hold in any store.
func addTies(c *roster.Call, m *message, r *api.MessageRecord) {
	store.First(c.Tx, func(row store.Row) api.None {
		row.Scan(&r.Thread, &r.Resolved, &r.ThreadOf, &r.ReplyTo, &r.Replaces, &r.ReadAt)
		return api.None{}
	}, `SELECT iif(named, key, ''), resolved_at, (SELECT uid FROM messages WHERE thread_id = ?1 ORDER BY id LIMIT 1),
			coalesce((SELECT uid FROM messages WHERE id = ?2), ''), coalesce((SELECT uid FROM messages WHERE id = ?3), ''),
			coalesce((SELECT max(read_at) FROM project_mail WHERE message_id = ?4), 0)
		FROM threads WHERE id = ?1`, m.threadID, m.ReplyTo, m.Replaces, m.ID)
}
