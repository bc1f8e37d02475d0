// Package copilot holds all that is known about GitHub Copilot CLI. It imports
// only integrations, daemon/api and daemon/local.
package copilot

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

const (
	name            = "copilot"
	promptEvent     = "userPromptSubmitted"
	callEvent       = "preMcpToolCall"
	sessionVariable = "COPILOT_AGENT_SESSION_ID"
	// subagentKey is what our hook adds to the _meta of a subagent's MCP call.
	subagentKey = "agent-mail/subagent"
)

// Harness is GitHub Copilot CLI. Its window is the native process that the npm
// launcher starts. Ids could not name a session: a subagent's shell has one that no hook sees.
type Harness struct{}

func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Title: "Copilot CLI", Client: "copilot-cli", Window: true, MidTurn: true, PromptEvent: promptEvent,
		SessionVariables: []string{sessionVariable}, HostVariable: hostVariable,
		IdleAdvice: "If you expect an answer, run `agent-mail wait` as an async shell command; it ends, and wakes you, when mail comes.",
	}
}

var moments = map[string]api.Moment{
	"sessionStart": api.SessionStart, promptEvent: api.Prompt, "postToolUse": api.AfterTool, "postToolUseFailure": api.AfterTool,
	"agentStop": api.TurnEnd, "subagentStop": api.SubagentEnd, "sessionEnd": api.SessionEnd, "preCompact": api.SessionStart,
	"notification": api.Asking, callEvent: api.Answered, listenEvent: api.SessionStart, bellEvent: api.Bell,
}

// isNative tells Copilot CLI's own form of payload. VS Code runs the same hook
// files, but sends Claude Code's fields and event names, and the time as text.
func isNative(payload gjson.Result) bool {
	return payload.Get("sessionId").Exists() && payload.Get("timestamp").Type == gjson.Number
}

func (Harness) Recognizes(payload gjson.Result) bool {
	event := payload.Get("hook_event_name").Str
	return isNative(payload) || event == listenEvent || event == bellEvent
}

// eventOf goes by the first telling field, since a native payload does not name its event.
func eventOf(payload gjson.Result) string {
	has := func(field string) bool { return payload.Get(field).Exists() }
	switch dialog := payload.Get("notification_type").Str; {
	case has("toolArgs") && has("toolResult"):
		return "postToolUse"
	case has("toolArgs") && has("error"):
		return "postToolUseFailure"
	case has("toolArgs"):
		return guardedTools.Event
	case has("serverName"):
		return callEvent
	case dialog == "permission_prompt", dialog == "elicitation_dialog":
		return "notification"
	case has("stopReason") && has("agentId"):
		return "subagentStop"
	case has("stopReason"):
		return "agentStop"
	case has("prompt"):
		return promptEvent
	case has("trigger"):
		return "preCompact"
	case has("source"):
		return "sessionStart"
	case has("reason"):
		return "sessionEnd"
	}
	return ""
}

// inCommonForm renames the fields that [harness.DecodeCommon] reads. Our extension and doctor send that form already.
func inCommonForm(payload gjson.Result) gjson.Result {
	if !isNative(payload) {
		return payload
	}
	const fields = `{"hook_event_name":!%q,"session_id":sessionId,"agent_id":agentId,` +
		`"tool_name":toolName,"tool_response":toolResult,cwd,prompt,stop_hook_active}`
	return payload.Get(fmt.Sprintf(fields, eventOf(payload)))
}

func (Harness) Decode(payload gjson.Result) harness.Event {
	e := harness.DecodeCommon(inCommonForm(payload), moments)
	if isNative(payload) {
		// A subagent's hooks give its own id as the session's.
		e.SessionID = cmp.Or(payload.Get("parentAgentId").Str, e.SessionID)
	} else if e.Moment == "" {
		return harness.Event{}
	}
	// If subagents nest, even that id is no conversation's. An extension also starts for one that is only looked at.
	e.Aside = e.Subagent != "" || e.Name == listenEvent
	// A fork is reported as the resumption of a conversation that nobody has seen.
	e.Fork, e.Forgot = payload.Get("source").Str == "resume", e.Name == "preCompact"
	if e.Moment == api.Asking {
		e.Dialog.Variable = sessionVariable + "=" + e.SessionID
	}
	prompt := payload.Get("prompt").Str
	e.Automatic = e.Automatic || strings.HasPrefix(prompt, "<system_notification>")
	// A session starts only with its first prompt, whose hook says it all. The
	// notice that extends a turn comes back as a prompt, and needs no second one.
	e.Silent = e.Subagent != "" || e.Moment == api.SessionStart || (strings.HasPrefix(prompt, harness.Prefix) && !e.Woken)
	return e
}

// A reply is what a hook prints. Only our extension reads Bell and Prompt.
type reply struct {
	Context string            `json:"additionalContext,omitzero"`
	Meta    map[string]string `json:"metaToUse,omitzero"`
	Bell    string            `json:"bell,omitzero"`
	Prompt  string            `json:"prompt,omitzero"`
}

func (Harness) Encode(e harness.Event, r harness.Reply) string {
	switch {
	case e.Name == listenEvent && r.WakeAddress != "":
		return harness.JSON(reply{Bell: r.WakeAddress})
	case e.Name == callEvent && e.Subagent != "":
		return harness.JSON(reply{Meta: map[string]string{subagentKey: e.Subagent}})
	case r.Wake:
		return harness.JSON(reply{Prompt: harness.WakeText})
	case e.Moment == api.TurnEnd || r.Context == "":
		return harness.ContextOrBlock(e, r)
	}
	return harness.JSON(reply{Context: r.Context})
}

func (Harness) SubagentOfCall(meta, _ gjson.Result) (subagent, call string) {
	return meta.Get(subagentKey).Str, ""
}

// DecodeStatus goes by a field that sets the payload apart from Claude Code's.
func (Harness) DecodeStatus(payload gjson.Result) (harness.StatusInput, bool) {
	return harness.StatusInput{
		SessionID: payload.Get("session_id").Str, Dir: payload.Get("cwd").Str, Model: payload.Get("model.display_name").Str,
	}, payload.Get("allow_all_enabled").Exists()
}
