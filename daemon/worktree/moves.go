package worktree

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
)

// refsStamp goes by the times of the folders that git renames new refs into.
func (t tree) refsStamp() string {
	var latest int64
	note := func(path string) {
		if info, err := os.Lstat(path); err == nil {
			latest = max(latest, info.ModTime().UnixNano())
		}
	}
	for _, name := range []string{"packed-refs", "refs", "logs/refs/stash", "reftable"} {
		note(filepath.Join(t.commonDir, name))
	}
	_ = filepath.WalkDir(filepath.Join(t.commonDir, "refs/heads"), func(path string, entry fs.DirEntry, err error) error { // what cannot be read has not changed
		if err == nil && entry.IsDir() {
			note(path)
		}
		return nil
	})
	return strconv.FormatInt(latest, 36)
}

// A branchList is what one checkout last saw of the branches and the stash. It is too long for the record, and so is kept with the copies.
type branchList struct {
	Stamp   string
	Tips    map[string]string
	Stashes []string
	// elsewhere has the branches of other worktrees, whose own hooks see what becomes of them.
	elsewhere map[string]bool
}

func (v *View) branchListFile(stamp string) string {
	return filepath.Join(string(v.recorder.Copies), "branches", hashOf([]byte(v.tree.root)), stamp)
}

// listBranches returns the list on record, if it is there, and the present one.
func (v *View) listBranches(ctx context.Context) (was, now branchList) {
	kept, _ := os.ReadFile(v.branchListFile(v.Refs.Stamp))
	_ = json.Unmarshal(kept, &was) // with none, only the checkout's own head is followed
	now = branchList{Stamp: v.refs.Stamp, Tips: map[string]string{}, elsewhere: map[string]bool{}}
	out, err := v.tree.git(ctx, nil, nil, "for-each-ref", "--format=%(objectname) %(refname) %(worktreepath)", "refs/heads", "refs/stash")
	for line := range strings.Lines(string(out)) {
		commit, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		if ref, checkout, _ := strings.Cut(rest, " "); ref == "refs/stash" {
			now.Stashes = History{v.tree}.Stashes(ctx)
		} else {
			now.Tips[ref], now.elsewhere[ref] = commit, checkout != "" && checkout != v.tree.root
		}
	}
	if err != nil || ctx.Err() != nil {
		return branchList{}, branchList{}
	}
	file := v.branchListFile(now.Stamp)
	others, _ := os.ReadDir(filepath.Dir(file))
	for _, other := range others {
		if other.Name() != v.Refs.Stamp {
			_ = os.Remove(filepath.Join(filepath.Dir(file), other.Name())) // it only takes room
		}
	}
	encoded, _ := json.Marshal(now)
	if os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, encoded, 0o600) // as above
	}
	return was, now
}

// findMove works out what has become of the checkout's head, and of the branches, since they were recorded.
func (v *View) findMove(ctx context.Context) *api.Move {
	m := &api.Move{From: v.Refs, To: v.refs}
	// A rebase leaves its branch alone until it ends.
	if m.To.Merging && m.To.Branch == "" && m.From.Branch != "" {
		m.To.Head, m.To.Branch = m.From.Head, m.From.Branch
	}
	if m.From == m.To || m.To.Head == "" {
		return nil
	}
	was, now := v.listBranches(ctx)
	by, since := v.mover()
	m.By = by
	if m.From.Head == "" {
		return m
	}
	var left, reached []string
	if m.To.Head != m.From.Head {
		left, reached = []string{m.From.Head}, []string{m.To.Head}
	}
	for ref, tip := range was.Tips {
		if now.Tips[ref] != tip && !now.elsewhere[ref] {
			left = append(left, tip)
		}
	}
	for ref, tip := range now.Tips {
		if was.Tips != nil && was.Tips[ref] != tip && !now.elsewhere[ref] {
			reached = append(reached, tip)
		}
	}
	list := func(from []string, rest ...string) []string {
		if len(from) == 0 {
			return nil
		}
		return v.tree.words(ctx, slices.Concat([]string{"rev-list", mostCommits, "--ignore-missing"}, from, rest, []string{"--"})...)
	}
	if m.To.Head != m.From.Head && m.To.Branch == m.From.Branch {
		m.Dropped = list([]string{m.From.Head}, "--not", m.To.Head)
	}
	m.Orphaned = list(left, "--not", "--branches", m.To.Head)
	m.Unstashed = slices.DeleteFunc(slices.Clone(was.Stashes), func(stash string) bool { return slices.Contains(now.Stashes, stash) })
	if since != 0 || len(m.Orphaned) > 0 {
		after := "--since=@" + strconv.FormatInt(int64(cmp.Or(since, v.Scan.Began))/1000, 10) + " +0000"
		m.Made = list(reached, slices.AppendSeq([]string{after, "--not", m.From.Head}, maps.Values(was.Tips))...)
		m.Rewrites = v.tree.rewrites(ctx, m.Orphaned, m.Made)
		// Another worktree's stash is told by its branch.
		on := func(refs api.Refs) string { return "--grep=n " + cmp.Or(refs.Branch, "(no branch)") + ": " }
		if !slices.Equal(was.Stashes, now.Stashes) && len(now.Stashes) > 0 {
			m.Made = append(m.Made, v.tree.words(ctx, "rev-list", "--walk-reflogs", after, "--fixed-strings", on(m.From), on(m.To), "refs/stash")...)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return m
}

// rewrites pairs new commits with old ones that have the same author's date and subject.
func (t tree) rewrites(ctx context.Context, old, next []string) map[string]string {
	if len(old) == 0 || len(next) == 0 {
		return nil
	}
	out, _ := t.git(ctx, nil, nil, slices.Concat([]string{"rev-list", "--no-walk=unsorted", "--format=%H %at %s"}, old, next)...) // with no answer there are none
	found, first := map[string]string{}, map[string]string{}
	for line := range strings.Lines(string(out)) {
		switch commit, facts, _ := strings.Cut(line, " "); {
		case slices.Contains(old, commit):
			first[facts] = commit
		case commit != "commit" && first[facts] != "":
			found[commit] = first[facts]
		}
	}
	return found
}
