package claude

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
	"agentmail/integrations/shell"
)

type server struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// AlwaysLoad spares the model a tool search, without which it would look for peers with its own tools.
	AlwaysLoad bool `json:"alwaysLoad"`
}

func serverEntry(in harness.Installation) server {
	return server{"stdio", in.Exe, in.ServerArgs(name), true}
}

func settingsPath(getenv func(string) string) string {
	return filepath.Join(configFolder(getenv), "settings.json")
}

// statePath stands beside the default directory, but inside a chosen one.
func statePath(getenv func(string) string) string {
	return filepath.Join(harness.Folder(getenv, "CLAUDE_CONFIG_DIR", "."), ".claude.json")
}

func (Harness) Setup(in harness.Installation) harness.Setup {
	folder := configFolder(in.Getenv)
	statePath := statePath(in.Getenv)
	state := harness.File{Path: statePath, Strict: true, Lock: statePath + ".lock"}
	settings := harness.File{Path: settingsPath(in.Getenv), Strict: true}

	// Beside the plugin, our server would displace its channel and our hooks would run twice.
	setup, plugged := harness.Setup{Signs: []string{folder, statePath}}, pluginEnabled(in.Getenv)
	supplied := func(edits ...harness.Edit) []harness.Edit {
		for i := range edits {
			edits[i].Unwanted = plugged
		}
		return edits
	}
	tools := "mcp__" + in.Server() + "__"
	if plugged {
		tools = pluginTools
		setup.Steps = map[harness.Part]string{
			harness.Approval: "keep agent-mail on your PATH: the plugin " + pluginID + " supplies the MCP server and hooks, and runs it from there",
		}
		setup.AfterRemoval = map[harness.Part]string{
			harness.Approval: "the plugin still runs agent-mail; 'claude plugin uninstall " + pluginID + "' removes it",
		}
	}

	edits := supplied(in.ServerEdit(state, "mcpServers", serverEntry(in)))
	for _, tool := range in.Approved {
		edits = append(edits, harness.Edit{
			Part: harness.Approval, File: settings, Path: []string{"permissions", "allow"}, InList: true, Value: harness.JSON(tools + tool),
		})
	}
	edits = append(edits, supplied(hookEdits(in, settings)...)...)
	statusLine := in.StatusLineEdit(settings, []string{"statusLine", "command"}, name, "full", "")
	// With no interval the line is redrawn only on activity, not when mail comes.
	statusLine.Beside = `{"type":"command","refreshInterval":5}`
	edits = append(edits, statusLine, auditEdit(in, settings))
	setup.Edits = edits
	return setup
}

func hookEdits(in harness.Installation, settings harness.File) (edits []harness.Edit) {
	remind := harness.Handler{Command: in.HookCommand("remind", name), Timeout: 5}
	for _, event := range []string{
		"SessionStart", "UserPromptSubmit", "PermissionRequest", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure", "SubagentStop", "SessionEnd",
	} {
		edits = append(edits, harness.HookEdit(settings, event, "", remind, harness.RunsHook("remind", name)))
	}
	guard := harness.Handler{Command: in.HookCommand("guard", name), Timeout: 5}
	guarded := guardedTools
	if in.Server() != harness.ServerName {
		guarded.Ours = "mcp__" + in.Server() + "__.*"
	}
	edits = append(edits, harness.HookEdit(settings, guarded.Event, guarded.Matcher(), guard, harness.RunsHook("guard", name)))

	// Exit 2 starts a turn with whatever is on stderr. The shell gives that
	// status for one of ours and no other, and only ever fixed words with it.
	wakeTail := fmt.Sprintf(` remind --harness %s >/dev/null 2>&1; [ $? -eq %d ] || exit 0; `, name, harness.WakeStatus)
	wake := harness.Handler{
		Command: shell.Quote(in.Exe) + wakeTail + "echo " + shell.Quote(harness.WakeText) + " >&2; exit 2",
		Timeout: 10, Rewake: true, RewakeSummary: "New mail", RewakeMessage: "Automatic notice from",
	}
	return append(edits, harness.HookEdit(settings, "FileChanged", "", wake, func(entry gjson.Result) bool {
		return strings.Contains(entry.Get("command").Str, wakeTail)
	}))
}
