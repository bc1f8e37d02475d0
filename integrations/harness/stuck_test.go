package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

func TestADialogIsMatchedWithItsEnd(t *testing.T) {
	for _, c := range []struct{ harness, opens, closes, other string }{
		{"codex", "asking", "approved-tool", "tool"},
		{"gemini", "asking", "approved-tool", ""},
		{"kimi", "asking", "answered", "question-over"},
		{"kimi", "question", "question-over", "answered"},
		{"opencode", "asking", "answered", "tool"},
		{"opencode", "question", "question-over", "answered"},
		{"pi", "asking", "answered", "tool"},
		{"copilot", "asking", "answered", ""},
		{"copilot", "question", "question-over", ""},
		{"qwen", "asking", "answered", "subagent-tool"},
		{"qwen", "subagent-asking", "subagent-answered", "answered"},
	} {
		id := func(file string) string { return table.Named(c.harness).Decode(captured(t, c.harness, file)).Dialog.ID }
		if id(c.opens) != id(c.closes) || (c.other != "" && id(c.opens) == id(c.other)) {
			t.Errorf("%+v: the first two have the ids %q and %q, which only they should share", c, id(c.opens), id(c.closes))
		}
	}
}

func TestAnApprovalThatRunsNoHookLeavesASign(t *testing.T) {
	eachHarness(t, func(t *testing.T, name string, h harness.Harness) {
		e := h.Decode(captured(t, name, "asking"))
		want := map[string]api.Dialog{
			"claude": {Recorded: true}, "codex": {Variable: "CODEX_THREAD_ID=" + e.SessionID}, "gemini": {Variable: "GEMINI_CLI_IN_SHELL=1"},
			"copilot": {Variable: "COPILOT_AGENT_SESSION_ID=" + e.SessionID},
		}[name]
		if want.ID = e.Dialog.ID; e.Dialog != want || e.Subagent != "" {
			t.Errorf("got %+v, want %+v", e, want)
		}
	})
}

func profileOf(t *testing.T, name string, lines ...string) api.Profile {
	t.Helper()
	file := filepath.Join(t.TempDir(), "record")
	if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	profile, _ := table.Profile(name, file)
	return profile
}

func TestClaudeAsksUnlessThePersonOpenedTheDialog(t *testing.T) {
	for record, want := range map[string]bool{
		`{"status":"waiting","waitingFor":"permission prompt"}`: true,
		`{"status":"waiting","waitingFor":"input needed"}`:      true,
		`{"status":"waiting","waitingFor":"dialog open"}`:       false,
		`{"status":"busy"}`: false,
	} {
		if got := profileOf(t, "claude", record).Asking; got != want {
			t.Errorf("%s: asking is %v", record, got)
		}
	}
}

func TestCodexTranscriptShowsFailuresAndSettledCalls(t *testing.T) {
	at := time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)
	line := func(kind, rest string) string {
		return `{"timestamp":"` + at.Format(time.RFC3339) + `","payload":{"type":"` + kind + `"` + rest + `}}`
	}
	failed := func(kind string) string { return line("task_complete", `,"error":{"codex_error_info":`+kind+`}`) }
	callA, callB := line("function_call", `,"call_id":"a"`), line("custom_tool_call", `,"call_id":"b"`)
	doneA, doneB := line("function_call_output", `,"call_id":"a"`), line("custom_tool_call_output", `,"call_id":"b"`)
	for name, c := range map[string]struct {
		lines   []string
		settled bool
		stopped api.State
	}{
		"one of two calls": {[]string{callA, callB, doneA}, false, ""},
		"both calls":       {[]string{callA, callB, doneA, doneB}, true, ""},
		"a good turn":      {[]string{line("task_complete", `,"error":null`)}, true, ""},
		"an error":         {[]string{strings.Repeat("x", 1<<20), failed(`"other"`)}, true, api.Failed},
		"a usage limit":    {[]string{failed(`"usage_limit_exceeded"`)}, true, api.Limited},
		"a rate limit":     {[]string{failed(`{"response_too_many_failed_attempts":{"http_status_code":429}}`)}, true, api.Limited},
		"the next turn":    {[]string{failed(`"other"`), line("task_started", "")}, true, ""},
	} {
		if got := profileOf(t, "codex", c.lines...); (got.Settled == api.At(at)) != c.settled || got.Stopped != c.stopped {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
