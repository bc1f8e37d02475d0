package changes

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"agentmail/cmd/internal/cli/cmdutil"
	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/worktree"
	"agentmail/integrations/resolve"
)

func commitCommand(env *cmdutil.Env) *cobra.Command {
	var req worktree.CommitRequest
	var paragraphs []string
	var agent string
	cmd := &cobra.Command{
		Use:   "commit -m MESSAGE [PATH...]",
		Short: "Commit your own lines and nobody else's, even within one file",
		Long: "Commit the uncommitted lines that you wrote in this checkout, new files included. The files stay as they are, and so does\n" +
			"what others have staged. The repository's hooks and signing apply as they do to git commit.",
		Example: cmdutil.Example(`commit -m "Return an error from Parse"`, `commit --agent "Quiet Lantern" -m "Add the parser" src --dry-run`),
		Args:    cmdutil.Arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			req.Message, req.Output = strings.Join(paragraphs, "\n\n"), env.Errs
			if strings.TrimSpace(req.Message) == "" && !req.DryRun {
				return cmdutil.UsageError(cmd, "give the commit's message with -m")
			}
			s, err := open(ctx, env)
			if err != nil {
				return err
			}
			paths, err := s.site.Paths(args, false)
			if err != nil {
				return err
			}
			req.Place = s.site.Place
			req.Wanted = func(file api.FileName) bool { return resolve.InPathspecs(file, paths) }
			s.catchUp(ctx, req.Place.Checkout)
			if agent != "" {
				if req.Authors, err = s.authorsCalled(ctx, agent); err != nil {
					return err
				}
			}
			made, err := s.recorder.Commit(ctx, req)
			if err != nil {
				return err
			}
			s.catchUp(ctx, req.Place.Checkout)
			return env.Print(made, commitText(made))
		},
	}
	f := cmd.Flags()
	f.StringArrayVarP(&paragraphs, "message", "m", nil, "the commit's message; may be repeated, for further paragraphs")
	f.StringVar(&agent, "agent", "", "commit this agent's lines instead; Overseer is the person")
	f.BoolVar(&req.DryRun, "dry-run", false, "say what would be committed, and do nothing")
	return env.CallerFlags(cmd)
}

// authorsCalled returns an agent and its subagents. A running agent's lines are only for it, or the person, to commit.
func (s session) authorsCalled(ctx context.Context, agent string) ([]api.Author, error) {
	list, err := s.list(ctx, api.ChangesRequest{Agent: agent})
	if err != nil {
		return nil, err
	}
	v, err := s.recorder.Look(ctx, worktree.Job{Place: s.site.Place, Whole: true})
	authors := []api.Author{}
	for _, change := range list.Changes {
		owner := change.Versions.Owner
		if v.Me != "" && v.Authors.Standing(owner, v.Me) == api.LiveWork && v.Authors[owner].Parent != v.Me {
			return nil, fmt.Errorf("%s is running, so its lines are for it or the user to commit; ask it with send_mail", render.Line(change.Agent))
		}
		if owner.Certain() && !slices.Contains(authors, owner) {
			authors = append(authors, owner)
		}
	}
	return authors, err
}

func commitText(made worktree.Commit) string {
	text := "would commit"
	if made.ID != "" {
		text = fmt.Sprintf("committed %.10s", made.ID)
	}
	if made.Branch != "" {
		text += " on " + render.Line(made.Branch)
	}
	const most = 20
	text += ":"
	for _, p := range made.Files[:min(len(made.Files), most)] {
		text += fmt.Sprintf("\n  +%d -%d %s", p.Added, p.Removed, render.Line(string(p.Path)))
		if p.Shared {
			text += " (others' lines stay uncommitted)"
		}
	}
	if more := len(made.Files) - most; more > 0 {
		text += "\n  and " + render.Count(more, "more file")
	}
	return text
}
