package api

import (
	"slices"
)

// Operations on mail.
var (
	// Send stores a message for all of its recipients, or for none.
	Send = declare(Op[SendRequest, Sent]{Name: "mail.send", Mutation: true, Remote: true, Dashboard: true})
	// Fetch returns mail and records that its recipient has been given it.
	// With [Await], it waits for some.
	Fetch = declare(Op[InboxRequest, Inbox]{Name: "mail.fetch", Mutation: true, Remote: true})
	// Peek returns what Fetch would, and records nothing.
	Peek = declare(Op[InboxRequest, Inbox]{Name: "mail.peek", Remote: true})
	// MarkRead marks mail read, and acknowledges it if asked.
	MarkRead = declare(Op[MarkRequest, Marked]{Name: "mail.mark", Mutation: true, Remote: true, Dashboard: true})
	// Receipts says what became of messages.
	Receipts = declare(Op[ReceiptsRequest, ReceiptList]{Name: "mail.receipts", Remote: true})
	// Search finds messages by their text, newest first.
	Search = declare(Op[SearchRequest, MessageList]{Name: "mail.search", Remote: true, Dashboard: true})
	// GetThread returns a conversation, oldest first.
	GetThread = declare(Op[ThreadRequest, Thread]{Name: "thread.get", Remote: true})
	// ResolveThread closes a conversation until new mail reopens it.
	ResolveThread = declare(Op[ThreadRequest, Thread]{Name: "thread.resolve", Mutation: true, Remote: true, Dashboard: true})
	// Arrivals is ready once the caller has unfetched mail, or a given reply.
	Arrivals = declare(Op[ArrivalsRequest, Arrived]{Name: "mail.arrivals", Remote: true})
	// GetAttachment returns an attachment's content.
	GetAttachment = declare(Op[AttachmentRequest, File]{Name: "mail.attachment", Remote: true, Dashboard: true})
)

// Limits on one message.
const (
	MaxBody        = 256 << 10
	MaxSubject     = 1 << 10
	MaxAttachment  = 10 << 20
	MaxAttachments = 20
	MaxRecipients  = 1000
	// MaxLabel bounds the short texts: labels, types, keys, thread names, roles.
	MaxLabel = 240
	// MaxMeta bounds a message's Meta, as JSON.
	MaxMeta = 8 << 10
)

// Importance orders mail by how soon it should be handled.
type Importance string

// The importances.
const (
	Low    Importance = "low"
	Normal Importance = "normal"
	High   Importance = "high"
	Urgent Importance = "urgent"
)

// Importances lists them by rank.
var Importances = []Importance{Low, Normal, High, Urgent}

// Rank is the position in [Importances], or -1 for an unknown word.
func (i Importance) Rank() int { return slices.Index(Importances, i) }

// A Disposition is the fate of one recipient's copy of a message.
type Disposition string

// The dispositions.
const (
	Accepted Disposition = "accepted"
	Held     Disposition = "held"
	Refused  Disposition = "refused"
	Expired  Disposition = "expired"
	Replaced Disposition = "replaced"
	// Elsewhere is for a copy of another machine's mail whose recipient is not on this one either.
	Elsewhere Disposition = "elsewhere"
)

// A Message is mail as one viewer may see it. All of its text is untrusted.
type Message struct {
	ID   int64  `json:"id"`
	UID  string `json:"uid"`
	Time Time   `json:"ts"`
	// From is an agent's name or, if Unverified, any label.
	From        string `json:"from"`
	FromProject string `json:"from_project,omitzero"`
	Unverified  bool   `json:"unverified,omitzero"`
	Origin      Origin `json:"origin"`
	// FromUser is true if the person wrote it on this machine: at a terminal, in the dashboard or in Slack.
	FromUser bool `json:"from_user,omitzero"`
	// Project is the key of the project that it was sent to.
	Project   string   `json:"project"`
	Broadcast bool     `json:"broadcast"`
	To        []string `json:"to,omitzero"`
	CC        []string `json:"cc,omitzero"`
	BCC       []string `json:"bcc,omitzero"`
	// ToSession is the session id of the first of To, if it has one.
	ToSession string `json:"to_session,omitzero"`
	// AuditTo is set on a record of a message that a harness itself carried.
	AuditTo     string       `json:"audit_to,omitzero"`
	Subject     string       `json:"subject,omitzero"`
	Body        string       `json:"body"`
	Thread      string       `json:"thread"`
	ReplyTo     int64        `json:"reply_to,omitzero"`
	Replaces    int64        `json:"replaces,omitzero"`
	Importance  Importance   `json:"importance"`
	Type        string       `json:"type,omitzero"`
	AckRequired bool         `json:"ack_required"`
	Expires     Time         `json:"expires,omitzero"`
	Attachments []Attachment `json:"attachments,omitzero"`
	// Read and Acknowledged are the viewer's own marks. In a whole project's
	// mail, Read is true once anyone has read it, and Acknowledged once everyone has acknowledged it.
	Read         bool `json:"read"`
	Acknowledged bool `json:"acknowledged"`
	// Acks counts the recipients that have acknowledged it, of AcksWanted, for a viewer that is not one of them.
	Acks       int `json:"acks,omitzero"`
	AcksWanted int `json:"acks_wanted,omitzero"`
	// ReadAt and AcknowledgedAt are when the viewer made its own.
	ReadAt         Time `json:"read_at,omitzero"`
	AcknowledgedAt Time `json:"acknowledged_at,omitzero"`
	// Disposition is set if it is unread and has not got through: to the viewer or, if it was not for the viewer, to anyone.
	Disposition Disposition `json:"disposition,omitzero"`
	// ToYou is true if the viewer was named as a recipient.
	ToYou bool `json:"to_you,omitzero"`
	// CrossedWith is a message of the recipient's own. Neither writer had seen the other's.
	CrossedWith int64 `json:"crossed_with,omitzero"`
	// NoSlack is true if it stays out of Slack, as it or its thread has asked.
	NoSlack bool `json:"no_slack,omitzero"`
	// IdempotencyKey and Meta are as the sender gave them.
	IdempotencyKey string            `json:"idempotency_key,omitzero"`
	Meta           map[string]string `json:"meta,omitzero"`
	// NextOffset is set if Body stops short, and is where the rest starts.
	NextOffset int `json:"next_offset,omitzero"`
}

// Origin says what kind of sender wrote a message, and through which surface.
type Origin struct {
	// Kind is agent, human or automation.
	Kind      string `json:"kind"`
	Transport Via    `json:"transport"`
	// Session is the sender's current session id, if it has one.
	Session string `json:"session_id,omitzero"`
	// Machine is set if it was written on another.
	Machine string `json:"machine,omitzero"`
}

// An Attachment describes a file that travels with a message.
type Attachment struct {
	Name   string `json:"name"`
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
}

// A File is an attachment with its content.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}
