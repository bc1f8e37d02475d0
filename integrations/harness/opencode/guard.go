package opencode

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

var guardedTools = harness.Tools{Event: "tool.execute.before", List: []harness.Tool{
	{Name: "edit", File: "filePath", Opens: editedFile},
	{Name: "write", File: "filePath", Content: "content", Opens: editedFile},
	{Name: "apply_patch", Patch: "patchText", Opens: patchedFile},
	{Name: "bash", Command: "command", Dir: "workdir"},
}}

// editedFile tidies only a relative path. A full one goes to the system as it is.
func editedFile(dir, written string, _ gjson.Result) []string {
	if filepath.IsAbs(written) {
		return []string{written}
	}
	return []string{filepath.Join(dir, written)}
}

func patchedFile(dir, written string, _ gjson.Result) []string {
	return []string{harness.Tidy(dir, strings.TrimSpace(written))}
}

func (Harness) DecodeTool(payload gjson.Result) harness.ToolUse {
	return guardedTools.Decode(payload)
}

func (Harness) EncodeDenial(reason string) string {
	return harness.ScriptReply{Deny: reason}.Encode()
}
