package main

import (
	"cmp"
	"encoding/json"

	"agentmail/integrations/harness"
	"agentmail/integrations/mcp"
)

// printServerEntry prints our MCP entry in the form that most clients read.
func (a *app) printServerEntry(name, toolSet string) error {
	type server struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}
	if _, err := mcp.Approvable(toolSet); err != nil {
		return err
	}
	exe, err := executable()
	if err != nil {
		return err
	}
	entry := server{exe, []string{"mcp"}}
	if toolSet != "" {
		entry.Args = append(entry.Args, "--tools", toolSet)
	}
	config := map[string]map[string]server{"mcpServers": {cmp.Or(name, harness.ServerName): entry}}
	text, err := json.MarshalIndent(config, "", "  ")
	if err != nil {
		return err
	}
	return a.print(config, string(text))
}
