package api

// Operations that move history in and out whole, for imports, the archive and exports.
var (
	// Export returns messages with every recipient's copy, blind and held ones too. It is not for agents.
	Export = declare(Op[ExportRequest, MessageRecords]{Name: "records.export", Remote: true})
	// Import stores what is new among some records, and adds to the marks of
	// messages that it has already. Nobody is woken, and nothing is echoed.
	Import = declare(Op[Records, Imported]{Name: "records.import", Mutation: true, Remote: true})
)

// ExportRequest selects messages by id, or else the oldest after a given one.
type ExportRequest struct {
	// Project may be a product. The zero value means all.
	Project ProjectRef `json:"project,omitzero"`
	IDs     []int64    `json:"ids,omitzero"`
	After   int64      `json:"after,omitzero"`
	// Limit is 200 if zero. Long messages make a page shorter.
	Limit int `json:"limit,omitzero"`
}

// MessageRecords is a page of an export. An empty one is the end.
type MessageRecords struct {
	Messages []MessageRecord `json:"messages"`
}

// Records are a batch to import, in this order. A reply should follow its parent.
type Records struct {
	Agents   []AgentRecord   `json:"agents,omitzero"`
	Messages []MessageRecord `json:"messages,omitzero"`
	Claims   []ClaimRecord   `json:"claims,omitzero"`
}

// An AgentRef names an agent in a record. An import looks for it by UID or
// Session or, with neither, by Name in Project, and otherwise makes it.
type AgentRef struct {
	UID     string `json:"uid,omitzero"`
	Session string `json:"session_id,omitzero"`
	Name    string `json:"name,omitzero"`
	// Project is a key. Overseer and Postmaster have none.
	Project string `json:"project,omitzero"`
}

// An AgentRecord is a profile. It is applied only to an agent that the import
// makes. One with a Session is offline until that session is resumed.
type AgentRecord struct {
	AgentRef
	Client       string        `json:"client,omitzero"`
	Program      string        `json:"program,omitzero"`
	Model        string        `json:"model,omitzero"`
	Role         string        `json:"role,omitzero"`
	Capabilities []string      `json:"capabilities,omitzero"`
	Task         string        `json:"task,omitzero"`
	Inbound      Policy        `json:"inbound_policy,omitzero"`
	Contact      ContactPolicy `json:"contact_policy,omitzero"`
	Created      Time          `json:"created,omitzero"`
	Seen         Time          `json:"seen,omitzero"`
}

// A MessageRecord is all that is stored about a message.
type MessageRecord struct {
	// ID is this store's, and is ignored by an import.
	ID int64 `json:"id,omitzero"`
	// UID tells the message from every other, anywhere. If it has the form of
	// one of the session bus's ids, it also works as the message's id.
	UID         string `json:"uid"`
	Time        Time   `json:"ts"`
	Project     string `json:"project"`
	FromProject string `json:"from_project,omitzero"`
	// From is absent for mail sent under a Label.
	From  *AgentRef `json:"from,omitzero"`
	Label string    `json:"label,omitzero"`
	Via   Via       `json:"via,omitzero"`

	Broadcast bool `json:"broadcast,omitzero"`
	// ReplyTo and Replaces are UIDs.
	ReplyTo  string `json:"reply_to,omitzero"`
	Replaces string `json:"replaces,omitzero"`
	// Thread is the thread's name, if a sender gave it one. ThreadOf is the UID
	// of its first message, and wins if that is known.
	Thread   string `json:"thread,omitzero"`
	ThreadOf string `json:"thread_of,omitzero"`
	// ThreadID is what this store calls the thread, and is ignored by an import.
	ThreadID string `json:"thread_id,omitzero"`
	Resolved Time   `json:"thread_resolved,omitzero"`

	Subject        string            `json:"subject,omitzero"`
	Body           string            `json:"body,omitzero"`
	Importance     Importance        `json:"importance,omitzero"`
	Type           string            `json:"type,omitzero"`
	AckRequired    bool              `json:"ack_required,omitzero"`
	NoSlack        bool              `json:"no_slack,omitzero"`
	AuditTo        string            `json:"audit_to,omitzero"`
	IdempotencyKey string            `json:"idempotency_key,omitzero"`
	Meta           map[string]string `json:"meta,omitzero"`
	Expires        Time              `json:"expires,omitzero"`
	// ReadAt is when anyone first marked it read: the project's view.
	ReadAt     Time             `json:"read_at,omitzero"`
	Deliveries []DeliveryRecord `json:"deliveries,omitzero"`
	// An export describes Attachments, which [GetAttachment] gives. An import takes Files.
	Attachments []Attachment `json:"attachments,omitzero"`
	Files       []File       `json:"files,omitzero"`
}

// A DeliveryRecord is one recipient's copy.
type DeliveryRecord struct {
	Agent AgentRef `json:"agent"`
	// Role is to (the default), cc, bcc, subscriber, or all for a broadcast.
	Role string `json:"role,omitzero"`
	// Disposition is accepted if empty.
	Disposition  Disposition `json:"disposition,omitzero"`
	Reason       string      `json:"reason,omitzero"`
	Disposed     Time        `json:"disposed_at,omitzero"`
	Held         Time        `json:"held_at,omitzero"`
	Notified     Time        `json:"notified_at,omitzero"`
	Pushed       Time        `json:"pushed_at,omitzero"`
	Fetched      Time        `json:"fetched_at,omitzero"`
	Read         Time        `json:"read_at,omitzero"`
	Acknowledged Time        `json:"acknowledged_at,omitzero"`
}

// A ClaimRecord is a claim to import. Of the embedded fields, these count: Kind,
// Shared, Reason, Paths, Type, Key, Label, Source, State, Activity, Revision,
// Created, Updated, Expires and End. An experiment's Type is its notebook within the checkout.
type ClaimRecord struct {
	Claim Claim `json:"claim"`
	// UID is as in a [MessageRecord].
	UID       string           `json:"uid"`
	Project   string           `json:"project"`
	Owner     AgentRef         `json:"owner"`
	Transfers []TransferRecord `json:"transfers,omitzero"`
}

// A TransferRecord is a request for an imported lease. One that is still open is stored as superseded.
type TransferRecord struct {
	Holder    AgentRef `json:"holder"`
	Requester AgentRef `json:"requester"`
	Revision  int      `json:"revision,omitzero"`
	Reason    string   `json:"reason,omitzero"`
	Created   Time     `json:"created,omitzero"`
	Deadline  Time     `json:"deadline,omitzero"`
	Status    string   `json:"status,omitzero"`
	Resolved  Time     `json:"resolved,omitzero"`
	Response  string   `json:"response,omitzero"`
}

// Imported counts what was new, and says what could not be stored.
type Imported struct {
	Agents   int `json:"agents"`
	Messages int `json:"messages"`
	Claims   int `json:"claims"`
	// Known counts the messages and claims that an earlier import brought.
	Known    int         `json:"known"`
	Rejected []Rejection `json:"rejected,omitzero"`
}

// A Rejection is a record that was left out, by its UID or, for an agent, its name.
type Rejection struct {
	UID    string `json:"uid"`
	Reason string `json:"reason"`
}
