package core

import (
	"context"
	"slices"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/integrations/mcp/tool"
)

func changesTool() tool.Tool {
	return tool.Tool{Name: "changes", Run: tool.Text(listChanges), About: "List uncommitted and lost work, by author and file, and merge conflicts between worktrees."}
}

type changesArgs struct {
	Path  string        `json:"path"`
	Mine  bool          `json:"mine"`
	Agent string        `json:"agent"`
	Lost  bool          `json:"lost"`
	Since time.Duration `json:"since_seconds" about:"Adds history"`
}

func listChanges(ctx context.Context, c tool.Client, a changesArgs) (text string, err error) {
	req := api.ChangesRequest{Mine: a.Mine, Agent: a.Agent, Lost: a.Lost, Since: a.Since}
	if a.Path != "" {
		if req.Paths, err = c.Here.Paths([]string{a.Path}, false); err != nil {
			return "", err
		}
	}
	list, err := tool.Ask(ctx, c, api.ListChanges, req)
	if list.Off {
		return "the user has turned the record of changes off", err
	}
	text = tool.FitLines(render.Lines(list.Changes, "no such changes", func(change api.Change) string {
		line := render.Change(change, list.Now)
		if change.Checkout != c.Here.Place.Checkout {
			line += ", in " + render.Line(change.Checkout)
		}
		return line
	}), "give a path")
	if slices.ContainsFunc(list.Changes, func(change api.Change) bool { return change.State == api.Lost && !change.NoCopy }) {
		text += "\nto bring lost work back, run: agent-mail recover ID"
	}
	if slices.ContainsFunc(list.Changes, func(change api.Change) bool { return change.State == api.Uncommitted }) {
		text += "\nto see the lines, run: agent-mail changes --patch [--agent NAME] [PATH]"
	}
	if err != nil || a.Lost {
		return text, err
	}
	found, err := tool.Ask(ctx, c, api.ListConflicts, api.ConflictsRequest{Paths: req.Paths})
	const most = 20
	for _, conflict := range found.Conflicts[:min(len(found.Conflicts), most)] {
		text += "\n" + render.MergeConflict(conflict, found.Now)
	}
	if len(found.Conflicts) > 0 {
		text += "\nfor every conflict and its lines, run: agent-mail conflicts"
	}
	return text, err
}
