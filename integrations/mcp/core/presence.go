package core

import (
	"context"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/tool"
)

func listSessionsTool() tool.Tool {
	return tool.Tool{
		Name: "list_sessions", Run: tool.Text(listSessions),
		About: "List the agents with a running session, their directories and presence. Yours is marked (you).",
	}
}

type listArgs struct {
	Project string `json:"project" about:"Path or name; \".\" is yours. Default: all"`
}

func listSessions(ctx context.Context, c tool.Client, a listArgs) (string, error) {
	list, err := tool.Ask(ctx, c, api.ListAgents, api.ListAgentsRequest{Project: c.Ref(a.Project), AllProjects: a.Project == ""})
	return tool.FitLines(render.Lines(list.Agents, "no sessions listening", func(agent api.Agent) string {
		return render.Session(agent, list.Now)
	}), "name a project"), err
}
