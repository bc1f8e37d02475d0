package bus

import (
	"cmp"
	"net/http"
	"slices"

	"agentmail/daemon/api"
	"agentmail/daemon/web"
)

// Routes are the session bus's.
func Routes() []web.Route {
	withToken := func(pattern string, serve func(http.ResponseWriter, *web.Request) error) web.Route {
		return web.Route{Pattern: pattern, Access: web.TokenHolders, Limit: web.SmallBody, Serve: serve}
	}
	return []web.Route{
		{Pattern: "POST /notify", Access: web.LocalSenders, Limit: web.MailBody, Serve: postNotify},
		withToken("GET /inbox", getInbox),
		withToken("GET /receipts", getReceipts),
		withToken("GET /registry", getRegistry),
		withToken("POST /read", postRead),
		withToken("GET /api/v1/state", getState),
		withToken("GET /api/state", getState),
	}
}

func requiredProject(r *web.Request, name string) (api.ProjectRef, error) {
	if name == "" {
		return api.ProjectRef{}, api.Errorf(api.InvalidArgument, "project is required; give its path or name")
	}
	return r.Project(name), nil
}

func getInbox(w http.ResponseWriter, r *web.Request) error {
	project, errProject := requiredProject(r, r.URL.Query().Get("project"))
	limit, errLimit := r.Number("limit", 20)
	if err := cmp.Or(errProject, errLimit); err != nil {
		return err
	}
	unread := slices.Contains([]string{"1", "true", "yes"}, r.URL.Query().Get("unread"))
	inbox, err := api.Peek.Call(r.Context(), r.Service, r.Caller(), api.InboxRequest{Project: project, WholeProject: true, Unread: unread, Limit: limit})
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, MessageRecords(inbox.Messages))
}

func getReceipts(w http.ResponseWriter, r *web.Request) error {
	var req api.ReceiptsRequest
	var errProject, errLimit, errID error
	req.Project, errProject = requiredProject(r, r.URL.Query().Get("project"))
	req.Limit, errLimit = r.Number("limit", 1000)
	req.ID, errID = id(r.URL.Query().Get("message")).resolve(r)
	if err := cmp.Or(errProject, errLimit, errID); err != nil {
		return err
	}
	project, err := api.FindProject.Call(r.Context(), r.Service, r.Caller(), req.Project)
	if err != nil {
		return err
	}
	list, err := api.Receipts.Call(r.Context(), r.Service, r.Caller(), req)
	if err != nil {
		return err
	}
	if list.Outbound != "" {
		list.Receipts = nil // receipts belong to the recipient's project
	}
	return web.WriteJSON(w, http.StatusOK, ReceiptRecords(project.Key, list.Receipts))
}

func getRegistry(w http.ResponseWriter, r *web.Request) error {
	list, err := api.ListAgents.Call(r.Context(), r.Service, r.Caller(), api.ListAgentsRequest{AllProjects: true})
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, Registrations(list.Agents))
}

func postRead(w http.ResponseWriter, r *web.Request) error {
	var body struct {
		Project string `json:"project"`
		IDs     []id   `json:"ids"`
		All     bool   `json:"all"`
	}
	if err := r.Decode(&body); err != nil {
		return err
	}
	project, err := requiredProject(r, body.Project)
	if err != nil {
		return err
	}
	req := api.MarkRequest{Project: project, WholeProject: true, All: body.All}
	for _, n := range body.IDs {
		message, err := n.resolve(r)
		if err != nil {
			return err
		}
		req.IDs = append(req.IDs, message)
	}
	marked, err := api.MarkRead.Call(r.Context(), r.Service, r.Caller(), req)
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		OK     bool `json:"ok"`
		Marked int  `json:"marked"`
	}{true, marked.Read})
}

func getState(w http.ResponseWriter, r *web.Request) error {
	// With no token, the session bus shows every project only once its dashboard is on.
	if !r.Token && !r.DashboardOn {
		return api.Errorf(api.NotFound, "the state is served with the token, or else once the dashboard is on; see 'agent-mail token'")
	}
	req := api.OverviewRequest{Project: r.Project(r.URL.Query().Get("project")), WholeBodies: true}
	overview, err := api.GetOverview.Call(r.Context(), r.Service, r.Caller(), req)
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, StateOf(overview))
}
