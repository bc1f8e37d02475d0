package tool

import (
	"context"
	"path/filepath"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/resolve"
)

// A Client is whoever calls a tool, or runs a command that is spelled like one.
type Client struct {
	Service api.Service
	// Caller is the evidence that the call came with, before it names an agent.
	Caller api.Caller
	// Here is where the client works. Over HTTP that is unknown, and Here is zero.
	Here resolve.Site
}

// Ask runs an operation for the client.
func Ask[Req, Res any](ctx context.Context, c Client, op api.Op[Req, Res], req Req) (Res, error) {
	return op.Call(ctx, c.Service, c.Caller, req)
}

// Directory resolves a name that is the path of one of this machine's directories.
func (c Client) Directory(name string) (resolve.Site, bool) {
	relative := !filepath.IsAbs(name) && !strings.HasPrefix(name, "~")
	if c.Caller.Remote || (relative && c.Here.Dir == "") {
		return resolve.Site{}, false
	}
	if relative {
		name = filepath.Join(c.Here.Dir, name)
	}
	dir, errDir := local.Canonical(name)
	place, err := local.Describe(dir)
	return resolve.Site{Place: api.Place(place), Dir: dir}, errDir == nil && err == nil
}

// Ref turns a project's path or name into a reference.
func (c Client) Ref(name string) api.ProjectRef {
	if name == "" {
		return api.ProjectRef{}
	}
	if name == "." && c.Here.Dir != "" {
		return c.Here.Ref()
	}
	if site, ok := c.Directory(name); ok {
		return site.Ref()
	}
	return api.ProjectRef{Name: name}
}

// Site finds a project, and where its paths start.
func (c Client) Site(ctx context.Context, key string) (resolve.Site, error) {
	key = strings.TrimSpace(key)
	if key == "" {
		return c.Here, nil
	}
	// A slug or a base name is not taken for a directory that happens to be called that.
	if site, ok := c.Directory(key); ok && strings.ContainsAny(key[:1], "/~.") {
		return c.Here.Meaning(site), nil
	}
	found, err := api.FindProject.Call(ctx, c.Service, api.Caller{}, api.ProjectRef{Name: key, Exact: true})
	if site, ok := c.Directory(key); api.Is(err, api.ProjectNotFound) && ok {
		return site, nil
	}
	if err != nil {
		return resolve.Site{}, err
	}
	if found.Key == c.Here.Place.Project {
		root := c.Here
		root.Dir = root.Place.Checkout
		return root, nil
	}
	if site, ok := c.Directory(found.Key); ok && site.Place.Project == found.Key {
		return site, nil
	}
	return resolve.Site{Place: api.Place{Project: found.Key, Checkout: found.Key}, Dir: found.Key, Opaque: true}, nil
}
