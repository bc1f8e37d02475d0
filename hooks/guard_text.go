package hooks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/worktree"
	"agentmail/integrations/harness"
)

// mostListed keeps a text short, however many files or agents it concerns.
const mostListed = 5

// denied starts a denial.
func denied(use harness.ToolUse) string {
	if use.Command != "" {
		return "Command denied."
	}
	return "Edit denied."
}

// claimText words a verdict. A warning is often read only after the edit, so it has to fit either time.
func claimText(v api.Verdict, use harness.ToolUse) string {
	var facts, agents []string
	for _, o := range v.Obstacles {
		facts, agents = append(facts, ObstacleText(o, v.Now)), append(agents, o.Holder)
	}
	facts = slices.Compact(facts) // the files of a folder all go by its name
	if len(facts) == 0 {
		return ""
	}
	if more := len(facts) - mostListed; more > 0 {
		facts = append(facts[:mostListed], fmt.Sprintf("And %d more like these.", more))
	}
	if v.Deny {
		return fmt.Sprintf("%s %s Ask for it with send_mail (to %s), or do other work: you will be told when the holder lets go. "+
			"Do not make the change another way.", denied(use), strings.Join(facts, " "), listOnce(agents))
	}
	return fmt.Sprintf("Warning about your edit: %s Take care not to undo that work, and agree on it with send_mail (to %s).",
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

// danger says whose work is at stake, and how much. It names only the paths that the model gave.
func (s *stake) danger() string {
	var parts []string
	for _, owner := range slices.Sorted(maps.Keys(s.owners)) {
		parts = append(parts, fmt.Sprintf("%s by %s", s.owners[owner], render.Who(owner, s.authors)))
	}
	parts = append(parts, slices.Compact(slices.Sorted(slices.Values(s.things)))...)
	if more := len(parts) - mostListed; more > 0 {
		parts = append(parts[:mostListed], "work by "+render.Count(more, "more agent"))
	}
	if s.leftOut > 0 {
		parts = append(parts, render.Count(s.leftOut, "untracked folder")+" too large for us to copy")
	}
	if s.unseen {
		parts = append(parts, "any work that git was too slow to list")
	}
	work, verbs := strings.Join(parts, "; "), strings.Join(slices.Compact(slices.Sorted(slices.Values(s.verbs))), " and ")
	switch s.harm {
	case edits:
		return fmt.Sprintf("There is other work in %s: %s.", listOnce(s.written), work)
	case takes:
		return fmt.Sprintf("%s would take work that is not yours: %s.", verbs, work)
	case replaces:
		return fmt.Sprintf("Replacing or deleting %s would drop work that is not yours: %s.", listOnce(s.written), work)
	}
	if len(s.owners) == 0 && len(s.things) > 0 {
		return fmt.Sprintf("%s would take away or rewrite what is not yours: %s.", verbs, work)
	}
	return fmt.Sprintf("%s would discard work that is not yours: %s.", verbs, work)
}

func (s *stake) warning() string {
	if s.harm == edits {
		return "Warning about your edit: " + s.danger() + " Leave those lines as they are, or agree on it with send_mail."
	}
	return "Warning: " + s.danger() + " Check what it did with 'agent-mail changes'."
}

// denial gives the safe way first. Only one that has been recorded lets a repeat through.
func (s *stake) denial(use harness.ToolUse, recorded bool) string {
	safely := "Name only your own files, which 'agent-mail changes --mine' lists, or ask first."
	switch {
	case s.safely != "":
		safely = s.safely
	case s.harm == replaces:
		safely = "Read it again and edit only the part that you mean to change, or ask first with send_mail."
	case s.harm == takes && (slices.Contains(s.verbs, "git add") || slices.Contains(s.verbs, "git commit")):
		safely = "To commit only your own lines, even within a shared file, run: agent-mail commit -m MESSAGE."
	case len(s.owners) == 0 && len(s.things) > 0:
		safely = "Leave that as it is, or ask first with send_mail."
	}
	noCopy := s.leftOut
	for _, amount := range s.owners {
		noCopy += amount.NoCopy
	}
	lastResort := "As a last resort, the same call will go through if you repeat it."
	switch {
	case s.harm == takes:
	case noCopy > 0:
		lastResort = "We could keep no copy of some of it (too large, or a full disk), so that could not be recovered. " + lastResort
	case s.unseen:
		lastResort = "Copies are still being made. " + lastResort
	}
	if !recorded {
		lastResort = "Our store could not record this, so nothing could be recovered, and a repeat may be denied too."
	}
	return strings.Join([]string{denied(use), s.danger(), safely, lastResort}, " ")
}

// unrecordedText tells an agent of a loss that it has caused, should the store be unable to.
func unrecordedText(v *worktree.View) string {
	var amount render.Amount
	var owners []api.Author
	for _, u := range v.Losing() {
		for _, loss := range u.Change.Losses {
			if u.Change.Owner.Meets(v.Me) {
				amount.Add(u.Path, loss, false)
				owners = append(owners, loss.Owner)
			}
		}
	}
	if len(owners) == 0 {
		return ""
	}
	return fmt.Sprintf("While your last call ran, something removed or rewrote %s, the work of %s. "+
		"Our store could not record this, so nobody else has been told; tell the user.", amount, render.Who(api.AnyOf(owners...), v.Authors))
}

// listOnce quotes the first few different names.
func listOnce(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	var quoted []string
	for _, name := range names[:min(len(names), mostListed)] {
		quoted = append(quoted, render.QuotePath(name))
	}
	if more := len(names) - mostListed; more > 0 {
		quoted = append(quoted, fmt.Sprintf("%d more", more))
	}
	return strings.Join(quoted, ", ")
}
