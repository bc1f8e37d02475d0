package hooks

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// mostListed keeps a text short, however many files or agents it concerns.
const mostListed = 5

// editText words a verdict with those of its traces that are uncommitted. A
// warning is often read only after the edit, so it has to fit either time.
func editText(v api.Verdict, traces []api.Trace) string {
	var facts, agents []string
	for _, o := range v.Obstacles {
		facts, agents = append(facts, ObstacleText(o, v.Now)), append(agents, o.Holder)
	}
	for _, t := range traces {
		facts = append(facts, fmt.Sprintf("%s has uncommitted changes, and %q edited it %s ago.", quotePath(t.Written), t.Agent, render.Age(v.Now.Sub(t.Time))))
		agents = append(agents, t.Agent)
	}
	if len(facts) == 0 {
		return ""
	}
	if more := len(facts) - mostListed; more > 0 {
		facts = append(facts[:mostListed], fmt.Sprintf("And %d more like these.", more))
	}
	if v.Deny {
		return fmt.Sprintf(
			"Edit denied. %s Ask for it with send_mail (session %s), or do other work: you will be told when the holder lets go. Do not make the change another way.",
			strings.Join(facts, " "), listOnce(agents))
	}
	return fmt.Sprintf("Warning about your edit: %s Take care not to undo that work, and agree on it with send_mail (session %s).",
		strings.Join(facts, " "), listOnce(agents))
}

// uncheckedText is for an edit whose files could not all be compared with the claims.
func uncheckedText(v api.Verdict) string {
	var holders []string
	for _, o := range v.Obstacles {
		holders = append(holders, o.Holder)
	}
	return fmt.Sprintf("Edit denied. It is too large to check in time, and files in this checkout are claimed by %s. Make it in smaller parts.",
		listOnce(holders))
}

// A risk is the others' edits that one gitCommand would reach.
type risk struct {
	verb, key string
	deny      bool
	traces    []api.Trace
	// unsure is true unless git has said that they are uncommitted.
	unsure bool
}

// gitRuling counts the files but names none, since another agent chose their
// names. Only a denial that has been recorded lets a repeat through.
func gitRuling(risks []risk, recorded bool) (r ruling) {
	var verbs, agents []string
	files, doubt := map[string]bool{}, ""
	for _, risk := range risks {
		for _, t := range risk.traces {
			verbs, agents, files[fileOf(t)] = append(verbs, "git "+risk.verb), append(agents, t.Agent), true
			r.deny = r.deny || risk.deny
		}
		if risk.unsure {
			doubt = " Git did not say in time whether that work has been committed since."
		}
	}
	danger := fmt.Sprintf("%s can sweep up or discard uncommitted work in %s edited by %s.%s",
		listOnce(verbs), render.Count(len(files), "file"), listOnce(agents), doubt)
	const safely = " Name only your own files, or ask first with send_mail."
	switch {
	case len(files) == 0:
	case !r.deny:
		r.text = "Warning about your command: " + danger + " Check what it did, and say so with send_mail."
	case recorded:
		r.text = "Command denied: " + danger + safely + " If you do mean it, repeat the command and it will go through."
	default:
		r.text = "Command denied: " + danger + safely + " Our store could not record this, so a repeat may be denied too."
	}
	return r
}

// listOnce quotes the first few different names.
func listOnce(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var quoted []string
	for _, name := range names[:min(len(names), mostListed)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	if more := len(names) - mostListed; more > 0 {
		quoted = append(quoted, fmt.Sprintf("%d more", more))
	}
	return strings.Join(quoted, ", ")
}
