package pi

import (
	_ "embed"
	"path/filepath"

	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

//go:embed extension.js
var extension string

// extensionFile is below pi's folder, where it is loaded with no entry in the settings.
const extensionFile = "extensions/agent-mail.js"

// A server inherits pi's whole environment.
type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Exposure lists our tools to the model, which could otherwise reach them only from a script.
	Exposure string `json:"exposure"`
}

func configFolder(getenv func(string) string) string {
	expanding := func(variable string) string { return local.ExpandHome(getenv(variable)) }
	return harness.Folder(expanding, "PI_CODING_AGENT_DIR", ".pi/agent")
}

// Setup adds no approvals, since pi asks for none.
func (Harness) Setup(in harness.Installation) harness.Setup {
	folder := configFolder(in.Getenv)
	servers := harness.File{Path: filepath.Join(folder, "mcp.json"), Strict: true}
	return harness.Setup{Signs: []string{folder}, Edits: []harness.Edit{
		in.ServerEdit(servers, "mcpServers", server{in.Exe, in.ServerArgs(name), "direct"}),
		in.ScriptEdit(filepath.Join(folder, extensionFile), extension),
	}}
}
