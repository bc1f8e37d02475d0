package web

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"net/http"
	"path"

	"agentmail/daemon/api"
)

//go:embed assets
var assets embed.FS

// Asset returns one of the dashboard's files, which an export draws its mail with too.
func Asset(name string) ([]byte, error) { return assets.ReadFile("assets/" + name) }

var errDashboardOff error = &api.Error{
	Code: api.NotFound, Message: "the dashboard is off; run 'agent-mail dashboard --open', or 'agent-mail config set dashboard true'",
}

var errReadOnly = api.Errorf(api.Forbidden, "the dashboard is read-only; run 'agent-mail config set dashboard_read_only false' to act from it")

func getPage(w http.ResponseWriter, r *Request) error {
	if !r.DashboardOn {
		return writeAsset(w, http.StatusNotFound, "off.html")
	}
	return writeAsset(w, http.StatusOK, "index.html")
}

func (s *Server) getAsset(w http.ResponseWriter, r *Request) error {
	return writeAsset(w, http.StatusOK, r.PathValue("name"))
}

func writeAsset(w http.ResponseWriter, status int, name string) error {
	data, err := Asset(name)
	if err != nil {
		return api.Errorf(api.NotFound, "not found")
	}
	// The system's own table of types is slow to load, and may be wrong about scripts.
	w.Header().Set("Content-Type", map[string]string{
		".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml",
	}[path.Ext(name)]+"; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(data) // there is nobody left to tell of a failure
	return nil
}

func (s *Server) postOperation(w http.ResponseWriter, r *Request) error {
	args, err := r.body()
	if err != nil {
		return err
	}
	readOnly := s.settings.Load().DashboardReadOnly
	req := api.Request{Revision: api.Revision, Op: r.PathValue("op"), Caller: thePerson, Args: args}
	switch op, _ := api.Find(req.Op); {
	case !s.dashboardOn():
		return errDashboardOff
	case req.Op == "about":
		return WriteJSON(w, http.StatusOK, struct {
			Version  string `json:"version"`
			ReadOnly bool   `json:"read_only"`
			Alone    bool   `json:"alone"`
		}{s.Version, readOnly, s.Alone})
	case req.Op == "thread.view":
		req.Op = api.GetThread.Name
		thread, err := s.viewThread(r.Context(), req)
		if err != nil {
			return err
		}
		return WriteJSON(w, http.StatusOK, thread)
	case !op.Dashboard:
		return api.Errorf(api.NotFound, "not found")
	case op.Mutation && readOnly:
		return errReadOnly
	case op.Mutation:
		req.ID = rand.Text()
	}
	result, err := s.service.Do(r.Context(), req)
	if err != nil {
		return err
	}
	return WriteJSON(w, http.StatusOK, result)
}

// A threadView is a thread ready to be shown.
type threadView struct {
	api.Thread
	Messages []messageView `json:"messages"`
}

type messageView struct {
	api.Message
	HTML       string         `json:"html"`
	Receipts   []api.Receipt  `json:"receipts"`
	Recipients []api.Progress `json:"recipients"`
}

func (s *Server) viewThread(ctx context.Context, req api.Request) (view threadView, err error) {
	encoded, err := s.service.Do(ctx, req)
	if err == nil {
		err = json.Unmarshal(encoded, &view.Thread)
	}
	if err != nil {
		return view, err
	}
	for _, m := range view.Thread.Messages {
		list, err := api.Receipts.Call(ctx, s.service, req.Caller, api.ReceiptsRequest{ID: m.ID})
		if err != nil {
			return view, err
		}
		view.Messages = append(view.Messages, messageView{m, Markdown(m.Body), list.Receipts, list.Recipients})
	}
	return view, nil
}
