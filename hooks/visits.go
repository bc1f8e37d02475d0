package hooks

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
	"agentmail/daemon/worktree"
	"agentmail/integrations/harness"
	"agentmail/integrations/resolve"
	"agentmail/integrations/shell"
)

// A visit is what one tool call is to do in one checkout.
type visit struct {
	place api.Place
	// whole is true if a command may change any file there.
	whole   bool
	writes  []write
	git     []gitAct
	takings []taking
	// removal names the command that would delete or move the checkout itself.
	removal string
}

// A write is a file that a call evidently changes or, with tree, a folder that it removes or moves.
type write struct {
	path api.FileName
	// written is as the model has it, and so may be said back to it.
	written string
	// whole is true if what was there goes. Content is what replaces it, if that is known.
	whole, tree bool
	content     *string
}

// A gitAct is a git command, with its pathspecs from the top of the checkout.
type gitAct struct {
	shell.Git
	// scope is empty for the whole checkout.
	scope []api.Path
}

// effectsOf is read-only for a tool that is no concern of ours.
func (h Hook) effectsOf(ctx context.Context, use harness.ToolUse) shell.Effects {
	if use.Command == "" {
		return shell.Effects{ReadOnly: len(use.Files) == 0}
	}
	if h.Self.Relayed {
		return shell.Read(use.Command, use.Dir, nil)
	}
	return shell.Read(use.Command, use.Dir, repositories{ctx})
}

// mostCheckouts bounds those that one command has scanned.
const mostCheckouts = 8

// A planner sorts what a call does by checkout.
type planner struct {
	session api.Place
	visits  []*visit
}

// at returns nil for a place that is neither in git nor within the session's own folder.
func (p *planner) at(place api.Place) *visit {
	if !worktree.InGit(place.Checkout) {
		if _, inside := relative(p.session.Checkout, place.Checkout); !inside || worktree.InGit(p.session.Checkout) {
			return nil
		}
		place = p.session
	}
	i := slices.IndexFunc(p.visits, func(v *visit) bool { return v.place.Checkout == place.Checkout })
	if i < 0 {
		i, p.visits = len(p.visits), append(p.visits, &visit{place: place})
	}
	return p.visits[i]
}

// relative returns "" for the folder itself.
func relative(folder, full string) (api.FileName, bool) {
	rest, inside := strings.CutPrefix(full+"/", strings.TrimSuffix(folder, "/")+"/")
	return api.FileName(strings.TrimSuffix(rest, "/")), inside && folder != ""
}

func (p *planner) write(target api.Target, w write) {
	if v := p.at(target.Place); v != nil {
		w.path, _ = relative(v.place.Checkout, target.Path)
		w.written = target.Written
		v.writes = append(v.writes, w)
		if w.path == "" && w.tree {
			v.removal = "That"
		}
	}
}

// visitsOf plans the look round a call of a session that works in some place.
func visitsOf(ctx context.Context, session api.Place, use harness.ToolUse, effects shell.Effects) ([]*visit, error) {
	p := planner{session: session}
	targets, unresolved := harness.Targets(use.Files)
	files := map[string]harness.EditedFile{}
	for _, f := range use.Files {
		files[f.Written] = f
	}
	for _, target := range targets {
		p.write(target, write{whole: files[target.Written].Whole, content: files[target.Written].Content})
	}
	if use.Command == "" {
		return p.visits, unresolved
	}
	p.at(resolve.Here(use.Dir))
	p.at(session)
	for _, w := range effects.Writes {
		if target, ok := targetOf(w); ok {
			p.write(target, write{whole: w.Whole && !staysInView(w, target), tree: w.Tree})
		}
	}
	for _, g := range effects.Git {
		p.git(g)
	}
	for _, t := range effects.Takes {
		p.take(ctx, t)
	}
	if effects.Opaque {
		for _, inner := range worktree.Submodules(session.Checkout) {
			if len(p.visits) < mostCheckouts {
				p.at(resolve.Here(inner))
			}
		}
	}
	for _, path := range effects.Places {
		if _, place, err := local.Resolve(".", path); err == nil && place.Project == session.Project && len(p.visits) < mostCheckouts {
			p.at(api.Place(place))
		}
	}
	for _, v := range p.visits {
		v.whole = true
	}
	return p.visits, nil
}

// targetOf follows the links that the command would.
func targetOf(w shell.Write) (api.Target, bool) {
	path, name := w.Path, ""
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSymlink && !w.Follows {
		path, name = filepath.Split(path)
	}
	target, err := harness.TargetOf(".", path)
	target.Path, target.Written = filepath.Join(target.Path, name), w.Written
	return target, err == nil
}

// staysInView reports whether a file is only moved within its checkout, or to where nobody can tell.
func staysInView(w shell.Write, target api.Target) bool {
	if !filepath.IsAbs(w.MovedTo) {
		return w.MovedTo != ""
	}
	to, err := harness.TargetOf(".", w.MovedTo)
	return err == nil && to.Place.Checkout == target.Place.Checkout
}

func (p *planner) git(g shell.Git) {
	site := resolve.Site{Place: resolve.Here(g.Dir), Dir: g.Dir}
	v := p.at(site.Place)
	if v == nil || !worktree.InGit(site.Place.Checkout) {
		return
	}
	act := gitAct{Git: g}
	act.scope, _ = site.Paths(g.Scope, false) // with an error it is the whole checkout
	v.git = append(v.git, act)
}

func (g gitAct) covers(file api.FileName) bool { return resolve.InPathspecs(file, g.scope) }

// reaches reports whether the command would take or discard a file's work.
func (g gitAct) reaches(w worktree.Work) bool {
	kind := (w.Staged && g.Reach&shell.Staged != 0) || (w.Unstaged && g.Reach&shell.Unstaged != 0) || (w.Untracked && g.Reach&shell.Untracked != 0)
	return kind && g.covers(w.Path)
}

// job is the look that the visit needs.
func (v visit) job(patience func() time.Duration) worktree.Job {
	job := worktree.Job{Place: v.place, Whole: v.whole, Patience: patience, Users: v.removal != ""}
	for _, t := range v.takings {
		job.Objects = slices.Concat(job.Objects, t.objects, t.stashes)
	}
	for _, w := range v.writes {
		job.Paths = append(job.Paths, w.path)
		if w.tree && !worktree.InGit(v.place.Checkout) {
			for _, file := range worktree.FilesUnder(filepath.Join(v.place.Checkout, string(w.path))) {
				name, _ := relative(v.place.Checkout, file)
				job.Paths = append(job.Paths, name)
			}
		}
	}
	for _, g := range v.git {
		for _, p := range g.scope {
			if p.Kind == api.FilePath {
				job.Paths = append(job.Paths, api.FileName(p.Path))
			}
		}
	}
	return job
}

// call is the record of the visit, as far as the tool's arguments give it.
func (v visit) call(use harness.ToolUse) api.ToolCall {
	call := api.ToolCall{ID: use.ID, Edit: use.Edits}
	for _, w := range v.writes {
		call.Targets = append(call.Targets, w.path)
	}
	for _, g := range v.git {
		if g.Discards && len(g.scope) == 0 {
			call.Reverts = append(call.Reverts, "")
		}
		for _, p := range g.scope {
			if g.Discards && p.Kind != api.GlobPath {
				call.Reverts = append(call.Reverts, api.FileName(strings.TrimPrefix(path.Clean("/"+p.Path), "/")))
			}
		}
	}
	return call
}
