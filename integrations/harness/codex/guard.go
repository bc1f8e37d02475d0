package codex

import (
	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// A patch that is applied through the shell comes again as an event of its own.
var guardedTools = harness.Tools{Event: "PreToolUse", List: []harness.Tool{
	{Name: "apply_patch", Patch: "command", Opens: harness.OpensTidied},
	{Name: "Bash", Command: "command"},
}}

func (Harness) DecodeTool(payload gjson.Result) harness.ToolUse {
	if payload.Get("tool_target_is_remote").Bool() {
		return harness.ToolUse{} // its paths are not those of this machine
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
