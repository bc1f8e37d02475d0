package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/worktree/weave"
)

// A Portion is one author's work on one file, ready to be committed.
type Portion struct {
	Path    api.FileName `json:"path"`
	Added   int          `json:"added"`
	Removed int          `json:"removed"`
	// Shared is true if the file holds others' work too, which stays uncommitted.
	Shared bool `json:"shared,omitzero"`

	version api.Version
	// content is nil for a file that is too large to have been read.
	content []byte
	// withStaged also has the lines of the others who have staged some of a shared file.
	withStaged []byte
}

// errChangedAgain means that the view is out of date.
var errChangedAgain = errors.New("the checkout keeps changing; run this again")

// portions returns some authors' work on some files. Every file whose lines cannot be taken by themselves is in the error.
func (v *View) portions(ctx context.Context, chosen func(api.Author) bool, wanted func(api.FileName) bool) (portions []Portion, err error) {
	var problems []string
	for _, work := range v.Work() {
		mine := slices.DeleteFunc(slices.Clone(work.Shares), func(s api.Share) bool { return !slices.ContainsFunc(s.Owner.Each(), chosen) })
		if len(mine) == 0 || !wanted(work.Path) {
			continue
		}
		p := Portion{Path: work.Path, Shared: len(mine) < len(work.Shares)}
		p.version, p.content = v.tree.read(work.Path, v.tree.stat(work.Path))
		if p.version.Hash != work.Now.Hash {
			return nil, errChangedAgain
		}
		var problem string
		for _, share := range mine {
			p.Added, p.Removed = p.Added+share.Added, p.Removed+share.Removed
			if slices.ContainsFunc(share.Owner.Each(), func(a api.Author) bool { return !chosen(a) }) {
				problem = "some of it was written by " + render.Who(share.Owner, v.Authors) + ", and nobody can tell which"
			}
		}
		if problem == "" && p.Shared {
			problem = v.separate(ctx, &p, work, chosen)
		}
		if problem != "" {
			problems = append(problems, fmt.Sprintf("  %s: %s", render.Line(string(work.Path)), problem))
		}
		portions = append(portions, p)
	}
	if problems != nil {
		return nil, fmt.Errorf("nothing was committed, because these lines cannot be taken by themselves:\n%s\n"+
			"Name the other files to commit those. For these, have the other author commit first or, if you both agree, use git add and git commit",
			strings.Join(problems, "\n"))
	}
	return portions, nil
}

// separate leaves only the chosen lines in a portion, or says why that would make no sense.
func (v *View) separate(ctx context.Context, p *Portion, work Work, chosen func(api.Author) bool) (problem string) {
	isChosen := func(a api.Author) bool { return slices.ContainsFunc(a.Each(), chosen) }
	if !p.version.Exists() && isChosen(v.Heirs.Of(work.Last)) {
		return "" // whatever others removed goes with the file
	}
	base, baseCopied := v.recorder.Copies.lines(work.Base)
	now := linesOf(p.version, p.content)
	w := weave.Load(work.FileState, v.Heirs, base, now)
	if !baseCopied || !weave.IsText(base) || !weave.IsText(now) || w.IsVague() {
		return "it holds others' work too, and is not text of which there is a copy"
	}
	if largest := slices.MaxFunc(work.Shares, func(a, b api.Share) int { return cmp.Compare(a.Added, b.Added) }); !work.Base.Exists() && !isChosen(largest.Owner) {
		return "it is a new file of " + render.Who(largest.Owner, v.Authors) + ", which has not been committed"
	}
	if !work.Base.Exists() && len(v.renamedAway()) > 0 {
		return "it may be a renamed file, and holds others' work too"
	}
	if v.tree.attribute(ctx, work.Path, "filter") != "" {
		return "it holds others' work too, and git stores it through a filter"
	}
	if line, other := w.RestsOn(isChosen); other != "" {
		return fmt.Sprintf("line %d rests on uncommitted lines of %s", line, render.Who(other, v.Authors))
	}
	p.content = append([]byte{}, weave.Join(w.With(isChosen))...)
	p.version.Hash = hashOf(p.content)
	if work.Staged {
		staged := v.Staged(ctx, work)
		p.withStaged = weave.Join(w.With(func(a api.Author) bool {
			return isChosen(a) || slices.ContainsFunc(staged, func(s api.Share) bool { return s.Owner == a })
		}))
	}
	if work.Base.Exists() && (work.ModeBy == "" || !isChosen(v.Heirs.Of(work.ModeBy))) {
		p.version.Mode = work.Base.Mode
	}
	return ""
}

// renamedAway returns the committed files that are gone, and so may live on under other names.
func (v *View) renamedAway() (gone []api.FileState) {
	for _, s := range v.sightings {
		if s.state.Base.Exists() && !s.state.Now.Exists() {
			gone = append(gone, s.state)
		}
	}
	return gone
}
