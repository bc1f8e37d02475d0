package core

import (
	"context"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/tool"
)

func (m Manner) listSessionsTool() tool.Tool {
	return tool.Tool{
		Name: "list_sessions", Run: tool.Text(m.listSessions),
		About: "List the running agents, of every harness, with what each holds and last changed.",
	}
}

type listArgs struct {
	Project string `json:"project" about:"Path or name; \".\" is yours. Default: all"`
}

func (m Manner) listSessions(ctx context.Context, c tool.Client, a listArgs) (string, error) {
	list, err := tool.Ask(ctx, c, api.ListAgents, api.ListAgentsRequest{Project: c.Ref(a.Project), AllProjects: a.Project == ""})
	elsewhere := func(agent api.Agent) int { return map[bool]int{true: 1}[agent.Project.Key != c.Here.Place.Project] }
	slices.SortStableFunc(list.Agents, func(a, b api.Agent) int { return elsewhere(a) - elsewhere(b) })
	return tool.FitLines(render.Lines(list.Agents, "no sessions listening", func(agent api.Agent) string {
		return m.Session(agent, c.Here.Place, list.Now)
	}), "name a project"), err
}
