package api

import (
	"time"
)

// SendRequest is a message to send. With no recipients it goes to the sender
// of ReplyTo or, failing that, to the whole of Project.
type SendRequest struct {
	// Project receives a broadcast, and is searched first for names.
	Project ProjectRef `json:"project,omitzero"`
	To      []string   `json:"to,omitzero"`
	CC      []string   `json:"cc,omitzero"`
	BCC     []string   `json:"bcc,omitzero"`
	// ToThread adds everyone else who has taken part in Thread, which must exist.
	ToThread bool `json:"to_thread,omitzero"`
	// From sends under an unverified label in place of the caller's name.
	From        string     `json:"from,omitzero"`
	Subject     string     `json:"subject,omitzero"`
	Body        string     `json:"body,omitzero"`
	Thread      string     `json:"thread,omitzero"`
	ReplyTo     int64      `json:"reply_to,omitzero"`
	Replaces    int64      `json:"replaces,omitzero"`
	Importance  Importance `json:"importance,omitzero"`
	Type        string     `json:"type,omitzero"`
	AckRequired bool       `json:"ack_required,omitzero"`
	// TTL is nil for the default. Zero expires the message at once.
	TTL            *time.Duration `json:"ttl,omitzero"`
	IdempotencyKey string         `json:"idempotency_key,omitzero"`
	Attachments    []File         `json:"attachments,omitzero"`
	NoSlack        bool           `json:"no_slack,omitzero"`
	// KeepRefused stores direct mail even if every recipient refuses it, which is otherwise a failure.
	KeepRefused bool `json:"keep_refused,omitzero"`
	// AttemptKey is a second idempotency key, for a client's own retries.
	AttemptKey string `json:"attempt_key,omitzero"`
	// Meta is a script's own data, which is stored and handed back.
	Meta map[string]string `json:"meta,omitzero"`
	// AuditTo makes this a record of a message that the harness itself carried to
	// that recipient. It is kept in the sender's project, and delivered to nobody.
	AuditTo string `json:"audit_to,omitzero"`
}

// Sent is the result of a send.
type Sent struct {
	ID     int64  `json:"id"`
	Thread string `json:"thread"`
	// Duplicate is set if nothing was stored and ID is the earlier message. It
	// is "attempt-key", "idempotency-key" or "signature".
	Duplicate  string      `json:"duplicate,omitzero"`
	Project    Project     `json:"project"`
	Broadcast  bool        `json:"broadcast"`
	Recipients []Recipient `json:"recipients"`
	// Crossed lists mail from these recipients that the sender has not fetched.
	Crossed []int64 `json:"crossed,omitzero"`
	// AlreadyHad names those who had fetched the message that this one replaces.
	AlreadyHad []string `json:"already_had,omitzero"`
	Now        Time     `json:"now"`
}

// A Recipient is who has a message, and how soon they will see it.
type Recipient struct {
	Name        string      `json:"name"`
	Disposition Disposition `json:"disposition"`
	// Reason says why it is held or refused, unless that is plain.
	Reason   string   `json:"reason,omitzero"`
	Outlook  Outlook  `json:"outlook"`
	Presence Presence `json:"presence"`
}

// An Outlook says when a recipient will see a message.
type Outlook string

// The outlooks.
const (
	AlreadySeen  Outlook = "seen"
	WakingNow    Outlook = "waking"
	AfterItsTool Outlook = "after-tool"
	AtTurnEnd    Outlook = "turn-end"
	AtNextPrompt Outlook = "next-prompt"
	// Unattended is for a one-shot run, or a conversation that is off screen.
	Unattended Outlook = "unattended"
	// WhenUnstuck is for a session that waits for an approval, or that an error has stopped.
	WhenUnstuck Outlook = "stuck"
	// BudgetSpent is at the next prompt, for an agent that would otherwise be woken.
	BudgetSpent Outlook = "budget-spent"
	// WhenItChecks is for a running session in which no hook has run.
	WhenItChecks Outlook = "no-hook"
	// WhenItAsks is for the person, and for an agent with no session.
	WhenItAsks   Outlook = "no-session"
	WhenUnmuted  Outlook = "muted"
	WhenResumed  Outlook = "offline"
	WhenAccepted Outlook = "held"
	WhenApproved Outlook = "awaiting-contact"
	Never        Outlook = "never"
	// These are for a recipient on another machine: the link is down, its machine is silent, or all is well.
	Queued        Outlook = "queued"
	WhenItReturns Outlook = "machine-silent"
	OnItsWay      Outlook = "on-its-way"
)

// Soon reports whether the recipient will be told with no help from the person.
func (o Outlook) Soon() bool { return o == WakingNow || o == AfterItsTool || o == AtTurnEnd }
