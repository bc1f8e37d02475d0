// Package codex holds all that is known about the Codex CLI. It imports only
// integrations, daemon/api and daemon/local.
package codex

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations"
)

const name = "codex"

// Harness is Codex. One of its processes hosts every terminal, so only ids
// tell its sessions apart.
type Harness struct{}

func (Harness) Traits() integrations.Traits {
	return integrations.Traits{
		Name: name, Title: "Codex", Client: "codex-mcp-client", MidTurn: true,
		// In a subagent the thread is the subagent's, and the session its parent's.
		SessionVariables: []string{"CODEX_SESSION_ID", "CODEX_THREAD_ID"},
	}
}

func (Harness) Recognizes(payload gjson.Result) bool {
	transcript := payload.Get("transcript_path")
	ephemeral := transcript.Exists() && transcript.Type == gjson.Null
	return payload.Get("turn_id").Exists() || ephemeral || strings.HasPrefix(filepath.Base(transcript.Str), "rollout-")
}

func (Harness) Decode(payload gjson.Result) integrations.Event {
	e := integrations.DecodeCommon(payload, map[string]api.Moment{
		"SessionStart": api.SessionStart, "UserPromptSubmit": api.Prompt, "SessionEnd": api.SessionEnd,
		"PostToolUse": api.AfterTool, "Stop": api.TurnEnd, "Interrupt": api.Interrupt,
	})
	e.Silent = payload.Get("agent_id").Exists() // only a subagent would hear
	return e
}

// Encode must add no field: one that Codex does not know voids the reply.
func (Harness) Encode(e integrations.Event, r integrations.Reply) string {
	return integrations.ContextOrBlock(e, r)
}

func (Harness) SessionOfCall(meta, _ gjson.Result) string {
	return cmp.Or(meta.Get("sessionId").Str, meta.Get("x-codex-turn-metadata.session_id").Str, meta.Get("threadId").Str)
}

func configFolder(getenv func(string) string) string {
	return integrations.Folder(getenv, "CODEX_HOME", ".codex")
}

type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Codex hands a server no variable that is not named here.
	Variables []string `json:"env_vars"`
}

func (Harness) Setup(in integrations.Installation) integrations.Setup {
	folder := configFolder(in.Getenv)
	config := integrations.File{Path: filepath.Join(folder, "config.toml")}
	hooks := integrations.File{Path: filepath.Join(folder, "hooks.json"), Strict: true}

	edits := []integrations.Edit{in.ServerEdit(config, "mcp_servers", server{in.Exe, in.ServerArgs(name), in.Variables})}
	for _, tool := range in.Approved {
		edits = append(edits, integrations.Edit{
			Part: integrations.Approval, File: config, Value: `"approve"`,
			Path: []string{"mcp_servers", in.Server(), "tools", tool, "approval_mode"},
		})
	}
	// Three seconds is the most that Codex allows at the end of a session.
	remind := integrations.Handler{Command: in.HookCommand("remind", name), Timeout: 3}
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "Interrupt", "SessionEnd"} {
		edits = append(edits, integrations.HookEdit(hooks, event, "", remind, integrations.RunsHook("remind", name)))
	}
	guard := integrations.Handler{Command: in.HookCommand("guard", name), Timeout: 5}
	edits = append(edits, integrations.HookEdit(hooks, guardedTools.Event, guardedTools.Matcher(), guard, integrations.RunsHook("guard", name)))
	// Nothing says that a thread has left the screen but its ending, which by default comes a minute late.
	edits = append(edits, integrations.Edit{
		Part: integrations.Hooks, File: config, Path: []string{"thread_unload_delay_secs"}, Value: "0", Supporting: true,
	})
	return integrations.Setup{
		Signs: []string{folder}, Edits: edits,
		Steps: map[integrations.Part]string{
			integrations.Hooks: "trust the hooks when it asks at its next start, or with /hooks; until then it skips them silently. " +
				"If its daemon is running, run 'codex app-server daemon restart' first",
		},
		AfterRemoval: map[integrations.Part]string{
			integrations.Hooks: "it trusts hooks by position, so it may ask again about any of yours that stood after ours",
		},
	}
}
