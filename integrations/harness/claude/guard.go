package claude

import (
	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// Claude Code resolves a path itself before it shows it to a hook.
var guardedTools = harness.Tools{Event: "PreToolUse", Ours: "mcp__.*" + harness.ServerName + "__.*", List: []harness.Tool{
	{Name: "Edit", File: "file_path"},
	{Name: "Write", File: "file_path", Content: "content"},
	{Name: "NotebookEdit", File: "notebook_path"},
	{Name: "Bash", Command: "command"},
	{Name: "Monitor", Command: "command", Background: true},
}}

func (Harness) DecodeTool(payload gjson.Result) harness.ToolUse {
	if payload.Get("tool_name").Str == nativeTool {
		return harness.ToolUse{Sent: nativeMessage(payload)}
	}
	return guardedTools.Decode(payload)
}

func (Harness) EncodeDenial(reason string) string {
	return harness.HookSpecific{Event: guardedTools.Event, Decision: "deny", Reason: reason}.Encode()
}

// EncodeWarning gives no decision, which leaves the approval of the tool to the user.
func (Harness) EncodeWarning(text string) string {
	return harness.HookSpecific{Event: guardedTools.Event, Context: text}.Encode()
}
