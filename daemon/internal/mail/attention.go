package mail

import (
	"cmp"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/internal/roster"
)

// SetAttention implements [api.SetAttention].
func SetAttention(c *roster.Call, req api.AttentionRequest) (api.AgentList, error) {
	list := api.AgentList{Now: c.Now}
	if !slices.Contains([]api.Policy{"", api.Accept, api.Hold, api.Refuse}, req.Inbound) {
		return list, api.Errorf(api.InvalidArgument, "%q is not an inbound policy; use accept, hold or refuse", req.Inbound)
	}
	if !slices.Contains([]api.ContactPolicy{"", api.OpenToAll, api.OpenToColleagues, api.ContactsOnly, api.BlockAll}, req.Contact) {
		return list, api.Errorf(api.InvalidArgument, "%q is not a contact policy; use open, auto, contacts_only or block_all", req.Contact)
	}
	agents, err := selectAgents(c, req)
	if err != nil {
		return list, err
	}
	for _, a := range agents {
		if req.Muted != nil {
			a.Muted = *req.Muted
		}
		if req.Inbound != "" || req.Contact != "" {
			a.Inbound, a.Contact = cmp.Or(req.Inbound, a.Inbound), cmp.Or(req.Contact, a.Contact)
			readmit(c, a)
		}
		c.Update(a)
		followUp(c, a)
		list.Agents = append(list.Agents, c.Describe(a))
	}
	return list, nil
}

func selectAgents(c *roster.Call, req api.AttentionRequest) ([]*roster.Agent, error) {
	if req.Name == "" && req.Project == (api.ProjectRef{}) {
		actor, err := c.NeedAgent()
		if err != nil {
			return nil, err
		}
		var own []*roster.Agent
		for _, id := range actor.IDs {
			own = append(own, c.Agent(id))
		}
		return own, nil
	}
	project, err := c.Near(req.Project)
	if err != nil {
		return nil, err
	}
	if req.Name == "" {
		if online := c.Online(project); len(online) > 0 {
			return online, nil
		}
		return nil, api.Errorf(api.AgentNotRegistered, "no agent is online in %s; 'agent-mail who --all' lists every project's", project.Key)
	}
	a, err := c.FindHere(project, req.Name)
	if err == nil && a.ID == roster.OverseerID {
		err = api.Errorf(api.InvalidArgument, "%s is the person and has no mute or inbound policy; name an agent", api.Overseer)
	}
	return []*roster.Agent{a}, err
}
