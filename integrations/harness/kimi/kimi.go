// Package kimi holds all that is known about Kimi Code. It imports only
// integrations, daemon/api and daemon/local.
package kimi

import (
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/integrations/harness"
)

const (
	name         = "kimi"
	questionTool = "AskUserQuestion"
)

// Harness is Kimi Code.
type Harness struct{}

func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Title: "Kimi Code", Client: "kimi-code", Window: true,
		IdleAdvice: "If you expect an answer, run `agent-mail wait` as a background command; it ends, and wakes you, when mail comes.",
	}
}

func (Harness) Recognizes(payload gjson.Result) bool {
	return strings.HasPrefix(payload.Get("client_type").Str, "kimi")
}

func (Harness) Decode(payload gjson.Result) harness.Event {
	e := harness.DecodeCommon(payload, map[string]api.Moment{
		"SessionStart": api.SessionStart, "UserPromptSubmit": api.Prompt, "SessionEnd": api.SessionEnd, "Stop": api.TurnEnd,
		"Interrupt": api.Interrupt, "StopFailure": api.Interrupt, "PostToolUse": api.AfterTool, "PostToolUseFailure": api.AfterTool,
		"PermissionRequest": api.Asking, "PermissionResult": api.Answered, "PostCompact": api.SessionStart,
	})
	if e.Subagent == "main" {
		e.Subagent = ""
	}
	switch failure := payload.Get("error_type").Str; {
	case e.Name == guardedTools.Event && payload.Get("tool_name").Str == questionTool:
		e.Moment = api.Asking
	case e.Name == "StopFailure":
		e.Cause = harness.CauseOf(strings.Contains(failure, "RateLimit") || strings.Contains(failure, "Quota"))
	}
	e.Dialog.ID, e.Forgot = payload.Get("tool_call_id").Str, e.Name == "PostCompact"
	// /fork starts and ends a copy while the person stays in the original.
	e.Aside = e.Moment == api.SessionStart || e.Moment == api.SessionEnd
	e.Silent = e.Aside || e.Moment == api.AfterTool
	e.Last = e.Moment == api.TurnEnd // the hook runs once a turn, extended or not
	return e
}

// ReadHost goes by the terminal, since Kimi erases its command line. A session
// may start before the interface has taken the keyboard, so that event is no guide.
func (Harness) ReadHost(e harness.Event, host harness.Host) harness.Event {
	if !e.Aside {
		use := host.TerminalUse()
		e.Unattended = use == local.Redirected || use == local.Printing
	}
	return e
}

// Encode writes plain text at a prompt, where Kimi would hand JSON to the model as it is.
func (Harness) Encode(e harness.Event, r harness.Reply) string {
	if e.Moment == api.TurnEnd && r.Context != "" {
		return harness.HookSpecific{Decision: "deny", Reason: r.Context}.Encode()
	}
	return r.Context
}

func (Harness) DecodeStatus(payload gjson.Result) (harness.StatusInput, bool) {
	id := payload.Get("sessionId")
	return harness.StatusInput{
		SessionID: id.Str, Dir: payload.Get("cwd").Str, Model: payload.Get("model").Str, KeepsLastLine: true,
	}, id.Exists()
}

type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// A hook may have no other key: one that Kimi does not know disables every hook.
type hook struct {
	Event   string `json:"event"`
	Matcher string `json:"matcher,omitzero"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

func (Harness) Setup(in harness.Installation) harness.Setup {
	folder := harness.Folder(in.Getenv, "KIMI_CODE_HOME", ".kimi-code")
	servers := harness.File{Path: filepath.Join(folder, "mcp.json"), Strict: true}
	config := harness.File{Path: filepath.Join(folder, "config.toml")}
	tui := harness.File{Path: filepath.Join(folder, "tui.toml")}

	edits := []harness.Edit{in.ServerEdit(servers, "mcpServers", server{in.Exe, in.ServerArgs(name)})}
	addHook := func(event, matcher, command string) {
		edits = append(edits, harness.Edit{
			Part: harness.Hooks, File: config, Path: []string{"hooks"}, InList: true,
			Value: harness.JSON(hook{event, matcher, in.HookCommand(command, name), 5}),
			Ours: func(entry gjson.Result) bool {
				return entry.Get("event").Str == event && harness.RunsHook(command, name)(entry)
			},
		})
	}
	for _, event := range []string{
		"SessionStart", "UserPromptSubmit", "Stop", "Interrupt", "StopFailure", "SessionEnd", "PermissionRequest", "PermissionResult", "PostCompact",
	} {
		addHook(event, "", "remind")
	}
	addHook(guardedTools.Event, guardedTools.Matcher(), "guard")
	question := "^" + questionTool + "$"
	addHook(guardedTools.Event, question, "remind")
	addHook("PostToolUse", guardedTools.Matcher()+"|"+question, "remind")
	addHook("PostToolUseFailure", guardedTools.Matcher()+"|"+question, "remind")
	// The command replaces the line that shows the model and directory, so ours shows them too.
	edits = append(edits, in.StatusLineEdit(tui, []string{"status_line", "command"}, name, "{model} · {dir} · {full}", "agent-mail"))
	return harness.Setup{Signs: []string{folder}, Edits: edits, Steps: map[harness.Part]string{
		harness.Server: `it cannot pre-approve tools; choose "Approve for this session" when it asks about each of ours`,
	}}
}
