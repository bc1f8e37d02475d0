package web

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/plaintext"
)

func tooLarge(limit int64) error {
	return api.Errorf(api.LimitExceeded, "the request is over this route's limit of %d KiB; send less", limit>>10)
}

// body reads the request's JSON, as text.
func (r *Request) body() (json.RawMessage, error) {
	data, err := io.ReadAll(r.Body)
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge(over.Limit)
	}
	if err != nil {
		return nil, api.Errorf(api.InvalidArgument, "the request was cut short (%v); send it again", err)
	}
	text, err := plaintext.Decode(data)
	if err != nil {
		return nil, api.Errorf(api.InvalidArgument, "in the request's body, %v", err)
	}
	return text, nil
}

// Decode reads the body into a struct.
func (r *Request) Decode(into any) error {
	data, err := r.body()
	if err != nil {
		return err
	}
	err = json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return api.Errorf(api.InvalidArgument, "%s cannot be a JSON %s; correct its type", wrong.Field, wrong.Value)
	}
	if _, ours := errors.AsType[*api.Error](err); err != nil && !ours {
		return api.Errorf(api.InvalidArgument, "the body is not the JSON object that this route takes: %v", err)
	}
	return err
}

// Number reads a query parameter that counts something.
func (r *Request) Number(name string, otherwise int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, api.Errorf(api.InvalidArgument, "%s must be a whole number from 0 up, not %.40q", name, text)
	}
	return n, nil
}

// Caller is who the engine is told is calling.
func (r *Request) Caller() api.Caller { return api.Caller{Via: api.ViaHTTP, Stranger: !r.Trusted} }

// Project reads a project's name. Only a caller on this machine can mean one of
// its directories, and only by a full path.
func (r *Request) Project(name string) api.ProjectRef {
	if r.local && (filepath.IsAbs(name) || strings.HasPrefix(name, "~")) {
		return r.resolve(name)
	}
	return api.ProjectRef{Name: name}
}

// WriteJSON answers with a value.
func WriteJSON(w http.ResponseWriter, status int, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(append(encoded, '\n')) // there is nobody left to tell of a failure
	return nil
}

// A failure is an error in JSON. Status and RetryAfter are the session bus's, for a rate limit.
type failure struct {
	Error      string   `json:"error"`
	Code       api.Code `json:"code"`
	Status     string   `json:"status,omitzero"`
	RetryAfter int      `json:"retryAfterSeconds,omitzero"`
	Routes     []string `json:"routes,omitzero"`
}

func writeError(w http.ResponseWriter, err error) {
	known := api.AsError(err)
	body := failure{Error: known.Message, Code: known.Code}
	switch known.Code {
	case api.Unauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="agent-mail"`)
	case api.RateLimited:
		body.Status, body.RetryAfter = "rate_limited", max(1, known.RetryAfterSeconds)
		w.Header().Set("Retry-After", strconv.Itoa(body.RetryAfter))
	}
	_ = WriteJSON(w, statusOf(known.Code), body) // strings always encode
}

func statusOf(code api.Code) int {
	switch code {
	case api.InvalidArgument, api.AmbiguousName, api.VersionSkew:
		return http.StatusBadRequest
	case api.Unauthorized:
		return http.StatusUnauthorized
	case api.Forbidden, api.LocalOnly, api.ContactBlocked:
		return http.StatusForbidden
	case api.NotFound, api.AgentNotRegistered, api.ProjectNotFound:
		return http.StatusNotFound
	case api.NameTaken, api.ClaimConflict:
		return http.StatusConflict
	case api.LimitExceeded:
		return http.StatusRequestEntityTooLarge
	case api.RateLimited:
		return http.StatusTooManyRequests
	case api.StoreUnavailable, api.StoreTooNew, api.LinkDown:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// Discreet keeps from a stranger the names and paths that an error offers as its way out.
func (r *Request) Discreet(err error) error {
	code := api.AsError(err).Code
	text, tells := map[api.Code]string{
		api.ProjectNotFound:    "there is no such project; give the full path of an existing directory",
		api.AgentNotRegistered: "there is no such agent; 'agent-mail who' lists them",
		api.AmbiguousName:      "that name fits several; give the project's full path",
		api.StoreUnavailable:   "the store cannot be used; 'agent-mail status' says why",
		api.Internal:           "the request failed; 'agent-mail logs' says why",
	}[code]
	if r.Trusted || !tells {
		return err
	}
	return api.Errorf(code, "%s", text)
}
