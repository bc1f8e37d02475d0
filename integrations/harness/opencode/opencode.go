// Package opencode holds all that is known about OpenCode. It has no command
// hooks, so the payloads and replies here are those of our own plugin.js. It
// imports only integrations and daemon/api.
package opencode

import (
	"context"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

const name = "opencode"

// Harness is OpenCode. One process runs many sessions at once, so only the ids
// that the plugin adds tell them apart.
type Harness struct{}

func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Title: "OpenCode", Client: "opencode", MidTurn: true, WatchesBell: true,
		SessionVariables: []string{"OPENCODE_SESSION_ID"}, PromptEvent: "chat.message",
	}
}

var moments = map[string]api.Moment{
	"chat.message": api.Prompt, "tool.execute.after": api.AfterTool, "session.idle": api.TurnEnd, "bell.rang": api.Bell,
	"session.deleted": api.SessionEnd, "plugin.dispose": api.SessionEnd, "screen.changed": api.Screen, "subagent.idle": api.SubagentEnd,
	"permission.asked": api.Asking, "permission.replied": api.Answered, "session.compacted": api.SessionStart, "session.error": api.Interrupt,
	"question.asked": api.Asking, "question.replied": api.Answered, "question.rejected": api.Answered,
}

func (Harness) Recognizes(payload gjson.Result) bool {
	event := payload.Get("hook_event_name").Str
	return moments[event] != "" || event == guardedTools.Event
}

func (Harness) Decode(payload gjson.Result) harness.Event {
	e := harness.DecodeCommon(payload, moments)
	e.Automatic = e.Automatic || payload.Get("synthetic").Bool()
	e.Dialog.ID, e.Forgot = payload.Get("request_id").Str, e.Name == "session.compacted"
	// The notice that extends a turn comes back as a prompt, and needs no second one.
	extension := e.Moment == api.Prompt && !e.Woken && strings.HasPrefix(payload.Get("prompt").Str, harness.Prefix)
	e.Silent = e.Subagent != "" || e.Forgot || extension
	// A dialog waits off screen too, and a one-shot run reports its own refusal.
	e.Unattended = payload.Get("off_screen").Bool() && e.Moment != api.Asking
	if e.Moment == api.Interrupt {
		e.Cause = harness.CauseOf(payload.Get("status").Int() == http.StatusTooManyRequests)
	}
	return e
}

func (Harness) Encode(e harness.Event, r harness.Reply) string {
	answer := harness.ScriptReply{Context: r.Context, Bell: r.WakeAddress}
	switch {
	case r.Wake:
		answer = harness.ScriptReply{Prompt: harness.WakeText}
	case e.Moment == api.TurnEnd:
		answer = harness.ScriptReply{Prompt: r.Context} // only a prompt can extend a turn
	}
	return answer.Encode()
}

func (Harness) SessionOfCall(_, arguments gjson.Result) string {
	return arguments.Get("_session").Str
}

func (Harness) SubagentOfCall(_, arguments gjson.Result) (subagent, call string) {
	return arguments.Get("_subagent").Str, ""
}

// WakeAddress is a file that the plugin watches. A session starts with its first prompt.
func (Harness) WakeAddress(site harness.WakeSite) string {
	if site.Moment != api.Prompt || site.Silent {
		return ""
	}
	return site.Bell(site.SessionID)
}

func (Harness) Wake(ctx context.Context, wake api.Wake) error {
	return harness.Ring(ctx, wake.Address)
}
