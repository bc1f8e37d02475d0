package harness_test

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
	"agentmail/integrations/harness/claude"
	"agentmail/integrations/harness/codex"
	"agentmail/integrations/harness/copilot"
	"agentmail/integrations/harness/gemini"
	"agentmail/integrations/harness/kimi"
	"agentmail/integrations/harness/opencode"
	"agentmail/integrations/harness/pi"
	"agentmail/integrations/harness/qwen"
)

// table is in the order of the program's own.
var table = harness.Table{
	opencode.Harness{}, kimi.Harness{}, gemini.Harness{}, codex.Harness{}, pi.Harness{}, copilot.Harness{}, qwen.Harness{}, claude.Harness{},
}

const (
	capturedDir = "/home/user/project"
	notice      = `mail from "a" <b>`
)

// suite says what each harness must make of the payloads in testdata/NAME,
// which were captured from the real program.
var suite = map[string]struct {
	hooks map[string]api.AttendRequest
	// reply carries the notice at a prompt.
	reply string
	// extension carries it at the end of a turn.
	extension string
	// status is zero for a harness with no status line.
	status harness.StatusInput
}{
	"claude": {
		hooks: map[string]api.AttendRequest{
			"start": {Moment: api.SessionStart}, "prompt": {Moment: api.Prompt}, "end": {Moment: api.SessionEnd},
			"fork": {Moment: api.SessionStart, Fork: true}, "bell": {Moment: api.Bell},
			"tool": {Moment: api.AfterTool}, "tool-failed": {Moment: api.AfterTool}, "task": {Moment: api.Prompt, Automatic: true},
			"stop": {Moment: api.TurnEnd}, "stop-again": {Moment: api.TurnEnd, Continued: true},
			"asking": {Moment: api.Asking}, "compacted": {Moment: api.SessionStart, Forgot: true},
			"failed": {Moment: api.Interrupt, Cause: api.Failed}, "limited": {Moment: api.Interrupt, Cause: api.Limited},
		},
		extension: `{"hookSpecificOutput":{"hookEventName":"Stop","additionalContext":"mail from \"a\" <b>"}}`,
		reply:     `{"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"mail from \"a\" <b>"}}`,
		status:    harness.StatusInput{SessionID: "d0e1e357-958b-4c8b-b14e-88ed728ee722", Dir: capturedDir, Model: "Opus 5.6"},
	},
	"codex": {
		hooks: map[string]api.AttendRequest{
			"start": {Moment: api.SessionStart, Displaces: true}, "prompt": {Moment: api.Prompt}, "end": {Moment: api.SessionEnd},
			"subagent": {Moment: api.Prompt, Silent: true}, "interrupt": {Moment: api.Interrupt},
			"tool": {Moment: api.AfterTool}, "stop": {Moment: api.TurnEnd}, "stop-again": {Moment: api.TurnEnd, Continued: true},
			"asking": {Moment: api.Asking}, "question": {Moment: api.Asking}, "compacted": {Moment: api.SessionStart, Forgot: true},
		},
		extension: `{"decision":"block","reason":"mail from \"a\" <b>"}`,
		reply:     `{"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"mail from \"a\" <b>"}}`,
	},
	"gemini": {
		hooks: map[string]api.AttendRequest{
			"start": {Moment: api.SessionStart}, "prompt": {Moment: api.Prompt}, "end": {Moment: api.SessionEnd},
			"clear": {Moment: api.SessionStart, Silent: true, Forgot: true},
			"tool":  {Moment: api.AfterTool}, "stop": {Moment: api.TurnEnd}, "stop-again": {Moment: api.TurnEnd, Continued: true},
			"asking": {Moment: api.Asking}, "question": {Moment: api.Asking}, "compacted": {Moment: api.SessionStart, Silent: true, Forgot: true},
		},
		extension: `{"decision":"block","reason":"mail from \"a\" <b>"}`,
		reply:     `{"hookSpecificOutput":{"hookEventName":"BeforeAgent","additionalContext":"mail from \"a\" <b>"}}`,
	},
	"kimi": {
		hooks: map[string]api.AttendRequest{
			"start": {Moment: api.SessionStart, Silent: true, Aside: true}, "prompt": {Moment: api.Prompt},
			"end": {Moment: api.SessionEnd, Silent: true, Aside: true}, "stop": {Moment: api.TurnEnd, Last: true},
			"interrupt": {Moment: api.Interrupt},
			"asking":    {Moment: api.Asking}, "question": {Moment: api.Asking}, "answered": {Moment: api.Answered},
			"failed":    {Moment: api.Interrupt, Cause: api.Failed},
			"compacted": {Moment: api.SessionStart, Silent: true, Aside: true, Forgot: true},
		},
		extension: `{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"mail from \"a\" <b>"}}`,
		reply:     notice,
		status:    harness.StatusInput{SessionID: "session_24848615-9c7d-4dc7-b248-60c087c28814", Dir: capturedDir, Model: "mock", KeepsLastLine: true},
	},
	"opencode": {
		hooks: map[string]api.AttendRequest{
			"prompt": {Moment: api.Prompt}, "end": {Moment: api.SessionEnd}, "subagent": {Moment: api.Prompt, Silent: true},
			"bell": {Moment: api.Bell}, "woken": {Moment: api.Prompt, Automatic: true, Woken: true},
			"off-screen": {Moment: api.Screen, Unattended: true},
			"tool":       {Moment: api.AfterTool}, "stop": {Moment: api.TurnEnd}, "stop-again": {Moment: api.TurnEnd, Continued: true},
			"asking": {Moment: api.Asking}, "question": {Moment: api.Asking}, "answered": {Moment: api.Answered}, "question-over": {Moment: api.Answered},
			"failed": {Moment: api.Interrupt, Cause: api.Failed}, "limited": {Moment: api.Interrupt, Cause: api.Limited},
			"compacted": {Moment: api.SessionStart, Silent: true, Forgot: true},
		},
		extension: `{"prompt":"mail from \"a\" <b>"}`,
		reply:     `{"context":"mail from \"a\" <b>"}`,
	},
	"pi": {
		hooks: map[string]api.AttendRequest{
			"start": {Moment: api.SessionStart}, "prompt": {Moment: api.Prompt}, "end": {Moment: api.SessionEnd},
			"fork": {Moment: api.SessionStart, Fork: true}, "clear": {Moment: api.SessionStart, Forgot: true},
			"reload": {Moment: api.SessionStart, Silent: true}, "compacted": {Moment: api.SessionStart, Forgot: true},
			"bell": {Moment: api.Bell}, "woken": {Moment: api.Prompt, Automatic: true, Woken: true},
			"tool": {Moment: api.AfterTool}, "nested-tool": {Moment: api.AfterTool, Silent: true}, "blocked-tool": {Moment: api.AfterTool, Silent: true},
			"stop": {Moment: api.TurnEnd}, "stop-again": {Moment: api.TurnEnd, Continued: true}, "one-shot": {Moment: api.TurnEnd, Unattended: true},
			"asking": {Moment: api.Asking}, "answered": {Moment: api.Answered}, "interrupt": {Moment: api.Interrupt},
			"failed": {Moment: api.Interrupt, Cause: api.Failed}, "limited": {Moment: api.Interrupt, Cause: api.Limited},
		},
		extension: `{"context":"mail from \"a\" <b>"}`,
		reply:     `{"context":"mail from \"a\" <b>"}`,
	},
	"copilot": {
		hooks: map[string]api.AttendRequest{
			"start": {Moment: api.SessionStart, Silent: true}, "prompt": {Moment: api.Prompt}, "end": {Moment: api.SessionEnd},
			"fork": {Moment: api.SessionStart, Silent: true, Fork: true}, "task": {Moment: api.Prompt, Automatic: true},
			"listening": {Moment: api.SessionStart, Silent: true, Aside: true}, "bell": {Moment: api.Bell},
			"subagent": {Moment: api.Prompt, Silent: true, Aside: true}, "subagent-stop": {Moment: api.SubagentEnd, Silent: true, Aside: true},
			"tool": {Moment: api.AfterTool}, "tool-failed": {Moment: api.AfterTool},
			"stop": {Moment: api.TurnEnd}, "stop-again": {Moment: api.TurnEnd, Continued: true},
			"asking": {Moment: api.Asking}, "question": {Moment: api.Asking}, "answered": {Moment: api.Answered}, "shell-done": {},
			"compacted": {Moment: api.SessionStart, Silent: true, Forgot: true},
		},
		extension: `{"decision":"block","reason":"mail from \"a\" <b>"}`,
		reply:     `{"additionalContext":"mail from \"a\" <b>"}`,
		status:    harness.StatusInput{SessionID: "bec3b452-c3cb-456e-bb84-710dcdaf928e", Dir: capturedDir, Model: "mock"},
	},
	"qwen": {
		hooks: map[string]api.AttendRequest{
			"start": {Moment: api.SessionStart, Silent: true}, "prompt": {Moment: api.Prompt}, "end": {Moment: api.SessionEnd},
			"clear": {Moment: api.SessionStart, Silent: true, Forgot: true}, "compacted": {Moment: api.SessionStart, Silent: true, Forgot: true},
			"tool": {Moment: api.AfterTool, Silent: true}, "tool-failed": {Moment: api.AfterTool, Silent: true},
			"results": {Moment: api.AfterTool, Unprompted: true}, "stop": {Moment: api.TurnEnd, Unprompted: true}, "idle": {Moment: api.Interrupt},
			"subagent-end": {Moment: api.SubagentEnd}, "failed": {Moment: api.Interrupt, Cause: api.Failed},
			"asking": {Moment: api.Asking}, "question": {Moment: api.Asking}, "answered": {Moment: api.Answered},
		},
		extension: `{"decision":"block","reason":"mail from \"a\" <b>"}`,
		reply:     `{"hookSpecificOutput":{"hookEventName":"UserPromptSubmit","additionalContext":"mail from \"a\" <b>"}}`,
		status:    harness.StatusInput{SessionID: "0d92873c-98e0-4fef-b93e-73978df79f67", Dir: capturedDir, Model: "mock"},
	},
}

func captured(t *testing.T, harness, name string) gjson.Result {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", harness, name+".json"))
	if err != nil {
		t.Fatal(err)
	}
	return gjson.ParseBytes(data)
}

// firstOf reads a field that harnesses name in different ways.
func firstOf(payload gjson.Result, paths ...string) (text string) {
	for _, path := range paths {
		text = cmp.Or(text, payload.Get(path).Str)
	}
	return text
}

func eachHarness(t *testing.T, test func(t *testing.T, name string, h harness.Harness)) {
	for _, h := range table {
		t.Run(h.Traits().Name, func(t *testing.T) { test(t, h.Traits().Name, h) })
	}
}

func TestHooksAreRecognizedAndDecoded(t *testing.T) {
	eachHarness(t, func(t *testing.T, name string, h harness.Harness) {
		for file, want := range suite[name].hooks {
			payload := captured(t, name, file)
			if found := table.Find(func(h harness.Harness) bool { return h.Recognizes(payload) }); found != h {
				t.Errorf("%s was taken for %T's", file, found)
			}
			want.Alone = want.Moment == api.TurnEnd && payload.Get("background_tasks").Raw == "[]"
			e := h.Decode(payload)
			want.Dialog = e.Dialog // which has its own test
			if e.AttendRequest != want || e.Dir != capturedDir || e.SessionID != firstOf(payload, "session_id", "parentAgentId", "sessionId") {
				t.Errorf("%s decodes as %+v, want %+v", file, e, want)
			}
		}
		if e := h.Decode(captured(t, name, "unused")); e.Moment != "" {
			t.Errorf("the unused event %s decodes as %s", e.Name, e.Moment)
		}
		for _, foreign := range []string{"", "[]", `{"session_id":"s1"}`} {
			if h.Recognizes(gjson.Parse(foreign)) {
				t.Errorf("it recognizes %q", foreign)
			}
		}
	})
}

func TestRepliesHaveTheirExactShape(t *testing.T) {
	eachHarness(t, func(t *testing.T, name string, h harness.Harness) {
		for file, want := range map[string]string{"prompt": suite[name].reply, "stop": suite[name].extension} {
			event := h.Decode(captured(t, name, file))
			if got := h.Encode(event, harness.Reply{Context: notice}); got != want {
				t.Errorf("at %s: got %s, want %s", file, got, want)
			}
			if got := h.Encode(event, harness.Reply{}); got != "" {
				t.Errorf("at %s, with nothing to say it prints %s", file, got)
			}
		}
	})
}

func TestStatusPayloadsAreRecognizedAndDecoded(t *testing.T) {
	eachHarness(t, func(t *testing.T, name string, _ harness.Harness) {
		var got harness.StatusInput
		if _, ok := table.Named(name).(harness.StatusReader); ok {
			table.Find(func(h harness.Harness) (fits bool) {
				if reader, ok := h.(harness.StatusReader); ok {
					got, fits = reader.DecodeStatus(captured(t, name, "status"))
				}
				return fits
			})
		}
		if got != suite[name].status {
			t.Errorf("got %+v, want %+v", got, suite[name].status)
		}
	})
}

func TestCallsBelongToTheSessionOfTheHooks(t *testing.T) {
	identifier := table.Named("codex").(harness.CallIdentifier)
	for call, hook := range map[string]string{"call": "prompt", "subagent-call": "subagent"} {
		got := identifier.SessionOfCall(captured(t, "codex", call).Get("params._meta"), gjson.Result{})
		if want := captured(t, "codex", hook).Get("session_id").Str; got != want {
			t.Errorf("%s is of the session %q, want %q", call, got, want)
		}
	}
}
