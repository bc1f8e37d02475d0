package copilot

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"agentmail/daemon/api"
	"agentmail/integrations/harness"
)

func (Harness) ProfileFile(func(string) string, int) string { return "" }

// ReadProfile learns of an answer to a dialog, an interruption and a failed turn. No hook
// runs for the first two, and the hook for errors does not say whether Copilot will try again.
func (Harness) ReadProfile(file string) (api.Profile, bool) {
	tail, err := harness.ReadTail(file)
	if err != nil {
		return api.Profile{}, false
	}
	var profile api.Profile
	for line := range strings.Lines(tail) {
		event := gjson.Parse(line)
		switch kind := event.Get("type").Str; {
		case kind == "permission.completed":
			profile.Settled = timeOf(event)
		case kind == "assistant.turn_start" && isMain(event):
			profile = api.Profile{Settled: profile.Settled}
		case kind == "abort" && isMain(event):
			profile = api.Profile{Settled: timeOf(event), Updated: timeOf(event), Busy: new(false)}
		case kind == "session.error" && isMain(event):
			profile = api.Profile{Settled: timeOf(event), Updated: timeOf(event), Busy: new(false), Stopped: causeOf(event.Get("data"))}
		}
	}
	return profile, true
}

// isMain leaves out subagents, which write to the same transcript.
func isMain(event gjson.Result) bool { return !event.Get("agentId").Exists() }

func timeOf(event gjson.Result) api.Time { return api.At(event.Get("timestamp").Time()) }

func causeOf(failure gjson.Result) api.State {
	kind := failure.Get("errorType").Str
	return harness.CauseOf(kind == "rate_limit" || kind == "quota" || failure.Get("statusCode").Int() == http.StatusTooManyRequests)
}
