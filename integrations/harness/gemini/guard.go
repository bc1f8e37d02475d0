package gemini

import (
	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

var guardedTools = harness.Tools{Event: "BeforeTool", List: []harness.Tool{
	{Name: "write_file", File: "file_path", Content: "content", Opens: writtenFile},
	{Name: "replace", File: "file_path", Opens: replacedFile},
	{Name: "run_shell_command", Command: "command", Dir: "dir_path"},
}}

func (Harness) DecodeTool(payload gjson.Result) harness.ToolUse {
	return guardedTools.Decode(payload)
}

func (Harness) EncodeDenial(reason string) string {
	return harness.JSON(map[string]string{"decision": "deny", "reason": reason})
}
