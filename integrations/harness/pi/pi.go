// Package pi holds all that is known about the pi coding agent. It has no command
// hooks, so the payloads and replies here are those of our own extension.js. It
// imports only integrations, daemon/api and daemon/local.
package pi

import (
	"context"
	"regexp"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

const name = "pi"

// Harness is pi. Its process is the parent of hooks, MCP servers and shell commands alike.
type Harness struct{}

func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Title: "pi", Client: "pi", Window: true, MidTurn: true, WatchesBell: true,
		SessionVariables: []string{"PI_SESSION_ID"}, PromptEvent: "before_agent_start",
	}
}

var moments = map[string]api.Moment{
	"session_start": api.SessionStart, "session_compact": api.SessionStart, "session_tree": api.SessionStart, "session_shutdown": api.SessionEnd,
	"before_agent_start": api.Prompt, "tool_result": api.AfterTool, "tool_execution_end": api.AfterTool,
	"agent_before_settle": api.TurnEnd, "agent_settled": api.Interrupt, "bell_rang": api.Bell,
	"ui_prompt_start": api.Asking, "ui_prompt_end": api.Answered,
}

func (Harness) Recognizes(payload gjson.Result) bool {
	event := payload.Get("hook_event_name").Str
	return moments[event] != "" || event == guardedTools.Event
}

func (Harness) Decode(payload gjson.Result) harness.Event {
	e := harness.DecodeCommon(payload, moments)
	reason, mode := payload.Get("reason").Str, payload.Get("mode").Str
	// A program that drives pi over RPC takes the last answer for its own, but does pass dialogs on.
	e.Unattended = mode != "" && mode != "tui" && e.Moment != api.Asking
	switch e.Name {
	case "session_start":
		e.Fork, e.Forgot, e.Silent = reason == "fork", reason == "new", reason == "reload"
	case "session_compact", "session_tree":
		e.Forgot = true
	case "before_agent_start":
		e.Automatic = e.Automatic || payload.Get("source").Str == "extension"
	case "tool_result":
		e.Silent = payload.Get("parent_tool_use_id").Exists() // only the script that called the tool would hear
	case "tool_execution_end":
		e.Silent = true // its result is already fixed
	case "agent_settled":
		if failure := payload.Get("error"); failure.Exists() && !payload.Get("aborted").Bool() {
			e.Cause = harness.CauseOf(isLimit(failure.Str))
		}
	case "ui_prompt_start", "ui_prompt_end":
		// Dialogs that overlap are reported as one. The id keeps the end of a tool from closing it.
		e.Dialog.ID = "ui_prompt"
		if e.Moment == api.Asking && payload.Get("idle").Bool() {
			e.Moment = "" // a menu that the person opened
		}
	}
	if e.Subagent != "" {
		e.Silent, e.Fork = true, false
		if e.Moment == api.SessionEnd {
			e.Moment = api.SubagentEnd
		}
	}
	return e
}

// isLimit reads the provider's own words, which are all that pi keeps of an error.
func isLimit(failure string) bool {
	return regexp.MustCompile(`(?i)\b429\b|too many requests|(rate|usage).?limit|quota|billing`).MatchString(failure)
}

func (Harness) Encode(_ harness.Event, r harness.Reply) string {
	answer := harness.ScriptReply{Context: r.Context, Bell: r.WakeAddress}
	if r.Wake {
		answer.Prompt = harness.WakeText
	}
	return answer.Encode()
}

// WakeAddress is a file that the extension watches. Each prompt names it again, in case the start hook ran out of time.
func (Harness) WakeAddress(site harness.WakeSite) string {
	if (site.Moment != api.SessionStart && site.Moment != api.Prompt) || site.Unattended || site.Subagent != "" {
		return ""
	}
	return site.Bell(name)
}

func (Harness) Wake(ctx context.Context, wake api.Wake) error {
	return harness.Ring(ctx, wake.Address)
}
