// Package qwen holds all that is known about Qwen Code. It imports only
// integrations, daemon/api and daemon/local.
package qwen

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

const (
	name        = "qwen"
	promptEvent = "UserPromptSubmit"
)

// Harness is Qwen Code. Its window is the last process that the launcher
// starts, which is the parent of hooks and MCP servers alike.
type Harness struct{}

func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Title: "Qwen Code", Client: "qwen-cli-mcp-client-" + harness.ServerName, Window: true, MidTurn: true,
		SessionVariables: []string{"QWEN_CODE_SESSION_ID"},
		// This keeps StopFailure's hook going if Qwen exits.
		HookRunner: []string{"--input-type=commonjs", "--eval"},
	}
}

// Recognizes goes by Gemini's timestamp beside Claude Code's permission mode. The transcript may be switched off.
func (Harness) Recognizes(payload gjson.Result) bool {
	transcript := payload.Get("transcript_path").Str
	return payload.Get("timestamp").Exists() && payload.Get("permission_mode").Exists() &&
		(transcript == "" || filepath.Base(filepath.Dir(transcript)) == "chats")
}

func (Harness) Decode(payload gjson.Result) harness.Event {
	e := harness.DecodeCommon(payload, map[string]api.Moment{
		"SessionStart": api.SessionStart, promptEvent: api.Prompt, "SessionEnd": api.SessionEnd,
		"PostToolUse": api.AfterTool, "PostToolUseFailure": api.AfterTool, "Stop": api.TurnEnd,
		"SubagentStop": api.SubagentEnd, "StopFailure": api.Interrupt,
		"PreToolUse": api.Answered, // it comes after any dialog
	})
	switch e.Name {
	case "SessionStart":
		// Its context would go into the system prompt, where a notice never ages and a name is lost on resuming.
		e.Silent, e.Fork = true, payload.Get("source").Str == "branch"
	case promptEvent:
		e = withPrompt(e, payload)
	case "PostToolUse", "PostToolUseFailure":
		// The agent that writes memories after a turn runs these too, and its payloads look like the main model's.
		e.Silent = true
	case "Stop":
		tasks := payload.Get("background_tasks")
		e.Unprompted, e.Alone = true, tasks.IsArray() && len(tasks.Array()) == 0
	case "StopFailure":
		failure := payload.Get("error").Str
		e.Cause = harness.CauseOf(failure == "rate_limit" || failure == "billing_error")
	case "Notification":
		// Nothing but the second marks a refusal, or a turn that the person has cut short.
		e.Moment = map[string]api.Moment{"permission_prompt": api.Asking, "idle_prompt": api.Interrupt}[payload.Get("notification_type").Str]
	}
	// A dialog has no id, but no agent runs a tool until all of those called with it have been answered for.
	e.Dialog.ID = e.Subagent
	return e
}

// withPrompt sorts out the prompt hook, which runs before nearly every request of the main model.
func withPrompt(e harness.Event, payload gjson.Result) harness.Event {
	prompt := payload.Get("prompt")
	switch {
	case !prompt.Exists(), payload.Get("submitted_prompt").Exists():
	case prompt.Str == "":
		e.Moment, e.Unprompted = api.AfterTool, true // the results of tools are on their way
	case strings.HasPrefix(prompt.Str, harness.Prefix):
		e.Silent = true // the notice that extends a turn needs no second one
	case strings.HasPrefix(strings.TrimSpace(prompt.Str), "<"):
		e.Automatic = true // one of Qwen's own reminders
	}
	return e
}

func (Harness) Encode(e harness.Event, r harness.Reply) string {
	return harness.ContextOrBlock(e, r)
}

func (Harness) DecodeStatus(payload gjson.Result) (harness.StatusInput, bool) {
	return harness.StatusInput{
		SessionID: payload.Get("session_id").Str,
		Dir:       payload.Get("workspace.current_dir").Str,
		Model:     payload.Get("model.display_name").Str,
	}, payload.Get("metrics.models").Exists()
}
