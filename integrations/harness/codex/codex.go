// Package codex holds all that is known about the Codex CLI. It imports only
// integrations, daemon/api and daemon/local.
package codex

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

const (
	name         = "codex"
	questionTool = "request_user_input"
)

// Harness is Codex. One of its processes hosts every terminal, so only ids
// tell its sessions apart.
type Harness struct{}

func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Title: "Codex", Client: "codex-mcp-client", MidTurn: true,
		// In a subagent the thread is the subagent's, and the session its parent's.
		SessionVariables: []string{"CODEX_SESSION_ID", "CODEX_THREAD_ID"},
		SandboxVariables: []string{"CODEX_SESSION_ID", "CODEX_THREAD_ID"},
	}
}

func (Harness) Recognizes(payload gjson.Result) bool {
	transcript := payload.Get("transcript_path")
	ephemeral := transcript.Exists() && transcript.Type == gjson.Null
	return payload.Get("turn_id").Exists() || ephemeral || strings.HasPrefix(filepath.Base(transcript.Str), "rollout-")
}

func (Harness) Decode(payload gjson.Result) harness.Event {
	e := harness.DecodeCommon(payload, map[string]api.Moment{
		"SessionStart": api.SessionStart, "UserPromptSubmit": api.Prompt, "SessionEnd": api.SessionEnd,
		"PostToolUse": api.AfterTool, "Stop": api.TurnEnd, "Interrupt": api.Interrupt, "SubagentStop": api.SubagentEnd,
		"PermissionRequest": api.Asking,
	})
	e.Displaces = e.Moment == api.SessionStart && e.Subagent == "" && slices.Contains([]string{"startup", "clear"}, payload.Get("source").Str)
	tool := payload.Get("tool_name").Str
	if e.Name == guardedTools.Event && tool == questionTool {
		e.Moment = api.Asking
	}
	if e.Moment == api.Asking || e.Moment == api.AfterTool {
		// A request for approval does not give the id of its call.
		e.Dialog.ID = fmt.Sprintf("%.8x", sha256.Sum256([]byte(e.Subagent+" "+tool+" "+payload.Get("tool_input.command").Str)))
	}
	if e.Name == "PermissionRequest" {
		e.Dialog.Variable = "CODEX_THREAD_ID=" + cmp.Or(e.Subagent, e.SessionID)
	}
	if e.Subagent == "" {
		e.Transcript = payload.Get("transcript_path").Str
	}
	e.Silent = payload.Get("agent_id").Exists() // only a subagent would hear
	return e
}

// Encode must add no field: one that Codex does not know voids the reply.
func (Harness) Encode(e harness.Event, r harness.Reply) string {
	return harness.ContextOrBlock(e, r)
}

func (Harness) SessionOfCall(meta, _ gjson.Result) string {
	return cmp.Or(meta.Get("sessionId").Str, meta.Get("x-codex-turn-metadata.session_id").Str, meta.Get("threadId").Str)
}

func (h Harness) SubagentOfCall(meta, arguments gjson.Result) (subagent, call string) {
	if thread := meta.Get("threadId").Str; thread != h.SessionOfCall(meta, arguments) {
		return thread, ""
	}
	return "", ""
}

func configFolder(getenv func(string) string) string {
	return harness.Folder(getenv, "CODEX_HOME", ".codex")
}

type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Codex hands a server no variable that is not named here.
	Variables []string `json:"env_vars"`
}

func (Harness) Setup(in harness.Installation) harness.Setup {
	folder := configFolder(in.Getenv)
	config := harness.File{Path: filepath.Join(folder, "config.toml")}
	hooks := harness.File{Path: filepath.Join(folder, "hooks.json"), Strict: true}

	edits := []harness.Edit{in.ServerEdit(config, "mcp_servers", server{in.Exe, in.ServerArgs(name), in.Variables})}
	for _, tool := range in.Approved {
		edits = append(edits, harness.Edit{
			Part: harness.Approval, File: config, Value: `"approve"`,
			Path: []string{"mcp_servers", in.Server(), "tools", tool, "approval_mode"},
		})
	}
	// Three seconds is the most that Codex allows at the end of a session.
	remind := harness.Handler{Command: in.HookCommand("remind", name), Timeout: 3}
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "Stop", "Interrupt", "SubagentStop", "SessionEnd"} {
		edits = append(edits, harness.HookEdit(hooks, event, "", remind, harness.RunsHook("remind", name)))
	}
	guard := harness.Handler{Command: in.HookCommand("guard", name), Timeout: 5}
	edits = append(edits, harness.HookEdit(hooks, guardedTools.Event, guardedTools.Matcher(), guard, harness.RunsHook("guard", name)))
	edits = append(edits, harness.HookEdit(hooks, guardedTools.Event, questionTool, remind, harness.RunsHook("remind", name)))
	// Nothing says that a thread has left the screen but its ending, which by default comes a minute late.
	edits = append(edits, harness.Edit{
		Part: harness.Hooks, File: config, Path: []string{"thread_unload_delay_secs"}, Value: "0", Supporting: true,
	})
	return harness.Setup{
		Signs: []string{folder}, Edits: edits,
		Steps: map[harness.Part]string{
			harness.Hooks: "trust the hooks when it asks at its next start, or with /hooks; until then it skips them silently. " +
				"If its daemon is running, run 'codex app-server daemon restart' first",
		},
		AfterRemoval: map[harness.Part]string{
			harness.Hooks: "it trusts hooks by position, so it may ask again about any of yours that stood after ours",
		},
	}
}
