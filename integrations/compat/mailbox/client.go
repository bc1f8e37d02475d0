// Package mailbox is MCP Agent Mail's way of speaking: agents that give their
// name and project in every call, and answers in JSON. It translates onto
// daemon/api, for the tools, routes and commands that are spelled so. It may import
// configs, daemon/api, daemon/local, daemon/web and the contracts in integrations.
package mailbox

import (
	"context"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/integrations/mcp/tool"
	"agentmail/integrations/resolve"
)

// A Client makes one caller's calls.
type Client struct {
	tool.Client
	Machine
}

// A Machine is what the tools need of the machine that they run on.
type Machine struct {
	Settings func() configs.Settings
	// Secrets are our own, which are kept from a model.
	Secrets func() []string
	// SetGuard installs or removes a repository's commit guard.
	SetGuard func(ctx context.Context, repository string, on bool) (Guard, error)
}

// In is the argument that names a project. Empty means the caller's own.
type In struct {
	Project string `json:"project_key" about:"The project's absolute path"`
}

// By are the arguments that name the acting agent. Empty means the calling session.
type By struct {
	In
	Agent string `json:"agent_name" is:"required" about:"Your name"`
}

// An actor is a client in one project, as the engine is told of it.
type actor struct {
	ctx     context.Context
	service api.Service
	caller  api.Caller
	site    resolve.Site
}

func ask[Req, Res any](s actor, op api.Op[Req, Res], req Req) (Res, error) {
	return op.Call(s.ctx, s.service, s.caller, req)
}

func (s actor) project() api.ProjectRef { return s.site.Ref() }

// spelling names a next step as the caller can take it: as a tool, or as a command.
func (s actor) spelling(tool, command string) string {
	if s.caller.Via == api.ViaMCP {
		return tool
	}
	return "'agent-mail " + command + "'"
}

// asSession acts as the calling session, if there is one.
func (c Client) asSession(ctx context.Context, in In) (actor, error) {
	site, err := c.Site(ctx, in.Project)
	if err == nil && site.Place.Project == "" {
		err = api.Errorf(api.InvalidArgument, "project_key is missing; give the project's absolute path")
	}
	s := actor{ctx, c.Service, c.Caller, site}
	s.caller.Place = site.Place
	return s, err
}

// asNobody acts as nobody, and so sees only what every agent may. A session is not
// used for this, since it may own both the sender and a blind copy's recipient.
func (c Client) asNobody(ctx context.Context, in In) (actor, error) {
	s, err := c.asSession(ctx, in)
	s.caller.As, s.caller.Session, s.caller.Shell = "", nil, nil
	return s, err
}

// asAgent acts as the named agent, in the project given or else in its own.
func (c Client) asAgent(ctx context.Context, by By) (actor, error) {
	if by.Agent == "" {
		return c.asSession(ctx, by.In)
	}
	c.Caller.As = by.Agent
	if by.Project == "" {
		s := actor{ctx, c.Service, c.Caller, c.Here}
		s.caller.Session, s.caller.Shell = nil, nil
		me, err := ask(s, api.WhoAmI, api.None{})
		if err != nil {
			return s, err
		}
		by.Project = me.Project.Key
	}
	s, err := c.asSession(ctx, by.In)
	s.caller.AsLocal = true
	return s, err
}

// Identify says whom a call would act as, and where.
func (c Client) Identify(ctx context.Context, by By) (api.Identity, resolve.Site, error) {
	s, err := c.asAgent(ctx, by)
	if err != nil {
		return api.Identity{}, s.site, err
	}
	me, err := ask(s, api.WhoAmI, api.None{})
	return me, s.site, err
}

// Health is the answer of a store that can be written.
type Health struct {
	Status string `json:"status"`
}

// Health is health_check.
func (c Client) Health(ctx context.Context, _ api.None) (Health, error) {
	_, err := api.CheckStore.Call(ctx, c.Service, api.Caller{}, api.None{})
	return Health{"healthy"}, err
}
