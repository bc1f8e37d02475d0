package team

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/mailbox"
)

// A Body is a message's text, and the files that it is about.
type Body struct {
	Text  string   `json:"text"`
	Files []string `json:"files,omitzero"`
}

// markdown names the files in the text, where every reader sees them. They are
// not attached: the recipient has the project, and wants them as they will be by then.
func (b Body) markdown() string {
	if len(b.Files) == 0 {
		return b.Text
	}
	return strings.TrimLeft(b.Text+"\n\nFiles:\n- "+strings.Join(mailbox.Each(b.Files, render.Line), "\n- "), "\n")
}

// SendArgs are those of every tool that writes a message.
type SendArgs struct {
	From         string         `json:"from"`
	To           []string       `json:"to"`
	Participants []string       `json:"participants"`
	Parent       int64          `json:"messageId"`
	Thread       string         `json:"threadId"`
	Subject      string         `json:"subject"`
	Body         Body           `json:"body"`
	Priority     api.Importance `json:"priority"`
	Type         string         `json:"type"`
	AckRequired  bool           `json:"ackRequired"`
}

// Sent says who has a message, and how soon each will see it.
type Sent struct {
	ID         int64              `json:"id,string"`
	Thread     string             `json:"threadId"`
	Deliveries []mailbox.Delivery `json:"deliveries"`
	Duplicate  bool               `json:"duplicate,omitzero"`
	Note       string             `json:"note,omitzero"`
}

func sentOf(sent api.Sent) Sent {
	result := Sent{ID: sent.ID, Thread: sent.Thread, Duplicate: sent.Duplicate != ""}
	result.Deliveries = mailbox.Each(sent.Recipients, func(r api.Recipient) mailbox.Delivery {
		return mailbox.Delivery{Agent: r.Name, Status: r.Disposition, Outlook: render.Outlook(r, sent.Now)}
	})
	if len(sent.Recipients) == 0 {
		result.Note = "no other agent is in the project yet; it waits for the next one"
	}
	return result
}

func (d Desk) send(ctx context.Context, a SendArgs) (Sent, error) {
	sent, err := ask(ctx, d, api.Send, api.SendRequest{
		To: a.To, ReplyTo: a.Parent, Thread: a.Thread, ToThread: a.Thread != "" && a.To == nil, Subject: a.Subject, Body: a.Body.markdown(),
		Importance: a.Priority, Type: a.Type, AckRequired: a.AckRequired,
	})
	return sentOf(sent), err
}

// Send is sendMessage.
func (d Desk) Send(ctx context.Context, a SendArgs) (Sent, error) {
	if len(a.To) == 0 {
		return Sent{}, mailbox.ErrNoRecipient
	}
	return d.as(a.From).send(ctx, a)
}

// Reply is replyToMessage.
func (d Desk) Reply(ctx context.Context, a SendArgs) (Sent, error) {
	parent, err := ask(ctx, d.as(a.From), api.Peek, api.InboxRequest{ID: a.Parent, Budget: 1})
	if err != nil {
		return Sent{}, err
	}
	return d.asOneOf(ctx, a.From, slices.Concat(parent.Messages[0].To, parent.Messages[0].CC)).send(ctx, a)
}

// A Thread is a conversation.
type Thread struct {
	ID           string             `json:"id"`
	Subject      string             `json:"subject"`
	Status       string             `json:"status"`
	Participants []string           `json:"participants"`
	Deliveries   []mailbox.Delivery `json:"deliveries,omitzero"`
}

// CreateThread is createThread. A thread begins with its first message, which tells the participants of it.
func (d Desk) CreateThread(ctx context.Context, a SendArgs) (Thread, error) {
	d = d.as(a.From)
	me, err := ask(ctx, d, api.WhoAmI, api.None{})
	if err != nil {
		return Thread{}, err
	}
	if a.To = slices.DeleteFunc(a.Participants, func(name string) bool { return strings.EqualFold(name, me.Name) }); len(a.To) == 0 {
		return Thread{}, api.Errorf(api.InvalidArgument, "a thread needs someone besides you; name its participants")
	}
	sent, err := d.send(ctx, a)
	participants := append([]string{me.Name}, mailbox.Each(sent.Deliveries, func(d mailbox.Delivery) string { return d.Agent })...)
	return Thread{sent.Thread, a.Subject, "active", participants, sent.Deliveries}, err
}

// ReplyToThread is replyToThread.
func (d Desk) ReplyToThread(ctx context.Context, a SendArgs) (Sent, error) {
	thread, err := ask(ctx, d.as(a.From), api.GetThread, api.ThreadRequest{Thread: a.Thread, Limit: 1, Budget: 1})
	if err != nil {
		return Sent{}, err
	}
	return d.asOneOf(ctx, a.From, thread.Participants).send(ctx, a)
}

// ResolveThread is resolveThread.
func (d Desk) ResolveThread(ctx context.Context, a SendArgs) (Thread, error) {
	t, err := ask(ctx, d, api.ResolveThread, api.ThreadRequest{Thread: a.Thread, Limit: 1, Budget: 1})
	return Thread{ID: t.ID, Subject: t.Subject, Status: t.Status, Participants: t.Participants}, err
}

// InboxArgs are those of getInbox.
type InboxArgs struct {
	Agent  string `json:"agentId"`
	Limit  *int   `json:"limit"`
	ID     int64  `json:"messageId"`
	Offset int    `json:"offset"`
}

// A Message is mail as its recipient sees it.
type Message struct {
	ID            int64            `json:"id,string"`
	Thread        string           `json:"threadId"`
	From          string           `json:"from"`
	Unverified    bool             `json:"unverified,omitzero"`
	To            []string         `json:"to"`
	Subject       string           `json:"subject"`
	Body          Body             `json:"body"`
	Priority      api.Importance   `json:"priority"`
	Type          string           `json:"type,omitzero"`
	AckRequired   bool             `json:"ackRequired,omitzero"`
	CrossedWith   int64            `json:"crossedWith,string,omitzero"`
	Time          api.Time         `json:"timestamp"`
	Attachments   []api.Attachment `json:"attachments,omitempty"`
	AttachmentURI string           `json:"attachmentUri,omitzero"`
	NextOffset    int              `json:"nextOffset,omitzero"`
}

// An Inbox is a page of unread mail, oldest first.
type Inbox struct {
	Untrusted string    `json:"untrusted"`
	Messages  []Message `json:"messages"`
	Remaining int       `json:"remaining"`
}

// Inbox is getInbox.
func (d Desk) Inbox(ctx context.Context, a InboxArgs) (Inbox, error) {
	inbox, err := ask(ctx, d.as(a.Agent), api.Fetch, api.InboxRequest{
		Unread: true, MarkRead: true, Limit: *cmp.Or(a.Limit, new(mailbox.DefaultLimit)), ID: a.ID, Offset: a.Offset, Budget: mailbox.PageBudget,
	})
	return Inbox{mailbox.Untrusted, mailbox.Each(inbox.Messages, func(m api.Message) Message {
		to := slices.Concat(m.To, m.CC)
		if m.Broadcast {
			to = []string{api.Broadcast}
		}
		uri := ""
		if len(m.Attachments) > 0 {
			uri = mailbox.AttachmentURI(m.ID)
		}
		return Message{
			m.ID, m.Thread, m.From, m.Unverified, to, m.Subject, Body{Text: m.Body}, m.Importance, m.Type, m.AckRequired, m.CrossedWith,
			m.Time, m.Attachments, uri, m.NextOffset,
		}
	}), inbox.Remaining}, err
}
