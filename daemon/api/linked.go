package api

// This file holds what crosses the link. A machine speaks only for itself, so no
// record says where it is from, and all of it is checked on arrival.

// Limits on what one machine may say.
const (
	MaxLinkedAgents = 2000
	MaxLinkedClaims = 2000
	MaxParcelItems  = 256
)

// PersonUID stands for the person at a machine's keyboard. Elsewhere that is an
// agent like any other, called Person@machine, and never Overseer.
const (
	PersonUID  = "overseer"
	PersonName = "Person"
)

// A Stamp names an agent on its own machine.
type Stamp struct {
	UID  string `json:"uid"`
	Name string `json:"name"`
	// Repository is what its project is known by on every machine, such as github.com/acme/app.
	Repository string `json:"repository"`
}

// A Report is the state of one machine's shared projects. Each replaces the last.
type Report struct {
	// Agents are those that are not offline.
	Agents []LinkedAgent `json:"agents"`
	// Claims are their path claims and experiment numbers.
	Claims []LinkedClaim `json:"claims"`
	// Slack is true if the machine echoes mail.
	Slack bool `json:"slack,omitzero"`
}

// A LinkedAgent is what other machines learn of an agent.
type LinkedAgent struct {
	Stamp
	Title        string   `json:"title,omitzero"`
	Role         string   `json:"role,omitzero"`
	Capabilities []string `json:"capabilities,omitzero"`
	Task         string   `json:"task,omitzero"`
	Status       string   `json:"status,omitzero"`
	Client       string   `json:"client,omitzero"`
	Checkout     string   `json:"checkout,omitzero"`
	Inbound      Policy   `json:"inbound,omitzero"`
	Muted        bool     `json:"muted,omitzero"`
	Busy         bool     `json:"busy,omitzero"`
	Seen         Time     `json:"seen"`
}

// A LinkedClaim is what other machines learn of a claim. Its fields are as in [Claim].
type LinkedClaim struct {
	// Serial tells it from its machine's other claims or, for a lease, from earlier ones on that resource.
	Serial     int64     `json:"serial"`
	Repository string    `json:"repository"`
	Owner      Stamp     `json:"owner"`
	Kind       ClaimKind `json:"kind"`
	Shared     bool      `json:"shared,omitzero"`
	Reason     string    `json:"reason,omitzero"`
	Paths      []Path    `json:"paths,omitempty"`
	Type       string    `json:"type,omitzero"`
	Key        string    `json:"key,omitzero"`
	Label      string    `json:"label,omitzero"`
	State      string    `json:"state,omitzero"`
	Activity   string    `json:"activity,omitzero"`
	Expires    Time      `json:"expires,omitzero"`
}

// A Lease is the server's record of who has a resource.
type Lease struct {
	Machine string `json:"machine"`
	LinkedClaim
	// Revoked is set once another machine has forced its release.
	Revoked *ClaimEnd `json:"revoked,omitzero"`
}

// A Parcel is mail and receipts between two machines, in order.
type Parcel struct {
	// Machine is the other one.
	Machine string `json:"machine"`
	Items   []Item `json:"items"`
}

// An Item has one of its fields.
type Item struct {
	Letter  *Letter        `json:"letter,omitzero"`
	Receipt *LinkedReceipt `json:"receipt,omitzero"`
}

// A Letter is a message for one machine. Its fields are as in [MessageRecord].
type Letter struct {
	UID  string `json:"uid"`
	Time Time   `json:"ts"`
	// From is absent for mail sent under a Label.
	From  *Stamp `json:"from,omitzero"`
	Label string `json:"label,omitzero"`
	// Stranger is true if it came over HTTP with no token.
	Stranger bool `json:"stranger,omitzero"`
	// Repository is that of the project that it was sent to.
	Repository string `json:"repository"`
	// To has this machine's recipients, and the others that are no secret.
	To        []Addressee `json:"to"`
	Broadcast bool        `json:"broadcast,omitzero"`
	ReplyTo   string      `json:"reply_to,omitzero"`
	Replaces  string      `json:"replaces,omitzero"`
	Thread    string      `json:"thread,omitzero"`
	ThreadOf  string      `json:"thread_of,omitzero"`

	Subject     string            `json:"subject,omitzero"`
	Body        string            `json:"body,omitzero"`
	Importance  Importance        `json:"importance,omitzero"`
	Type        string            `json:"type,omitzero"`
	AckRequired bool              `json:"ack_required,omitzero"`
	Meta        map[string]string `json:"meta,omitzero"`
	Expires     Time              `json:"expires,omitzero"`
	Files       []File            `json:"files,omitzero"`
	// Withdrawn is true once its sender has replaced it.
	Withdrawn bool `json:"withdrawn,omitzero"`
	// Echo asks this machine to echo it to Slack, since the sender's cannot.
	Echo bool `json:"echo,omitzero"`
	// Private keeps its thread out of Slack.
	Private bool `json:"private,omitzero"`
}

// An Addressee is one recipient of a [Letter].
type Addressee struct {
	Machine string `json:"machine"`
	UID     string `json:"uid"`
	Role    string `json:"role"`
}

// A LinkedReceipt is the state of one recipient's copy of a [Letter].
type LinkedReceipt struct {
	Message string `json:"message"`
	// Agent lists the ids that the recipient has had, since agents can merge.
	Agent        []string    `json:"agent"`
	Disposition  Disposition `json:"disposition"`
	Reason       string      `json:"reason,omitzero"`
	Notified     Time        `json:"notified_at,omitzero"`
	Pushed       Time        `json:"pushed_at,omitzero"`
	Fetched      Time        `json:"fetched_at,omitzero"`
	Read         Time        `json:"read_at,omitzero"`
	Acknowledged Time        `json:"acknowledged_at,omitzero"`
}
