package mailbox

import (
	"context"
	"encoding/base64"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// An Envelope is the arguments that send_message and reply_message share.
type Envelope struct {
	In
	Sender          string         `json:"sender_name" is:"required" about:"Your name"`
	CC              []string       `json:"cc"`
	BCC             []string       `json:"bcc"`
	Importance      api.Importance `json:"importance"`
	AckRequired     bool           `json:"ack_required"`
	AttachmentPaths []string       `json:"attachment_paths" about:"Files in the project"`
	Attachments     []InlineFile   `json:"attachments"`
}

// SendArgs are those of send_message.
type SendArgs struct {
	Envelope
	To      []string `json:"to" is:"required"`
	Subject string   `json:"subject"`
	Body    string   `json:"body_md" slips:"body,message,text,content"`
	Thread  string   `json:"thread_id" is:"label" about:"Any name, such as a ticket's"`
}

// ReplyArgs are those of reply_message.
type ReplyArgs struct {
	Envelope
	Parent        int64    `json:"message_id" is:"required,message,integer"`
	Body          string   `json:"body_md" is:"required"`
	To            []string `json:"to"`
	SubjectPrefix string   `json:"subject_prefix"`
	// Subject is only the command's.
	Subject string
}

// An InlineFile is an attachment that comes with the call.
type InlineFile struct {
	Name   string `json:"name" is:"required"`
	Base64 string `json:"base64"`
}

// Sent is a stored message without its body, and what became of each copy.
type Sent struct {
	Message
	Count      int        `json:"count"`
	Deliveries []Delivery `json:"deliveries"`
	// Duplicate is true if this is the same message as one just sent, and was not stored again.
	Duplicate bool `json:"duplicate,omitzero"`
	// Crossed lists mail from the recipients that the sender has not fetched.
	Crossed []int64 `json:"crossed_with,omitempty"`
}

// A Delivery says whether a recipient has a message, and how soon it will see it.
type Delivery struct {
	Agent   string          `json:"agent"`
	Status  api.Disposition `json:"status"`
	Outlook string          `json:"outlook"`
}

// ErrNoRecipient keeps an empty list from becoming a broadcast.
var ErrNoRecipient = api.Errorf(api.InvalidArgument, `to is empty; name a recipient, or "broadcast" for the whole project`)

// Send is send_message.
func (c Client) Send(ctx context.Context, a SendArgs) (Sent, error) {
	if len(a.To)+len(a.CC)+len(a.BCC) == 0 {
		return Sent{}, ErrNoRecipient
	}
	s, err := c.asAgent(ctx, By{a.In, a.Sender})
	if err != nil {
		return Sent{}, err
	}
	return s.send(a, 0)
}

// Reply is reply_message.
func (c Client) Reply(ctx context.Context, a ReplyArgs) (Sent, error) {
	s, err := c.asAgent(ctx, By{a.In, a.Sender})
	if err != nil {
		return Sent{}, err
	}
	reply := SendArgs{Envelope: a.Envelope, To: a.To, Subject: a.Subject, Body: a.Body}
	if prefix := strings.TrimSpace(a.SubjectPrefix); prefix != "" {
		parent, err := ask(s, api.Peek, api.InboxRequest{ID: a.Parent, Budget: 1})
		if err != nil {
			return Sent{}, err
		}
		reply.Subject = strings.TrimSpace(prefix + " " + strings.TrimPrefix(parent.Messages[0].Subject, prefix+" "))
	}
	return s.send(reply, a.Parent)
}

func (s actor) send(a SendArgs, replyTo int64) (Sent, error) {
	files, err := s.attachments(a)
	if err != nil {
		return Sent{}, err
	}
	sent, err := ask(s, api.Send, api.SendRequest{
		Project: s.project(), To: names(a.To), CC: names(a.CC), BCC: names(a.BCC), Subject: a.Subject, Body: a.Body, Thread: a.Thread, ReplyTo: replyTo,
		Importance: a.Importance, AckRequired: a.AckRequired, Attachments: files,
	})
	if err != nil {
		return Sent{}, err
	}
	result := Sent{Message: Message{ID: sent.ID, Thread: sent.Thread}, Count: len(sent.Recipients), Duplicate: sent.Duplicate != "", Crossed: sent.Crossed}
	result.Deliveries = render.Each(sent.Recipients, func(r api.Recipient) Delivery {
		return Delivery{compact(r.Name), r.Disposition, render.Outlook(r, sent.Now)}
	})
	// It has been sent, so a failure to read it back must not look as if it had not.
	if stored, _ := ask(s, api.ListMessages, api.ListMessagesRequest{IDs: []int64{sent.ID}, Preview: 1}); len(stored.Messages) == 1 {
		result.Message = messageOf(stored.Messages[0], false)
	}
	return result, nil
}

// names splits recipients that were written as one text.
func names(given []string) (all []string) {
	for _, text := range given {
		all = append(all, strings.Split(text, ",")...)
	}
	return all
}

func (s actor) attachments(a SendArgs) (files []api.File, err error) {
	if n := len(a.AttachmentPaths) + len(a.Attachments); n > api.MaxAttachments {
		return nil, api.Errorf(api.LimitExceeded, "there are %d attachments and the limit is %d; split the message", n, api.MaxAttachments)
	}
	for _, path := range a.AttachmentPaths {
		file, err := s.site.Attachment(path)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	for _, inline := range a.Attachments {
		// Padding, line breaks and the alphabet for URLs are all forgiven.
		plain := strings.NewReplacer("=", "", " ", "", "-", "+", "_", "/").Replace(inline.Base64)
		data, err := base64.RawStdEncoding.DecodeString(plain)
		if err != nil {
			return nil, api.Errorf(api.InvalidArgument, "the attachment %q is not base64 (%v); encode it again", inline.Name, err)
		}
		files = append(files, api.File{Name: inline.Name, Data: data})
	}
	return files, nil
}

// sending gives a send that failed for a passing cause the code on which clients try again.
func sending[Args any](send func(Client, context.Context, Args) (Sent, error)) func(Client, context.Context, Args) (Sent, error) {
	return func(c Client, ctx context.Context, args Args) (Sent, error) {
		sent, err := send(c, ctx, args)
		if api.Is(err, api.StoreUnavailable) || api.Is(err, api.LinkDown) {
			err = api.Errorf("MESSAGE_SEND_FAILED", "%s: %v", api.AsError(err).Code, err)
		}
		return sent, err
	}
}
