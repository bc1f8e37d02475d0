package qwen

import (
	"path/filepath"
	"strings"

	"agentmail/integrations/harness"
)

// A server inherits all of Qwen's environment, so its entry names no variable.
type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// AlwaysLoad spares the model a tool search, without which it would look for peers with its own tools.
	AlwaysLoad bool `json:"alwaysLoadTools"`
}

// configFolder expands a ~ in the variable, as Qwen does.
func configFolder(getenv func(string) string) string {
	if rest, inHome := strings.CutPrefix(getenv("QWEN_HOME")+"/", "~/"); inHome {
		return filepath.Join(getenv("HOME"), rest)
	}
	return harness.Folder(getenv, "QWEN_HOME", ".qwen")
}

func (Harness) Setup(in harness.Installation) harness.Setup {
	folder := configFolder(in.Getenv)
	settings := harness.File{Path: filepath.Join(folder, "settings.json")}

	edits := []harness.Edit{in.ServerEdit(settings, "mcpServers", server{in.Exe, in.ServerArgs(name), true})}
	for _, tool := range in.Approved {
		edits = append(edits, harness.Edit{
			Part: harness.Approval, File: settings, Path: []string{"permissions", "allow"}, InList: true,
			Value: harness.JSON("mcp__" + in.Server() + "__" + tool),
		})
	}
	addHook := func(event, matcher, command string) {
		handler := harness.Handler{Name: "agent-mail-" + command, Command: in.HookCommand(command, name), Timeout: 5}
		edits = append(edits, harness.HookEdit(settings, event, matcher, handler, harness.RunsHook(command, name)))
	}
	for _, event := range []string{
		"SessionStart", promptEvent, "Notification", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop", "StopFailure", "SubagentStop", "SessionEnd",
	} {
		addHook(event, "", "remind")
	}
	addHook(guardedTools.Event, guardedTools.Matcher(), "guard")

	// The command replaces the line that shows the model and directory, so ours shows them too.
	statusLine := in.StatusLineEdit(settings, []string{"ui", "statusLine", "command"}, name, "{model} · {dir} · {full}", "")
	// With no interval the line is redrawn only on activity, not when mail comes.
	statusLine.Beside = `{"type":"command","refreshInterval":5}`
	return harness.Setup{Signs: []string{folder}, Edits: append(edits, statusLine)}
}
