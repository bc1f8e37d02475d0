package worktree

import (
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree/weave"
)

// DiffOfWork shows a file's uncommitted lines, given every author's share of it.
func (c Copies) DiffOfWork(shares []api.Change) api.Diff {
	v := shares[0].Versions
	w, copied := c.weaveOf(v.File, v.Heirs)
	names := map[api.Author]string{}
	for _, share := range shares {
		names[share.Versions.Owner] = share.Agent
	}
	return diffOf(w, copied && !w.IsVague(), names)
}

// DiffOfChange shows what one change did.
func (c Copies) DiffOfChange(change api.Change) api.Diff {
	v, actor := change.Versions, change.Agent
	if change.By != "" {
		actor = change.By
	}
	before, copiedBefore := c.lines(v.File.Now)
	after, copied := c.lines(v.After)
	return diffOf(weave.Clean(before).Edit(after, v.Actor).Weave, copiedBefore && copied, map[api.Author]string{v.Actor: actor})
}

func diffOf(w weave.Weave, copied bool, names map[api.Author]string) api.Diff {
	const around, mostLines, longest = 3, 3000, 2000
	diff := api.Diff{Lines: []api.DiffLine{}}
	if !copied || slices.ContainsFunc(w, func(line weave.Line) bool { return !weave.IsText([]string{line.Text}) }) {
		diff.Lacking = "This file is not text, or there is no copy of it."
		return diff
	}
	number, gap := 0, false
	for i, line := range w {
		shown := api.DiffLine{Kind: string(line.Kind), Text: strings.TrimRight(line.Text, "\r\n"), Agent: names[line.By], Gap: gap}
		if line.Kind != api.Removed {
			number++
			shown.Number = number
		}
		gap = !slices.ContainsFunc(w[max(0, i-around):min(len(w), i+around+1)], func(near weave.Line) bool { return near.Kind != api.Kept })
		if gap {
			continue
		}
		if len(diff.Lines) == mostLines {
			diff.Lacking = "There is more, which 'agent-mail changes --patch' prints."
			break
		}
		if len(shown.Text) > longest {
			shown.Text = strings.ToValidUTF8(shown.Text[:longest], "") + "…"
		}
		diff.Lines = append(diff.Lines, shown)
	}
	return diff
}
