package bus

import (
	"cmp"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/web"
)

// An id is a message's id, as a string or a number.
type id string

func (n *id) UnmarshalJSON(data []byte) error {
	*n = id(gjson.ParseBytes(data).String())
	return nil
}

// resolve returns zero if no id was given.
func (n id) resolve(r *web.Request) (int64, error) {
	if n == "" {
		return 0, nil
	}
	return api.OfMessage.ID(r.Context(), r.Service, string(n))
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
		Thread: n.ThreadID, IdempotencyKey: n.IdempotencyKey, AttemptKey: n.AttemptKey,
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

func postNotify(w http.ResponseWriter, r *web.Request) error {
	var n notification
	if err := r.Decode(&n); err != nil {
		return err
	}
	req, err := n.sendRequest(r.Now)
	if err != nil {
		return err
	}
	if req.ReplyTo, err = n.ReplyTo.resolve(r); err != nil {
		return r.Discreet(err)
	}
	req.Project, req.KeepRefused = r.Project(n.Project), true
	sent, err := api.Send.Call(r.Context(), r.Service, r.Caller(), req)
	if err != nil {
		return r.Discreet(err)
	}
	answer := notified{OK: true, Status: "spooled", ID: sent.ID, Path: r.Database}
	if sent.Duplicate != "" {
		answer = notified{Status: "duplicate", ID: sent.ID, Reason: sent.Duplicate}
	}
	if r.Trusted {
		answer.Recipients = sent.Recipients
	}
	return web.WriteJSON(w, http.StatusOK, answer)
}
