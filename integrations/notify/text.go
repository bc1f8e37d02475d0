package notify

import (
	"fmt"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

const (
	title    = "agent-mail"
	testText = "This is a test alert from agent-mail."
	// mostLines is about what a notification shows.
	mostLines   = 5
	longestName = 64
)

var wording = map[api.NeedKind]string{
	api.NeedLost:     "took away uncommitted work",
	api.NeedApproval: "is waiting for your approval",
	api.NeedFailed:   "was stopped by an error or a usage limit",
	api.NeedStopped:  "may be in a reply loop, and is no longer woken",
	api.NeedAnswer:   "wrote to you",
}

// text has a line for each alarm.
func text(alarms []api.Alarm) string {
	var lines []string
	for _, a := range alarms {
		line := fmt.Sprintf("%s (%s) %s.", render.Shorten(a.Agent, longestName), render.Shorten(a.Project, longestName), wording[a.Kind])
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines-1], fmt.Sprintf("And %d more: see 'agent-mail top'.", len(lines)-mostLines+1))
	}
	return strings.Join(lines, "\n")
}
