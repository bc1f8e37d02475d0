package qwen

import (
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// Qwen refuses a relative path, and trims and unescapes any other before it shows it to a hook.
var guardedTools = harness.Tools{Event: "PreToolUse", List: []harness.Tool{
	{Name: "write_file", File: "file_path", Content: "content"},
	{Name: "edit", File: "file_path"},
	{Name: "notebook_edit", File: "notebook_path"},
	{Name: "run_shell_command", Command: "command", Dir: "directory"},
	{Name: "monitor", Command: "command", Dir: "directory", Background: true},
}}

func (Harness) DecodeTool(payload gjson.Result) harness.ToolUse {
	use := guardedTools.Decode(payload)
	// Only the result says that the person has sent a command to the background.
	promoted := strings.HasPrefix(payload.Get("tool_response.llmContent").Str, `Foreground command "`)
	use.Background = use.Background || (use.Command != "" && promoted)
	return use
}

func (Harness) EncodeDenial(reason string) string {
	return harness.HookSpecific{Event: guardedTools.Event, Decision: "deny", Reason: reason}.Encode()
}
