package web

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// This file holds the routes that a script on this machine may use with no token.

// An id is a message's id, as a string or a number.
type id int64

func (n *id) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `"`)
	if text == "" || text == "null" {
		return nil
	}
	parsed, err := api.ParseID(text)
	*n = id(parsed)
	return err
}

// A notification is the session bus's request. To, Subject and Importance are our own.
type notification struct {
	Project        string            `json:"project"`
	Message        string            `json:"message"`
	From           string            `json:"from"`
	Meta           map[string]string `json:"meta"`
	ReplyTo        id                `json:"replyTo"`
	ThreadID       string            `json:"threadId"`
	IdempotencyKey string            `json:"idempotencyKey"`
	AttemptKey     string            `json:"attemptKey"`
	TTLSeconds     *float64          `json:"ttlSeconds"`
	ExpiresAt      string            `json:"expiresAt"`
	SlackEcho      *bool             `json:"slackEcho"`
	Delivery       string            `json:"delivery"`
	To             string            `json:"to"`
	Subject        string            `json:"subject"`
	Importance     api.Importance    `json:"importance"`

	given api.Arguments
}

func (n notification) sendRequest(now time.Time) (api.SendRequest, error) {
	req := api.SendRequest{
		From: cmp.Or(n.From, "unknown"), Body: n.Message, Subject: n.Subject, Importance: n.Importance, Meta: n.Meta,
		ReplyTo: int64(n.ReplyTo), Thread: n.ThreadID, IdempotencyKey: n.IdempotencyKey, AttemptKey: n.AttemptKey,
		NoSlack: n.SlackEcho != nil && !*n.SlackEcho,
	}
	if to := cmp.Or(strings.TrimSpace(n.To), strings.TrimSpace(n.Meta["toSession"])); to != "" {
		req.To = []string{to}
	}
	switch {
	case n.Project == "" || n.Message == "":
		return req, api.Errorf(api.InvalidArgument, "project and message are required; give each as a string that is not empty")
	case n.Delivery == "audit":
		req.AuditTo = cmp.Or(n.Meta["nativeRecipient"], "unknown")
	case n.Delivery != "" && n.Delivery != "mail":
		return req, api.Errorf(api.InvalidArgument, "%.40q is no delivery; use mail or audit", n.Delivery)
	}
	switch {
	case n.TTLSeconds != nil:
		req.TTL = new(time.Duration(max(-1, min(*n.TTLSeconds, math.MaxInt32)) * float64(time.Second)))
	case n.ExpiresAt != "":
		at, err := time.Parse(time.RFC3339Nano, n.ExpiresAt)
		if err != nil {
			return req, api.Errorf(api.InvalidArgument, "expiresAt must be a time such as 2030-01-31T12:00:00Z, not %.40q", n.ExpiresAt)
		}
		req.TTL = new(max(0, at.Sub(now)))
	}
	if req.AuditTo != "" { // a record has no audience
		return req, nil
	}
	return req, n.checkAudience()
}

type notified struct {
	OK     bool   `json:"ok,omitzero"`
	Status string `json:"status"`
	ID     int64  `json:"id,string"`
	Path   string `json:"path,omitzero"`
	Reason string `json:"reason,omitzero"`
	// Recipients is only for those who may list the agents anyway.
	Recipients []api.Recipient `json:"recipients,omitzero"`
}

func (s *Server) postNotify(w http.ResponseWriter, r *request) error {
	var n notification
	if err := r.decode(&n); err != nil {
		return err
	}
	req, err := n.sendRequest(s.now())
	if err != nil {
		return err
	}
	req.Project, req.KeepRefused = s.project(r, n.Project), true
	sent, err := api.Send.Call(r.Context(), s.service, r.caller(), req)
	if err != nil {
		return r.discreet(err)
	}
	answer := notified{OK: true, Status: "spooled", ID: sent.ID, Path: s.Paths.Database}
	if sent.Duplicate != "" {
		answer = notified{Status: "duplicate", ID: sent.ID, Reason: sent.Duplicate}
	}
	if r.trusted {
		answer.Recipients = sent.Recipients
	}
	return writeJSON(w, http.StatusOK, answer)
}

// discreet keeps from a stranger the names and paths that an error offers as its way out.
func (r *request) discreet(err error) error {
	code := api.AsError(err).Code
	text, tells := map[api.Code]string{
		api.ProjectNotFound:    "there is no such project; give the full path of an existing directory",
		api.AgentNotRegistered: "there is no such agent; 'agent-mail who' lists them",
		api.AmbiguousName:      "that name fits several; give the project's full path",
		api.StoreUnavailable:   "the store cannot be used; 'agent-mail status' says why",
		api.Internal:           "the request failed; 'agent-mail logs' says why",
	}[code]
	if r.trusted || !tells {
		return err
	}
	return api.Errorf(code, "%s", text)
}

// getReminder answers a hook whose output reaches a model, so it holds only counts.
func (s *Server) getReminder(w http.ResponseWriter, r *request) error {
	ctx, query, caller := r.Context(), r.URL.Query(), r.caller()
	var waiting api.Waiting
	var err error
	if name := query.Get("project"); name != "" {
		var project api.Project
		project, err = api.FindProject.Call(ctx, s.service, caller, s.project(r, name))
		caller.Place.Project = project.Key
	}
	if caller.As = query.Get("agent"); err == nil {
		waiting, err = api.CountWaiting.Call(ctx, s.service, caller, api.None{})
	}
	// A hook runs before its agent has registered, too.
	if err != nil && !api.Is(err, api.AgentNotRegistered) && !api.Is(err, api.ProjectNotFound) {
		return r.discreet(err)
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if waiting.Count > 0 {
		fmt.Fprintf(w, "agent-mail: %s, %d urgent, %d high. Fetch your inbox to read them.\n", render.Count(waiting.Count, "unread message"), waiting.Urgent, waiting.High)
	}
	return nil
}
