package changes

import (
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/worktree"
)

func conflictsCommand(env *cmdutil.Env) *cobra.Command {
	return env.CallerFlags(&cobra.Command{
		Use:   "conflicts [PATH...]",
		Short: "Show where two worktrees' changes, committed or not, could not be merged",
		Long: "Merge each file that two of the project's checkouts have both changed, or one of them and the default branch,\n" +
			"and show the lines that are in conflict. Nothing in the checkouts changes. Give a path to see all of its lines.",
		Example: cmdutil.Example("conflicts", "conflicts src/parse.go"),
		Args:    cmdutil.Arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, req := cmd.Context(), api.ConflictsRequest{Project: env.ProjectRef()}
			s, err := open(ctx, env)
			if err == nil {
				req.Paths, err = s.site.Paths(args, false)
			}
			if err != nil {
				return err
			}
			for _, checkout := range worktree.HistoryAt(s.site.Place.Checkout).Worktrees(ctx) {
				s.catchUp(ctx, checkout)
			}
			list, err := cmdutil.Ask(ctx, env, api.ListConflicts, req)
			if err != nil {
				return err
			}
			room := map[bool]int{true: 40, false: math.MaxInt}[len(args) == 0]
			var lines []string
			for i, conflict := range list.Conflicts {
				list.Conflicts[i].Hunks = s.recorder.Copies.Hunks(conflict)
				lines = append(lines, render.MergeConflict(conflict, list.Now))
				if shown := hunkLines(list.Conflicts[i]); len(shown) <= room {
					lines, room = append(lines, shown...), room-len(shown)
				} else {
					lines = append(lines, "  give its path to see the lines")
				}
			}
			return env.Print(list, render.Lines(lines, "no conflicts", func(line string) string { return line }))
		},
	})
}

// hunkLines sets each line of code off, so that none can pass for ours.
func hunkLines(c api.MergeConflict) (lines []string) {
	for _, hunk := range c.Hunks {
		for i, side := range hunk.Sides {
			lines = append(lines, fmt.Sprintf("  near line %d, %s has:", hunk.Line, render.Side(c, i)))
			for line := range strings.Lines(side) {
				lines = append(lines, "  | "+strings.TrimSuffix(line, "\n"))
			}
		}
	}
	return lines
}
