package web

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/plaintext"
)

// This file holds the routes that carry other protocols.

func (s *Server) serveTools(w http.ResponseWriter, r *Request) error {
	body, err := r.body()
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	ctx, cancel := untilClosing(r.Context())
	defer cancel()
	return s.Tools.ServeTools(w, r.WithContext(ctx), s.service, r.local)
}

// longestWait leaves a waiter time for its answer.
const longestWait = 30 * time.Second

var errSkew = api.Errorf(api.VersionSkew, "the daemon does not understand this request; run the same version of agent-mail on both machines")

// postCall is the socket's protocol, for our own commands on another machine.
// They count as being from afar even on loopback, which may be a tunnel's end.
func (s *Server) postCall(w http.ResponseWriter, r *Request) error {
	req, err := api.ReadRequest(plaintext.NewReader(r.Body))
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(over.Limit)
	}
	if plaintext.Check(req.Args) != nil {
		return api.Errorf(api.InvalidArgument, "the request's body is not UTF-8; send it in that encoding")
	}
	if _, broken := errors.AsType[net.Error](err); broken || errors.Is(err, io.ErrUnexpectedEOF) {
		return api.Errorf(api.InvalidArgument, "the request was cut short (%v); send it again", err)
	}
	if err != nil {
		return errSkew
	}
	switch op, known := api.Find(req.Op); {
	case !known:
		return errSkew
	case !op.Remote:
		return api.Errorf(api.LocalOnly, "that can be done only on the daemon's own machine; run it there")
	case req.Caller.Via == api.ViaDashboard || req.Caller.Via == api.ViaSlack:
		return api.Errorf(api.Forbidden, "a remote call cannot pass for the dashboard or Slack; send from a terminal to speak as %s", api.Overseer)
	}
	req.Caller, req.Wait = req.Caller.FromAfar(), min(req.Wait, longestWait)
	ctx, cancel := untilClosing(r.Context())
	defer cancel()
	result, err := s.service.Do(ctx, req)
	if ctx.Err() != nil {
		panic(http.ErrAbortHandler) // as on the socket, silence has the client ask again
	}
	if err != nil {
		return err
	}
	return WriteJSON(w, http.StatusOK, api.Response{Result: result})
}
