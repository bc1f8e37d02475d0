//go:build interactive

package rig

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func says(text string) func(Request) bool {
	return func(r Request) bool { return strings.Contains(r.Context, text) }
}

func TestTerminal(t *testing.T) {
	each(t, All, func(t *testing.T, h *Home, harness *Harness) {
		addServer(h, harness, time.Second, true)
		term := h.Open(harness)
		file := filepath.Join(h.Project, "note.txt")
		term.Script(shout("from the server"), Shell(`echo sum $((40 + 2))`), WriteFile(file, "one\n"), Say("all finished"))
		term.Submit("first prompt")
		if harness == Kimi {
			for _, dialog := range []string{"Approve mcp__", "Run this command?"} {
				term.WaitScreen(dialog)
				term.Press("Enter")
			}
		}
		wantResults(t, term.WaitRequest(func(r Request) bool { return len(r.ToolResults) == 3 }), "FROM THE SERVER", "sum 42", "")
		term.WaitScreen("all finished")
		if got := readFile(h, file); got != "one\n" {
			t.Errorf("file holds %q", got)
		}

		// A one-shot run beside the terminal has a script of its own.
		h.Session(harness).Prompt("other prompt")

		term.Submit(map[*Harness]string{Claude: "/clear", Codex: "/clear", Gemini: "/clear", Kimi: "/clear", OpenCode: "/new", Pi: "/new", Copilot: "/clear", Qwen: "/clear"}[harness])
		term.wait("an empty conversation", func() bool { return !strings.Contains(term.Screen(), "all finished") })
		if harness == Qwen {
			term.WaitScreen(harness.ready) // until then it drops what is typed
		}
		term.Type("half a")
		term.Submit(" prompt; then more;")
		if r := term.WaitRequest(says("half a prompt; then more;")); says("first prompt")(r) {
			t.Error("the slash command did not start a new conversation")
		}
		if n := len(term.Requests()); n != 5 {
			t.Errorf("got %d requests, want 5", n)
		}
	})
}

func TestCodexDaemon(t *testing.T) {
	processes := func() string {
		out, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	var daemon string
	t.Run("runs trusted hooks", func(t *testing.T) {
		h := NewHome(t, "", Codex)
		h.writeFile(".codex/hooks.json", `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "echo from the hook"}]}]}}`)
		h.TrustCodexHooks()
		term := h.Open(Codex)
		term.Submit("hi") // also in the placeholder, "Ask Codex to do anything"
		term.WaitRequest(says("from the hook"))
		term.WaitScreen("done")
		term.Submit("/quit")
		term.WaitExit()

		daemon = h.Path(".codex")
		if n := strings.Count(processes(), daemon); n != 1 {
			t.Errorf("%d processes run from %s, want the daemon and no updater", n, daemon)
		}
	})
	if daemon != "" && !eventually(func() bool { return !strings.Contains(processes(), daemon) }) {
		t.Error("the daemon outlived its test")
	}
}
