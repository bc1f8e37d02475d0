package setup

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/installer"
)

// A setupReport is what install or uninstall did, and what is left to the user.
type setupReport struct {
	DryRun    bool               `json:"dry_run"`
	Harnesses []installer.Report `json:"harnesses"`
	// Other is what was done besides the harnesses' files.
	Other    []string `json:"other,omitzero"`
	Steps    []string `json:"steps,omitzero"`
	Problems []string `json:"problems,omitzero"`

	removing bool
	diffs    []string
}

func (r *setupReport) other(line, diff string) {
	r.Other, r.diffs = append(r.Other, line), append(r.diffs, diff)
}

func (r *setupReport) fail(err error) {
	if err != nil {
		r.Problems = append(r.Problems, err.Error())
	}
}

// conceal takes the tokens of the user's own entries out of the diffs, whose context may reach them.
func (r *setupReport) conceal(clients []installer.HTTPClient) {
	for _, h := range r.Harnesses {
		for i := range h.Changes {
			for _, client := range clients {
				h.Changes[i].Diff = strings.NewReplacer(" "+client.Token+`"`, ` (hidden)"`, " "+client.Token+"'", " (hidden)'").Replace(h.Changes[i].Diff)
			}
		}
	}
}

// finish prints the report, and fails if anything was left undone.
func finish(env *cmdutil.Env, r *setupReport) error {
	if err := env.Print(r, r.text()); err != nil {
		return err
	}
	problems := slices.Clone(r.Problems)
	for _, h := range r.Harnesses {
		for _, problem := range h.Problems {
			problems = append(problems, h.Title+": "+problem)
		}
	}
	for _, problem := range problems {
		env.Note("%s", problem)
	}
	if len(problems) > 0 {
		return cmdutil.ErrReported
	}
	return nil
}

func (r *setupReport) text() string {
	var diffs, done, steps, touched []string
	for _, h := range r.Harnesses {
		done = append(done, h.Title+":"+r.summary(h))
		for _, change := range h.Changes {
			diffs = append(diffs, change.Diff)
		}
		for _, step := range h.Steps {
			steps = append(steps, h.Title+": "+step)
		}
		if len(h.Changes) > 0 {
			touched = append(touched, h.Title)
		}
	}
	if len(touched) > 0 {
		steps = slices.Insert(steps, 0, "restart your running sessions of "+strings.Join(touched, ", "))
	}
	text := strings.Join(append(done, r.Other...), "\n")
	steps = append(steps, r.Steps...)
	if len(steps) > 0 {
		text += "\n\nStill to do:\n  - " + strings.Join(steps, "\n  - ")
	}
	text = strings.ReplaceAll(strings.TrimSpace(text), os.Getenv("HOME")+"/", "~/")
	if r.DryRun {
		return strings.Join(append(diffs, r.diffs...), "") + "\nNothing was changed. Without --dry-run, the result would be:\n\n" + text
	}
	return text
}

func (r *setupReport) summary(h installer.Report) string {
	switch {
	case len(h.Changes) == 0 && len(h.Problems) > 0:
		return " not changed"
	case len(h.Changes) == 0 && r.removing:
		return " nothing of ours to remove"
	case len(h.Changes) == 0:
		return " already up to date"
	}
	verb, place := "set", "in"
	if r.removing {
		verb, place = "removed", "from"
	}
	var b strings.Builder
	for _, change := range h.Changes {
		var parts []string
		for _, part := range change.Parts {
			parts = append(parts, string(part))
		}
		fmt.Fprintf(&b, "\n  %s %s %s %s", verb, strings.Join(parts, ", "), place, change.File)
	}
	return b.String()
}
