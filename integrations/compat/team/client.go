// Package team is the way of speaking of the team workflows: nested arguments
// in camelCase, ids as strings, and paths that start at the project's root. It
// translates onto daemon/api, and may import that, the package mailbox and integrations/mcp/tool.
package team

import (
	"cmp"
	"context"
	"slices"

	"agentmail/daemon/api"
	"agentmail/integrations/mcp/tool"
)

// A Client serves one caller, who acts as its session unless a call names an agent.
type Client struct{ tool.Client }

func ask[Req, Res any](ctx context.Context, d Client, op api.Op[Req, Res], req Req) (Res, error) {
	return op.Call(ctx, d.Service, d.Caller, req)
}

// By is the argument that names the acting agent.
type By struct {
	Agent string `json:"agentId" about:"Default: you"`
}

// as acts as the named agent, if one is named.
func (d Client) as(agent string) Client {
	d.Caller.As = cmp.Or(agent, d.Caller.As)
	return d
}

// asOneOf is [Client.as] where a session with several identities, if it names
// none, means the first of them that is among some candidates.
func (d Client) asOneOf(ctx context.Context, named string, candidates []string) Client {
	if named != "" {
		return d.as(named)
	}
	me, _ := ask(ctx, d, api.WhoAmI, api.None{}) // the call that follows reports a failure
	if i := slices.IndexFunc(me.Also, func(name string) bool { return slices.Contains(candidates, name) }); i >= 0 && !slices.Contains(candidates, me.Name) {
		return d.as(me.Also[i])
	}
	return d
}

// Pong is the answer of a store that can be written.
type Pong struct {
	Status string `json:"status"`
}

// Ping is ping.
func (d Client) Ping(ctx context.Context, _ api.None) (Pong, error) {
	_, err := api.CheckStore.Call(ctx, d.Service, api.Caller{}, api.None{})
	return Pong{"ok"}, err
}
