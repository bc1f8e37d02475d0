package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agentmail/daemon/api"
)

// A side is a checkout, or a default branch that is checked out nowhere.
type side struct {
	checkout, branch, head string
	isDefault              bool
	uncommitted            map[api.FileName]api.FileState
}

func sideOf(checkout string, refs api.Refs, files []api.KnownFile) *side {
	s := &side{checkout: checkout, branch: refs.Branch, head: refs.Head, uncommitted: map[api.FileName]api.FileState{}}
	for _, f := range files {
		s.uncommitted[f.Path] = f.FileState
	}
	return s
}

// A comparison finds one checkout's conflicts.
type comparison struct {
	*View
	tips []tip
	// paths are the files to compare, or nil for all.
	paths []api.FileName
	fault error
}

// ErrUnfinished means that a comparison needs more time than its caller has.
var ErrUnfinished = errors.New("the comparison is unfinished")

// Compare records the conflicts that the view's changes have made or ended, once the view is on record. It compares
// every file if asked to, or if a branch has moved. A file that no other side has changed costs no use of git.
func (v *View) Compare(ctx context.Context, everything bool) error {
	if v.Off || v.head == "" || v.head == unborn || v.refs.Merging {
		return nil
	}
	x := &comparison{View: v}
	for _, u := range v.updates() {
		if u.Change != nil {
			x.paths = append(x.paths, u.Path)
		}
	}
	if !everything && !v.job.Whole && x.paths == nil {
		return nil
	}
	limited, cancel := v.within(ctx, 12)
	defer cancel()
	x.tips = v.refStore.defaultTips(limited)
	report := api.ConflictReport{Checkout: v.checkout(), Compared: fmt.Sprint(v.head, x.tips)}
	switch {
	case everything, v.job.Whole && report.Compared != v.Compared, slices.ContainsFunc(v.Rivals, func(other string) bool { return !InGit(other) }):
		x.paths = nil
	case x.paths == nil, v.Alone && !slices.ContainsFunc(x.tips, func(t tip) bool { return t.commit != v.head }):
		return nil
	case len(x.tips) > 0:
		// A file that the branch has deleted may have been renamed to one of these.
		x.paths = append(x.paths, x.sinceFork(limited, v.tree, x.tips[0].commit, v.head).with("D")...)
	}
	near, err := api.SurveyNeighbours.Call(ctx, v.recorder.Service, v.recorder.Caller, api.NeighboursRequest{Checkout: v.checkout(), Paths: x.paths})
	if err != nil {
		return err
	}
	x.compareAll(limited, near, &report)
	switch {
	case limited.Err() != nil:
		return ErrUnfinished
	case x.fault != nil:
		return x.fault
	case x.paths != nil && report.Found == nil && !slices.ContainsFunc(near.Conflicted, func(path api.FileName) bool { return slices.Contains(x.paths, path) }):
		return nil
	}
	_, err = api.RecordConflicts.Call(ctx, v.recorder.Service, v.recorder.Caller, report)
	return err
}

func (x *comparison) compareAll(ctx context.Context, near api.Neighbours, report *api.ConflictReport) {
	x.Heirs = near.Heirs
	ours := sideOf(x.Place.Checkout, x.refs, near.Own)
	if x.paths != nil {
		x.paths = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(x.paths, maps.Keys(ours.uncommitted)))))
	}
	report.Paths = x.paths
	var others []*side
	for _, n := range near.Others {
		if n.Refs.Merging {
			report.Skipped = append(report.Skipped, n.Checkout)
		} else if n.Refs.Head != unborn {
			others = append(others, sideOf(n.Checkout, n.Refs, n.Files))
		}
	}
	for _, t := range x.tips {
		all := append([]*side{ours}, others...)
		i := slices.IndexFunc(all, func(s *side) bool { return s.branch == t.branch && InGit(s.checkout) })
		if i < 0 {
			others = append(others, &side{branch: t.branch, head: t.commit, isDefault: true})
		} else {
			all[i].head, all[i].isDefault = t.commit, true
		}
	}
	withDefault := map[api.FileName]bool{}
	for _, theirs := range others {
		for _, found := range x.compareWith(ctx, ours, theirs) {
			// The remote's default branch mostly has what ours has.
			if !found.Sides[1].Default || !withDefault[found.Path] {
				report.Found = append(report.Found, found)
			}
			withDefault[found.Path] = withDefault[found.Path] || found.Sides[1].Default
		}
	}
}

func (x *comparison) compareWith(ctx context.Context, ours, theirs *side) (found []api.FoundConflict) {
	candidates := x.paths
	if candidates == nil {
		candidates = slices.Collect(maps.Keys(ours.uncommitted))
		candidates = append(candidates, x.sinceFork(ctx, x.seeing(theirs), theirs.head, ours.head).with("ADMT")...)
		candidates = slices.Compact(slices.Sorted(slices.Values(candidates)))
	}
	candidates = x.ownWork(ctx, theirs, candidates)
	if len(candidates) == 0 || (theirs.checkout != "" && !InGit(theirs.checkout)) {
		return nil
	}
	t := x.seeing(theirs)
	m := merger{comparison: x, tree: t, sides: [2]*side{ours, theirs}, base: x.mergeBase(ctx, t, ours.head, theirs.head)}
	if m.base == "" {
		return nil
	}
	m.committed = [2]nameList{x.sinceFork(ctx, t, theirs.head, ours.head), x.sinceFork(ctx, t, ours.head, theirs.head)}
	for _, path := range x.ownWork(ctx, ours, candidates) {
		if ctx.Err() != nil || !m.hasChanged(0, path) || !m.hasChanged(1, path) {
			continue
		}
		if conflict, ok := m.merge(ctx, path); ok {
			found = append(found, conflict)
		}
	}
	return found
}

// seeing returns the checkout with a side's objects in view, should that be of another clone.
func (x *comparison) seeing(s *side) tree {
	t := x.tree
	if s.checkout == "" || s.head == x.head {
		return t
	}
	if other := treeAt(s.checkout); other.commonDir != t.commonDir && other.commonDir != "" {
		t.borrowed = filepath.Join(other.commonDir, "objects")
	}
	return t
}

// ownWork returns those of some files that a side has itself changed, and not merely taken from the default branch.
func (x *comparison) ownWork(ctx context.Context, s *side, paths []api.FileName) []api.FileName {
	if s.isDefault || len(x.tips) == 0 {
		return paths
	}
	var committed []nameList
	for _, t := range x.tips {
		if len(paths) > 0 {
			committed = append(committed, x.sinceFork(ctx, x.seeing(s), t.commit, s.head))
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path api.FileName) bool {
		_, uncommitted := s.uncommitted[path]
		return !uncommitted && slices.ContainsFunc(committed, func(l nameList) bool { return !l.has(path) })
	})
}

// mergeBase is empty for commits that have no history in common.
func (x *comparison) mergeBase(ctx context.Context, t tree, a, b string) string {
	if a == b {
		return a
	}
	return string(bytes.TrimSpace(x.recall(ctx, t, "merge-base", min(a, b), max(a, b))))
}

// A nameList is git's list of changed files: a letter and a name for each, with a zero after both.
type nameList string

func (l nameList) has(path api.FileName) bool {
	return strings.Contains(string(l), "\x00"+string(path)+"\x00")
}

// with returns the files that have one of some letters.
func (l nameList) with(letters string) (paths []api.FileName) {
	for pair := range slices.Chunk(slices.Collect(records([]byte(l))), 2) {
		if len(pair) == 2 && strings.Contains(letters, pair[0]) {
			paths = append(paths, api.FileName(pair[1]))
		}
	}
	return paths
}

// sinceFork lists what a commit has changed since its history parted from another's.
func (x *comparison) sinceFork(ctx context.Context, t tree, other, commit string) nameList {
	base := x.mergeBase(ctx, t, other, commit)
	if base == "" || base == commit {
		return ""
	}
	return nameList(x.recall(ctx, t, "diff-tree", "-r", "-z", "--name-status", "--no-renames", "--ignore-submodules", base, commit))
}

// remembered is the folder, among the copies, of git's answers about commits. Those never change.
const remembered = "answers"

// recall asks git a question only once. A commit that git no longer has, has changed nothing.
func (x *comparison) recall(ctx context.Context, t tree, args ...string) []byte {
	const whole = "." // ends an answer, so that one which is cut short is not believed
	file := filepath.Join(string(x.recorder.Copies), remembered, hashOf([]byte(strings.Join(args, " "))))
	kept, _ := os.ReadFile(file)
	if answer, ok := bytes.CutSuffix(kept, []byte("\x00"+whole+"\x00")); ok {
		return answer
	}
	out, err := t.git(ctx, nil, nil, args...)
	if (err == nil || saidNo(err)) && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, slices.Concat(out, []byte("\x00"+whole+"\x00")), 0o600) // it can be asked again
	}
	return out
}

func (x *comparison) fail(err error) { x.fault = cmp.Or(x.fault, err) }
