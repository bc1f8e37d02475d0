package e2e

import (
	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

// asSentBy respells a payload for Copilot, the one harness that has not copied Claude Code's fields.
func asSentBy(sender, payload string) string {
	if sender != "copilot" {
		return payload
	}
	common := gjson.Parse(payload)
	native := map[string]any{"sessionId": common.Get("session_id").Str, "timestamp": 1, "cwd": common.Get("cwd").Str}
	if subagent := common.Get("agent_id").Str; subagent != "" {
		native["sessionId"], native["agentId"], native["parentAgentId"] = subagent, subagent, native["sessionId"]
	}
	if arguments, ok := common.Get("tool_input").Value().(map[string]any); ok {
		arguments["file_text"] = arguments["content"]
		native["toolName"], native["toolArgs"] = common.Get("tool_name").Str, arguments
	}
	switch common.Get("hook_event_name").Str {
	case "userPromptSubmitted":
		native["prompt"] = "go on"
	case "postToolUse":
		native["toolResult"] = map[string]string{"resultType": "success"}
	case "agentStop":
		native["stopReason"] = "end_turn"
	}
	return harness.JSON(native)
}
