package e2e

import (
	"strings"
	"testing"

	"agentmail/integrations/harness"
)

// The harness suite checks these readings against the harnesses themselves.
func TestGuardReadsAPathAsItsHarnessWill(t *testing.T) {
	t.Parallel()
	u := guardRepository(t)
	installWrite(u, installTree{
		"app/away": "-> lib/deep", "app/into": "-> src/deep", "app/lib/deep/": "", "app/src/deep/z.go": "", "app/src/x.go": "",
		"app/src/built/out.go": "", "app/lib/deep/out.go": "", "app/.gitignore": "built/\n", "app/@scope/": "",
	})
	u.run("claim", "--as", "alice", "src/", "scope/")
	field := func(name string) func(string) map[string]string {
		return func(path string) map[string]string { return map[string]string{name: path, "old_string": "one"} }
	}
	patch := func(name string) func(string) map[string]string {
		return func(path string) map[string]string { return map[string]string{name: "*** Add File: " + path + "\n+x"} }
	}
	creating := func(path string) map[string]string { return map[string]string{"file_path": path, "old_string": ""} }
	for _, c := range []struct {
		harness, event, tool string
		input                func(path string) map[string]string
		denied, passed       []string
	}{
		{"codex", "PreToolUse", "apply_patch", patch("command"),
			[]string{"away/../src/a", u.cwd + "/away/../src/a", "into/a"}, []string{"into/../a", "~/app/src/a", " src/a", "@src/a"}},
		{"gemini", "BeforeTool", "write_file", field("file_path"),
			[]string{"@src/a", "@/src/a", "%73rc/a", "s\x00rc/a", "away/../src/a"}, []string{"y.go", "%73rc/a%", "@scope/a", "~/app/src/a", "into/../a"}},
		{"gemini", "BeforeTool", "replace", field("file_path"),
			[]string{"y.go", "@y.go", "z.go", "eep/z.go"}, []string{"x.go", "out.go", "other/y.go", u.cwd + "/y.go", "missing.go"}},
		{"gemini", "BeforeTool", "replace", creating, []string{"@src/a"}, []string{"y.go"}},
		{"kimi", "PreToolUse", "Edit", field("path"), []string{`src\a`, "~/app/src/a", "away/../src/a"}, []string{"into/../a", "@src/a"}},
		{"opencode", "tool.execute.before", "edit", field("filePath"),
			[]string{"away/../src/a", u.cwd + "/into/../a"}, []string{"into/../a", u.cwd + "/away/../src/a", "~/app/src/a"}},
		{"opencode", "tool.execute.before", "apply_patch", patch("patchText"), []string{" src/a", u.cwd + "/away/../src/a"}, []string{"into/../a"}},
		{"pi", "tool_call", "edit", field("path"),
			[]string{"~/app/src/a", "file://" + u.cwd + "/%73rc/a", u.cwd + "/away/../src/a"}, []string{"into/../a", "@src/a", "%73rc/a"}},
		{"copilot", "preToolUse", "edit", field("path"), []string{"away/../src/a", u.cwd + "/into/../a"}, []string{"into/../a", "~/app/src/a"}},
		{"copilot", "preToolUse", "str_replace_editor", field("path"), []string{"src/a"}, []string{"lib/a"}},
	} {
		w := u.window(c.harness)
		guard := func(path string) string {
			payload := map[string]any{"hook_event_name": c.event, "session_id": c.harness + c.tool, "cwd": u.cwd, "tool_name": c.tool, "tool_input": c.input(path)}
			return w.order(relayOrder{Args: []string{"guard", "--harness", c.harness}, Stdin: asSentBy(c.harness, harness.JSON(payload))})
		}
		for _, path := range c.denied {
			// A folder that the model did not name may be a peer's text.
			if out := guard(path); !strings.Contains(out, "Edit denied") || strings.Contains(out, "src/deep") {
				t.Errorf("%s's %s of %q: got %q, want a denial in the model's own spelling", c.harness, c.tool, path, out)
			}
		}
		for _, path := range c.passed {
			if out := guard(path); strings.Contains(out, "Edit denied") {
				t.Errorf("%s's %s of %q: %s", c.harness, c.tool, path, out)
			}
		}
	}
}

func TestInstallWidensAnEarlierGuardsMatcher(t *testing.T) {
	const settings = ".claude/settings.json"
	u := installUser(t, installSamples())
	original := installSnapshot(u)
	installRun(u)
	current := installRead(u, settings)
	wantIn(t, current, "|Bash|Monitor|mcp__")
	installWrite(u, installTree{settings: strings.Replace(current, "|Monitor|mcp__.*agent-mail__.*", "", 1)})

	installRun(u)
	wantSame(t, "the settings", installRead(u, settings), current)
	u.run("uninstall")
	installWantTree(u, "after uninstall", original)
}
