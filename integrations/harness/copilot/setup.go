package copilot

import (
	_ "embed"
	"path/filepath"
	"regexp"

	"agentmail/integrations/harness"
)

//go:embed extension.js
var extension string

type server struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Tools   []string `json:"tools"`
	// Defer spares the model a tool search, without which it would look for peers with its own tools.
	Defer string `json:"deferTools"`
}

type hook struct {
	Type    string `json:"type"`
	Matcher string `json:"matcher,omitzero"`
	Command string `json:"command"`
	Timeout int    `json:"timeoutSec"`
}

func configFolder(getenv func(string) string) string {
	return harness.Folder(getenv, "COPILOT_HOME", ".copilot")
}

// Setup adds no approvals, since Copilot stores them only for one repository at a time.
func (Harness) Setup(in harness.Installation) harness.Setup {
	folder := configFolder(in.Getenv)
	servers := harness.File{Path: filepath.Join(folder, "mcp-config.json")}
	settings := harness.File{Path: filepath.Join(folder, "settings.json")}

	edits := []harness.Edit{in.ServerEdit(servers, "mcpServers", server{"local", in.Exe, in.ServerArgs(name), []string{"*"}, "never"})}
	edits = append(edits, hookEdits(in, harness.File{Path: filepath.Join(folder, "hooks", harness.ServerName+".json"), Strict: true})...)
	listener := in.ScriptEdit(filepath.Join(folder, "extensions", harness.ServerName, "extension.mjs"), extension)
	listener.Supporting = true
	edits = append(edits, listener)
	statusLine := in.StatusLineEdit(settings, []string{"statusLine", "command"}, name, "full", "")
	// With no interval the line is redrawn only on activity, not when mail comes.
	statusLine.Beside = `{"type":"command","refreshInterval":5}`
	return harness.Setup{Signs: []string{folder}, Edits: append(edits, statusLine), Steps: map[harness.Part]string{
		harness.Server: "approve our tools once in each repository, or start it with --allow-tool=" + in.Server(),
		harness.Hooks:  "run '" + enableExtensions + "' if mail is to wake its idle sessions",
	}}
}

// hookEdits spell the events in camel case, which gets the payloads that only Copilot CLI sends.
func hookEdits(in harness.Installation, file harness.File) (edits []harness.Edit) {
	add := func(event, matcher, command string) {
		edits = append(edits, harness.Edit{
			Part: harness.Hooks, File: file, Path: []string{"hooks", event}, InList: true,
			Value: harness.JSON(hook{"command", matcher, in.HookCommand(command, name), 5}), Ours: harness.RunsHook(command, name),
		})
	}
	for _, event := range []string{"sessionStart", promptEvent, "postToolUse", "postToolUseFailure", "agentStop", "subagentStop", "preCompact", "sessionEnd"} {
		add(event, "", "remind")
	}
	// The hook for permission requests runs even when nobody is asked.
	add("notification", "permission_prompt|elicitation_dialog", "remind")
	add(callEvent, regexp.QuoteMeta(in.Server())+"/.*", "remind")
	add(guardedTools.Event, guardedTools.Matcher(), "guard")
	return edits
}
