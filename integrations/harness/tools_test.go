package harness_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/integrations/harness"
)

func editing(files ...string) harness.ToolUse { return editingIn(capturedDir, files...) }

func editingIn(dir string, files ...string) harness.ToolUse {
	use := harness.ToolUse{Dir: dir}
	for _, file := range slices.Sorted(slices.Values(files)) {
		use.Files = append(use.Files, harness.EditedFile{Written: file, Path: harness.Tidy(dir, file)})
	}
	return use
}

func writtenIn(use harness.ToolUse) (files []string) {
	for _, file := range use.Files {
		files = append(files, file.Written)
	}
	return files
}

func running(command string) harness.ToolUse {
	return harness.ToolUse{Command: command, Dir: capturedDir}
}

const (
	capturedProbe = "/usr/bin/python3 -S /home/user/rig/probe.py shell /home/user/run"
	commonDenial  = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"mail from \"a\" <b>"}}`
	commonWarning = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","additionalContext":"mail from \"a\" <b>"}}`
)

// toolSuite is [suite] for the hook that runs before a tool.
var toolSuite = map[string]struct {
	uses map[string]harness.ToolUse
	// dirArgument is the shell tool's, if it has one that the hook sees.
	dirArgument string
	// warning is empty for a harness that cannot give one.
	denial, warning string
}{
	"claude": {
		uses: map[string]harness.ToolUse{
			"edit": editing(capturedDir + "/a.txt"), "write": editing(capturedDir + "/rel.txt"),
			"notebook": editing(capturedDir + "/n.ipynb"), "shell": running("probe shell"), "monitor": running("echo hi"),
		},
		denial: commonDenial, warning: commonWarning,
	},
	"codex": {
		uses: map[string]harness.ToolUse{
			"edit":        editing("a.txt", "c.txt", capturedDir+"/new file.txt", "sub/b.txt"),
			"shell-patch": editingIn(capturedDir+"/sub", "viashell.txt"),
			"shell":       {Command: "env | sort", Dir: capturedDir + "/sub"},
		},
		denial: commonDenial, warning: commonWarning,
	},
	"gemini": {
		uses:        map[string]harness.ToolUse{"edit": editing("a.txt"), "write": editing("a.txt"), "shell": running(capturedProbe)},
		dirArgument: "dir_path",
		denial:      `{"decision":"deny","reason":"mail from \"a\" <b>"}`,
	},
	"kimi": {
		uses:        map[string]harness.ToolUse{"edit": editing("a.txt"), "write": editing("a.txt"), "shell": running(capturedProbe)},
		dirArgument: "cwd",
		denial:      `{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"mail from \"a\" <b>"}}`,
	},
	"opencode": {
		uses: map[string]harness.ToolUse{
			"edit": editing(capturedDir + "/a.txt"), "write": editing("claimed.txt"), "patch": editing("claimed.txt"), "shell": running("probe shell"),
		},
		dirArgument: "workdir",
		denial:      `{"deny":"mail from \"a\" <b>"}`,
	},
	"pi": {
		uses:   map[string]harness.ToolUse{"edit": editing("a.txt"), "write": editing("a.txt"), "shell": running("probe shell")},
		denial: `{"deny":"mail from \"a\" <b>"}`,
	},
	"copilot": {
		uses: map[string]harness.ToolUse{
			"edit": editing("a.txt"), "write": editing(capturedDir + "/a.txt"), "patch": editing("b.txt"),
			"shell": running("sh x.sh"), "monitor": running("sleep 1"),
		},
		denial:  `{"permissionDecision":"deny","permissionDecisionReason":"mail from \"a\" <b>"}`,
		warning: `{"additionalContext":"mail from \"a\" <b>"}`,
	},
	"qwen": {
		uses: map[string]harness.ToolUse{
			"edit": editing(capturedDir + "/a.txt"), "write": editing(capturedDir + "/a.txt"),
			"notebook": editing(capturedDir + "/n.ipynb"), "shell": running("false"), "monitor": running("echo hi"),
		},
		dirArgument: "directory",
		denial:      commonDenial,
	},
}

func TestToolCallsAreRecognizedAndDecoded(t *testing.T) {
	eachHarness(t, func(t *testing.T, name string, h harness.Harness) {
		for file, want := range toolSuite[name].uses {
			payload := captured(t, name, file)
			if found := table.Find(func(h harness.Harness) bool { return h.Recognizes(payload) }); found != h {
				t.Errorf("%s was taken for %T's", file, found)
			}
			want.Edits = len(want.Files) > 0
			got := h.DecodeTool(payload)
			want.ID, want.Background = got.ID, file == "monitor"
			for i, f := range got.Files {
				content := firstOf(payload, "tool_input.content", "toolArgs.file_text")
				if file == "write" && (!f.Whole || *f.Content != content) || file == "edit" && f.Whole && name != "codex" {
					t.Errorf("%s decodes a file as %+v", file, f)
				}
				got.Files[i] = harness.EditedFile{Written: f.Written, Path: f.Path}
			}
			if got.ID == "" || !reflect.DeepEqual(got, want) {
				t.Errorf("%s decodes as %+v, want %+v", file, got, want)
			}
		}
		for _, file := range []string{"other-tool", "prompt"} {
			if got := h.DecodeTool(captured(t, name, file)); got.Edits || got.Command != "" {
				t.Errorf("%s decodes as %+v", file, got)
			}
		}
		if argument := toolSuite[name].dirArgument; argument != "" {
			for given, want := range map[string]string{"sub": capturedDir + "/sub", "/other": "/other"} {
				payload := captured(t, name, "shell").Value().(map[string]any)
				payload["tool_input"].(map[string]any)[argument] = given
				if got := h.DecodeTool(gjson.Parse(harness.JSON(payload))).Dir; got != want {
					t.Errorf("with %s %s the command runs in %s, want %s", argument, given, got, want)
				}
			}
		}
	})
}

func TestDenialsAndWarningsHaveTheirExactShape(t *testing.T) {
	eachHarness(t, func(t *testing.T, name string, h harness.Harness) {
		var warning string
		if warner, ok := h.(harness.Warner); ok {
			warning = warner.EncodeWarning(notice)
		}
		if want := toolSuite[name]; h.EncodeDenial(notice) != want.denial || warning != want.warning {
			t.Errorf("got %s and %s, want %s and %s", h.EncodeDenial(notice), warning, want.denial, want.warning)
		}
	})
}

func TestOnlyAPatchsHeadersNameFiles(t *testing.T) {
	for patch, want := range map[string][]string{
		"*** Update File: a\r\n*** Move to: b: c \r\n":                 {"a", "b: c"},
		"  *** Begin Patch\n  *** Delete File: a\n  *** Add File:b":    {"a", "b"},
		"*** Add File: a\n+*** Delete File: b\n":                       {"a"},
		"*** Update File: a\n@@\n *** Add File: b\n-*** Add File: c\n": {"a"},
		"*** Add File: \n*** End of File\n*** End Patch":               nil,
	} {
		arguments := gjson.Parse(harness.JSON(map[string]string{"text": patch}))
		if got := writtenIn(harness.Tool{Patch: "text"}.Decode(arguments, "/")); !slices.Equal(got, want) {
			t.Errorf("%q names %q, want %q", patch, got, want)
		}
	}
}
