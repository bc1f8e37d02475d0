package copilot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentmail/daemon/api"
)

func TestTheTranscriptShowsWhatRunsNoHook(t *testing.T) {
	line := func(kind, rest string) string {
		return `{"type":"` + kind + `","timestamp":"2030-01-01T09:00:00.000Z"` + rest + "}"
	}
	failed := func(kind string) string { return line("session.error", `,"data":{"errorType":"`+kind+`"}`) }
	const subagent = `,"agentId":"a"`
	// What is read of a long transcript starts at this object, which is inside a tool's result.
	quoted := line("abort", "") + "}"
	quoted += strings.Repeat(" ", 64<<10-len(quoted))
	for name, c := range map[string]struct {
		lines         []string
		settled, idle bool
		stopped       api.State
	}{
		"an open dialog":      {[]string{line("permission.requested", "")}, false, false, ""},
		"a subagent's answer": {[]string{line("permission.completed", subagent)}, true, false, ""},
		"an interruption":     {[]string{line("abort", "")}, true, true, ""},
		"an error":            {[]string{strings.Repeat("x", 1<<20), failed("query")}, true, true, api.Failed},
		"a spent quota":       {[]string{failed("quota"), line("assistant.turn_start", subagent)}, true, true, api.Limited},
		"a subagent's error":  {[]string{line("session.error", subagent)}, false, false, ""},
		"a line that is cut":  {[]string{`{"type":"tool.execution_complete","data":` + quoted}, false, false, ""},
		"the next turn":       {[]string{failed("query"), line("assistant.turn_start", "")}, true, false, ""},
	} {
		file := filepath.Join(t.TempDir(), "events.jsonl")
		if err := os.WriteFile(file, []byte(strings.Join(c.lines, "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, _ := (Harness{}).ReadProfile(file); (got.Settled != 0) != c.settled || (got.Busy != nil) != c.idle || got.Stopped != c.stopped {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
