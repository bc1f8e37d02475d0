package share

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"agentmail/daemon/api"
	"agentmail/daemon/web"
)

// A head is what a list shows of a message. It and [detail] spell their fields
// as the dashboard's message.js reads them, and are all that leaves of a record.
type head struct {
	ID          int64          `json:"id"`
	Time        api.Time       `json:"ts"`
	From        string         `json:"from"`
	Unverified  bool           `json:"unverified,omitzero"`
	To          []string       `json:"to,omitzero"`
	CC          []string       `json:"cc,omitzero"`
	AuditTo     string         `json:"audit_to,omitzero"`
	Broadcast   bool           `json:"broadcast,omitzero"`
	Project     string         `json:"project"`
	FromProject string         `json:"from_project,omitzero"`
	Thread      int            `json:"thread"`
	ThreadName  string         `json:"thread_name,omitzero"`
	Resolved    bool           `json:"resolved,omitzero"`
	Subject     string         `json:"subject,omitzero"`
	Start       string         `json:"body"`
	Importance  api.Importance `json:"importance"`
	Type        string         `json:"type,omitzero"`
	AckRequired bool           `json:"ack_required,omitzero"`
	Acked       bool           `json:"acknowledged,omitzero"`
	Acks        int            `json:"acks,omitzero"`
	AcksWanted  int            `json:"acks_wanted,omitzero"`
	Attachments []attachment   `json:"attachments,omitzero"`
}

type detail struct {
	HTML       string         `json:"html"`
	Receipts   []receipt      `json:"receipts,omitzero"`
	Recipients []api.Progress `json:"recipients,omitzero"`
}

type receipt struct {
	Agent  string   `json:"agent"`
	Status string   `json:"status"`
	Time   api.Time `json:"ts"`
}

type attachment struct {
	Name string `json:"name"`
	Size int    `json:"size"`
	Path string `json:"path"`
}

func (e *exporter) addMessage(ctx context.Context, r api.MessageRecord) error {
	// Our own notices tell a sender about its recipients, the blind ones too.
	if r.From != nil && r.From.Name == api.Postmaster && r.From.Project == "" {
		e.manifest.Removed.Notices++
		return nil
	}
	clean := e.scrub.text
	if _, ok := e.threads[r.ThreadOf]; !ok {
		e.threads[r.ThreadOf] = len(e.threads)
	}
	h := head{
		ID: r.ID, Time: r.Time, From: clean(r.Label), Unverified: r.From == nil, AuditTo: clean(r.AuditTo), Broadcast: r.Broadcast,
		Project: e.scrub.label(r.Project), Thread: e.threads[r.ThreadOf], ThreadName: clean(r.Thread), Resolved: r.Resolved != 0,
		Subject: clean(r.Subject), Importance: r.Importance, Type: clean(r.Type), AckRequired: r.AckRequired,
	}
	if r.From != nil {
		h.From = clean(r.From.Name)
	}
	if r.FromProject != "" && r.FromProject != r.Project {
		h.FromProject = e.scrub.label(r.FromProject)
	}
	d := e.address(&h, r.Deliveries)

	var body string
	if e.manifest.Preset != Strict {
		body = clean(r.Body)
	} else if r.Body != "" {
		e.manifest.Removed.Bodies++
	}
	h.Start, d.HTML = strings.ToValidUTF8(body[:min(len(body), 160)], ""), web.Markdown(body)
	for _, file := range r.Attachments {
		if err := e.attach(ctx, &h, file.Name); err != nil {
			return err
		}
	}
	e.part.heads, e.part.texts, e.part.details = append(e.part.heads, h), append(e.part.texts, body), append(e.part.details, d)
	e.part.size += len(h.Subject) + len(d.HTML) + 64*len(d.Receipts)
	e.manifest.Messages++
	return nil
}

// address fills in the open recipients, and returns what became of their copies.
func (e *exporter) address(h *head, deliveries []api.DeliveryRecord) (fate detail) {
	for _, d := range deliveries {
		if d.Role == "bcc" {
			continue
		}
		name := e.scrub.text(d.Agent.Name)
		if d.Role == "cc" {
			h.CC = append(h.CC, name)
		} else if !h.Broadcast {
			h.To = append(h.To, name)
		}
		if h.AckRequired {
			h.Acks, h.AcksWanted = h.Acks+min(1, int(d.Acknowledged)), h.AcksWanted+1
			h.Acked = h.Acks == h.AcksWanted
		}
		steps := []receipt{{name, "fetched", d.Fetched}, {name, "read", d.Read}, {name, "acknowledged", d.Acknowledged}}
		if d.Disposition != "" && d.Disposition != api.Accepted {
			steps = append(steps, receipt{name, string(d.Disposition), cmp.Or(d.Disposed, d.Held)})
		}
		progress := api.Progress{Agent: name, Status: "unseen"}
		for _, step := range slices.DeleteFunc(steps, func(step receipt) bool { return step.Time == 0 }) {
			fate.Receipts, progress.Status = append(fate.Receipts, step), step.Status
		}
		fate.Recipients = append(fate.Recipients, progress)
	}
	if !h.Broadcast && h.AuditTo == "" && len(h.To)+len(h.CC) == 0 {
		h.To = []string{"undisclosed recipients"}
	}
	slices.SortStableFunc(fate.Receipts, func(a, b receipt) int { return cmp.Compare(a.Time, b.Time) })
	return fate
}

func (e *exporter) attach(ctx context.Context, h *head, name string) error {
	shown := e.scrub.text(name)
	leaveOut := func(reason string) error {
		e.manifest.Removed.Attachments = append(e.manifest.Removed.Attachments, Omission{h.ID, shown, reason})
		return nil
	}
	if e.manifest.Preset == Strict {
		return leaveOut("the preset is strict")
	}
	file, err := api.GetAttachment.Call(ctx, e.service, api.Caller{}, api.AttachmentRequest{Message: h.ID, Name: name})
	if err != nil {
		return fmt.Errorf("cannot read an attachment of message %d: %w", h.ID, err)
	}
	// A PDF can be all ASCII, and still keeps its text in encoded streams.
	if !utf8.Valid(file.Data) || bytes.IndexByte(file.Data, 0) >= 0 || bytes.HasPrefix(file.Data, []byte("%PDF-")) {
		return leaveOut("it cannot be scrubbed as text")
	}
	data := []byte(e.scrub.text(string(file.Data)))
	// Whatever its sender called it, no browser or host runs a .txt.
	path := "attachments/" + hash(data)[:32] + ".txt"
	h.Attachments = append(h.Attachments, attachment{shown, len(data), path})
	e.manifest.Attachments++
	return e.put(path, data)
}
