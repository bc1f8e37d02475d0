package team

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// An Agent is an agent's profile, both as it is given and as it is shown.
type Agent struct {
	ID           string         `json:"id" about:"The name that mail is sent to"`
	Name         string         `json:"name" about:"For display"`
	Role         string         `json:"role"`
	Capabilities []string       `json:"capabilities"`
	Policy       *ContactPolicy `json:"contactPolicy"`
	// Status is offline if its session has ended, and otherwise what it declared, or active.
	Status     string    `json:"status"`
	Presence   api.State `json:"presence" is:"result"`
	LastActive api.Time  `json:"lastActive" is:"result"`
	Project    string    `json:"project" is:"result"`
}

// A ContactPolicy says what mail an agent accepts. Whatever is left out, it does.
type ContactPolicy struct {
	Direct      *bool            `json:"acceptsDirectMessages"`
	Broadcasts  *bool            `json:"acceptsBroadcasts"`
	Priority    []api.Importance `json:"priority" about:"Those it accepts"`
	AutoRespond bool             `json:"autoRespond"`
}

func otherImportances(some []api.Importance) []api.Importance {
	rest := slices.DeleteFunc(slices.Clone(api.Importances), func(i api.Importance) bool {
		return slices.ContainsFunc(some, func(j api.Importance) bool { return strings.EqualFold(string(i), string(j)) })
	})
	slices.Reverse(rest)
	return rest
}

func (p *ContactPolicy) preferences() (*api.Preferences, error) {
	if p == nil {
		return nil, nil
	}
	chosen := &api.Preferences{NoDirect: p.Direct != nil && !*p.Direct, NoBroadcasts: p.Broadcasts != nil && !*p.Broadcasts, AutoRespond: p.AutoRespond}
	for _, priority := range p.Priority {
		if api.Importance(strings.ToLower(string(priority))).Rank() < 0 {
			return nil, api.Errorf(api.InvalidArgument, "%.40q is not a priority; use low, normal, high or urgent", priority)
		}
		chosen.NoImportances = otherImportances(p.Priority)
	}
	return chosen, nil
}

func agentOf(a api.Agent) Agent {
	status := cmp.Or(a.Status, string(api.Active))
	if !a.Presence.Here() {
		status = string(a.Presence.State)
	}
	p := a.Preferences
	return Agent{
		ID: a.Name, Name: a.DisplayName, Role: a.Role, Capabilities: append([]string{}, a.Capabilities...),
		Policy: &ContactPolicy{new(!p.NoDirect), new(!p.NoBroadcasts), otherImportances(p.NoImportances), p.AutoRespond},
		Status: status, Presence: a.Presence.State, LastActive: a.Presence.Since, Project: a.Project.Key,
	}
}

// RegisterArgs are those of registerAgent.
type RegisterArgs struct {
	Agent   Agent  `json:"agent" is:"required"`
	Project string `json:"project" about:"Default: yours"`
}

// Register is registerAgent.
func (c Client) Register(ctx context.Context, a RegisterArgs) (Agent, error) {
	preferences, errPolicy := a.Agent.Policy.preferences()
	site, errSite := c.Site(ctx, a.Project)
	if err := cmp.Or(errPolicy, errSite); err != nil {
		return Agent{}, err
	}
	c.Caller.Place = site.Place
	if site.Place.Project == "" {
		return Agent{}, api.Errorf(api.InvalidArgument, "over HTTP the project is unknown; give project, or add &project=PATH to the server's URL")
	}
	agent, err := ask(ctx, c, api.Register, api.RegisterRequest{
		Project: site.Ref(), Name: a.Agent.ID, Nickname: a.Agent.Name, Role: a.Agent.Role, Capabilities: a.Agent.Capabilities,
		Status: a.Agent.Status, Preferences: preferences,
	})
	return agentOf(agent), err
}

// AgentArgs are those of getAgent.
type AgentArgs struct {
	ID string `json:"id" is:"required"`
}

// ListArgs are those of listAgents.
type ListArgs struct {
	Role       string `json:"role"`
	Capability string `json:"capability"`
	Status     string `json:"status"`
}

// GetAgent is getAgent.
func (c Client) GetAgent(ctx context.Context, a AgentArgs) (Agent, error) {
	list, err := ask(ctx, c, api.ListAgents, api.ListAgentsRequest{Name: a.ID})
	if err != nil {
		return Agent{}, err
	}
	return agentOf(list.Agents[0]), nil
}

// Agents is the result of listAgents.
type Agents struct {
	Agents []Agent `json:"agents"`
}

// ListAgents is listAgents.
func (c Client) ListAgents(ctx context.Context, a ListArgs) (Agents, error) {
	filter := api.AgentFilter{Role: a.Role, Status: a.Status}
	if a.Capability != "" {
		filter.Capabilities = []string{a.Capability}
	}
	list, err := ask(ctx, c, api.ListAgents, api.ListAgentsRequest{AgentFilter: filter})
	return Agents{render.Each(list.Agents, agentOf)}, err
}
