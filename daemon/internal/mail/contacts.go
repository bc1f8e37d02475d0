package mail

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/internal/roster"
	"agentmail/daemon/internal/store"
)

// usualContactTTL is how long an answer holds, unless someone chose.
const usualContactTTL = 7 * 24 * time.Hour

// A contact is a row of the contacts table.
type contact struct {
	api.Contact
	from, to int64
	ttl      time.Duration
}

// unlapsed is a condition on a contact at the time ?1.
const unlapsed = "(expires_at = 0 OR expires_at > ?1)"

func (k *contact) fields() []any {
	return []any{&k.from, &k.to, &k.Status, &k.Reason, &k.ttl, &k.Created, &k.Updated, &k.Expires}
}

func loadContacts(c *roster.Call, rest string, args ...any) []*contact {
	return store.All(c.Tx, func(row store.Row) *contact {
		var k contact
		row.Scan(k.fields()...)
		return &k
	}, "SELECT from_id, to_id, status, reason, ttl, created_at, updated_at, expires_at FROM contacts "+rest, args...)
}

// contactBetween returns one agent's request to another, or nil if there is none or its answer has lapsed.
func contactBetween(c *roster.Call, from, to int64) *contact {
	return cmp.Or(loadContacts(c, "WHERE "+unlapsed+" AND from_id = ?2 AND to_id = ?3", c.Now, from, to)...)
}

func (k *contact) is(status string) bool { return k != nil && k.Status == status }

func (k *contact) save(c *roster.Call) {
	k.Updated = c.Now
	c.Exec("REPLACE INTO contacts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", k.fields()...)
	c.Emit(api.ContactChanged, c.Agent(k.to).About())
}

func (k *contact) describe(c *roster.Call) api.Contact {
	d := k.Contact
	d.From, d.To, d.Held = c.Agent(k.from).Party(), c.Agent(k.to).Party(), len(heldFrom(c, k.from, k.to))
	return d
}

// askContact records a request, and tells the agent that is asked.
func askContact(c *roster.Call, from, to *roster.Agent, reason string, ttl time.Duration) *contact {
	k := &contact{from: from.ID, to: to.ID, ttl: ttl}
	k.Status, k.Reason, k.Created = api.ContactPending, reason, c.Now
	k.save(c)
	text := fmt.Sprintf("%q, of the project %q, asks to be your contact; any mail that needs that waits for your answer. "+
		"Answer with respond_contact, or run: agent-mail contacts accept|deny %s", from.Name, from.Project.Key, strings.ReplaceAll(from.Name, " ", ""))
	if reason != "" {
		text += fmt.Sprintf("\nIts reason: %q", reason)
	}
	Notify(c, to, to.Project, text, true)
	return k
}

// peer finds the other party to a contact.
func peer(c *roster.Call, me *roster.Agent, ref api.ProjectRef, name string, ttl time.Duration) (*roster.Agent, error) {
	near, err := c.Near(ref)
	if ref == (api.ProjectRef{}) {
		near, err = me.Project, nil
	}
	if err != nil {
		return nil, err
	}
	switch other, err := c.Find(near, name); {
	case err != nil:
		return nil, err
	case ttl < 0:
		return nil, api.Errorf(api.InvalidArgument, "the time to live cannot be negative")
	case other.ID == me.ID || other.ID == roster.OverseerID:
		return nil, api.Errorf(api.InvalidArgument,
			"%s and %s can always write to each other; name another agent, with its project if it shares a name", me.Name, other.Name)
	case ref != (api.ProjectRef{}) && other.Project.ID != near.ID:
		return nil, api.Errorf(api.AgentNotRegistered, "no agent named %q in %s; it is in %s", name, near.Key, other.Project.Key)
	default:
		return other, nil
	}
}

// RequestContact implements [api.RequestContact].
func RequestContact(c *roster.Call, req api.ContactRequest) (api.Contact, error) {
	actor, err := c.NeedAgent()
	if err = cmp.Or(err, api.CheckLine("the reason", req.Reason, api.MaxNote)); err != nil {
		return api.Contact{}, err
	}
	me := actor.Agent
	other, err := peer(c, me, req.Project, req.To, req.TTL)
	if err != nil {
		return api.Contact{}, err
	}
	k, theirs := contactBetween(c, me.ID, other.ID), contactBetween(c, other.ID, me.ID)
	switch {
	case other.IsMirror():
		return api.Contact{}, api.Errorf(api.InvalidArgument,
			"%s is on another machine; just write to it, and it is asked if its policy needs that", other.Name)
	case other.Contact == api.BlockAll:
		return api.Contact{}, api.Errorf(api.ContactBlocked, "%s takes no contacts, since its policy is block_all; write to Overseer if it matters", other.Name)
	case k.is(api.ContactDenied):
		return api.Contact{}, api.Errorf(api.ContactBlocked,
			"%s has denied you contact; ask again in %s, or write to Overseer", other.Name, render.Age(k.Expires.Sub(c.Now)))
	case k == nil && theirs.is(api.ContactApproved):
		k = theirs
		k.from, k.to = me.ID, other.ID // the same approval, as the caller sees it
	case k == nil:
		k = askContact(c, me, other, req.Reason, req.TTL)
	case k.is(api.ContactPending): // it has been told once
		k.Reason, k.ttl = cmp.Or(req.Reason, k.Reason), cmp.Or(req.TTL, k.ttl)
		k.save(c)
	}
	return k.describe(c), nil
}

// answering returns the agent that an answer is given for.
func answering(c *roster.Call, name string) (*roster.Agent, error) {
	actor, err := c.Actor()
	if err != nil {
		return nil, err
	}
	if name == "" {
		_, err := c.NeedAgent()
		return actor.Agent, err
	}
	a, err := c.FindHere(c.ProjectAt(c.Caller.Place), name)
	if err == nil && (a.ID == roster.OverseerID || (!actor.Person && !actor.Is(a.ID))) {
		err = api.Errorf(api.Forbidden, "only the person can answer for another agent; name the agent that was asked")
	}
	return a, err
}

// AnswerContact implements [api.AnswerContact].
func AnswerContact(c *roster.Call, req api.ContactAnswer) (api.Contact, error) {
	me, err := answering(c, req.For)
	if err != nil {
		return api.Contact{}, err
	}
	if req.Project == (api.ProjectRef{}) {
		// One that has asked is meant, even if a namesake is nearer.
		for _, k := range loadContacts(c, "WHERE to_id = ? AND status = 'pending' ORDER BY created_at", me.ID) {
			if asker := c.Agent(k.from); roster.Fold(asker.Name) == roster.Fold(req.From) || roster.Fold(asker.Stamp().Name) == roster.Fold(req.From) {
				req.From = asker.UID
			}
		}
	}
	other, err := peer(c, me, req.Project, req.From, req.TTL)
	if err != nil {
		return api.Contact{}, err
	}
	k := cmp.Or(contactBetween(c, other.ID, me.ID), &contact{Contact: api.Contact{Created: c.Now}, from: other.ID, to: me.ID})
	wasAsked := k.is(api.ContactPending)
	k.Status, k.ttl = api.ContactDenied, cmp.Or(req.TTL, k.ttl, usualContactTTL)
	k.Expires = c.Now.Add(k.ttl)
	if req.Accept {
		k.Status = api.ContactApproved
	}
	k.save(c)
	readmit(c, me)
	readmit(c, other)
	if wasAsked && !other.IsMirror() { // one on another machine learns from its receipts
		Notify(c, other, other.Project, fmt.Sprintf("%q has %s your request for contact.", me.Name, k.Status), false)
	}
	return k.describe(c), nil
}

// ListContacts implements [api.ListContacts].
func ListContacts(c *roster.Call, ref api.ProjectRef) (api.ContactList, error) {
	list := api.ContactList{Contacts: []api.Contact{}, Now: c.Now}
	box, err := openMailbox(c, ref, false)
	if err != nil {
		return list, err
	}
	agents := box.actor.IDs
	if box.whole {
		agents = store.Column[int64](c.Tx, "SELECT id FROM agents WHERE project_id = ?", box.project.ID)
	}
	for _, k := range loadContacts(c, "WHERE "+unlapsed+` AND (from_id IN (SELECT value FROM json_each(?2)) OR to_id IN (SELECT value FROM json_each(?2)))
		ORDER BY created_at`, c.Now, store.List(agents)) {
		list.Contacts = append(list.Contacts, k.describe(c))
	}
	return list, nil
}
