package tool

import (
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// A Set is what one server offers.
type Set struct {
	Name  string
	Tools []Tool
	// Instructions are useful within 250 characters, which is all that some harnesses show.
	Instructions string
	// Rows words the mail that is pushed down a channel, if the set can take that.
	Rows func([]api.Message, api.Time) []string
}

// Offers reports whether the set has a tool of that name.
func (s Set) Offers(name string) bool {
	return slices.ContainsFunc(s.Tools, func(t Tool) bool { return t.Name == name })
}

// NeedsSession reports whether the set has tools that act as the calling session.
func (s Set) NeedsSession() bool {
	return slices.ContainsFunc(s.Tools, func(t Tool) bool { return !t.Sessionless })
}

// Approvable lists the tools that install may approve for the user.
func (s Set) Approvable() (names []string) {
	for _, t := range s.Tools {
		if t.Effect != Destroys {
			names = append(names, t.Name)
		}
	}
	return names
}

// A Catalog is all that servers can offer.
type Catalog struct {
	Sets []Set
	// OnStdio and OverHTTP name the sets of clients that ask for none.
	OnStdio, OverHTTP string
	// Resources are served with every set.
	Resources Resources
}

// Names lists the names of the sets.
func (c Catalog) Names() []string { return render.Each(c.Sets, func(s Set) string { return s.Name }) }

// Named finds a set.
func (c Catalog) Named(name string) (Set, error) {
	if i := slices.Index(c.Names(), name); i >= 0 {
		return c.Sets[i], nil
	}
	return Set{}, api.Errorf(api.InvalidArgument, "there is no tool set %.40q; use one of %s", name, strings.Join(c.Names(), ", "))
}

// Missing is the error for a tool that a server's set does not offer.
func (c Catalog) Missing(name string, served Set) error {
	for _, other := range c.Sets {
		if other.Offers(name) {
			return api.Errorf(api.NotFound, "%s is in the tool set %s, and this server has %s; use a tool that it lists, "+
				"or ask the user to start it with --tools %[2]s (over HTTP, ?tools=%[2]s)", name, other.Name, served.Name)
		}
	}
	return api.Errorf(api.NotFound, "there is no tool %.80q; use one that this server lists", name)
}
