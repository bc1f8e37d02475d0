package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// Files are the copies of uncommitted work. Only Restore touches a checkout.
type Files interface {
	CanRecover(api.Change) bool
	Hunks(api.MergeConflict) []api.ConflictHunk
	DiffOfWork(shares []api.Change) api.Diff
	DiffOfChange(api.Change) api.Diff
	Restore(ctx context.Context, service api.Service, caller api.Caller, wanted func(api.Change) bool) (replaced int, err error)
}

var thePerson = api.Caller{Via: api.ViaDashboard}

// forDashboard serves one of the page's own requests, which is no operation of the engine's.
func forDashboard[Req, Res any](answer func(*Request, Req) (Res, error)) func(http.ResponseWriter, *Request) error {
	return func(w http.ResponseWriter, r *Request) error {
		if !r.DashboardOn {
			return errDashboardOff
		}
		var req Req
		if err := r.Decode(&req); err != nil {
			return err
		}
		result, err := answer(r, req)
		if err != nil {
			return err
		}
		return WriteJSON(w, http.StatusOK, result)
	}
}

type changesView struct {
	api.ChangeList
	Conflicts []api.MergeConflict `json:"conflicts"`
	// Local is true if this browser may see what is in the files.
	Local bool `json:"local"`
}

func (s *Server) viewChanges(r *Request, req api.ChangesRequest) (view changesView, err error) {
	req.Wide, req.Versions = true, true
	if view.ChangeList, err = api.ListChanges.Call(r.Context(), s.service, thePerson, req); err != nil {
		return view, err
	}
	for i, change := range view.Changes {
		view.Changes[i].NoCopy, view.Changes[i].Versions = !s.Files.CanRecover(change), nil
	}
	list, err := api.ListConflicts.Call(r.Context(), s.service, thePerson, api.ConflictsRequest{Project: req.Project, Wide: true})
	view.Conflicts, view.Local = list.Conflicts, r.local
	for i, conflict := range view.Conflicts {
		if r.local {
			view.Conflicts[i].Hunks = s.Files.Hunks(conflict)
		}
	}
	return view, err
}

type diffRequest struct {
	Checkout string       `json:"checkout"`
	Path     api.FileName `json:"path"`
	// ID is one change. Without it, all that is uncommitted in the file is meant.
	ID int64 `json:"id"`
}

func (s *Server) viewDiff(r *Request, req diffRequest) (api.Diff, error) {
	if !r.local {
		return api.Diff{}, api.Errorf(api.LocalOnly, "the contents of files are shown only in a browser on the daemon's own machine")
	}
	list, err := api.ListChanges.Call(r.Context(), s.service, thePerson, api.ChangesRequest{Wide: true, Versions: true, FirstID: req.ID, LastID: req.ID})
	found := slices.DeleteFunc(list.Changes, func(c api.Change) bool {
		return c.Checkout != req.Checkout || c.Path != req.Path || (req.ID == 0 && c.By != "")
	})
	switch {
	case len(found) == 0:
		return api.Diff{Lines: []api.DiffLine{}, Lacking: "This is no longer on record."}, err
	case req.ID == 0:
		return s.Files.DiffOfWork(found), nil
	}
	return s.Files.DiffOfChange(found[0]), nil
}

type recoverRequest struct {
	Checkout string  `json:"checkout"`
	Agent    string  `json:"agent"`
	IDs      []int64 `json:"ids"`
}

// recoverLosses answers with the number of lines that made way.
func (s *Server) recoverLosses(r *Request, req recoverRequest) (int, error) {
	if s.settings.Load().DashboardReadOnly {
		return 0, errReadOnly
	}
	if len(req.IDs) == 0 {
		return 0, nil
	}
	// A page that is closed must not leave the work half done.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 2*answerTime)
	defer cancel()
	replaced, err := s.Files.Restore(ctx, s.service, thePerson, func(loss api.Change) bool {
		return loss.Checkout == req.Checkout && loss.Agent == req.Agent && slices.Contains(req.IDs, loss.ID)
	})
	if err != nil {
		ids := strings.Join(render.Each(req.IDs, func(id int64) string { return fmt.Sprint(id) }), " ")
		return 0, api.Errorf(api.InvalidArgument, "not recovered: %v; at a terminal, run: agent-mail recover %s", err, ids)
	}
	return replaced, nil
}
