// Package gemini holds all that is known about the Gemini CLI. It imports only
// integrations, daemon/api and daemon/local.
package gemini

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

const name = "gemini"

// Harness is the Gemini CLI. Its window is the worker process that the
// launcher starts, which is the parent of hooks and MCP servers alike.
type Harness struct{}

func (Harness) Traits() harness.Traits {
	return harness.Traits{
		Name: name, Title: "Gemini CLI", Client: "gemini-cli-mcp-client", Window: true, MidTurn: true, PromptEvent: "BeforeAgent",
		IdleAdvice: "Mail cannot wake you; if you expect an answer, call wait_for_mail.",
	}
}

func (Harness) Recognizes(payload gjson.Result) bool {
	event := payload.Get("hook_event_name").Str
	ownName := strings.HasPrefix(event, "Before") || strings.HasPrefix(event, "After")
	return payload.Get("timestamp").Exists() && (ownName || strings.HasPrefix(filepath.Base(payload.Get("transcript_path").Str), "session-"))
}

func (Harness) Decode(payload gjson.Result) harness.Event {
	e := harness.DecodeCommon(payload, map[string]api.Moment{
		"SessionStart": api.SessionStart, "BeforeAgent": api.Prompt, "SessionEnd": api.SessionEnd,
		"AfterTool": api.AfterTool, "AfterAgent": api.TurnEnd,
	})
	e.Transcript = payload.Get("transcript_path").Str
	switch {
	case e.Name == "Notification" && payload.Get("notification_type").Str == "ToolPermission":
		// Dialogs need no ids: no tool runs until all of those called with it have been answered for.
		e.Moment, e.Dialog.Variable = api.Asking, "GEMINI_CLI_IN_SHELL=1"
	case e.Name == "PreCompress" && payload.Get("trigger").Str == "manual":
		// The automatic one comes before every request, whether or not anything is then compressed.
		e.Moment, e.Forgot = api.SessionStart, true
	}
	// After /clear or /compress a hook runs, but its context is dropped.
	dropped := e.Forgot
	// The notice that extends a turn comes back as a prompt, and needs no second one.
	e.Silent = dropped || (e.Moment == api.Prompt && strings.HasPrefix(payload.Get("prompt").Str, harness.Prefix))
	return e
}

func (Harness) ProfileFile(func(string) string, int) string { return "" }

// ReadProfile learns of a refusal, which runs no hook. Nothing is added to the transcript while a dialog is open.
func (Harness) ReadProfile(file string) (api.Profile, bool) {
	info, err := os.Stat(file)
	if err != nil {
		return api.Profile{}, false
	}
	return api.Profile{Settled: api.At(info.ModTime())}, true
}

func (Harness) Encode(e harness.Event, r harness.Reply) string {
	return harness.ContextOrBlock(e, r)
}

type server struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// Gemini filters a server's environment, but passes whatever is named here.
	Env map[string]string `json:"env"`
}

// A rule approves one tool. The server's own "trust" would approve them all.
type rule struct {
	Server   string `json:"mcpName"`
	Tool     string `json:"toolName"`
	Decision string `json:"decision"`
	Priority int    `json:"priority"`
}

func (Harness) Setup(in harness.Installation) harness.Setup {
	folder := filepath.Join(harness.Folder(in.Getenv, "GEMINI_CLI_HOME", "."), ".gemini")
	settings := harness.File{Path: filepath.Join(folder, "settings.json")}
	policy := harness.File{Path: filepath.Join(folder, "policies", harness.ServerName+".toml")}

	env := map[string]string{}
	for _, variable := range in.Variables {
		env[variable] = "${" + variable + "}"
	}
	edits := []harness.Edit{in.ServerEdit(settings, "mcpServers", server{in.Exe, in.ServerArgs(name), env})}
	for _, tool := range in.Approved {
		edits = append(edits, harness.Edit{
			Part: harness.Approval, File: policy, Path: []string{"rule"}, InList: true,
			Value: harness.JSON(rule{in.Server(), tool, "allow", 100}),
		})
	}
	remind := harness.Handler{Name: "agent-mail-remind", Command: in.HookCommand("remind", name), Timeout: 5000}
	for _, event := range []string{"SessionStart", "BeforeAgent", "Notification", "AfterTool", "AfterAgent", "SessionEnd"} {
		edits = append(edits, harness.HookEdit(settings, event, "", remind, harness.RunsHook("remind", name)))
	}
	edits = append(edits, harness.HookEdit(settings, "PreCompress", "manual", remind, harness.RunsHook("remind", name)))
	guard := harness.Handler{Name: "agent-mail-guard", Command: in.HookCommand("guard", name), Timeout: 5000}
	edits = append(edits, harness.HookEdit(settings, guardedTools.Event, guardedTools.Matcher(), guard, harness.RunsHook("guard", name)))
	steps := map[harness.Part]string{harness.Server: "trust each folder that you work in; elsewhere it runs no hooks or servers"}
	if strings.Contains(in.Server(), "_") {
		steps[harness.Approval] = "choose a --server-name with no underscore, or it may not match the approvals"
	}
	return harness.Setup{Signs: []string{folder}, Edits: edits, Steps: steps}
}
