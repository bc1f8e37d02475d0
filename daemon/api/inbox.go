package api

// InboxRequest selects mail. An agent gets its own; anyone else, or an agent
// that sets WholeProject, gets the project's.
type InboxRequest struct {
	Project      ProjectRef `json:"project,omitzero"`
	WholeProject bool       `json:"whole_project,omitzero"`
	// Unread selects unread mail: first what was never fetched, oldest first.
	// Otherwise the newest mail is returned, also oldest first.
	Unread bool `json:"unread,omitzero"`
	// New narrows Unread to what was never fetched. It is for a wait, which the loop budget counts.
	New bool `json:"new,omitzero"`
	// Filter selects from an agent's mail in place of those two.
	Filter *MailFilter `json:"filter,omitzero"`
	// Limit is the most messages to return; zero is no limit.
	Limit int `json:"limit,omitzero"`
	// ID selects one message, and Offset the byte of its body to start from.
	ID     int64 `json:"id,omitzero"`
	Offset int   `json:"offset,omitzero"`
	// Budget bounds the bytes that the messages take once rendered.
	Budget   int  `json:"budget,omitzero"`
	MarkRead bool `json:"mark_read,omitzero"`
}

// A MailFilter selects an agent's mail, newest first. If a limit leaves some out,
// what was never fetched has the first places, so that asking again brings it all.
type MailFilter struct {
	// Sent selects what the agent wrote, and Both that and what it was sent.
	Sent bool `json:"sent,omitzero"`
	Both bool `json:"both,omitzero"`
	// Since leaves out mail from that time and before, and Until from after it.
	Since Time `json:"since,omitzero"`
	Until Time `json:"until,omitzero"`
	// Least is the lowest importance to return.
	Least  Importance `json:"least,omitzero"`
	Unread bool       `json:"unread,omitzero"`
	// Unanswered selects mail that asked for acknowledgement, and has had neither that nor a reply.
	Unanswered bool `json:"unanswered,omitzero"`
}

// An Inbox is a page of mail.
type Inbox struct {
	// Agent is whose it is, or empty for a whole project's.
	Agent    string    `json:"agent,omitzero"`
	Project  Project   `json:"project"`
	Messages []Message `json:"messages"`
	// Remaining counts the agent's unread messages that are not on this page.
	Remaining int `json:"remaining"`
	// More is true if a Filter selects messages that are not on this page.
	More bool `json:"more,omitzero"`
	Held int  `json:"held"`
	Now  Time `json:"now"`
}

// Ready reports whether the page has any mail.
func (i Inbox) Ready() bool { return len(i.Messages) > 0 }

// MarkRequest marks the given messages, or all of them. As in [InboxRequest],
// a caller who is no agent marks the project's view, and no agent's own.
type MarkRequest struct {
	Project      ProjectRef `json:"project,omitzero"`
	WholeProject bool       `json:"whole_project,omitzero"`
	IDs          []int64    `json:"ids,omitzero"`
	All          bool       `json:"all,omitzero"`
	Ack          bool       `json:"ack,omitzero"`
}

// Marked counts new marks.
type Marked struct {
	Read         int `json:"marked"`
	Acknowledged int `json:"acknowledged"`
	// Unknown lists the ids that are not in the inbox.
	Unknown []int64 `json:"unknown,omitzero"`
}

// ReceiptsRequest selects one message's receipts, or a project's newest.
type ReceiptsRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	ID      int64      `json:"id,omitzero"`
	Limit   int        `json:"limit,omitzero"`
}

// A ReceiptList is receipts, oldest first.
type ReceiptList struct {
	Receipts []Receipt `json:"receipts"`
	// Recipients is set if one message was asked for, and has all of them.
	Recipients []Progress `json:"recipients,omitzero"`
	// Outbound labels the project that the message went to, if not the caller's.
	Outbound string `json:"outbound,omitzero"`
}

// A Progress is how far a message has got with one recipient.
type Progress struct {
	Agent string `json:"agent"`
	// Status is that of its latest [Receipt], fetched for a pull, or unseen if it has none.
	Status string `json:"status"`
}

// A Receipt is one step on a message's way to one recipient.
type Receipt struct {
	Message int64 `json:"message_id"`
	// Status is spooled, notified, pushed, read, acknowledged, or a [Disposition]
	// other than accepted. For another machine it is also queued, then delivered.
	Status  string `json:"status"`
	Time    Time   `json:"ts"`
	Agent   string `json:"agent,omitzero"`
	Session string `json:"session_id,omitzero"`
	Detail  string `json:"detail,omitzero"`
}

// ArrivalsRequest says what to wait for.
type ArrivalsRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	// ReplyTo narrows the wait to replies to one message.
	ReplyTo int64 `json:"reply_to,omitzero"`
	// Conversing also takes any new direct mail from that message's recipients for its answer, and gives up once none of them can answer.
	// It leaves out the answers that have been seen.
	Conversing bool `json:"conversing,omitzero"`
	// After is for callers who are no agent: they wait for any message to the
	// project with a greater id. If nil, nothing is ready and Latest says where to start.
	After *int64 `json:"after,omitzero"`
}

// Arrived is the mail that a waiter was waiting for.
type Arrived struct {
	IDs []int64 `json:"ids"`
	// Latest is the newest message id in the store.
	Latest int64 `json:"latest"`
	// Awaited are the first few recipients that have yet to answer. Hopeless is true if none can.
	Awaited  []Recipient `json:"awaited,omitzero"`
	Hopeless bool        `json:"hopeless,omitzero"`
	// With no new answer, a conversing waiter is told of the Earlier ones, and of one Other message that should not be kept waiting.
	Earlier []int64 `json:"earlier,omitzero"`
	Other   int64   `json:"other,omitzero"`
	Now     Time    `json:"now"`
}

// Ready reports whether the wait is over.
func (a Arrived) Ready() bool { return len(a.IDs) > 0 || a.Hopeless || a.Other != 0 }

// AttachmentRequest names an attachment. Name may be empty if there is only one.
type AttachmentRequest struct {
	Message int64  `json:"message,omitzero"`
	Name    string `json:"name,omitzero"`
}
