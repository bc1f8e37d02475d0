package mailbox

import (
	"cmp"
	"context"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// An Agent is an agent's profile. Its task is its own text.
type Agent struct {
	ID            int64             `json:"id"`
	Name          string            `json:"name"`
	Program       string            `json:"program"`
	Model         string            `json:"model"`
	Task          string            `json:"task_description"`
	Inception     api.Time          `json:"inception_ts"`
	LastActive    api.Time          `json:"last_active_ts"`
	Project       string            `json:"project_key"`
	ContactPolicy api.ContactPolicy `json:"contact_policy"`
	Presence      api.State         `json:"presence"`
}

// AgentOf converts an agent.
func AgentOf(a api.Agent) Agent {
	return Agent{
		a.ID, compact(a.Name), cmp.Or(a.Program, render.Client(a)), a.Model, a.Task, a.Created, a.Presence.Since, a.Project.Key, a.Contact, a.Presence.State,
	}
}

// Acting starts a result that a session's hook looks at; see [harness.ActingAs].
type Acting struct {
	UID string `json:"acting_as,omitzero"`
}

// Registered is an agent that the caller has just taken.
type Registered struct {
	Acting
	Agent
}

// A Profile is what an agent says of itself.
type Profile struct {
	Program string `json:"program" about:"Your harness"`
	Model   string `json:"model"`
	Task    string `json:"task_description"`
}

// RegisterArgs are those of register_agent.
type RegisterArgs struct {
	In
	Profile
	Name string `json:"name" slips:"agent_name"`
}

// IdentityArgs are those of create_agent_identity.
type IdentityArgs struct {
	In
	Profile
	Name string `json:"name_hint"`
}

// Register is register_agent.
func (c Client) Register(ctx context.Context, a RegisterArgs) (Registered, error) {
	return c.register(ctx, a, false)
}

// CreateIdentity is create_agent_identity.
func (c Client) CreateIdentity(ctx context.Context, a IdentityArgs) (Registered, error) {
	return c.register(ctx, RegisterArgs(a), true)
}

func (c Client) register(ctx context.Context, a RegisterArgs, fresh bool) (Registered, error) {
	s, err := c.asSession(ctx, a.In)
	if err != nil {
		return Registered{}, err
	}
	agent, err := ask(s, api.Register, api.RegisterRequest{
		Project: s.project(), Name: a.Name, Fresh: fresh, Program: a.Program, Model: a.Model,
		Task: OneLine(a.Task),
	})
	return Registered{Acting{agent.UID}, AgentOf(agent)}, err
}

// Agents lists a project's agents, those that are offline too.
func (c Client) Agents(ctx context.Context, in In) ([]Agent, error) {
	s, err := c.asNobody(ctx, in)
	if err != nil {
		return []Agent{}, err
	}
	list, err := ask(s, api.ListAgents, api.ListAgentsRequest{Project: s.project(), Offline: true})
	return render.Each(list.Agents, AgentOf), err
}
