package kimi

import (
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/local"
	"agentmail/integrations"
)

var guardedTools = integrations.Tools{Event: "PreToolUse", List: []integrations.Tool{
	{Name: "Write", File: "path", Opens: editedFile},
	{Name: "Edit", File: "path", Opens: editedFile},
	{Name: "Bash", Command: "command", Dir: "cwd"},
}}

// editedFile expands ~ and, on every system, takes a backslash for a slash.
func editedFile(dir, written string, _ gjson.Result) []string {
	return []string{integrations.Tidy(dir, strings.ReplaceAll(local.ExpandHome(written), `\`, "/"))}
}

func (Harness) DecodeTool(payload gjson.Result) integrations.ToolUse {
	return guardedTools.Decode(payload)
}

func (Harness) EncodeDenial(reason string) string {
	return integrations.HookSpecific{Decision: "deny", Reason: reason}.Encode()
}
