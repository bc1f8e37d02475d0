package setup

import (
	"cmp"
	"encoding/json"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/integrations/harness"
	"agentmail/integrations/mcp/core"
)

// printServerEntry prints our MCP entry in the form that most clients read.
func printServerEntry(env *cmdutil.Env, name, toolSet string) error {
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	toolSet = cmp.Or(toolSet, core.SetName)
	if _, err := env.Tools().Named(toolSet); err != nil {
		return err
	}
	exe, err := cmdutil.Executable()
	if err != nil {
		return err
	}
	entry := server{exe, []string{"mcp", "--tools", toolSet}}
	config := map[string]map[string]server{"mcpServers": {cmp.Or(name, harness.ServerName): entry}}
	text, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return err
	}
	return env.Print(config, string(text))
}
