package kimi

import (
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

var guardedTools = harness.Tools{Event: "PreToolUse", List: []harness.Tool{
	{Name: "Write", File: "path", Content: "content", Opens: editedFile},
	{Name: "Edit", File: "path", Opens: editedFile},
	{Name: "Bash", Command: "command", Dir: "cwd"},
}}

// editedFile expands ~ and, on every system, takes a backslash for a slash.
func editedFile(dir, written string, _ gjson.Result) []string {
	return []string{harness.Tidy(dir, strings.ReplaceAll(local.ExpandHome(written), `\`, "/"))}
}

func (Harness) DecodeTool(payload gjson.Result) harness.ToolUse {
	use := guardedTools.Decode(payload)
	if payload.Get("tool_input.mode").Str == "append" && len(use.Files) > 0 {
		use.Files[0].Whole, use.Files[0].Content = false, nil
	}
	return use
}

func (Harness) EncodeDenial(reason string) string {
	return harness.HookSpecific{Decision: "deny", Reason: reason}.Encode()
}
