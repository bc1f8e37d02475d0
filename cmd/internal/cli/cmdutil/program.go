package cmdutil

import (
	"iter"
	"log/slog"

	"agentmail/configs"
	"agentmail/daemon/api"
	"agentmail/daemon/web"
	"agentmail/daemon/worktree"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp"
	"agentmail/integrations/mcp/tool"
	"agentmail/integrations/resolve"
)

// A Program is what the wiring hands to every command.
type Program struct {
	Version   string
	Harnesses harness.Table
	// Tools and Routes are what a server offers. They are made only for one.
	Tools  func() tool.Catalog
	Routes func() []web.Route
	// Aliases are other names that install can link to the binary.
	Aliases []string
	// Predecessor reads what the tool that install --migrate replaces has stored.
	Predecessor Importer
}

// An Importer reads one kind of directory.
type Importer struct {
	Format string
	Holds  func(dir string) bool
	Read   func(dir string, skip func(file string, line int, reason string)) iter.Seq2[api.Records, error]
}

// ToolOptions configure an MCP server.
func (p Program) ToolOptions() mcp.Options {
	return mcp.Options{Table: p.Harnesses, Version: p.Version, Catalog: p.Tools()}
}

// WebServer serves the HTTP API and the dashboard.
func (p Program) WebServer(paths configs.Paths, log *slog.Logger) *web.Server {
	tools := mcp.NewHTTPServer(p.ToolOptions())
	return &web.Server{
		Paths: paths, Version: p.Version, Log: log, Resolve: resolve.ProjectRef, Tools: tools, Routes: p.Routes(),
		Files: worktree.Copies(paths.Copies()),
	}
}
