package mailbox

import (
	"cmp"
	"context"

	"agentmail/daemon/api"
	"agentmail/integrations/mcp/tool"
)

// budget is the room for a page of a tool's result. A command has no need of one.
func (s actor) budget() int {
	if s.caller.JSON {
		return PageBudget
	}
	return 0
}

// InboxArgs are those of fetch_inbox.
type InboxArgs struct {
	By
	Limit      *int     `json:"limit"`
	Since      api.Time `json:"since_ts" about:"ISO 8601"`
	UrgentOnly bool     `json:"urgent_only" about:"High and urgent"`
	UnreadOnly bool     `json:"unread_only"`
	Bodies     *bool    `json:"include_bodies" about:"Default true"`
	ID         int64    `json:"message_id" is:"message,integer" about:"One message"`
	Offset     int      `json:"offset" about:"Its next_offset, to read on"`
}

func (a InboxArgs) filter() *api.MailFilter {
	f := &api.MailFilter{Since: a.Since, Unread: a.UnreadOnly}
	if a.UrgentOnly {
		f.Least = api.High
	}
	return f
}

// FetchInbox is fetch_inbox. Mail counts as fetched only if its body was asked for.
func (c Client) FetchInbox(ctx context.Context, a InboxArgs) (Page, error) {
	s, err := c.asAgent(ctx, a.By)
	if err != nil {
		return pageOf(nil, false, false), err
	}
	req := api.InboxRequest{Filter: a.filter(), Limit: *cmp.Or(a.Limit, new(tool.DefaultLimit)), ID: a.ID, Offset: a.Offset}
	if a.Bodies != nil && !*a.Bodies {
		page, err := s.list(api.Peek, req, false)
		return page.within(s.budget()), err // the engine would count the bodies
	}
	req.Budget = s.budget()
	return s.list(api.Fetch, req, true)
}

// Select lists an agent's mail, and records nothing.
func (c Client) Select(ctx context.Context, by By, filter api.MailFilter, limit int, withBodies bool) (Page, error) {
	s, err := c.asAgent(ctx, by)
	if err != nil {
		return pageOf(nil, false, false), err
	}
	return s.list(api.Peek, api.InboxRequest{Filter: &filter, Limit: limit}, withBodies)
}

func (s actor) list(op api.Op[api.InboxRequest, api.Inbox], req api.InboxRequest, withBodies bool) (Page, error) {
	inbox, err := ask(s, op, req)
	page := pageOf(inbox.Messages, inbox.More, withBodies)
	page.Agent, page.Held = compact(inbox.Agent), inbox.Held
	return page, err
}

// MarkArgs are those of mark_message_read and acknowledge_message.
type MarkArgs struct {
	By
	ID int64 `json:"message_id" is:"required,message,integer"`
}

func (a MarkArgs) inbox() string {
	if a.Agent == "" {
		return "your inbox"
	}
	return "the inbox of " + a.Agent
}

// Marked is the state of an agent's copy of a message.
type Marked struct {
	ID             int64     `json:"message_id"`
	Read           bool      `json:"read"`
	ReadAt         *api.Time `json:"read_at"`
	Acknowledged   bool      `json:"acknowledged"`
	AcknowledgedAt *api.Time `json:"acknowledged_at"`
}

// MarkRead is mark_message_read.
func (c Client) MarkRead(ctx context.Context, a MarkArgs) (Marked, error) {
	return c.mark(ctx, a, false)
}

// Acknowledge is acknowledge_message.
func (c Client) Acknowledge(ctx context.Context, a MarkArgs) (Marked, error) {
	return c.mark(ctx, a, true)
}

func (c Client) mark(ctx context.Context, a MarkArgs, ack bool) (Marked, error) {
	s, err := c.asAgent(ctx, a.By)
	if err != nil {
		return Marked{}, err
	}
	marked, err := ask(s, api.MarkRead, api.MarkRequest{IDs: []int64{a.ID}, Ack: ack})
	if err == nil && len(marked.Unknown) > 0 {
		err = api.Errorf(api.NotFound, "message %d is not in %s; %s shows the ids that are", a.ID, a.inbox(), s.spelling("fetch_inbox", "mail inbox"))
	}
	if err != nil {
		return Marked{}, err
	}
	inbox, err := ask(s, api.Peek, api.InboxRequest{ID: a.ID, Budget: 1})
	if err != nil {
		return Marked{}, err
	}
	m := inbox.Messages[0]
	return Marked{m.ID, m.Read, orNull(m.ReadAt), m.Acknowledged, orNull(m.AcknowledgedAt)}, nil
}

// SearchArgs are those of search_messages.
type SearchArgs struct {
	In
	Query string `json:"query" is:"required,label"`
	Limit *int   `json:"limit"`
}

// Search is search_messages.
func (c Client) Search(ctx context.Context, a SearchArgs) (Page, error) {
	s, err := c.asNobody(ctx, a.In)
	if err != nil {
		return Page{}, err
	}
	list, err := ask(s, api.Search,
		api.SearchRequest{Project: s.project(), Query: a.Query, Limit: *cmp.Or(a.Limit, new(tool.DefaultLimit)), Budget: s.budget()})
	return pageOf(list.Messages, list.More, true), err
}
