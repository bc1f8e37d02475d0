package slack

import (
	"context"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/api/scrub"
)

// scrubbed returns messages without their secrets, and with no more body than a post can
// show. It reads again any that came cut short, since the cut may have gone through a secret.
func scrubbed(ctx context.Context, s api.Service, scrubber scrub.Scrubber, messages []api.Message) (clean []api.Message, err error) {
	for _, m := range messages {
		if m.NextOffset != 0 {
			list, err := api.ListMessages.Call(ctx, s, api.Caller{}, api.ListMessagesRequest{IDs: []int64{m.ID}})
			if err != nil {
				return nil, err
			}
			if len(list.Messages) == 0 {
				continue // it has just been pruned
			}
			m = list.Messages[0]
		}
		m = scrubber.Message(m)
		if len(m.Body) > sectionLimit {
			m.Body, m.NextOffset = strings.Clone(strings.ToValidUTF8(m.Body[:sectionLimit], "")), sectionLimit
		}
		clean = append(clean, m)
	}
	return clean, nil
}

func scrubbedAgents(scrubber scrub.Scrubber, agents []api.Agent) []api.Agent {
	for i := range agents {
		a := &agents[i]
		scrubber.Each(&a.Name, &a.DisplayName, &a.Task, &a.Project.Key, &a.Project.Label)
	}
	return agents
}

// scrubOverview takes the secrets out of all that the dashboard shows.
func scrubOverview(ctx context.Context, s api.Service, scrubber scrub.Scrubber, o *api.Overview) (err error) {
	o.Agents = scrubbedAgents(scrubber, o.Agents)
	for i := range o.Claims {
		k := &o.Claims[i]
		scrubber.Each(&k.Project.Label, &k.Owner.Name, &k.Type, &k.Key, &k.State)
		for j := range k.Paths {
			scrubber.Each(&k.Paths[j].Path)
		}
	}
	for i := range o.Routes {
		scrubber.Each(&o.Routes[i].From, &o.Routes[i].To)
	}
	o.Needs = o.Needs[:min(len(o.Needs), mostNeeds)]
	for i := range o.Needs {
		need := &o.Needs[i]
		scrubber.Each(&need.Project.Label, &need.Text)
		if need.Preview, err = previewOf(ctx, s, scrubber, *need); err != nil {
			return err
		}
	}
	o.Log, err = scrubbed(ctx, s, scrubber, o.Log[:min(len(o.Log), mostLatest)])
	return err
}

// previewOf makes a need's preview afresh from the whole of what it is the start of.
func previewOf(ctx context.Context, s api.Service, scrubber scrub.Scrubber, need api.Need) (string, error) {
	switch {
	case need.Preview == "":
		return "", nil
	case need.Message != 0:
		list, err := api.ListMessages.Call(ctx, s, api.Caller{}, api.ListMessagesRequest{IDs: []int64{need.Message}})
		if len(list.Messages) == 0 {
			return "", err
		}
		return render.Preview(scrubber.Message(list.Messages[0])), nil
	case need.Kind == api.NeedContact:
		list, err := api.ListContacts.Call(ctx, s, api.Caller{}, api.ProjectRef{Place: api.Place{Project: need.Project.Key}})
		i := slices.IndexFunc(list.Contacts, func(k api.Contact) bool { return k.From.UID == need.PeerUID && k.To.UID == need.AgentUID })
		if i < 0 {
			return "", err
		}
		return scrubber.Text(list.Contacts[i].Reason), nil
	}
	return scrubber.Text(need.Preview), nil
}
