package copilot

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// combinedTool views, creates or edits a file, as its command argument says.
const combinedTool = "str_replace_editor"

var guardedTools = harness.Tools{Event: "preToolUse", List: []harness.Tool{
	{Name: "create", File: "path", Content: "file_text", Opens: editedFile},
	{Name: "edit", File: "path", Opens: editedFile},
	{Name: combinedTool, File: "path", Opens: editedFile},
	// The patch is the whole of its arguments.
	{Name: "apply_patch", Patch: "@this", Opens: patchedFile},
	{Name: "bash", Command: "command"},
}}

// editedFile tidies only a relative path. A full one goes to the system as it is.
func editedFile(dir, written string, _ gjson.Result) []string {
	if filepath.IsAbs(written) {
		return []string{written}
	}
	return []string{harness.Tidy(dir, written)}
}

func patchedFile(dir, written string, _ gjson.Result) []string {
	return []string{harness.Tidy(dir, strings.TrimSpace(written))}
}

func (Harness) DecodeTool(payload gjson.Result) harness.ToolUse {
	tool, arguments := payload.Get("toolName").Str, payload.Get("toolArgs")
	if action := arguments.Get("command").Str; tool == combinedTool && (action == "view" || action == "create") {
		tool = action
	}
	i := slices.IndexFunc(guardedTools.List, func(t harness.Tool) bool { return t.Name == tool })
	if i < 0 {
		return harness.ToolUse{}
	}
	use := guardedTools.List[i].Decode(arguments, payload.Get("cwd").Str)
	// Hooks get no id for a call, so it is known by who makes it, and on what.
	call := []string{payload.Get("sessionId").Str, tool, use.Command}
	for _, file := range use.Files {
		call = append(call, file.Path)
	}
	use.ID = fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(call, "\x00"))))
	// A command is sent to the background when it is asked for, or when it takes too long.
	result := payload.Get("toolResult.textResultForLlm").Str
	use.Background = use.Command != "" && (arguments.Get("mode").Str == "async" || strings.Contains(result, " is still running after "))
	return use
}

func (Harness) EncodeDenial(reason string) string {
	return harness.JSON(harness.HookSpecific{Decision: "deny", Reason: reason})
}

// EncodeWarning gives no decision, which leaves the approval of the tool to the user.
func (Harness) EncodeWarning(text string) string { return harness.JSON(reply{Context: text}) }
