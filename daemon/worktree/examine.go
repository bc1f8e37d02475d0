package worktree

import (
	"context"
	"slices"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/worktree/weave"
)

// A sighting is one file during a look.
type sighting struct {
	path   api.FileName
	stat   stat
	listed bool
	status Status
	// known is nil if the file is not on record. State is the best that is known of it so far.
	known  *api.KnownFile
	state  api.FileState
	update *api.FileUpdate

	// The rest lasts only while its group is examined.
	now   api.Version
	lines []string
	// base is the committed version, and head the commit that it is from, if git has been asked.
	base   api.Version
	head   string
	before api.FileState
	// edit is nil unless the file has changed.
	edit    *weave.Edit
	author  api.Author
	ignored bool
}

func (v *View) sight(path api.FileName) *sighting {
	s := &sighting{path: path, stat: v.tree.stat(path)}
	if v.listing != nil {
		s.status, s.listed = v.listing.files[path]
	}
	v.sightings[path] = s
	return s
}

// examine works out what has happened to some files. It reports false, and decides nothing, if time ran out.
func (v *View) examine(ctx context.Context, group []*sighting) bool {
	defer func() {
		for _, s := range group {
			s.lines, s.edit = nil, nil
		}
	}()
	for some := range slices.Chunk(group, batch) {
		err := v.findBases(ctx, some)
		if err == nil {
			err = v.readAll(ctx, some)
		}
		if err != nil {
			if ctx.Err() == nil {
				v.Fault = err
			}
			return false
		}
	}
	group = slices.DeleteFunc(slices.Clone(group), func(s *sighting) bool { return s.ignored && v.forget(s) })
	for _, s := range group {
		v.compare(s)
	}
	v.followRenames(group)
	for _, s := range group {
		v.conclude(ctx, s)
	}
	return true
}

// findBases learns the committed version of each file whose commit is not known, and which files are ignored.
func (v *View) findBases(ctx context.Context, some []*sighting) error {
	var asked, maybeIgnored []api.FileName
	unknown := false
	for _, s := range some {
		s.head = v.head
		switch {
		case s.known != nil && s.known.Head == v.head:
			s.base = s.known.Base
		case v.head != "":
			asked, unknown = append(asked, s.path), unknown || s.known == nil
		}
	}
	found, err := v.tree.committedAt(ctx, v.head, asked)
	if err != nil && unknown {
		return err
	}
	for _, path := range asked {
		s := v.sightings[path]
		switch c := found[path]; {
		case err != nil: // a file that is known does without git
			s.base, s.head = s.known.Base, s.known.Head
		case c.Exists():
			s.base = c.Version
			s.base.NoCopy = c.size > LargestFile
		case s.known == nil && !s.listed:
			maybeIgnored = append(maybeIgnored, path)
		}
	}
	ignored, err := v.tree.ignored(ctx, maybeIgnored)
	for _, s := range some {
		nowIgnored := s.known != nil && s.head == v.head && s.stat.exists && !s.base.Exists() && v.gitSaysClean(s)
		s.ignored = nowIgnored || slices.Contains(ignored, string(s.path))
	}
	return err
}

// readAll reads and copies the files, and the committed versions that have no copy yet.
func (v *View) readAll(ctx context.Context, some []*sighting) error {
	// A few files are seen to however late it is, since they may hold all the work that is at risk.
	const few = 20
	var missing []string
	for i, s := range some {
		if i >= few && ctx.Err() != nil {
			return ctx.Err()
		}
		if s.ignored {
			continue
		}
		now, content := v.tree.read(s.path, s.stat)
		s.now, s.lines = now, linesOf(now, content)
		if content != nil {
			s.now.NoCopy = !v.keep(now.Hash, content)
		}
		isNew := s.known == nil || s.base.Hash != s.known.Base.Hash
		if isNew && s.base.Exists() && !s.base.NoCopy && s.base.Hash != now.Hash && !v.recorder.Copies.reuse(s.base.Hash) {
			missing = append(missing, s.base.Hash)
		}
	}
	blobs, err := v.tree.blobs(ctx, missing)
	for _, s := range some {
		if content, ok := blobs[s.base.Hash]; ok {
			s.base.Hash = hashOf(content) // the repository may use another hash
			s.base.NoCopy = !v.keep(s.base.Hash, content)
		}
	}
	return err
}

func (v *View) keep(hash string, content []byte) bool {
	size, err := v.recorder.Copies.put(hash, content)
	v.copied += size
	return err == nil
}

// baseLines are those of the committed version.
func (v *View) baseLines(s *sighting) []string {
	if s.base.Hash == s.now.Hash {
		return s.lines
	}
	lines, _ := v.recorder.Copies.lines(s.base)
	return lines
}

func (v *View) forget(s *sighting) bool {
	s.state = api.FileState{}
	if s.known != nil {
		s.update = &api.FileUpdate{KnownFile: api.KnownFile{Path: s.path}, Forget: true}
	}
	return true
}

// compare finds the edit that leads from the file on record, or else the committed one, to the present one.
func (v *View) compare(s *sighting) {
	var was weave.Weave
	if s.known != nil {
		s.before = s.known.FileState
		if s.before.Now.Hash == s.now.Hash && s.before.Now.Mode == s.now.Mode {
			return
		}
		var copied bool
		was, copied = v.recorder.Copies.weaveOf(s.before, v.Heirs)
		s.before.Now.NoCopy = !copied
	} else {
		// With no commit to go by, the first version that is seen stands in for it.
		if s.head == "" || s.now.Matches(s.base) {
			s.base = s.now
		}
		s.before, was = api.FileState{Base: s.base, Now: s.base}, weave.Clean(v.baseLines(s))
		if s.base == s.now {
			return
		}
	}
	s.author = v.authorOf(s)
	if s.before.Now.Hash == s.now.Hash && s.known != nil && s.before.Now.NoCopy {
		return // only its mode has changed, and there are no lines to follow
	}
	s.edit = was.Edit(s.lines, s.author)
	// Git converts line endings on the way out, so a clean file need not be as committed.
	if s.known == nil && !s.listed && s.edit.Weave.IsClean() && s.now.Exists() && s.base.Exists() && s.now.Mode&0o100 == s.base.Mode&0o100 {
		s.base, s.before, s.edit = s.now, api.FileState{Base: s.now, Now: s.now}, nil
		return
	}
	for _, loss := range v.Losses {
		if loss.Path == s.path {
			earlier, _ := v.recorder.Copies.weaveOf(loss.Before, v.Heirs)
			s.edit.Regain(earlier, v.Heirs.Of(loss.Owner))
		}
	}
}

func (v *View) followRenames(group []*sighting) {
	var deleted, others []*weave.Edit
	for _, s := range group {
		switch {
		case s.edit == nil:
		case s.now.Exists():
			others = append(others, s.edit)
		case s.known != nil:
			deleted = append(deleted, s.edit)
		}
	}
	if len(deleted) > 0 {
		for from, to := range weave.Renames(deleted, others) {
			from.MovedTo(to)
		}
	}
}

// conclude decides the file's new state, and what its change has taken away or brought back.
func (v *View) conclude(ctx context.Context, s *sighting) {
	clean := s.now.Matches(s.base) || (v.gitSaysClean(s) && s.head == v.head && s.now.Exists() && s.base.Exists())
	state := s.before
	state.Base, state.Now = s.base, s.now
	u := &api.FileUpdate{KnownFile: api.KnownFile{Path: s.path, Head: s.head, Stamp: s.stat.stamp}}
	var w weave.Weave
	if s.edit != nil {
		w, state.Last = s.edit.Weave, s.author
		u.Change = &api.NewChange{Share: api.Share{Owner: s.author, Added: s.edit.Added, Removed: s.edit.Removed}, Before: s.before}
		u.Change.Losses, u.Back = v.lossesOf(ctx, s, clean), v.regained(s)
		u.Change.Recovery = slices.ContainsFunc(v.Calls, func(call api.ToolCall) bool { return call.Recovers && s.author.Meets(v.Heirs.Of(call.Author)) })
	}
	switch flipped := func(a, b api.Version) bool { return a.Exists() && b.Exists() && (a.Mode^b.Mode)&0o100 != 0 }; {
	case !flipped(s.base, s.now):
		state.ModeBy = ""
	case flipped(s.before.Now, s.now):
		state.ModeBy = s.author
	}
	switch rebased := s.base.Hash != s.before.Base.Hash; {
	case clean:
		state = api.FileState{Base: s.now, Now: s.now}
	case rebased:
		if w == nil {
			w, _ = v.recorder.Copies.weaveOf(s.before, v.Heirs)
		}
		state.Marks = api.MarksOf(w.Rebase(v.baseLines(s), v.moverOfHead(s)).Runs())
	case s.edit != nil:
		state.Marks = api.MarksOf(w.Runs())
	}
	// A file can change again within one tick of its clock. One that found no room is tried again.
	if time.Since(time.UnixMilli(int64(s.stat.changed))) < clockGrain || (s.now.NoCopy && s.now.Hash != s.stat.version) {
		u.Stamp = ""
	}
	u.FileState, s.state = state, state
	if s.known != nil && !s.before.Now.Matches(s.before.Base) {
		u.Since = s.known.Since
	}
	lost := u.Change != nil && len(u.Change.Losses) > 0
	u.Forget = clean && v.gitSaysClean(s) && !lost && !v.isWatched(s.path)
	s.update = u
}

// lossesOf returns the shares that a change has taken from those who had a right to them.
func (v *View) lossesOf(ctx context.Context, s *sighting, clean bool) (losses []api.Share) {
	held, gone := s.before.Shares(v.Heirs), s.edit.Gone()
	undone := !s.now.Exists() || s.now.Matches(s.before.Base) || (s.edit.Weave.IsClean() && len(gone) > 0)
	for _, share := range held {
		if share.Added+share.Removed == 0 && undone && s.before.Now.Exists() {
			gone = append(gone, share) // an empty file, or a mode
		}
	}
	byCommand := !slices.ContainsFunc(v.Calls, func(call api.ToolCall) bool { return call.Edit && s.path.Under(call.Targets...) })
	for _, share := range gone {
		// A file is as good as reverted by a reset to another commit, or by a command that goes on to write something else.
		whole := slices.ContainsFunc(held, func(h api.Share) bool { return h.Owner == share.Owner && h.Added <= share.Added })
		reverted := undone || (whole && clean)
		switch standing := v.Authors.Standing(share.Owner, s.author); {
		case standing == api.Own:
		case standing == api.Draft && !reverted && (!whole || !byCommand || share.Owner.Meets(s.author) || !s.edit.LeftNoTrace(share.Owner)):
		case !reverted && (v.ownCallNames(share.Owner, s) || v.wasOnlyMoved(s, share)), v.wasCommitted(ctx, s, share):
		default:
			losses = append(losses, share)
		}
	}
	return losses
}

// wasOnlyMoved reports whether a share of a new file is committed lines, which its owner has only given a new name.
func (v *View) wasOnlyMoved(s *sighting, share api.Share) bool {
	if s.before.Base.Exists() {
		return false
	}
	committed := map[string]bool{}
	for _, f := range v.Deleted {
		lines, _ := v.recorder.Copies.lines(f)
		for _, line := range lines {
			committed["+"+strings.TrimRight(line, "\r\n")] = true
		}
	}
	return s.edit.IsIn(committed, share.Owner)
}

// wasCommitted reports whether a share that has gone is on a branch, as after a commit and a switch in one command.
func (v *View) wasCommitted(ctx context.Context, s *sighting, share api.Share) bool {
	if v.tree.gitDir == "" || !v.job.Whole || s.known == nil {
		return false
	}
	patch := v.patchesSince(ctx, s.known.Head)
	return patch[s.before.Now.Hash] || (share.Added+share.Removed > 0 && s.edit.IsIn(patch, share.Owner))
}

// regained returns the file's losses whose lines are all back.
func (v *View) regained(s *sighting) (back []api.LossRef) {
	for _, loss := range v.Losses {
		if loss.Path != s.path {
			continue
		}
		owner := v.Heirs.Of(loss.Owner)
		earlier, _ := v.recorder.Copies.weaveOf(loss.Before, v.Heirs)
		byLines := !earlier.IsClean() && s.now.Exists() == loss.Before.Now.Exists() && !earlier.Lacks(owner, s.lines)
		if byLines || s.now.Matches(loss.Before.Now) {
			back = append(back, loss.LossRef)
		}
	}
	return back
}
