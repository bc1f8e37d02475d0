package codex

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

func (Harness) ProfileFile(func(string) string, int) string { return "" }

// ReadProfile learns from the transcript of a turn that failed, and of a call
// that was refused or came to nothing. No hook runs for either.
func (Harness) ReadProfile(file string) (api.Profile, bool) {
	tail, err := harness.ReadTail(file)
	if err != nil {
		return api.Profile{}, false
	}
	var profile api.Profile
	waiting := map[string]bool{}
	for line := range strings.Lines(tail) {
		payload := gjson.Get(line, "payload")
		switch payload.Get("type").Str {
		case "task_started":
			profile = api.Profile{Settled: profile.Settled}
		case "function_call", "custom_tool_call":
			waiting[payload.Get("call_id").Str] = true
		case "function_call_output", "custom_tool_call_output":
			if delete(waiting, payload.Get("call_id").Str); len(waiting) == 0 {
				profile.Settled = timeOf(line)
			}
		case "task_complete", "turn_aborted":
			clear(waiting)
			profile = api.Profile{Settled: timeOf(line)}
			if failure := payload.Get("error"); failure.IsObject() {
				profile.Stopped, profile.Busy, profile.Updated = causeOf(failure.Get("codex_error_info")), new(false), profile.Settled
			}
		}
	}
	return profile, true
}

func timeOf(line string) api.Time { return api.At(gjson.Get(line, "timestamp").Time()) }

// causeOf reads an error's kind, which is a word, or an object with that word as its one key.
func causeOf(kind gjson.Result) api.State {
	return harness.CauseOf(kind.Str == "usage_limit_exceeded" || kind.Str == "rate_limit_exceeded" ||
		kind.Get("*.http_status_code").Int() == http.StatusTooManyRequests)
}
