package hooks

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
	"agentmail/daemon/worktree"
	"agentmail/integrations/resolve"
	"agentmail/integrations/shell"
)

// repositories is a [shell.Repository].
type repositories struct{ ctx context.Context }

func (r repositories) Config(dir string) map[string]string {
	return worktree.HistoryAt(dir).Config(r.ctx)
}

func (repositories) Submodules(dir string) []string {
	return worktree.Submodules(resolve.Here(dir).Checkout)
}

// A taking is what a git command would take out of the history.
type taking struct {
	shell.Take
	// objects are commits or stashes. Stashes has every entry, so that the caller can be pointed to its own.
	objects, stashes []string
}

// take asks git what a command's revisions mean.
func (p *planner) take(ctx context.Context, t shell.Take) {
	history, found := worktree.HistoryAt(t.Dir), taking{Take: t}
	switch {
	case t.Worktree != "":
		p.removeWorktree(history.Worktrees(ctx), t)
		return
	case t.Stash != "":
		found.stashes = history.Stashes(ctx)
		found.objects = found.stashes
		if n, err := strconv.Atoi(t.Stash); err == nil {
			n = min(max(n, 0), len(found.stashes))
			found.objects = found.stashes[n:min(n+1, len(found.stashes))]
		}
	case t.UnlessItHas == "" || !history.Has(ctx, t.Tip, t.UnlessItHas):
		found.objects = history.Only(ctx, t.Tip, t.Kept...)
	}
	if v := p.at(resolve.Here(t.Dir)); v != nil && len(found.objects) > 0 {
		v.takings = append(v.takings, found)
	}
}

// removeWorktree finds it as git does: by its path, or by the end of that.
func (p *planner) removeWorktree(worktrees []string, t shell.Take) {
	full := t.Worktree
	if !filepath.IsAbs(full) {
		full = filepath.Join(t.Dir, full)
	}
	full, _ = local.Canonical(full)
	i := slices.IndexFunc(worktrees, func(path string) bool { return path == full || strings.HasSuffix(path, "/"+filepath.Clean(t.Worktree)) })
	if i < 0 {
		return
	}
	if v := p.at(resolve.Here(worktrees[i])); v != nil {
		v.removal = "git worktree"
		if t.Forced {
			v.git = append(v.git, gitAct{Git: shell.Git{Verb: "worktree", Discards: true, Reach: shell.Tracked | shell.Untracked}})
		}
	}
}

// weighHistory adds the commits, stashes and checkouts of running agents that a visit would take.
func (all *stakes) weighHistory(at *visit, v *worktree.View) {
	s := &all.of[discards]
	for _, t := range at.takings {
		// Unless there was nothing to stash, the entry is the one that the line has just made.
		if t.AfterPush && slices.ContainsFunc(v.Work(), func(w worktree.Work) bool { return w.Staged || w.Unstaged }) {
			continue
		}
		counts := map[api.Author]int{}
		for _, object := range t.objects {
			if maker := v.Makers[object]; maker != "" && v.Authors.Standing(maker, v.Me) == api.LiveWork {
				counts[maker]++
				// What becomes of the repository's own refs is seen afterwards.
				if t.Verb == "push" {
					s.objects = append(s.objects, object)
				}
			}
		}
		for maker, count := range counts {
			what := map[bool]string{true: "stashed change", false: "commit"}[t.Stash != ""]
			s.addThing(v, "git "+t.Verb, maker, render.Count(count, what)+" by %s")
		}
		if own := slices.IndexFunc(t.stashes, func(stash string) bool { return v.Makers[stash].Meets(v.Me) }); own >= 0 && len(counts) > 0 {
			s.safely = fmt.Sprintf("Every worktree shares the stash. Your own latest entry is stash@{%d}; name it.", own)
		}
	}
	for _, user := range v.Users {
		if at.removal != "" && v.Authors.Standing(user, v.Me) == api.LiveWork {
			s.addThing(v, at.removal, user, "a checkout that %s is working in")
		}
	}
}
