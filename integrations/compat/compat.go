// Package compat is the wall behind which the three replaced tools' ways of speaking
// live: the session bus's, MCP Agent Mail's and the team workflows'. Only the wiring
// in cmd may import it or the packages below it, and they may import any other.
package compat

import (
	"slices"

	"agentmail/daemon/web"
	"agentmail/integrations/compat/bus"
	"agentmail/integrations/compat/mailbox"
	"agentmail/integrations/compat/team"
	"agentmail/integrations/mcp/core"
	"agentmail/integrations/mcp/tool"
)

// Catalog is our own tools with theirs.
func Catalog(machine mailbox.Machine) tool.Catalog {
	session, theirs := bus.Tools(), mailbox.Tools(machine)
	all := tool.Set{Name: "all", Tools: slices.Concat(session.Tools, theirs.Tools), Instructions: session.Instructions, Rows: session.Rows}
	return tool.Catalog{
		Sets:    []tool.Set{core.Set(), session, theirs, team.Tools(), all},
		OnStdio: session.Name, OverHTTP: theirs.Name, Resources: machine,
	}
}

// Routes are their HTTP routes.
func Routes() []web.Route { return slices.Concat(bus.Routes(), mailbox.Routes()) }
