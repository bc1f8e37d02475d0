package api

import "context"

// An Event is one entry in the log of changes. It holds no peer's text.
type Event struct {
	ID      int64     `json:"id"`
	Time    Time      `json:"ts"`
	Kind    EventKind `json:"kind"`
	Project string    `json:"project,omitzero"`
	Agent   string    `json:"agent,omitzero"`
	Message int64     `json:"message,omitzero"`
}

// An EventKind names a kind of change.
type EventKind string

// The kinds of event.
const (
	AgentChanged   EventKind = "agent.changed"
	AgentRemoved   EventKind = "agent.removed"
	SessionStarted EventKind = "session.started"
	SessionEnded   EventKind = "session.ended"
	SessionIdle    EventKind = "session.idle"
	// WakeDue is for a wake that the passing of time, and no other event, made due.
	WakeDue         EventKind = "wake.due"
	WakeSent        EventKind = "wake.sent"
	LoopStopped     EventKind = "wake.stopped"
	MessageSent     EventKind = "message.sent"
	MessageImported EventKind = "message.imported"
	// StoreReplaced is for a restore or a reset, after which nothing need be as it was.
	StoreReplaced   EventKind = "store.replaced"
	MailPruned      EventKind = "mail.pruned"
	MessageExpired  EventKind = "message.expired"
	DeliveryChanged EventKind = "delivery.changed"
	ClaimChanged    EventKind = "claim.changed"
	// LossChanged is for uncommitted work that is lost, or is no longer.
	LossChanged EventKind = "loss.changed"
	// ClaimRefused is for an agent that a claim has turned away.
	ClaimRefused   EventKind = "claim.refused"
	ContactChanged EventKind = "contact.changed"
	MachineChanged EventKind = "machine.changed"
	ProductChanged EventKind = "product.changed"
	ProductEvent   EventKind = "product.event"
	ThreadResolved EventKind = "thread.resolved"
)

// EventsRequest asks for the events after an id. A negative one means the newest.
type EventsRequest struct {
	After int64 `json:"after,omitzero"`
}

// An EventList is the next batch of events, in order.
type EventList struct {
	Events []Event `json:"events"`
	// Latest is the newest id that the log has given out.
	Latest int64 `json:"latest"`
}

// Ready reports whether there are any.
func (l EventList) Ready() bool { return len(l.Events) > 0 }

// A Plugin follows the event log inside the daemon, from a cursor stored under
// its name. It starts at the present the first time that it runs.
type Plugin interface {
	Name() string
	// Handle gets every event at least once, in order. After an error it gets
	// the same events again, and only this plugin waits.
	Handle(ctx context.Context, s Service, events []Event) error
}

// A Runner is work that the daemon does for as long as it runs, apart from events.
type Runner interface {
	Run(ctx context.Context, s Service)
}

// A Reporter is a [Runner] whose trouble shows in status and doctor.
type Reporter interface {
	Name() string
	// Problem names the cause and the way out, or is empty while all is well.
	Problem() string
}
