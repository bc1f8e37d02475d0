package archive

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A header is a message's front matter: MCP Agent Mail's fields, then ours.
type header struct {
	ID          json.Number    `json:"id"`
	ThreadID    label          `json:"thread_id"`
	Project     string         `json:"project"`
	From        string         `json:"from"`
	To          []string       `json:"to"`
	CC          []string       `json:"cc,omitzero"`
	BCC         []string       `json:"bcc,omitzero"`
	Created     stamp          `json:"created"`
	Importance  api.Importance `json:"importance"`
	AckRequired bool           `json:"ack_required"`
	Subject     string         `json:"subject,omitzero"`
	Attachments []attachment   `json:"attachments,omitzero"`

	// Characters counts the body's, so that a file that was cut short is known.
	Characters int `json:"body_characters,omitzero"`
	// Record is all else that an import needs.
	Record *api.MessageRecord `json:"record,omitzero"`
}

type attachment struct {
	api.Attachment
	// Path is relative to the archive.
	Path string `json:"path"`
}

// UnmarshalJSON also takes a bare path.
func (a *attachment) UnmarshalJSON(data []byte) error {
	type fields attachment
	if json.Unmarshal(data, &a.Path) == nil {
		return nil
	}
	return json.Unmarshal(data, (*fields)(a))
}

// A message is what one file holds.
type message struct {
	api.MessageRecord
	stored []attachment
	// foreign is true of a file with only MCP Agent Mail's fields.
	foreign bool
}

// characters leaves out white space, which editors change.
func characters(text string) (n int) {
	for _, r := range text {
		if !unicode.IsSpace(r) {
			n++
		}
	}
	return n
}

func (m message) sender() string {
	if m.From == nil {
		return m.Label
	}
	return oneWord(m.From.Name)
}

// encode writes the whole message or, for a recipient, a copy with no other's marks or blind copy.
func (m message) encode(recipient *api.AgentRef) []byte {
	// The rest is in the header, the thread's digest and the agents' profiles, where it changes without this file.
	r := m.MessageRecord
	r.ID, r.ThreadID, r.Resolved, r.Subject, r.Body, r.Importance, r.AckRequired, r.Attachments = 0, "", 0, "", "", "", false, nil
	r.Deliveries = nil
	if r.From != nil {
		r.From = &api.AgentRef{UID: r.From.UID, Name: r.From.Name, Project: r.From.Project}
	}
	h := header{
		ID: json.Number(fmt.Sprint(m.ID)), ThreadID: label(m.ThreadID), Project: m.Project, From: m.sender(), To: []string{}, Created: stamp(m.Time),
		Importance: m.Importance, AckRequired: m.AckRequired, Subject: m.Subject, Attachments: m.stored, Characters: characters(m.Body), Record: &r,
	}
	for _, d := range m.Deliveries {
		shown := recipient == nil || *recipient == d.Agent
		d.Agent.Session = ""
		if shown {
			r.Deliveries = append(r.Deliveries, d)
		}
		switch name := oneWord(d.Agent.Name); d.Role {
		case "cc":
			h.CC = append(h.CC, name)
		case "bcc":
			if shown {
				h.BCC = append(h.BCC, name)
			}
		default:
			h.To = append(h.To, name)
		}
	}
	if m.Subject == "" {
		return withFrontMatter(h, m.Body+"\n")
	}
	return withFrontMatter(h, "# "+render.Line(m.Subject)+"\n\n"+m.Body+"\n")
}

func decodeMessage(data []byte) (m message, err error) {
	var h header
	body, err := cutFrontMatter(data, &h)
	if err != nil {
		return m, err
	}
	if h.Record == nil {
		m, err = foreignMessage(h, body)
	} else {
		m, err = ownMessage(h, body)
	}
	m.ID, _ = h.ID.Int64() // it only orders messages of one instant
	m.ThreadID, m.AckRequired, m.stored = string(h.ThreadID), h.AckRequired, h.Attachments
	m.Importance = api.Importance(strings.ToLower(string(h.Importance)))
	return m, err
}

func cutHeading(text string) (heading, rest string) {
	line, rest, _ := strings.Cut(text, "\n")
	if heading, ok := strings.CutPrefix(line, "# "); ok {
		return strings.TrimSpace(heading), strings.TrimPrefix(rest, "\n")
	}
	return "", text
}

func ownMessage(h header, body string) (message, error) {
	m := message{MessageRecord: *h.Record}
	m.Subject = h.Subject
	if m.Subject != "" {
		_, body = cutHeading(body)
	}
	m.Body, m.Files = strings.TrimSuffix(body, "\n"), nil
	if n := characters(m.Body); n < h.Characters {
		return m, fmt.Errorf("it is cut short: its body has %d of %d characters; if that is meant, remove its body_characters", n, h.Characters)
	}
	if m.UID == "" {
		return m, errors.New("its record has no uid")
	}
	return m, nil
}

func foreignMessage(h header, body string) (message, error) {
	m := message{foreign: true, MessageRecord: api.MessageRecord{
		Time: api.Time(h.Created), Project: h.Project, From: &api.AgentRef{Name: h.From, Project: h.Project}, Via: api.ViaMCP,
		Thread: string(h.ThreadID), Subject: h.Subject, Body: strings.Trim(body, "\n"),
	}}
	if h.Project == "" || h.From == "" || h.Created == 0 {
		return m, errors.New(`its front matter lacks "project", "from" or "created"`)
	}
	if heading, rest := cutHeading(m.Body); h.Subject == "" || heading == h.Subject {
		m.Subject, m.Body = heading, rest
	}
	// An id alone would be another message's in an archive from another machine.
	m.UID = fmt.Sprintf("mailbox-%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d", cmp.Or(string(h.ID), m.Subject+m.Body), h.Project, h.From, h.Created)))
	add := func(role string, names []string) {
		for _, name := range names {
			m.Deliveries = append(m.Deliveries, api.DeliveryRecord{Agent: api.AgentRef{Name: name, Project: h.Project}, Role: role})
		}
	}
	add("to", h.To)
	add("cc", h.CC)
	add("bcc", h.BCC)
	m.Broadcast = len(m.Deliveries) == 0
	return m, nil
}
