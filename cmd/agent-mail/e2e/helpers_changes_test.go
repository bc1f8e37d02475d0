package e2e

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// A dialect is how a harness names its events and tools.
type dialect struct{ prompt, before, after, stop, shell, write, path, id string }

var dialects = map[string]dialect{
	"claude":   {"UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Bash", "Write", "file_path", "tool_use_id"},
	"codex":    {"UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Bash", "apply_patch", "", "tool_use_id"},
	"gemini":   {"BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent", "run_shell_command", "write_file", "file_path", "unsent"},
	"kimi":     {"UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Bash", "Write", "path", "tool_call_id"},
	"opencode": {"chat.message", "tool.execute.before", "tool.execute.after", "session.idle", "bash", "write", "filePath", "tool_use_id"},
	"pi":       {"before_agent_start", "tool_call", "tool_result", "agent_before_settle", "bash", "write", "path", "tool_use_id"},
	"copilot":  {"userPromptSubmitted", "preToolUse", "postToolUse", "agentStop", "bash", "create", "path", "unsent"},
	"qwen":     {"UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "run_shell_command", "write_file", "file_path", "tool_use_id"},
}

// A worker is a session whose tools really run, between their hooks.
type worker struct {
	editor
	// subagent is the id of the one that makes its calls, if any.
	subagent string
}

func (u *user) worker(harness, session string) worker {
	u.t.Helper()
	w := worker{editor: editor{window: u.window(harness), session: session}}
	w.hears()
	w.name = strconv.Quote(w.script("agent-mail whoami"))
	return w
}

// script runs a command line with the variables that the harness's shell has.
func (w worker) script(command string) string {
	w.t.Helper()
	if name := map[string]string{"codex": "CODEX_SESSION_ID", "opencode": "OPENCODE_SESSION_ID"}[w.harness]; name != "" {
		command = "export " + name + "=" + w.session + "\n" + command
	}
	return w.order(relayOrder{Script: command})
}

func (w worker) plainName() string { return strings.Trim(w.name, `"`) }

func (w worker) spawn(subagent string) worker { return worker{w.editor, subagent} }

// A toolCall is one that a worker has begun.
type toolCall struct {
	worker
	tool, id  string
	arguments map[string]string
	// denial is why it was stopped, told is what else its hooks said, and out what it printed.
	denial, told, out string
}

// fire runs a hook, and returns the denial and the other text that the model would get.
func (c *toolCall) fire(command, event string) (denial, told string) {
	c.t.Helper()
	payload := map[string]any{"hook_event_name": event, "session_id": c.session, "cwd": c.cwd}
	if c.tool != "" {
		payload["tool_name"], payload["tool_input"], payload[dialects[c.harness].id] = c.tool, c.arguments, c.id
	}
	if c.subagent != "" {
		payload["agent_id"] = c.subagent
	}
	out := c.order(relayOrder{Args: []string{command, "--harness", c.harness}, Stdin: asSentBy(c.harness, harness.JSON(payload))})
	if !gjson.Valid(out) {
		return "", out
	}
	said := gjson.GetMany(out, "hookSpecificOutput.permissionDecisionReason", "reason", "deny", "hookSpecificOutput.additionalContext", "context", "warning")
	flat := gjson.GetMany(out, "permissionDecisionReason", "additionalContext")
	return cmp.Or(said[0].Str, said[1].Str, said[2].Str, flat[0].Str), cmp.Or(said[3].Str, said[4].Str, said[5].Str, flat[1].Str)
}

// event runs the hook of an event that concerns no tool.
func (w worker) event(name string) string {
	w.t.Helper()
	extension, told := (&toolCall{worker: w}).fire("remind", name)
	return extension + told
}

// hears returns what the worker is told at a prompt.
func (w worker) hears() string { return w.event(dialects[w.harness].prompt) }

func (w worker) stops() string { return w.event(dialects[w.harness].stop) }

func (w worker) begin(tool string, arguments map[string]string) *toolCall {
	w.t.Helper()
	c := &toolCall{worker: w, tool: tool, id: rand.Text(), arguments: arguments}
	c.denial, c.told = c.fire("guard", dialects[w.harness].before)
	return c
}

func (w worker) beginShell(command string) *toolCall {
	w.t.Helper()
	return w.begin(dialects[w.harness].shell, map[string]string{"command": command})
}

func (c *toolCall) execute() *toolCall {
	c.t.Helper()
	c.out = c.script(c.arguments["command"])
	return c
}

func (c *toolCall) end() *toolCall {
	c.t.Helper()
	_, told := c.fire("remind", dialects[c.harness].after)
	c.told += told
	return c
}

// shell runs a command, unless it is denied.
func (w worker) shell(command string) *toolCall {
	w.t.Helper()
	c := w.beginShell(command)
	if c.denial != "" {
		return c
	}
	return c.execute().end()
}

// insists runs a command, twice if need be.
func (w worker) insists(command string) *toolCall {
	w.t.Helper()
	if c := w.shell(command); c.denial == "" {
		return c
	}
	return w.shell(command).ran()
}

// write replaces a file with the harness's edit tool, unless that is denied.
func (w worker) write(file, content string) *toolCall {
	w.t.Helper()
	d := dialects[w.harness]
	arguments := map[string]string{d.path: file, "content": content}
	if d.path == "" {
		arguments = map[string]string{"command": "*** Begin Patch\n*** Add File: " + file + "\n+" + strings.ReplaceAll(content, "\n", "\n+") + "\n*** End Patch\n"}
	}
	return w.begin(d.write, arguments).save(file, content)
}

// edit replaces a part of a file with Claude Code's Edit.
func (w worker) edit(file, old, next string) *toolCall {
	w.t.Helper()
	text, err := os.ReadFile(filepath.Join(w.cwd, file))
	check(w.t, err)
	wantIn(w.t, string(text), old)
	return w.begin("Edit", map[string]string{"file_path": file}).save(file, strings.Replace(string(text), old, next, 1))
}

func (c *toolCall) save(file, content string) *toolCall {
	c.t.Helper()
	if c.denial != "" {
		return c
	}
	check(c.t, os.MkdirAll(filepath.Dir(filepath.Join(c.cwd, file)), 0o700))
	check(c.t, os.WriteFile(filepath.Join(c.cwd, file), []byte(content), 0o600))
	return c.end()
}

func (c *toolCall) denied(parts ...string) *toolCall {
	c.t.Helper()
	wantIn(c.t, c.denial, append(parts, "denied")...)
	return c
}

// ran wants the call to have gone through and succeeded.
func (c *toolCall) ran() *toolCall {
	c.t.Helper()
	if c.denial != "" || strings.HasSuffix(c.out, "failed") {
		c.t.Fatalf("%v did not run: %s%s", c.arguments, c.denial, c.out)
	}
	return c
}

// quiet also wants its hooks to have said nothing.
func (c *toolCall) quiet() *toolCall {
	c.t.Helper()
	wantSame(c.t, fmt.Sprint("what the hooks said of ", c.arguments), c.ran().told, "")
	return c
}

// distinctLines is a file of lines that are all different.
func distinctLines(name string, lines int) string {
	return strings.Join(series(lines, name+" line %d"), "\n") + "\n"
}

// withRepository commits a.txt, b.txt and src/c.txt, and has git ignore *.log.
func withRepository(u *user) *user {
	u.t.Helper()
	installWrite(u, installTree{
		"app/a.txt": distinctLines("a", 12), "app/b.txt": distinctLines("b", 12), "app/src/c.txt": distinctLines("c", 12), "app/.gitignore": "*.log\n",
		".gitconfig": "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n",
	})
	u.shell("git init -q && git add -A && git commit -qm first")
	return u
}

// twoWorkers are sessions of Claude Code in one repository.
func twoWorkers(t *testing.T) (u *user, ana, bob worker) {
	t.Helper()
	t.Parallel()
	u = withRepository(newUser(t))
	ana, bob = u.worker("claude", "ana"), u.worker("claude", "bob")
	ana.hears() // that it is not alone
	return u, ana, bob
}

func (u *user) file(name string) string {
	u.t.Helper()
	text, _ := os.ReadFile(filepath.Join(u.cwd, name)) // a missing file is empty
	return string(text)
}

// wantChanges compares the list with lines of the form "path author +1 -0 state", in any order.
func (u *user) wantChanges(want ...string) {
	u.t.Helper()
	var got []string
	for _, c := range decode[api.ChangeList](u, "changes").Changes {
		got = append(got, fmt.Sprintf("%s %q +%d -%d %s", c.Path, c.Agent, c.Added, c.Removed, c.State))
	}
	slices.Sort(got)
	slices.Sort(want)
	wantSame(u.t, "the changes", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

const thePerson = `"Overseer"`
