package roster

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/store"
)

// The rows of the person and of the sender of our own notices, who belong to no project.
const (
	OverseerID   = 1
	PostmasterID = 2
)

// An Agent is a row of the agents table, with its project and session.
type Agent struct {
	ID      int64
	UID     string
	Project Project
	// Owner is the agent whose session registered this one, or zero.
	Owner int64
	// Machine is set on a mirror.
	Machine string
	Name    string
	// Registered is true if someone asked for this identity, rather than its
	// being made for a session.
	Registered     bool
	Title          string
	Role           string
	Capabilities   string
	Task           string
	Nickname       string
	Status         string
	Preferences    api.Preferences
	Program, Model string
	Inbound        api.Policy
	Contact        api.ContactPolicy
	Muted          bool
	Created        api.Time
	Seen           api.Time
	// Session is its own or its owner's, or nil.
	Session *Session

	budget Budget
}

// About is for events that concern the agent.
func (a *Agent) About() store.About { return store.About{Project: a.Project.ID, Agent: a.ID} }

const selectAgent = `
	SELECT a.id, a.uid, coalesce(a.owner_id, 0), a.machine, a.name, a.registered, a.title, a.role, a.capabilities, a.task,
		a.nickname, a.status, a.preferences, a.program, a.model, a.contact, a.inbound, a.muted, a.created_at, a.seen_at, coalesce(a.project_id, 0),
		a.rounds, a.round_message, a.round_at, a.stopped
	FROM agents a `

func scanAgent(row store.Row) *Agent {
	var a Agent
	var preferences []byte
	row.Scan(&a.ID, &a.UID, &a.Owner, &a.Machine, &a.Name, &a.Registered, &a.Title, &a.Role, &a.Capabilities, &a.Task,
		&a.Nickname, &a.Status, &preferences, &a.Program, &a.Model, &a.Contact, &a.Inbound, &a.Muted, &a.Created, &a.Seen, &a.Project.ID,
		&a.budget.Rounds, &a.budget.Through, &a.budget.At, &a.budget.Stopped)
	if len(preferences) > len("{}") {
		_ = json.Unmarshal(preferences, &a.Preferences) // we wrote it
	}
	return &a
}

// agents loads the agents that the rest of a query selects.
func (c *Call) agents(rest string, args ...any) []*Agent {
	found := store.All(c.Tx, scanAgent, selectAgent+rest, args...)
	for _, a := range found {
		a.Project, a.Session = c.ProjectByID(a.Project.ID), c.sessionOf(cmp.Or(a.Owner, a.ID))
	}
	return found
}

// Agent returns the agent with that row id, or nil.
func (c *Call) Agent(id int64) *Agent { return first(c.agents("WHERE a.id = ?", id)) }

func first(agents []*Agent) *Agent {
	if len(agents) == 0 {
		return nil
	}
	return agents[0]
}

// NewUID makes a global id. They sort by time, which keeps their index compact.
func NewUID() string { return uuid.Must(uuid.NewV7()).String() }

// create makes an agent, with a generated name if name is empty.
func (c *Call) create(p Project, name string, inbound api.Policy) *Agent {
	a := &Agent{UID: NewUID(), Project: c.Save(p), Name: name, Contact: api.OpenToAll, Created: c.Now, Seen: c.Now}
	a.Inbound = cmp.Or(inbound, api.Policy(c.Settings.InboundPolicy))
	if name == "" {
		a.Name = c.generateName(a.Project)
	}
	a.ID = c.Insert("INSERT INTO agents (uid, project_id, name, inbound, created_at, seen_at) VALUES (?, ?, ?, ?, ?, ?)",
		a.UID, a.Project.ID, a.Name, a.Inbound, c.Now, c.Now)
	c.addAddress(a, a.Name, currentName)
	c.Emit(api.AgentChanged, a.About())
	c.Keeper.Arrived(c, a)
	return a
}

// Update stores an agent's changed fields.
func (c *Call) Update(a *Agent) {
	preferences, _ := json.Marshal(a.Preferences) // it holds only words and flags
	c.Exec(`UPDATE agents SET owner_id = ?, name = ?, registered = ?, title = ?, role = ?, capabilities = ?, task = ?,
		nickname = ?, status = ?, preferences = ?, program = ?, model = ?, contact = ?, inbound = ?, muted = ? WHERE id = ?`,
		store.OrNull(a.Owner), a.Name, a.Registered, a.Title, a.Role, a.Capabilities, a.Task,
		a.Nickname, a.Status, string(preferences), a.Program, a.Model, a.Contact, a.Inbound, a.Muted, a.ID)
	c.Emit(api.AgentChanged, a.About())
}

// merge makes from a part of into: its mail, session ids and names all lead there.
func (c *Call) merge(from, into *Agent) {
	c.Keeper.Merged(c, from, into)
	c.Exec("UPDATE OR IGNORE subscriptions SET agent_id = ? WHERE agent_id = ?", into.ID, from.ID)
	c.Exec("UPDATE authors SET agent_id = ? WHERE agent_id = ?", into.ID, from.ID)
	c.Exec("UPDATE warnings SET agent_id = ? WHERE agent_id = ?", into.ID, from.ID)
	c.Exec("UPDATE conversations SET agent_id = ? WHERE agent_id = ?", into.ID, from.ID)
	c.Exec("UPDATE agents SET owner_id = nullif(?1, id) WHERE owner_id = ?2", into.ID, from.ID)
	c.Exec("UPDATE OR IGNORE addresses SET agent_id = ?, kind = ? WHERE agent_id = ?", into.ID, formerName, from.ID)
	c.Exec("INSERT OR IGNORE INTO conversations VALUES (?, ?, 1)", from.UID, into.ID)
	c.remove(from)
}

func (c *Call) remove(a *Agent) {
	c.Exec("UPDATE authors SET name = ?, subagent = '' WHERE agent_id = ?", a.Name, a.ID)
	c.Exec("DELETE FROM agents WHERE id = ?", a.ID)
	c.Emit(api.AgentRemoved, a.About())
}

// Party names the agent.
func (a *Agent) Party() api.Party {
	return api.Party{UID: a.UID, Name: a.Name, Project: a.Project.Project}
}

// Describe returns the agent as callers see it.
func (c *Call) Describe(a *Agent) api.Agent {
	presence := c.Presence(a) // first, since it may learn a new title
	d := api.Agent{
		ID: a.ID, UID: a.UID, Name: a.Name, DisplayName: cmp.Or(a.Title, a.Nickname, a.Name), FullName: c.fullName(a),
		Project: a.Project.Project, Machine: a.Machine, Role: a.Role, Task: a.Task, Inbound: a.Inbound, Muted: a.Muted,
		Status: a.Status, Preferences: a.Preferences, Program: a.Program, Model: a.Model, Contact: a.Contact, Presence: presence, Created: a.Created, You: c.Is(a.ID),
	}
	if a.Capabilities != "" {
		d.Capabilities = strings.Split(a.Capabilities, "\n")
	}
	if a.Owner == 0 {
		for _, subagent := range c.Subagents(a) {
			d.Subagents = append(d.Subagents, subagent.Name(a))
		}
	}
	if s := a.Session; s != nil {
		d.Session = &api.SessionInfo{
			ID: s.Conversation, Harness: s.Harness, Client: s.Client, Checkout: s.Checkout,
			PID: s.Host.PID, Started: s.Started, Hooked: s.Hooked, Delivery: c.Delivery(a),
			Stopped: c.Budget(c.Host(a)).Stopped, Channel: s.Channel, NativePeer: s.NativePeer,
		}
	}
	return d
}

// MostMissed is how many wakes a session may miss before we wait for its next prompt.
const MostMissed = 3

// CanWake reports whether the daemon has a way, and leave, to wake a session.
func (c *Call) CanWake(s *Session) bool {
	return s.WakeAddress != "" && !s.Unattended && s.Missed < MostMissed && c.World.Waking && c.Settings.Wake != "off"
}

// Delivery says whether mail reaches the agent while it is idle.
func (c *Call) Delivery(a *Agent) api.Delivery {
	switch s := a.Session; {
	case s == nil || s.Ended != 0:
	case a.IsMirror():
		return api.MaybePush
	case s.Unattended:
	case c.CanWake(s) || s.Channel == api.ChannelAuthorized:
		return api.Push
	case s.Channel == api.ChannelUnknown:
		return api.MaybePush
	}
	return api.Pull
}
