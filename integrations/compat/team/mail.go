package team

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/mcp/tool"
)

// A Body is a message's text, and the files that it is about.
type Body struct {
	Text  string   `json:"text" about:"Markdown" slips:"content,message"`
	Files []string `json:"files,omitzero" about:"Paths to mention"`
}

// markdown names the files in the text, where every reader sees them. They are
// not attached: the recipient has the project, and wants them as they will be by then.
func (b Body) markdown() string {
	if len(b.Files) == 0 {
		return b.Text
	}
	return strings.TrimLeft(b.Text+"\n\nFiles:\n- "+strings.Join(render.Each(b.Files, render.Line), "\n- "), "\n")
}

// Content is the arguments of every tool that writes a message.
type Content struct {
	From        string         `json:"from" about:"Default: you"`
	Body        Body           `json:"body" slips:"text,message,content,body_md"`
	Priority    api.Importance `json:"priority"`
	Type        string         `json:"type" about:"Such as task or update"`
	AckRequired bool           `json:"ackRequired"`
}

// SendArgs are those of sendMessage.
type SendArgs struct {
	Content
	To      []string `json:"to" is:"required,commas" about:"An agent's id, or \"broadcast\""`
	Subject string   `json:"subject"`
	Thread  string   `json:"threadId" is:"label"`
}

// ReplyArgs are those of replyToMessage.
type ReplyArgs struct {
	Content
	Parent int64 `json:"messageId" is:"required,message"`
}

// OpenArgs are those of createThread.
type OpenArgs struct {
	Content
	Subject      string   `json:"subject" is:"required"`
	Participants []string `json:"participants" is:"required"`
}

// ThreadArgs are those of resolveThread.
type ThreadArgs struct {
	Thread string `json:"threadId" is:"required,label"`
}

// ThreadReplyArgs are those of replyToThread.
type ThreadReplyArgs struct {
	Content
	ThreadArgs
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
	result.Deliveries = render.Each(sent.Recipients, func(r api.Recipient) mailbox.Delivery {
		return mailbox.Delivery{Agent: r.Name, Status: r.Disposition, Outlook: render.Outlook(r, sent.Now)}
	})
	if len(sent.Recipients) == 0 {
		result.Note = "no other agent is in the project yet; it waits for the next one"
	}
	return result
}

// send completes a request that says where the mail goes.
func (c Client) send(ctx context.Context, req api.SendRequest, a Content) (Sent, error) {
	req.Body, req.Importance, req.Type, req.AckRequired = a.Body.markdown(), a.Priority, a.Type, a.AckRequired
	sent, err := ask(ctx, c, api.Send, req)
	return sentOf(sent), err
}

// Send is sendMessage.
func (c Client) Send(ctx context.Context, a SendArgs) (Sent, error) {
	if len(a.To) == 0 {
		return Sent{}, mailbox.ErrNoRecipient
	}
	return c.as(a.From).send(ctx, api.SendRequest{To: a.To, Subject: a.Subject, Thread: a.Thread}, a.Content)
}

// Reply is replyToMessage.
func (c Client) Reply(ctx context.Context, a ReplyArgs) (Sent, error) {
	parent, err := ask(ctx, c.as(a.From), api.Peek, api.InboxRequest{ID: a.Parent, Budget: 1})
	if err != nil {
		return Sent{}, err
	}
	c = c.asOneOf(ctx, a.From, slices.Concat(parent.Messages[0].To, parent.Messages[0].CC))
	return c.send(ctx, api.SendRequest{ReplyTo: a.Parent}, a.Content)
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
func (c Client) CreateThread(ctx context.Context, a OpenArgs) (Thread, error) {
	c = c.as(a.From)
	me, err := ask(ctx, c, api.WhoAmI, api.None{})
	if err != nil {
		return Thread{}, err
	}
	others := slices.DeleteFunc(a.Participants, func(name string) bool { return strings.EqualFold(name, me.Name) })
	if len(others) == 0 {
		return Thread{}, api.Errorf(api.InvalidArgument, "a thread needs someone besides you; name its participants")
	}
	sent, err := c.send(ctx, api.SendRequest{To: others, Subject: a.Subject}, a.Content)
	participants := append([]string{me.Name}, render.Each(sent.Deliveries, func(d mailbox.Delivery) string { return d.Agent })...)
	return Thread{sent.Thread, a.Subject, "active", participants, sent.Deliveries}, err
}

// ReplyToThread is replyToThread.
func (c Client) ReplyToThread(ctx context.Context, a ThreadReplyArgs) (Sent, error) {
	thread, err := ask(ctx, c.as(a.From), api.GetThread, api.ThreadRequest{Thread: a.Thread, Limit: 1, Budget: 1})
	if err != nil {
		return Sent{}, err
	}
	return c.asOneOf(ctx, a.From, thread.Participants).send(ctx, api.SendRequest{Thread: a.Thread, ToThread: true}, a.Content)
}

// ResolveThread is resolveThread.
func (c Client) ResolveThread(ctx context.Context, a ThreadArgs) (Thread, error) {
	t, err := ask(ctx, c, api.ResolveThread, api.ThreadRequest{Thread: a.Thread, Limit: 1, Budget: 1})
	return Thread{ID: t.ID, Subject: t.Subject, Status: t.Status, Participants: t.Participants}, err
}

// InboxArgs are those of getInbox.
type InboxArgs struct {
	By
	Limit  *int  `json:"limit"`
	ID     int64 `json:"messageId" is:"message" about:"One message"`
	Offset int   `json:"offset" about:"Its nextOffset"`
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
func (c Client) Inbox(ctx context.Context, a InboxArgs) (Inbox, error) {
	inbox, err := ask(ctx, c.as(a.Agent), api.Fetch, api.InboxRequest{
		Unread: true, MarkRead: true, Limit: *cmp.Or(a.Limit, new(tool.DefaultLimit)), ID: a.ID, Offset: a.Offset, Budget: mailbox.PageBudget,
	})
	return Inbox{mailbox.Untrusted, render.Each(inbox.Messages, func(m api.Message) Message {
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
