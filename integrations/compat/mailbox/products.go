package mailbox

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/integrations/mcp/tool"
)

// ProductInbox gathers the mail of the agents that have one name in a product's
// projects, newest first. Like any listing for the user, it records nothing.
func (c Client) ProductInbox(ctx context.Context, product string, a InboxArgs) (Page, error) {
	everyone, err := api.ListAgents.Call(ctx, c.Service, api.Caller{}, api.ListAgentsRequest{Project: api.ProjectRef{Product: product}, Offline: true})
	if err != nil {
		return Page{}, err
	}
	fold := strings.NewReplacer(" ", "", "-", "", "_", "", ".", "").Replace
	limit, all, more, found := *cmp.Or(a.Limit, new(tool.DefaultLimit)), []api.Message{}, false, false
	for _, agent := range everyone.Agents {
		if !strings.EqualFold(fold(agent.Name), fold(a.Agent)) && !strings.EqualFold(agent.FullName, a.Agent) {
			continue
		}
		inbox, err := api.Peek.Call(ctx, c.Service, api.Caller{Via: c.Caller.Via, As: agent.UID}, api.InboxRequest{Filter: a.filter(), Limit: limit})
		if err != nil {
			return Page{}, err
		}
		all, more, found = append(all, inbox.Messages...), more || inbox.More, true
	}
	if !found {
		return Page{}, api.Errorf(api.AgentNotRegistered, "no agent named %q in the projects of %s; 'agent-mail products status' shows them", a.Agent, product)
	}
	all = inOrder(all)
	slices.Reverse(all)
	if limit > 0 && len(all) > limit {
		all, more = all[:limit], true
	}
	return pageOf(all, more, a.Bodies != nil && *a.Bodies), nil
}

// SummarizeProduct summarizes the threads that have one name in a product's projects, as one.
func (c Client) SummarizeProduct(ctx context.Context, product string, a SummaryArgs) (Summarized, error) {
	found, err := api.ListProducts.Call(ctx, c.Service, api.Caller{}, product)
	if err != nil {
		return Summarized{}, err
	}
	whole := api.Thread{ID: a.Thread}
	for _, project := range found[0].Projects {
		ref := api.ProjectRef{Place: api.Place{Project: project.Key}}
		thread, err := api.GetThread.Call(ctx, c.Service, c.Caller, api.ThreadRequest{Project: ref, Thread: a.Thread, Limit: summarized})
		if err != nil && !api.Is(err, api.NotFound) {
			return Summarized{}, err
		}
		// A name that only one thread has is found from anywhere, and so may be another product's.
		if slices.ContainsFunc(thread.Messages, func(m api.Message) bool { return m.Project == project.Key || m.FromProject == project.Key }) {
			whole.Messages, whole.Participants = append(whole.Messages, thread.Messages...), append(whole.Participants, thread.Participants...)
		}
	}
	if len(whole.Messages) == 0 {
		return Summarized{}, api.Errorf(api.NotFound,
			"no project of %s has a thread %.80q; 'agent-mail thread list --product' shows those that they have", product, a.Thread)
	}
	whole.Messages, whole.Participants = inOrder(whole.Messages), slices.Compact(slices.Sorted(slices.Values(whole.Participants)))
	return c.SummaryOf(ctx, whole, a), nil
}

// inOrder sorts messages oldest first, with each once.
func inOrder(messages []api.Message) []api.Message {
	slices.SortFunc(messages, func(a, b api.Message) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(messages, func(a, b api.Message) bool { return a.ID == b.ID })
}
