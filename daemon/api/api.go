// Package api is the vocabulary of agent-mail: its types, operations and error
// codes. It imports nothing of ours.
//
// An operation is declared once, as an [Op], and implemented once, in the
// engine. Commands, MCP tools, hooks and plugins call it through a [Service]:
//
//	sent, err := api.Send.Call(ctx, service, caller, api.SendRequest{…})
//
// Fields are only ever added. Request fields are omitted when zero, so that an
// older daemon can serve every request that uses nothing new.
package api

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// Revision rises when results gain something that callers rely on. A daemon
// turns away requests of a later revision, and the client runs them itself.
const Revision = 2

// MaxRequest has room for a message's attachments in base64.
const MaxRequest = MaxAttachments*MaxAttachment*4/3 + 16<<20

// A Service answers requests: the engine, or a client that reaches one.
type Service interface {
	Do(ctx context.Context, req Request) (json.RawMessage, error)
}

// A Request is one call of an operation, as it crosses the socket.
type Request struct {
	Revision int    `json:"revision"`
	Op       string `json:"op"`
	// ID is set on mutations. Repeating a request with the same ID returns the
	// first result and changes nothing.
	ID     string          `json:"id,omitzero"`
	Caller Caller          `json:"caller,omitzero"`
	Args   json.RawMessage `json:"args"`
	// Wait lets the engine hold the request until its result is [Awaited].
	Wait time.Duration `json:"wait,omitzero"`
	// Contents, if set, are the data of the files in Args, in order.
	Contents [][]byte `json:"-"`
}

// A Response answers a [Request] on the socket.
type Response struct {
	Result json.RawMessage `json:"result,omitzero"`
	Error  *Error          `json:"error,omitzero"`
}

// An Op is an operation with its request and result types.
type Op[Req, Res any] struct {
	Name string
	// Mutation is true if it makes a change that must happen only once. Other
	// operations write bookkeeping at most.
	Mutation bool
	// Every operation may be called on the store's own machine. Remote also opens it to
	// token holders on other machines, and Dashboard to the person in a browser.
	Remote, Dashboard bool
}

// declared has every operation, without its types.
var declared = make([]Op[None, None], 0, 128)

func declare[Req, Res any](op Op[Req, Res]) Op[Req, Res] {
	declared = append(declared, Op[None, None](op))
	return op
}

// Find describes the operation that a request names. One that is unknown is open to nobody.
func Find(name string) (op Op[None, None], known bool) {
	if i := slices.IndexFunc(declared, func(op Op[None, None]) bool { return op.Name == name }); i >= 0 {
		return declared[i], true
	}
	return op, false
}

// None is the request or result of an operation that has none.
type None struct{}

// Call runs the operation once.
func (op Op[Req, Res]) Call(ctx context.Context, s Service, caller Caller, req Req) (Res, error) {
	return op.call(ctx, s, caller, req, 0)
}

func (op Op[Req, Res]) call(ctx context.Context, s Service, caller Caller, req Req, wait time.Duration) (Res, error) {
	var res Res
	contents := detach(&req)
	args, err := json.Marshal(req)
	if err != nil {
		return res, fmt.Errorf("encoding %s: %w", op.Name, err)
	}
	request := Request{Revision: Revision, Op: op.Name, Caller: caller, Args: args, Wait: wait, Contents: contents}
	if op.Mutation {
		// The time comes first, so that the store's index of requests grows at one end.
		request.ID = strconv.FormatInt(time.Now().UnixMilli(), 36) + rand.Text()
	}
	answer, err := s.Do(ctx, request)
	if err != nil {
		return res, err
	}
	if err := json.Unmarshal(answer, &res); err != nil {
		return res, fmt.Errorf("decoding the result of %s: %w", op.Name, err)
	}
	return res, nil
}

// Awaited is a result that may be worth waiting for.
type Awaited interface {
	Ready() bool
}

// pollLength cuts a wait into several requests, so that a waiter moves to a daemon
// that appears and leaves one that hangs. Every idle session has a wait of an
// hour open, and these requests are most of what it costs.
func pollLength(timeout time.Duration) time.Duration {
	return min(max(timeout/30, 20*time.Second), 2*time.Minute)
}

// Await runs the operation and returns as soon as its result is ready, or with
// the last result once timeout has passed.
func Await[Req any, Res Awaited](ctx context.Context, op Op[Req, Res], s Service, caller Caller, req Req, timeout time.Duration) (Res, error) {
	deadline := time.Now().Add(timeout)
	for {
		res, err := op.call(ctx, s, caller, req, max(0, min(time.Until(deadline), pollLength(timeout))))
		if err != nil || res.Ready() || !time.Now().Before(deadline) {
			return res, err
		}
	}
}
