package bus

import (
	"cmp"
	"maps"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A MessageRecord is a message in the session bus's JSON. The fields from
// Unverified on are our own.
type MessageRecord struct {
	ID             int64             `json:"id,string"`
	Time           api.Time          `json:"ts"`
	From           string            `json:"from"`
	Project        string            `json:"project"`
	Message        string            `json:"message"`
	ThreadID       string            `json:"threadId"`
	ReplyTo        int64             `json:"replyTo,string,omitzero"`
	Delivery       string            `json:"delivery"`
	IdempotencyKey string            `json:"idempotencyKey,omitzero"`
	ExpiresAt      api.Time          `json:"expiresAt,omitzero"`
	SlackEcho      *bool             `json:"slackEcho,omitzero"`
	Meta           map[string]string `json:"meta,omitempty"`
	Origin         OriginRecord      `json:"origin"`
	Read           bool              `json:"read"`
	Unverified     bool              `json:"unverified"`
	To             []string          `json:"to,omitzero"`
	Subject        string            `json:"subject,omitzero"`
	Importance     api.Importance    `json:"importance"`
}

// An OriginRecord is an origin in the session bus's JSON.
type OriginRecord struct {
	Kind      string  `json:"kind"`
	Transport api.Via `json:"transport"`
	SessionID string  `json:"sessionId,omitzero"`
	Authority string  `json:"authority"`
}

// MessageRecords converts messages.
func MessageRecords(messages []api.Message) []MessageRecord {
	return render.Each(messages, func(m api.Message) MessageRecord {
		r := MessageRecord{
			ID: m.ID, Time: m.Time, From: m.From, Project: m.Project, Message: m.Body, ThreadID: m.Thread, ReplyTo: m.ReplyTo,
			Delivery: "mail", IdempotencyKey: m.IdempotencyKey, ExpiresAt: m.Expires, Meta: map[string]string{},
			Origin: OriginRecord{m.Origin.Kind, m.Origin.Transport, m.Origin.Session, "untrusted"},
			Read:   m.Read, Unverified: m.Unverified, To: m.To, Subject: m.Subject, Importance: m.Importance,
		}
		if m.AuditTo != "" {
			r.Delivery = "audit"
		}
		if m.NoSlack {
			r.SlackEcho = new(false)
		}
		name := ""
		if m.Origin.Kind == "agent" {
			r.From, name = cmp.Or(m.FromProject, m.From), m.From
		}
		// What a sender said of itself gives way to what we know.
		maps.Copy(r.Meta, m.Meta)
		maps.Copy(r.Meta, map[string]string{
			"fromName": name, "sessionId": m.Origin.Session, "toSession": cmp.Or(m.ToSession, m.Meta["toSession"]), "nativeRecipient": m.AuditTo,
		})
		maps.DeleteFunc(r.Meta, func(_, value string) bool { return value == "" })
		return r
	})
}

// A ReceiptRecord is a receipt in the session bus's JSON.
type ReceiptRecord struct {
	MessageID int64    `json:"messageId,string"`
	Project   string   `json:"project"`
	Time      api.Time `json:"ts"`
	Status    string   `json:"status"`
	SessionID string   `json:"sessionId,omitzero"`
	Detail    string   `json:"detail,omitzero"`
	Agent     string   `json:"agent,omitzero"`
}

// ReceiptRecords converts a project's receipts.
func ReceiptRecords(project string, receipts []api.Receipt) []ReceiptRecord {
	return render.Each(receipts, func(r api.Receipt) ReceiptRecord {
		return ReceiptRecord{r.Message, project, r.Time, r.Status, r.Session, r.Detail, r.Agent}
	})
}
