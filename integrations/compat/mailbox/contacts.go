package mailbox

import (
	"cmp"
	"context"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A Contact is a request to write to an agent, and its answer.
type Contact struct {
	From        string    `json:"from"`
	FromProject string    `json:"from_project"`
	To          string    `json:"to"`
	ToProject   string    `json:"to_project"`
	Status      string    `json:"status"`
	Reason      string    `json:"reason"`
	Created     api.Time  `json:"created_ts"`
	Updated     api.Time  `json:"updated_ts"`
	Expires     *api.Time `json:"expires_ts"`
	Held        int       `json:"held_messages,omitzero"`
}

func contactOf(c api.Contact) Contact {
	return Contact{
		compact(c.From.Name), c.From.Project.Key, compact(c.To.Name), c.To.Project.Key, c.Status, c.Reason, c.Created, c.Updated, orNull(c.Expires), c.Held,
	}
}

// ContactArgs are those of request_contact.
type ContactArgs struct {
	In
	From      string        `json:"from_agent" is:"required" about:"Your name"`
	To        string        `json:"to_agent" is:"required"`
	ToProject string        `json:"to_project"`
	Reason    string        `json:"reason"`
	TTL       time.Duration `json:"ttl_seconds" about:"Default 7 days"`
}

// AnswerArgs are those of respond_contact.
type AnswerArgs struct {
	In
	To          string        `json:"to_agent" is:"required" about:"Your name"`
	From        string        `json:"from_agent" is:"required" about:"Who asked"`
	Accept      bool          `json:"accept" is:"required"`
	FromProject string        `json:"from_project"`
	TTL         time.Duration `json:"ttl_seconds" about:"Default 7 days"`
}

// between acts as one party to a contact, and finds the other's project if that was given.
func (c Client) between(ctx context.Context, me By, theirs string) (s actor, other api.ProjectRef, err error) {
	if theirs != "" {
		site, err := c.Site(ctx, theirs)
		other = site.Ref()
		if err != nil {
			return s, other, err
		}
	}
	s, err = c.asAgent(ctx, me)
	return s, other, err
}

// RequestContact is request_contact.
func (c Client) RequestContact(ctx context.Context, a ContactArgs) (Contact, error) {
	asked, err := c.request(ctx, a)
	return contactOf(asked), err
}

func (c Client) request(ctx context.Context, a ContactArgs) (api.Contact, error) {
	s, project, err := c.between(ctx, By{a.In, a.From}, a.ToProject)
	if err != nil {
		return api.Contact{}, err
	}
	return ask(s, api.RequestContact, api.ContactRequest{Project: project, To: a.To, Reason: OneLine(a.Reason), TTL: a.TTL})
}

// RespondContact is respond_contact.
func (c Client) RespondContact(ctx context.Context, a AnswerArgs) (Contact, error) {
	s, project, err := c.between(ctx, By{a.In, a.To}, a.FromProject)
	if err != nil {
		return Contact{}, err
	}
	answered, err := ask(s, api.AnswerContact, api.ContactAnswer{Project: project, From: a.From, Accept: a.Accept, TTL: a.TTL})
	return contactOf(answered), err
}

// Contacts are an agent's, whichever side asked.
type Contacts struct {
	Contacts []Contact `json:"contacts"`
}

// ListContacts is list_contacts.
func (c Client) ListContacts(ctx context.Context, by By) (Contacts, error) {
	s, err := c.asAgent(ctx, by)
	if err != nil {
		return Contacts{}, err
	}
	list, err := ask(s, api.ListContacts, s.project())
	return Contacts{render.Each(list.Contacts, contactOf)}, err
}

// PolicyArgs are those of set_contact_policy.
type PolicyArgs struct {
	By
	Policy string `json:"policy" is:"required" enum:"open,auto,contacts_only,block_all"`
}

// A Policy is an agent's contact policy.
type Policy struct {
	Agent  string            `json:"agent"`
	Policy api.ContactPolicy `json:"policy"`
}

// SetContactPolicy is set_contact_policy.
func (c Client) SetContactPolicy(ctx context.Context, a PolicyArgs) (Policy, error) {
	s, err := c.asAgent(ctx, a.By)
	if err != nil {
		return Policy{}, err
	}
	list, err := ask(s, api.SetAttention, api.AttentionRequest{Contact: api.ContactPolicy(strings.ToLower(a.Policy))})
	if err != nil {
		return Policy{}, err
	}
	return Policy{compact(list.Agents[0].Name), list.Agents[0].Contact}, nil
}

// HandshakeArgs are those of macro_contact_handshake.
type HandshakeArgs struct {
	In
	Requester  string        `json:"requester" is:"required" about:"Your name"`
	Target     string        `json:"target" is:"required"`
	ToProject  string        `json:"to_project"`
	Reason     string        `json:"reason"`
	TTL        time.Duration `json:"ttl_seconds"`
	AutoAccept bool          `json:"auto_accept"`
	Subject    string        `json:"welcome_subject"`
	Body       string        `json:"welcome_body"`
}

// A Handshake is each step that was taken.
type Handshake struct {
	Request  Contact  `json:"request"`
	Response *Contact `json:"response"`
	Welcome  *Sent    `json:"welcome_message"`
}

// Handshake is macro_contact_handshake.
func (c Client) Handshake(ctx context.Context, a HandshakeArgs) (Handshake, error) {
	asked, err := c.request(ctx, ContactArgs{In: a.In, From: a.Requester, To: a.Target, ToProject: a.ToProject, Reason: a.Reason, TTL: a.TTL})
	if err != nil {
		return Handshake{}, err
	}
	shake := Handshake{Request: contactOf(asked)}
	switch {
	case a.AutoAccept && asked.Status == api.ContactApproved:
		shake.Response = &shake.Request
	case a.AutoAccept:
		answered, err := c.RespondContact(ctx, AnswerArgs{To: asked.To.UID, From: asked.From.UID, Accept: true})
		shake.Response = &answered
		if err != nil {
			return shake, err
		}
	}
	if cmp.Or(a.Subject, a.Body) == "" {
		return shake, nil
	}
	sent, err := c.Send(ctx, SendArgs{Envelope: Envelope{In: a.In, Sender: a.Requester}, To: []string{asked.To.UID}, Subject: a.Subject, Body: a.Body})
	if err != nil {
		return shake, api.Errorf(api.AsError(err).Code, "the contact is %s, but the welcome was not delivered: %v",
			cmp.Or(shake.Response, &shake.Request).Status, err)
	}
	shake.Welcome = &sent
	return shake, nil
}
