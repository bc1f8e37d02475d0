package mail

import (
	"cmp"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// Receipts implements [api.Receipts].
func Receipts(c *roster.Call, req api.ReceiptsRequest) (api.ReceiptList, error) {
	list := api.ReceiptList{Receipts: []api.Receipt{}}
	box, err := openMailbox(c, req.Project, true)
	if err != nil {
		return list, err
	}
	if req.Limit < 0 {
		return list, api.Errorf(api.InvalidArgument, "the limit cannot be negative; 0 is no limit")
	}
	ids := []int64{req.ID}
	if req.ID == 0 {
		ids = newestIn(c, box.project, cmp.Or(req.Limit, -1))
		slices.Reverse(ids)
	}
	for _, id := range ids {
		m := view(c, box.actor, id)
		if m == nil {
			continue
		}
		if req.ID != 0 && m.projectID != box.project.ID {
			list.Outbound = c.ProjectByID(m.projectID).Label
		}
		list.Receipts = append(list.Receipts, api.Receipt{Message: id, Status: "spooled", Time: m.Time})
		for _, d := range m.shown(deliveriesOf(c, id)) {
			steps := d.receipts(id, c.Agent(d.agent))
			list.Receipts = append(list.Receipts, steps...)
			if req.ID != 0 {
				list.Recipients = append(list.Recipients, progressOf(d.name, steps))
			}
		}
	}
	slices.SortStableFunc(list.Receipts, func(a, b api.Receipt) int { return cmp.Compare(a.Time, b.Time) })
	if extra := len(list.Receipts) - req.Limit; req.Limit > 0 && extra > 0 {
		list.Receipts = list.Receipts[extra:]
	}
	return list, nil
}

func progressOf(agent string, steps []api.Receipt) api.Progress {
	p := api.Progress{Agent: agent, Status: "unseen"}
	for _, step := range steps {
		p.Status = step.Status
		if step.Detail == "inbox pull" {
			p.Status = "fetched"
		}
	}
	return p
}

func (d delivery) receipts(message int64, a *roster.Agent) (steps []api.Receipt) {
	session := a.UID
	if a.Session != nil && a.Owner == 0 {
		session = cmp.Or(a.Session.Conversation, a.UID)
	}
	channel := "channel"
	if a.Session != nil && a.Session.Channel != "" && a.Session.Channel != api.ChannelAuthorized {
		channel += ":" + string(a.Session.Channel)
	}
	add := func(at api.Time, status, detail string) {
		if at != 0 {
			steps = append(steps, api.Receipt{Message: message, Status: status, Time: at, Agent: a.Name, Session: session, Detail: detail})
		}
	}
	held := ""
	if d.disposition == api.Held {
		held = d.reason
	}
	if d.reason == inTransit {
		add(d.disposed, "queued", "for "+d.machine)
	} else if d.machine != "" && d.disposition == api.Accepted {
		add(d.disposed, "delivered", "to "+d.machine)
	}
	add(d.held, string(api.Held), held)
	add(d.notified, "notified", "")
	add(d.pushed, "pushed", channel)
	add(d.fetched, "pushed", "inbox pull")
	add(d.read, "read", "")
	add(d.acked, "acknowledged", "")
	if d.disposition != api.Accepted && d.disposition != api.Held {
		add(d.disposed, string(d.disposition), d.reason)
	}
	return steps
}

func receiveReceipt(c *roster.Call, machine string, r *api.LinkedReceipt) error {
	known := []api.Disposition{api.Accepted, api.Held, api.Refused, api.Expired, api.Replaced}
	if !slices.Contains(known, r.Disposition) || r.Reason == inTransit || len(r.Agent) > 20 || api.CheckLine("", r.Reason, api.MaxLabel) != nil {
		return api.Errorf(api.InvalidArgument, "the receipt for %.40q is malformed", r.Message)
	}
	id := byUID(c, r.Message)
	for _, uid := range r.Agent {
		// A machine can speak only of its own agents' copies of our mail. That may have been pruned.
		if a := c.MirrorOf(machine, uid); a != nil {
			for _, d := range deliveries(c, "d.message_id = ? AND d.agent_id = ? AND d.disposition != ?", id, a.ID, api.Elsewhere) {
				d.catchUp(c, id, r)
			}
		}
	}
	return nil
}

// catchUp applies a receipt. One may come twice, so nothing ever goes back.
func (d delivery) catchUp(c *roster.Call, id int64, r *api.LinkedReceipt) {
	now := d
	if undecided := d.reason == inTransit || d.disposition == api.Held; undecided || r.Read != 0 ||
		(d.disposition == api.Accepted && r.Disposition != api.Held && d.read == 0) {
		now.disposition, now.reason = r.Disposition, r.Reason
	}
	if now.disposition != d.disposition || now.reason != d.reason {
		now.disposed = c.Now
	}
	if now.disposition == api.Held {
		now.held = cmp.Or(d.held, c.Now)
	}
	// By our clock, a step there cannot be earlier than the copy's arrival, or still to come.
	step := func(had, told api.Time) api.Time {
		if had != 0 || told == 0 {
			return had
		}
		return min(c.Now, max(told, now.disposed))
	}
	now.notified, now.pushed, now.fetched = step(d.notified, r.Notified), step(d.pushed, r.Pushed), step(d.fetched, r.Fetched)
	now.read, now.acked = step(d.read, r.Read), step(d.acked, r.Acknowledged)
	if now == d {
		return
	}
	c.Exec(
		`UPDATE deliveries SET disposition = ?, reason = ?, disposed_at = ?, held_at = ?, notified_at = ?, pushed_at = ?, fetched_at = ?, read_at = ?, acked_at = ?
		WHERE agent_id = ? AND message_id = ?`,
		now.disposition,
		now.reason,
		now.disposed,
		now.held,
		now.notified,
		now.pushed,
		now.fetched,
		now.read,
		now.acked,
		d.agent,
		id,
	)
	c.Emit(api.DeliveryChanged, store.About{Agent: d.agent, Message: id})
	if now.seen() {
		closeBroadcast(c, id)
	}
	if now.read != 0 {
		markForProject(c, id)
	}
	if now.disposition != d.disposition && (now.disposition == api.Refused || now.disposition == api.Held) {
		tellSender(c, farCopy{id, d.agent}, now.disposition, now.reason)
	} else {
		review(c, id)
	}
}
