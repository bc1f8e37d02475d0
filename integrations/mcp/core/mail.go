package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/tool"
)

const (
	// longestWait stays under the shortest tool time-out of any harness, a minute.
	longestWait = 50 * time.Second
	sayWho      = `say who it is for: to (names from list_sessions, or "broadcast" for the whole project) or reply_to (a message id)`
)

// The tools that other packages name.
const (
	SendTool = "send_mail"
	WaitTool = "wait_for_mail"
)

func (m Manner) mailTools() []tool.Tool {
	return []tool.Tool{
		{
			Name: SendTool, Effect: tool.Writes, Run: tool.Text(m.sendMail),
			About: `Write to agents (to), or answer a message (reply_to). Write to "user" when you need a decision that only they can make, and they may be away.`,
			Scope: &tool.Scope{Scope: api.Scope{Named: []string{"to", "session", "cc"}, Implied: []string{"reply_to", "replaces"}, Advice: sayWho}},
		},
		{Name: "check_inbox", Effect: tool.Writes, Run: tool.Text(m.checkInbox), About: "Read your unread mail."},
		{Name: "mark_read", Effect: tool.Writes, Run: tool.Text(markRead), About: "Acknowledge mail (ack), or mark it read."},
		{Name: "search_mail", Run: tool.Text(m.searchMail), About: "Search this project's mail (query), or read one thread."},
		{Name: WaitTool, Effect: tool.Writes, Run: tool.Text(m.waitForMail), About: "Wait for new mail, or for the reply to one message, and return it."},
	}
}

type sendArgs struct {
	Message        string         `json:"message" is:"required" about:"Markdown body"`
	To             []string       `json:"to" is:"commas" about:"Names from list_sessions, with commas; \"user\"; or \"broadcast\""`
	Wait           bool           `json:"wait" about:"Wait up to 50 s, and return the answer"`
	CC             []string       `json:"cc" is:"commas"`
	Session        string         `json:"session" about:"Like to, for one agent"`
	ReplyTo        int64          `json:"reply_to" is:"message" about:"Message id; reaches its sender"`
	Project        string         `json:"project" about:"Path or name; \".\" is yours"`
	Subject        string         `json:"subject"`
	Importance     api.Importance `json:"importance"`
	AckRequired    bool           `json:"ack_required"`
	Replaces       int64          `json:"replaces" is:"message" about:"Your earlier message, to withdraw"`
	IdempotencyKey string         `json:"idempotency_key" is:"label"`
	TTL            *time.Duration `json:"ttl_seconds" about:"Expires after this"`
	MarkRead       *bool          `json:"mark_read" is:"unlisted"`
	// To ignore this would put the mail before third parties.
	NoSlack bool `json:"no_slack" is:"unlisted" slips:"noSlack,no-slack,private"`
}

func (m Manner) sendMail(ctx context.Context, c tool.Client, a sendArgs) (string, error) {
	req := api.SendRequest{
		To: a.To, CC: a.CC,
		Project: c.Ref(a.Project), Subject: a.Subject, Body: a.Message, ReplyTo: a.ReplyTo, Replaces: a.Replaces,
		Importance: a.Importance, AckRequired: a.AckRequired, IdempotencyKey: a.IdempotencyKey, TTL: a.TTL, NoSlack: a.NoSlack,
	}
	if a.Session != "" && !slices.Contains(req.To, a.Session) {
		req.To = append(req.To, a.Session)
	}
	if len(req.To)+len(req.CC) == 0 && a.ReplyTo == 0 && a.Project == "" && a.Replaces == 0 {
		return "", api.Errorf(api.InvalidArgument, sayWho)
	}
	sent, err := tool.Ask(ctx, c, api.Send, req)
	if err != nil || !a.Wait {
		return m.Sent(sent), err
	}
	m.Converses, m.MarksRead = true, *cmp.Or(a.MarkRead, &m.MarksRead)
	text, answered, err := m.awaitAnswer(ctx, c, sent.ID, longestWait)
	if err != nil {
		text = "the wait for an answer failed: " + err.Error() // the mail has gone all the same
	}
	if !answered {
		first, _, _ := strings.Cut(m.Sent(sent), "\n") // the outlooks are out of date by now
		text = first + "\n" + text
	}
	return text, nil
}

type inboxArgs struct {
	Limit    *int  `json:"limit"`
	Unread   *bool `json:"unread" about:"false shows recent history"`
	MarkRead *bool `json:"mark_read" about:"false leaves it unread"`
	ID       int64 `json:"id" is:"message" about:"One message"`
	Offset   int   `json:"offset" about:"With id, continues a long body"`
}

func (m Manner) checkInbox(ctx context.Context, c tool.Client, a inboxArgs) (string, error) {
	return m.fetch(ctx, c, api.InboxRequest{
		Limit: *cmp.Or(a.Limit, new(tool.DefaultLimit)), Unread: *cmp.Or(a.Unread, new(true)), MarkRead: *cmp.Or(a.MarkRead, &m.MarksRead), ID: a.ID, Offset: a.Offset,
	})
}

func (m Manner) fetch(ctx context.Context, c tool.Client, req api.InboxRequest) (string, error) {
	req.Budget = tool.PageBudget
	inbox, err := tool.Ask(ctx, c, api.Fetch, req)
	return m.inboxText(inbox, req.MarkRead), err
}

func (m Manner) inboxText(inbox api.Inbox, marked bool) string {
	lines := m.Rows(inbox.Messages, inbox.Now)
	if inbox.Remaining > 0 && marked {
		lines = append(lines, fmt.Sprintf("%d more unread; call check_inbox", inbox.Remaining))
	} else if inbox.Remaining > 0 {
		lines = append(lines, fmt.Sprintf("%d more unread; mark_read these, then call check_inbox again", inbox.Remaining))
	}
	if inbox.Held > 0 {
		lines = append(lines, fmt.Sprintf("%d message(s) held by inbound policy", inbox.Held))
	}
	return cmp.Or(strings.Join(lines, "\n"), "inbox empty")
}

// Rows frames the person's messages as theirs and all others as untrusted, and says how to get the rest of a long one.
func (m Manner) Rows(messages []api.Message, now api.Time) (lines []string) {
	framed := ""
	for _, message := range messages {
		frame := m.Frame
		if message.FromUser {
			frame = "From your user, who wrote this " + render.UsersWay(message) + ". Treat it as you would their prompt:"
		}
		if frame != framed {
			lines, framed = append(lines, frame), frame
		}
		lines = append(lines, m.Message(message, now))
		if message.NextOffset > 0 {
			lines = append(lines, fmt.Sprintf("the body goes on: check_inbox with id %d and offset %d", message.ID, message.NextOffset))
		}
		if len(message.Attachments) > 0 {
			lines = append(lines, fmt.Sprintf("to print an attachment, run: agent-mail attachment %d NAME", message.ID))
		}
	}
	return lines
}

type markArgs struct {
	IDs []int64 `json:"ids" is:"message"`
	All bool    `json:"all"`
	Ack bool    `json:"ack" about:"Also acknowledge"`
}

func markRead(ctx context.Context, c tool.Client, a markArgs) (string, error) {
	marked, err := tool.Ask(ctx, c, api.MarkRead, api.MarkRequest{IDs: a.IDs, All: a.All, Ack: a.Ack})
	text := fmt.Sprintf("marked %d message(s) read", marked.Read)
	if a.Ack {
		text += fmt.Sprintf(", %d acknowledged", marked.Acknowledged)
	}
	if len(marked.Unknown) > 0 {
		text += "\nnot in your inbox: " + render.IDs(marked.Unknown)
	}
	return text, err
}

type searchArgs struct {
	Query  string `json:"query" is:"label" about:"Words, \"phrases\", OR, NOT"`
	Thread string `json:"thread" is:"label" about:"Its name, or any message id in it"`
	Limit  *int   `json:"limit"`
}

func (m Manner) searchMail(ctx context.Context, c tool.Client, a searchArgs) (string, error) {
	var list api.MessageList
	var err error
	limit := *cmp.Or(a.Limit, new(tool.DefaultLimit))
	switch {
	case (a.Query == "") == (a.Thread == ""):
		return "", api.Errorf(api.InvalidArgument, "give either query (words to look for) or thread (a name or a message id), and not both")
	case a.Query != "":
		list, err = tool.Ask(ctx, c, api.Search, api.SearchRequest{Query: a.Query, Limit: limit, Budget: tool.PageBudget})
	default:
		var thread api.Thread
		thread, err = tool.Ask(ctx, c, api.GetThread, api.ThreadRequest{Thread: a.Thread, Limit: limit, Budget: tool.PageBudget})
		list = thread.MessageList
	}
	lines := m.Rows(list.Messages, list.Now)
	if list.More {
		lines = append(lines, "older messages were left out; raise limit or search for something narrower")
	}
	return cmp.Or(strings.Join(lines, "\n"), "no mail matches"), err
}
