package watch

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

func statsCommand(env *cmdutil.Env) *cobra.Command {
	req := api.StatsRequest{Period: 7 * 24 * time.Hour}
	cmd := &cobra.Command{
		Use:     "stats",
		Short:   "Show how well the agents coordinate",
		Long:    "Show the time to acknowledge by importance, the read and conflict rates, and how long claims and threads last.",
		Example: cmdutil.Example("stats", "stats --since 24h --product shop --json"),
		Args:    cmdutil.NoArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			req.Project = env.ProjectRef()
			stats, err := cmdutil.Ask(cmd.Context(), env, api.GetStats, req)
			if err != nil {
				return err
			}
			return env.Print(stats, statsText(stats))
		},
	}
	cmd.Flags().Var((*cmdutil.SpanFlag)(&req.Period), "since", "how far back to look; 0 is all time (default 7d)")
	cmd.Flags().StringVar(&env.Project, "project", "", "a project's path or name (default: every project)")
	env.JSONFlag(cmd)
	return env.ProductFlag(cmd)
}

func statsText(s api.Stats) string {
	period := "in all"
	if s.Since != 0 {
		period = "since " + s.Since.String()
	}
	rate := func(label string, r api.Rate) string {
		if r.Fraction == nil {
			return label + "\t-\t0 of 0"
		}
		return fmt.Sprintf("%s\t%.1f%%\t%d of %d", label, 100**r.Fraction, r.Count, r.Of)
	}
	times := []string{"TIME\tCOUNT\tMEDIAN\tMEAN\tLONGEST"}
	for _, ack := range s.Acknowledgements {
		times = append(times, fmt.Sprintf("to acknowledge, %s\t%d of %d\t%s", ack.Importance, ack.Count, ack.Asked, spreadCells(ack.Spread)))
	}
	times = append(times,
		fmt.Sprintf("a path stays claimed\t%d\t%s", s.Reservations.Count, spreadCells(s.Reservations)),
		fmt.Sprintf("to resolve a thread\t%d\t%s", s.Resolutions.Count, spreadCells(s.Resolutions)))
	return strings.Join([]string{
		render.Count(s.Messages, "message") + " " + period,
		cmdutil.Columns([]string{rate("read", s.Read), rate("read within an hour", s.ReadWithinHour), rate("claims that conflicted", s.Conflicts)}),
		cmdutil.Columns(times),
	}, "\n\n")
}

func spreadCells(s api.Spread) string {
	if s.Count == 0 {
		return "-\t-\t-"
	}
	length := func(seconds float64) string {
		return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
	}
	return length(s.Median) + "\t" + length(s.Mean) + "\t" + length(s.Max)
}
