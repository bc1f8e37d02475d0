package harness_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

// A reading is all that a harness makes of a payload.
type reading struct {
	event                harness.Event
	tool                 harness.ToolUse
	status               harness.StatusInput
	recognized, isStatus bool
}

func readingOf(h harness.Harness, payload gjson.Result) reading {
	r := reading{event: h.Decode(payload), tool: h.DecodeTool(payload), recognized: h.Recognizes(payload)}
	if reader, ok := h.(harness.StatusReader); ok {
		r.status, r.isStatus = reader.DecodeStatus(payload)
	}
	return r
}

func FuzzPayloads(f *testing.F) {
	files, _ := filepath.Glob("testdata/*/*.json")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte(`{"hook_event_name":"PostToolUse","tool_name":"register_agent","tool_response":[{"text":"{\"acting_as\":\"0a1b\"}"}]} more`))
	f.Add([]byte(`{"hook_event_name":"PostToolUse","tool_name":"register_agent","tool_response":{"acting_as":null,"id":1}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		payload, err := harness.ReadPayload(bytes.NewReader(data), math.MaxInt64, nil)
		if err != nil && json.Valid(data) {
			t.Fatalf("valid JSON is refused: %v", err)
		}
		var value any
		if err != nil || json.Unmarshal([]byte(payload.Raw), &value) != nil {
			return
		}
		// The standard library settles repeated keys and bad UTF-8, and spells the result in two ways.
		fields, _ := value.(map[string]any)
		spaced, _ := json.MarshalIndent(value, "", "\t")
		text := func(key string) string { s, _ := fields[key].(string); return s }
		for _, h := range table {
			name, got := h.Traits().Name, readingOf(h, gjson.Parse(harness.JSON(value)))
			if again := readingOf(h, gjson.ParseBytes(spaced)); !reflect.DeepEqual(got, again) {
				t.Errorf("%s: the JSON's spelling turns %+v into %+v", name, got, again)
			}
			event, session := text("hook_event_name"), text("session_id")
			if _, numeric := fields["timestamp"].(float64); name == "copilot" && numeric && got.recognized {
				event, session = got.event.Name, cmp.Or(text("parentAgentId"), text("sessionId")) // its own form names no event
			}
			if e := got.event; e != (harness.Event{}) && (e.Name != event || e.SessionID != session || e.Dir != text("cwd")) {
				t.Errorf("%s: %+v is not what the payload says", name, e)
			}
			// A reply speaks with authority, so only an event's name may get into it.
			if e := readingOf(h, payload).event; e.Moment != "" {
				bare, reply := h.Decode(gjson.Parse(`{"hook_event_name":"`+e.Name+`"}`)), harness.Reply{Context: notice}
				if e.Moment == api.Answered {
					bare.Subagent = e.Subagent // Copilot passes it to our server, and no model sees it
				}
				if h.Encode(e, reply) != h.Encode(bare, reply) || (e.Adopt != "" && e.Moment != api.AfterTool) {
					t.Errorf("%s: %+v is answered with %s", name, e, h.Encode(e, reply))
				}
			}
		}
	})
}

func FuzzPatchPaths(f *testing.F) {
	f.Add("a.txt", "sub/b: c.txt", "one\ntwo")
	f.Add("/abs/new file", "*** Add File: x", "*** Delete File: y\r\n*** End Patch\n  *** Move to: z")
	f.Fuzz(func(t *testing.T, first, second, content string) {
		for _, name := range []string{first, second} {
			if name == "" || name != strings.TrimSpace(name) || strings.Contains(name, "\n") {
				return // no patch can name it
			}
		}
		marked := func(mark string) string { return mark + strings.ReplaceAll(content, "\n", "\n"+mark) + "\n" }
		patch := "*** Begin Patch\n*** Add File: " + first + "\n" + marked("+") + "*** Update File: " + second + "\n*** Move to: " + first +
			"\n@@\n" + marked(" ") + marked("-") + marked("+") + "*** End of File\n*** Delete File: " + second + "\n*** End Patch\n"
		var want []string
		for _, name := range []string{first, second} {
			want = append(want, string([]rune(name))) // as JSON carries bad UTF-8
		}
		want = slices.Compact(slices.Sorted(slices.Values(want)))
		for name, hook := range map[string]struct{ event, argument string }{"codex": {"PreToolUse", "command"}, "opencode": {"tool.execute.before", "patchText"}} {
			for _, text := range []string{patch, strings.ReplaceAll(patch, "\n", "\r\n")} {
				payload := harness.JSON(map[string]any{"hook_event_name": hook.event, "tool_name": "apply_patch", "tool_input": map[string]string{hook.argument: text}})
				if got := writtenIn(table.Named(name).DecodeTool(gjson.Parse(payload))); !slices.Equal(got, want) {
					t.Errorf("%s: %q names %q, want %q", name, text, got, want)
				}
			}
		}
	})
}
