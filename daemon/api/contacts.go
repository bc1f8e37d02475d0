package api

import "time"

// Operations on contacts. An approval works in both directions.
var (
	// RequestContact asks another agent for leave to write to it.
	RequestContact = declare(Op[ContactRequest, Contact]{Name: "contacts.request", Mutation: true, Remote: true})
	// AnswerContact approves or denies a request, and settles the mail that waits for it.
	AnswerContact = declare(Op[ContactAnswer, Contact]{Name: "contacts.answer", Mutation: true, Remote: true, Dashboard: true})
	// ListContacts lists the caller's contacts or, for a caller who is no agent, the project's.
	ListContacts = declare(Op[ProjectRef, ContactList]{Name: "contacts.list", Remote: true})
)

// A ContactPolicy says who may write to an agent. The person always may.
type ContactPolicy string

// The contact policies.
const (
	OpenToAll ContactPolicy = "open"
	// OpenToColleagues lets in the same project, product or thread, and approved contacts.
	OpenToColleagues ContactPolicy = "auto"
	ContactsOnly     ContactPolicy = "contacts_only"
	BlockAll         ContactPolicy = "block_all"
)

// The statuses of a [Contact].
const (
	ContactPending  = "pending"
	ContactApproved = "approved"
	ContactDenied   = "denied"
)

// A Contact is one agent's request to write to another, and the answer.
type Contact struct {
	From   Party  `json:"from"`
	To     Party  `json:"to"`
	Status string `json:"status"`
	// Reason is the requester's text, and untrusted.
	Reason  string `json:"reason,omitzero"`
	Created Time   `json:"created"`
	Updated Time   `json:"updated"`
	// Expires is when the answer lapses. A request waits for as long as it takes.
	Expires Time `json:"expires,omitzero"`
	// Held counts the messages that wait for the answer.
	Held int `json:"held"`
}

// A Party names an agent.
type Party struct {
	UID     string  `json:"uid"`
	Name    string  `json:"name"`
	Project Project `json:"project"`
}

// A ContactList is contacts, oldest first.
type ContactList struct {
	Contacts []Contact `json:"contacts"`
	Now      Time      `json:"now"`
}

// ContactRequest asks To, which is looked for first in Project.
type ContactRequest struct {
	Project ProjectRef `json:"project,omitzero"`
	To      string     `json:"to,omitzero"`
	Reason  string     `json:"reason,omitzero"`
	// TTL is how long the answer should hold. Zero is a week.
	TTL time.Duration `json:"ttl,omitzero"`
}

// ContactAnswer answers From, whether or not it has asked yet.
type ContactAnswer struct {
	Project ProjectRef `json:"project,omitzero"`
	From    string     `json:"from,omitzero"`
	// For is the agent that the person answers for.
	For    string `json:"for,omitzero"`
	Accept bool   `json:"accept,omitzero"`
	// TTL is zero for what the request asked.
	TTL time.Duration `json:"ttl,omitzero"`
}
