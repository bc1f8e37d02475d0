package claude

import (
	"cmp"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// nativeTool is the one with which Claude Code's agents write to each other.
const nativeTool = "SendMessage"

func auditEdit(in harness.Installation, settings harness.File) harness.Edit {
	handler := harness.Handler{Command: in.HookCommand("audit", name), Timeout: 10}
	edit := harness.HookEdit(settings, "PostToolUse", nativeTool, handler, harness.RunsHook("audit", name))
	edit.Part = harness.Audit
	return edit
}

// nativeMessage takes any of the names that the tool's arguments have had. A
// structured message is kept as its JSON.
func nativeMessage(payload gjson.Result) harness.NativeMessage {
	input := func(key string) string { return payload.Get("tool_input." + key).String() }
	m := harness.NativeMessage{
		Call: payload.Get("tool_use_id").Str,
		To:   cmp.Or(input("to"), input("recipient"), input("agent_id"), input("name")),
		Text: cmp.Or(input("message"), input("content"), input("prompt")),
	}
	// The tool does not count an unreachable recipient as its own failure.
	if payload.Get("tool_response.success").Type == gjson.False || m.To == "" || m.Text == "" {
		return harness.NativeMessage{}
	}
	return m
}
