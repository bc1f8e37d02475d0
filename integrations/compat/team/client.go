// Package team is the way of speaking of the team workflows: nested arguments
// in camelCase, ids as strings, and paths that start at the project's root. It
// translates onto daemon/api, and may import that, the package mailbox and integrations/mcp/tool.
package team

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"agentmail/daemon/api"
	"agentmail/integrations/mcp/tool"
)

// A Client serves one caller, who acts as its session unless a call names an agent.
type Client struct {
	tool.Client
	// reservedAs has the agent for whom each [madeBy] was made, if that was named.
	reservedAs *sync.Map
}

// madeBy is a reservation that one connection has made.
type madeBy struct {
	session     string
	reservation int64
}

func (c Client) made(reservation int64) madeBy {
	return madeBy{cmp.Or(c.Caller.Session, &api.Session{}).ID, reservation}
}

func ask[Req, Res any](ctx context.Context, c Client, op api.Op[Req, Res], req Req) (Res, error) {
	return op.Call(ctx, c.Service, c.Caller, req)
}

// By is the argument that names the acting agent.
type By struct {
	Agent string `json:"agentId" about:"Default: you"`
}

// as acts as the named agent, if one is named.
func (c Client) as(agent string) Client {
	c.Caller.As = cmp.Or(agent, c.Caller.As)
	return c
}

// asOneOf is [Client.as] where a session with several identities, if it names
// none, means the first of them that is among some candidates.
func (c Client) asOneOf(ctx context.Context, named string, candidates []string) Client {
	if named != "" {
		return c.as(named)
	}
	me, _ := ask(ctx, c, api.WhoAmI, api.None{}) // the call that follows reports a failure
	if i := slices.IndexFunc(me.Also, func(name string) bool { return slices.Contains(candidates, name) }); i >= 0 && !slices.Contains(candidates, me.Name) {
		return c.as(me.Also[i])
	}
	return c
}

// Pong is the answer of a store that can be written.
type Pong struct {
	Status string `json:"status"`
}

// Ping is ping.
func (c Client) Ping(ctx context.Context, _ api.None) (Pong, error) {
	_, err := api.CheckStore.Call(ctx, c.Service, api.Caller{}, api.None{})
	return Pong{"ok"}, err
}
