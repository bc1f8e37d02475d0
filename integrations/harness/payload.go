package harness

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
)

const (
	largePayload   = 1 << 20
	largestPayload = 32 << 20
)

// A headReader hands the start of its input to a function, once that proves to be large.
type headReader struct {
	io.Reader
	head  []byte
	large func(head gjson.Result)
}

func (r *headReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.large != nil {
		r.head = append(r.head, p[:n]...)
		if len(r.head) >= largePayload {
			r.large(gjson.ParseBytes(r.head))
			r.head, r.large = nil, nil
		}
	}
	return n, err
}

// ReadPayload reads one JSON value, without waiting for the end of input, which
// some callers never send. Input that is empty, or has not come within wait,
// gives an empty result; input that is malformed or too large gives an error.
// If it is large, its first fields go to that function, if any, before the rest is read.
func ReadPayload(stdin io.Reader, wait time.Duration, large func(head gjson.Result)) (gjson.Result, error) {
	var raw json.RawMessage
	read := make(chan error, 1)
	limited := &io.LimitedReader{R: &headReader{Reader: stdin, large: large}, N: largestPayload}
	go func() { read <- json.NewDecoder(limited).Decode(&raw) }()
	select {
	case err := <-read:
		switch {
		case errors.Is(err, io.EOF):
			err = nil
		case errors.Is(err, io.ErrUnexpectedEOF) && limited.N == 0:
			err = errors.New("it is over the limit of 32 MiB")
		}
		return gjson.ParseBytes(raw), err
	case <-time.After(wait):
		return gjson.Result{}, nil
	}
}

// DecodeCommon reads the fields that every harness's payloads share, and looks
// the event's name up in moments.
func DecodeCommon(payload gjson.Result, moments map[string]api.Moment) Event {
	e := Event{Name: payload.Get("hook_event_name").Str, SessionID: payload.Get("session_id").Str, Dir: payload.Get("cwd").Str}
	e.Moment, e.Subagent = moments[e.Name], payload.Get("agent_id").Str
	switch e.Moment {
	case api.SessionStart:
		source := payload.Get("source").Str
		e.Forgot = source == "compact" || source == "clear"
	case api.Prompt:
		// Our own wakes and extensions come back through this hook, unmarked.
		e.Woken = strings.Contains(payload.Get("prompt").Raw, WakeText)
		e.Automatic = strings.Contains(payload.Get("prompt").Raw, Prefix)
	case api.AfterTool:
		e.Adopt = actedAs(payload)
	case api.TurnEnd:
		e.Continued = payload.Get("stop_hook_active").Bool()
	}
	return e
}

// CauseOf names what stopped a turn.
func CauseOf(limit bool) api.State {
	if limit {
		return api.Limited
	}
	return api.Failed
}

// ActingAs is the first field in the result of a tool that registers an agent or
// reserves as one. Over HTTP the server cannot tell which session is calling, but
// that session's hook sees the result, and so makes the agent the session's own.
const ActingAs = "acting_as"

func actedAs(payload gjson.Result) (uid string) {
	tool := payload.Get("tool_name").Str
	if !slices.ContainsFunc([]string{
		"register_agent", "create_agent_identity", "macro_start_session", "macro_prepare_thread", "file_reservation_paths", "macro_file_reservation_cycle",
	}, func(ours string) bool { return strings.HasSuffix(tool, ours) }) {
		return ""
	}
	// Each harness wraps and quotes the result in its own way.
	_, rest, _ := strings.Cut(payload.Get("tool_response").Raw, ActingAs)
	if found := regexp.MustCompile(`^\\*": *\\*"([\w-]+)\\*"`).FindStringSubmatch(rest); found != nil {
		return found[1]
	}
	return ""
}

// HookSpecific is the reply that Claude Code defined, and others copied in part.
type HookSpecific struct {
	Event    string   `json:"hookEventName,omitzero"`
	Context  string   `json:"additionalContext,omitzero"`
	Watch    []string `json:"watchPaths,omitzero"`
	Decision string   `json:"permissionDecision,omitzero"`
	Reason   string   `json:"permissionDecisionReason,omitzero"`
}

// Encode returns what the hook prints.
func (h HookSpecific) Encode() string {
	return JSON(struct {
		Specific HookSpecific `json:"hookSpecificOutput"`
	}{h})
}

// AdditionalContext encodes text for the model, if the reply has any.
func AdditionalContext(e Event, r Reply) string {
	if r.Context == "" {
		return ""
	}
	return HookSpecific{Event: e.Name, Context: r.Context}.Encode()
}

// ContextOrBlock is [AdditionalContext] for a harness that ignores that at the
// end of a turn, and goes on only if the ending is blocked.
func ContextOrBlock(e Event, r Reply) string {
	if e.Moment != api.TurnEnd || r.Context == "" {
		return AdditionalContext(e, r)
	}
	return JSON(struct {
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	}{"block", r.Context})
}

// JSON encodes a value of ours on one line, leaving <, > and & readable.
func JSON(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only a type that cannot be JSON fails
	}
	return strings.TrimSuffix(b.String(), "\n")
}
