package hooks

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/worktree"
	"agentmail/integrations/harness"
	"agentmail/integrations/shell"
)

// A stake is others' uncommitted work that a call would reach in one way.
type stake struct {
	harm harm
	// verb is git's, if git does it, and written are the paths that the model itself gave.
	verbs, written []string
	owners         map[api.Author]*render.Amount
	// unseen is true if git was too slow to say what is at risk. LeftOut counts the folders that have no copies.
	unseen  bool
	leftOut int
	authors api.Authors
	// things are the commits, stashes and checkouts at stake, in words. Objects has those whose makers will need their ids.
	things, objects []string
	// safely is the safe way, if there is a better one than usual.
	safely string
}

// A harm is what a call would do to the work, the least first.
type harm int

const (
	edits harm = iota
	takes
	replaces
	discards
)

func (s *stake) add(v *worktree.View, w worktree.Work, share api.Share) {
	if s.owners == nil {
		s.owners, s.authors = map[api.Author]*render.Amount{}, api.Authors{}
	}
	if s.owners[share.Owner] == nil {
		s.owners[share.Owner] = &render.Amount{}
	}
	if amount := s.owners[share.Owner]; len(amount.Files) == 0 || amount.Files[len(amount.Files)-1] != w.Path {
		amount.Add(w.Path, share, !v.HasCopy(w))
	}
	maps.Copy(s.authors, v.Authors)
}

// addThing takes words with a place for the owner's name.
func (s *stake) addThing(v *worktree.View, verb string, owner api.Author, words string) {
	s.things, s.verbs = append(s.things, fmt.Sprintf(words, render.Who(owner, v.Authors))), append(s.verbs, verb)
}

func (s *stake) isEmpty() bool {
	return len(s.owners)+len(s.things) == 0 && !s.unseen && s.leftOut == 0
}

// stakes are those of one call, by their harm.
type stakes struct {
	of [discards + 1]stake
	// subagent is the caller, if that is one.
	subagent string
	// warnings are the keys by which it is remembered that the agent has heard of some work.
	warnings []string
}

// worst returns nil if the call reaches nobody's work.
func (all *stakes) worst() *stake {
	for h := discards; h >= edits; h-- {
		if s := &all.of[h]; !s.isEmpty() {
			s.harm = h
			return s
		}
	}
	return nil
}

// weigh adds what a visit would reach in a checkout.
func (all *stakes) weigh(ctx context.Context, at *visit, v *worktree.View) {
	all.weighHistory(at, v)
	if len(at.writes)+len(at.git) == 0 {
		return
	}
	byPath := map[api.FileName][]write{}
	for _, w := range at.writes {
		byPath[w.path] = append(byPath[w.path], w)
	}
	for _, work := range v.Work() {
		for name := work.Path; ; name = api.FileName(strings.TrimPrefix(path.Dir("/"+string(name)), "/")) {
			for _, w := range byPath[name] {
				if name == work.Path || w.tree {
					all.weighWrite(v, work, w)
				}
			}
			if name == "" {
				break
			}
		}
		for _, g := range at.git {
			if g.reaches(work) {
				all.weighGit(ctx, v, work, g)
			}
		}
	}
	for _, g := range at.git {
		if g.Discards && !g.Returns {
			all.weighUnseen(v, g)
		}
	}
}

func (all *stakes) weighWrite(v *worktree.View, work worktree.Work, w write) {
	dropped := work.Shares
	for _, share := range work.Shares {
		if v.Authors.Standing(share.Owner, v.Me) != api.LiveWork {
			continue
		}
		if w.content != nil {
			dropped = v.Dropped(work, *w.content)
		}
		s := &all.of[edits]
		if i := slices.IndexFunc(dropped, func(d api.Share) bool { return d.Owner == share.Owner }); w.whole && work.Now.Exists() && i >= 0 {
			s, share = &all.of[replaces], dropped[i]
		} else {
			key := cautionKey("warned", all.subagent, v.Place.Checkout, work.Path, work.Since.String(), share.Owner)
			if slices.Contains(v.Cautions, key) {
				continue
			}
			all.warnings = append(all.warnings, key)
		}
		s.add(v, work, share)
		s.written = append(s.written, w.written)
	}
}

func (all *stakes) weighGit(ctx context.Context, v *worktree.View, work worktree.Work, g gitAct) {
	shares := work.Shares
	if g.Reach == shell.Staged && work.Unstaged {
		shares = v.Staged(ctx, work)
	}
	for _, share := range shares {
		s := &all.of[takes]
		switch standing := v.Authors.Standing(share.Owner, v.Me); {
		case standing == api.Own:
			continue
		case g.Discards && !g.Returns:
			s = &all.of[discards]
		case standing != api.LiveWork:
			continue
		}
		s.add(v, work, share)
		s.verbs = append(s.verbs, "git "+g.Verb)
	}
}

// weighUnseen is for a command that may discard work of which there is no record.
func (all *stakes) weighUnseen(v *worktree.View, g gitAct) {
	s := &all.of[discards]
	onlyFiles := len(g.scope) > 0 && !slices.ContainsFunc(g.scope, func(p api.Path) bool { return p.Kind != api.FilePath })
	if !v.Complete && v.Fault == nil && !onlyFiles {
		s.unseen, s.verbs = true, append(s.verbs, "git "+g.Verb)
	}
	for _, folder := range v.LeftOut() {
		if g.Reach&shell.Untracked != 0 && g.covers(folder) {
			s.leftOut, s.verbs = s.leftOut+1, append(s.verbs, "git "+g.Verb)
		}
	}
}

// cautionKey names something that an agent is told only once.
func cautionKey(kind string, parts ...any) string {
	return fmt.Sprintf("%s %.12x", kind, sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// repeatKey is the same for a call that repeats a denied one.
func repeatKey(me api.Caller, use harness.ToolUse, s *stake) string {
	paths := render.Each(use.Files, func(f harness.EditedFile) string { return f.Path })
	return cautionKey("denied", me.Subagent, use.Dir, strings.Fields(use.Command), paths, slices.Sorted(maps.Keys(s.owners)), slices.Sorted(slices.Values(s.things)))
}
