// Package claude holds all that is known about Claude Code. It imports only
// integrations and daemon/api. The directory plugin is its Claude Code plugin.
package claude

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

const name = "claude"

// Harness is Claude Code.
type Harness struct{}

func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Title: "Claude Code", Client: "claude-code", Window: true, MidTurn: true, WatchesBell: true,
		SessionVariables: []string{"CLAUDE_CODE_SESSION_ID"}, HostVariable: "CLAUDE_PID",
		SandboxVariables: []string{"SANDBOX_RUNTIME"}, WakesByStatus: true, Channel: &channel,
	}
}

// Recognizes accepts any payload with the common fields: the others copied
// them from here, so Claude Code comes last in the table.
func (Harness) Recognizes(payload gjson.Result) bool {
	return payload.Get("hook_event_name").Exists() && payload.Get("session_id").Exists() && !isBorrowed(payload)
}

// isBorrowed finds out another program that runs the hooks in Claude Code's settings. VS Code adds a
// timestamp, and Cursor its version and its own event names. Should Claude Code ever do the same,
// the place of its transcript still tells it from them.
func isBorrowed(payload gjson.Result) bool {
	initial, _ := utf8.DecodeRuneInString(payload.Get("hook_event_name").Str)
	if !unicode.IsLower(initial) && !payload.Get("timestamp").Exists() && !payload.Get("cursor_version").Exists() {
		return false
	}
	return filepath.Base(filepath.Dir(filepath.Dir(payload.Get("transcript_path").Str))) != "projects"
}

// Decode makes nothing of a borrowed hook. Its chat has no tools under the name that we would give it.
func (Harness) Decode(payload gjson.Result) harness.Event {
	if isBorrowed(payload) {
		return harness.Event{}
	}
	e := harness.DecodeCommon(payload, map[string]api.Moment{
		"SessionStart": api.SessionStart, "UserPromptSubmit": api.Prompt, "SessionEnd": api.SessionEnd,
		"PostToolUse": api.AfterTool, "PostToolUseFailure": api.AfterTool, "Stop": api.TurnEnd, "FileChanged": api.Bell,
		"SubagentStop": api.SubagentEnd, "PermissionRequest": api.Asking, "StopFailure": api.Interrupt,
	})
	e.Dialog.Recorded = e.Moment == api.Asking
	if failure := payload.Get("error").Str; e.Moment == api.Interrupt {
		e.Cause = harness.CauseOf(failure == "rate_limit" || failure == "billing_error")
	}
	// Background tasks and channels start turns that nobody typed.
	prompt := strings.TrimSpace(payload.Get("prompt").Str)
	e.Automatic = e.Automatic || strings.HasPrefix(prompt, "<task-notification>") || strings.HasPrefix(prompt, "<channel")
	e.Fork = payload.Get("source").Str == "fork"
	e.Silent = payload.Get("agent_id").Exists() // only a subagent would hear
	tasks := payload.Get("background_tasks")
	e.Alone = e.Moment == api.TurnEnd && tasks.IsArray() && len(tasks.Array()) == 0
	return e
}

func (Harness) SubagentOfCall(meta, _ gjson.Result) (subagent, call string) {
	return "", meta.Get("claudecode/toolUseId").Str
}

// ReadHost takes Claude Code's own word. Under -p and the SDKs it says that nobody attends.
func (Harness) ReadHost(e harness.Event, host harness.Host) harness.Event {
	e.Unattended = host.Getenv("CLAUDE_CODE_SESSION_ATTENDED") == "0"
	return e
}

func (Harness) Encode(e harness.Event, r harness.Reply) string {
	if r.WakeAddress != "" {
		return harness.HookSpecific{Event: e.Name, Context: r.Context, Watch: []string{r.WakeAddress}}.Encode()
	}
	return harness.AdditionalContext(e, r)
}

// WakeAddress is a file that the start hook has Claude Code watch. A change to
// it runs the wake hook.
func (Harness) WakeAddress(site harness.WakeSite) string {
	if site.Moment != api.SessionStart {
		return ""
	}
	return site.Bell(name)
}

func (Harness) Wake(ctx context.Context, wake api.Wake) error {
	return harness.Ring(ctx, wake.Address)
}

func (Harness) DecodeStatus(payload gjson.Result) (harness.StatusInput, bool) {
	in := harness.StatusInput{
		SessionID: payload.Get("session_id").Str,
		Dir:       cmp.Or(payload.Get("workspace.project_dir").Str, payload.Get("workspace.current_dir").Str, payload.Get("cwd").Str),
		Model:     payload.Get("model.display_name").Str,
	}
	return in, in.SessionID != "" || in.Dir != ""
}

func configFolder(getenv func(string) string) string {
	return harness.Folder(getenv, "CLAUDE_CONFIG_DIR", ".claude")
}

func (Harness) ProfileFile(getenv func(string) string, pid int) string {
	return filepath.Join(configFolder(getenv), "sessions", strconv.Itoa(pid)+".json")
}

// ReadProfile learns of /rename and of the answer to a dialog, for which no hook runs.
func (Harness) ReadProfile(file string) (api.Profile, bool) {
	data, err := os.ReadFile(file)
	if err != nil || !gjson.ValidBytes(data) {
		return api.Profile{}, false
	}
	record := gjson.ParseBytes(data)
	profile := api.Profile{Updated: api.Time(max(record.Get("updatedAt").Int(), record.Get("statusUpdatedAt").Int()))}
	// This follows EnterWorktree. A hook's cwd does too, but also the shell's cd and a subagent's worktree.
	profile.Dir = record.Get("cwd").Str
	if status := record.Get("status").Str; status != "" {
		profile.Busy = new(status == "busy")
		// It also waits while the person has one of its menus open.
		profile.Asking = status == "waiting" && record.Get("waitingFor").Str != "dialog open"
	}
	if !hasDerivedName(record) {
		profile.Title = record.Get("name").Str
	}
	return profile, true
}

// hasDerivedName tells Claude Code's own default name from one that was chosen.
func hasDerivedName(record gjson.Result) bool {
	if source := record.Get("nameSource"); source.Exists() {
		return source.Str == "derived"
	}
	folder := filepath.Base(record.Get("cwd").Str)
	derived, err := regexp.MatchString("^"+regexp.QuoteMeta(folder)+"-[0-9a-z]{2}$", record.Get("name").Str)
	return err == nil && derived
}
