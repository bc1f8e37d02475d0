package mailbox

import (
	"fmt"
	"net/http"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/web"
)

// Routes are MCP Agent Mail's, apart from the tools' own.
func Routes() []web.Route {
	return []web.Route{
		{Pattern: "GET /api/inbox-reminder", Access: web.LocalSenders, Limit: web.SmallBody, Serve: getReminder},
		web.PageAt("/mail"), web.PageAt("/mail/"),
	}
}

// getReminder answers a hook whose output reaches a model, so it holds only counts.
func getReminder(w http.ResponseWriter, r *web.Request) error {
	ctx, query, caller := r.Context(), r.URL.Query(), r.Caller()
	var waiting api.Waiting
	var err error
	if name := query.Get("project"); name != "" {
		var project api.Project
		project, err = api.FindProject.Call(ctx, r.Service, caller, r.Project(name))
		caller.Place.Project = project.Key
	}
	caller.As = query.Get("agent")
	if err == nil {
		waiting, err = api.CountWaiting.Call(ctx, r.Service, caller, api.None{})
	}
	// A hook runs before its agent has registered, too.
	if err != nil && !api.Is(err, api.AgentNotRegistered) && !api.Is(err, api.ProjectNotFound) {
		return r.Discreet(err)
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if waiting.Count > 0 {
		fmt.Fprintf(w, "agent-mail: %s, %d urgent, %d high. Fetch your inbox to read them.\n", render.Count(waiting.Count, "unread message"),
			waiting.Urgent, waiting.High)
	}
	return nil
}
