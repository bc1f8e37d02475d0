//go:build harness

package rig

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func last(t *testing.T, requests []Request, count int) Request {
	t.Helper()
	if len(requests) != count {
		t.Fatalf("got %d requests, want %d", len(requests), count)
	}
	return requests[count-1]
}

func TestSession(t *testing.T) {
	each(t, All, func(t *testing.T, h *Home, harness *Harness) {
		addServer(h, harness, 0, true)
		file := filepath.Join(h.Project, "note.txt")
		s := h.Session(harness)
		r := last(t, s.Prompt("first prompt",
			shout("from the server"),
			Shell(`echo sum $((40 + 2)) > "$HOME/sum" && cat "$HOME/sum"`),
			WriteFile(file, "one\ntwo\n"),
			Then(func(Request) Step {
				// A second conversation overlaps this one, and is the newest
				// when this one resumes.
				other := last(t, h.Session(harness).Prompt("other prompt", Shell("echo elsewhere")), 2)
				wantResults(t, other, "elsewhere")
				return Say("my own words")
			}),
		), 4)
		wantResults(t, r, "FROM THE SERVER", "sum 42", "")
		if got := readFile(h, file); got != "one\ntwo\n" {
			t.Errorf("file holds %q", got)
		}
		if len(r.Tools) == 0 || slices.Contains(r.Tools, "") {
			t.Errorf("tools are %q", r.Tools)
		}

		r = last(t, s.Prompt("second prompt", shout("again")), 2)
		wantResults(t, r, "FROM THE SERVER", "sum 42", "", "AGAIN")
		for text, want := range map[string]bool{
			"first prompt": true, "second prompt": true,
			"other prompt": false, "my own words": false, "sum 42": false,
		} {
			if strings.Contains(r.Context, text) != want {
				t.Errorf("%q in the context: want %t", text, want)
			}
		}
	})
}

func TestCallWaitsForSlowServer(t *testing.T) {
	each(t, All, func(t *testing.T, h *Home, harness *Harness) {
		addServer(h, harness, 7*time.Second, true)
		wantResults(t, last(t, h.Session(harness).Prompt("hi", shout("late")), 2), "LATE")
	})
}

// Kimi Code and OpenCode ask for no approval in one-shot runs.
func TestCallNeedsApproval(t *testing.T) {
	refusals := map[*Harness]string{Claude: "permission", Codex: "approval", Gemini: "not found", Qwen: "permission"}
	each(t, []*Harness{Claude, Codex, Gemini, Qwen}, func(t *testing.T, h *Home, harness *Harness) {
		addServer(h, harness, 0, false)
		r := last(t, h.Session(harness).Prompt("hi", shout("unapproved")), 2)
		wantResults(t, r, refusals[harness])
	})
}

func TestCodexSandbox(t *testing.T) {
	h := NewHome(t, "", Codex)
	s := h.Session(Codex)
	s.Sandboxed = true
	r := last(t, s.Prompt("hi", Shell(`touch inside && { touch "$HOME/outside" || echo refused; }`)), 2)
	wantResults(t, r, "refused")
}
