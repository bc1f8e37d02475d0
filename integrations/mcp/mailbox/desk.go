// Package mailbox is MCP Agent Mail's way of speaking: agents that give their
// name and project in every call, and answers in JSON. It translates onto
// daemon/api, for both the tools and the commands that are spelled so. It may
// import configs, daemon/api, daemon/local and integrations, and no MCP library.
package mailbox

import (
	"context"
	"path/filepath"
	"strings"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/resolve"
)

// A Desk serves one caller.
type Desk struct {
	Machine
	Service api.Service
	// Caller is the evidence that the call came with, before it names an agent.
	Caller api.Caller
	// Here is where the caller works. Over HTTP that is unknown, and Here is zero.
	Here resolve.Site
}

// A Machine is what a desk needs of the machine that it runs on.
type Machine struct {
	Settings func() configs.Settings
	// Secrets are our own, which are kept from a model.
	Secrets func() []string
	// SetGuard installs or removes a repository's commit guard.
	SetGuard func(ctx context.Context, repository string, on bool) (Guard, error)
}

// In is the argument that names a project. Empty means the caller's own.
type In struct {
	Project string `json:"project_key"`
}

// By are the arguments that name the acting agent. Empty means the calling session.
type By struct {
	In
	Agent string `json:"agent_name"`
}

// directory resolves a name that is the path of one of this machine's directories.
func (d Desk) directory(name string) (resolve.Site, bool) {
	relative := !filepath.IsAbs(name) && !strings.HasPrefix(name, "~")
	if d.Caller.Remote || (relative && d.Here.Dir == "") {
		return resolve.Site{}, false
	}
	if relative {
		name = filepath.Join(d.Here.Dir, name)
	}
	dir, errDir := local.Canonical(name)
	place, err := local.Locate(dir)
	return resolve.Site{Place: api.Place(place), Dir: dir}, errDir == nil && err == nil
}

// Ref turns a project's path or name into a reference.
func (d Desk) Ref(name string) api.ProjectRef {
	if name == "" {
		return api.ProjectRef{}
	}
	if name == "." && d.Here.Dir != "" {
		return d.Here.Ref()
	}
	if site, ok := d.directory(name); ok {
		return site.Ref()
	}
	return api.ProjectRef{Name: name}
}

// Site finds a project, and where its paths start.
func (d Desk) Site(ctx context.Context, key string) (resolve.Site, error) {
	if key = strings.TrimSpace(key); key == "" {
		return d.Here, nil
	}
	// A slug or a base name is not taken for a directory that happens to be called that.
	if site, ok := d.directory(key); ok && strings.ContainsAny(key[:1], "/~.") {
		return d.Here.Meaning(site), nil
	}
	found, err := api.FindProject.Call(ctx, d.Service, api.Caller{}, api.ProjectRef{Name: key, Exact: true})
	if site, ok := d.directory(key); api.Is(err, api.ProjectNotFound) && ok {
		return site, nil
	}
	if err != nil {
		return resolve.Site{}, err
	}
	if found.Key == d.Here.Place.Project {
		root := d.Here
		root.Dir = root.Place.Checkout
		return root, nil
	}
	if site, ok := d.directory(found.Key); ok && site.Place.Project == found.Key {
		return site, nil
	}
	return resolve.Site{Place: api.Place{Project: found.Key, Checkout: found.Key}, Dir: found.Key, Opaque: true}, nil
}

// A seat is a desk in one project, with the caller that the engine is told of.
type seat struct {
	ctx     context.Context
	service api.Service
	caller  api.Caller
	site    resolve.Site
}

func ask[Req, Res any](s seat, op api.Op[Req, Res], req Req) (Res, error) {
	return op.Call(s.ctx, s.service, s.caller, req)
}

func (s seat) project() api.ProjectRef { return s.site.Ref() }

// spelling names a next step as the caller can take it: as a tool, or as a command.
func (s seat) spelling(tool, command string) string {
	if s.caller.Via == api.ViaMCP {
		return tool
	}
	return "'agent-mail " + command + "'"
}

// sit acts as the calling session, if there is one.
func (d Desk) sit(ctx context.Context, in In) (seat, error) {
	site, err := d.Site(ctx, in.Project)
	if err == nil && site.Place.Project == "" {
		err = api.Errorf(api.InvalidArgument, "project_key is missing; give the project's absolute path")
	}
	s := seat{ctx, d.Service, d.Caller, site}
	s.caller.Place = site.Place
	return s, err
}

// look acts as nobody, and so sees only what every agent may. A session is not
// used for this, since it may own both the sender and a blind copy's recipient.
func (d Desk) look(ctx context.Context, in In) (seat, error) {
	s, err := d.sit(ctx, in)
	s.caller.As, s.caller.Session, s.caller.Shell = "", nil, nil
	return s, err
}

// act acts as the named agent, in the project given or else in its own.
func (d Desk) act(ctx context.Context, by By) (seat, error) {
	if by.Agent == "" {
		return d.sit(ctx, by.In)
	}
	d.Caller.As = by.Agent
	if by.Project == "" {
		s := seat{ctx, d.Service, d.Caller, d.Here}
		s.caller.Session, s.caller.Shell = nil, nil
		me, err := ask(s, api.WhoAmI, api.None{})
		if err != nil {
			return s, err
		}
		by.Project = me.Project.Key
	}
	s, err := d.sit(ctx, by.In)
	s.caller.AsLocal = true
	return s, err
}

// Identify says whom a call would act as, and where.
func (d Desk) Identify(ctx context.Context, by By) (api.Identity, resolve.Site, error) {
	s, err := d.act(ctx, by)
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
func (d Desk) Health(ctx context.Context, _ api.None) (Health, error) {
	_, err := api.CheckStore.Call(ctx, d.Service, api.Caller{}, api.None{})
	return Health{"healthy"}, err
}
