package worktree

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/worktree/weave"
)

// A merger merges the files of two sides, from their common commit.
type merger struct {
	*comparison
	tree  tree
	sides [2]*side
	base  string
	// committed is what each side has changed in its commits.
	committed [2]nameList
}

// A text is a version of a file with its content, which is nil if that cannot be merged by lines.
type text struct {
	api.Version
	content []byte
}

func textOf(v api.Version, content []byte, known bool) text {
	if !known || !v.Exists() || v.Mode == fs.ModeSymlink || !weave.IsText(weave.Split(content, v)) {
		return text{Version: v}
	}
	// Git may convert line endings on their way into a checkout.
	content = append([]byte{}, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))...)
	return text{api.Version{Hash: hashOf(content)}, content}
}

func (m *merger) hasChanged(i int, path api.FileName) bool {
	_, uncommitted := m.sides[i].uncommitted[path]
	return uncommitted || m.committed[i].has(path)
}

func (m *merger) textAt(ctx context.Context, commit string, path api.FileName) text {
	found, err := m.tree.committedAt(ctx, commit, []api.FileName{path})
	m.fail(err)
	c := found[path]
	content, known := m.recorder.Copies.get(c.Version)
	if !known && c.size <= LargestFile {
		blobs, err := m.tree.blobs(ctx, []string{c.Hash})
		m.fail(err)
		content, known = blobs[c.Hash]
	}
	return textOf(c.Version, content, known)
}

func (m *merger) textOn(ctx context.Context, i int, path api.FileName) text {
	f, uncommitted := m.sides[i].uncommitted[path]
	if !uncommitted {
		return m.textAt(ctx, m.sides[i].head, path)
	}
	content, known := m.recorder.Copies.get(f.Now)
	return textOf(f.Now, content, known)
}

// merge reports whether a file that both sides have changed is in conflict.
func (m *merger) merge(ctx context.Context, path api.FileName) (api.FoundConflict, bool) {
	found, base := api.FoundConflict{Path: path}, m.textAt(ctx, m.base, path)
	var texts [2]text
	names := [2]api.FileName{path, path}
	for i, s := range m.sides {
		did := "edited"
		texts[i] = m.textOn(ctx, i, path)
		switch {
		case !base.Exists():
			did = "added"
		case !texts[i].Exists():
			did = "deleted"
			if name, renamed := m.renamed(ctx, i, path, base); name != "" {
				did, names[i], texts[i] = "renamed", name, renamed
			}
		}
		found.Sides[i] = api.ConflictSide{Checkout: s.checkout, Branch: s.branch, Did: did}
	}
	hunks, conflicting := m.mergeTexts(ctx, base, texts)
	renamedApart := names[0] != names[1] && found.Sides[0].Did != "edited" && found.Sides[1].Did != "edited"
	if !renamedApart && (!conflicting || m.hasDriver(ctx, path)) {
		return found, false
	}
	for i := range m.sides {
		m.blame(ctx, i, names[i], base, texts, &found.Sides[i])
		if m.isOnlyUpToDate(ctx, i, found.Sides[i]) {
			return found, false
		}
	}
	if encoded, _ := json.Marshal(hunks); len(hunks) > 0 && len(encoded) <= LargestFile && m.keep(hashOf(encoded), encoded) {
		found.Hunks = hashOf(encoded)
	}
	return found, true
}

// isOnlyUpToDate reports whether a side's part of a conflict all came from the default branch, which is compared by itself.
func (m *merger) isOnlyUpToDate(ctx context.Context, i int, s api.ConflictSide) bool {
	if m.sides[i].isDefault || len(s.Authors) > 0 || len(s.Commits) == 0 || len(m.tips) == 0 {
		return false
	}
	args := slices.Concat([]string{"rev-list", "-1"}, s.Commits, []string{"--not"}, render.Each(m.tips, func(t tip) string { return t.commit }))
	out, err := m.tree.git(ctx, nil, nil, args...)
	return err == nil && len(out) == 0
}

// Hunks returns the lines of a conflict, if its copy is here.
func (c Copies) Hunks(conflict api.MergeConflict) (hunks []api.ConflictHunk) {
	encoded, _ := c.get(api.Version{Hash: conflict.Copy})
	_ = json.Unmarshal(encoded, &hunks) // with no copy there are none
	return hunks
}

// hasDriver reports whether the repository has its own way to merge a file, which we cannot foretell.
func (m *merger) hasDriver(ctx context.Context, path api.FileName) bool {
	return !slices.Contains([]string{"", "text", "binary"}, m.tree.attribute(ctx, path, "merge"))
}

// renamed returns the new file on a side that is most like one which it has deleted, if any has half of its lines.
func (m *merger) renamed(ctx context.Context, i int, was api.FileName, old text) (name api.FileName, best text) {
	const mostCandidates = 50
	s := m.sides[i]
	if s.checkout != "" && m.paths != nil {
		near, err := api.SurveyNeighbours.Call(ctx, m.recorder.Service, m.recorder.Caller,
			api.NeighboursRequest{Checkout: api.Checkout{Place: api.Place{Checkout: s.checkout}, Host: m.recorder.Host}})
		m.fail(err)
		s.uncommitted = sideOf("", api.Refs{}, near.Own).uncommitted
	}
	candidates := m.committed[i].with("A")
	for path, f := range s.uncommitted {
		if !f.Base.Exists() {
			candidates = append(candidates, path)
		}
	}
	slices.Sort(candidates)
	if len(candidates) > mostCandidates {
		candidates = slices.DeleteFunc(candidates, func(path api.FileName) bool { return filepath.Base(string(path)) != filepath.Base(string(was)) })
	}
	lines, likeness := weave.Split(old.content, old.Version), 0.5
	for _, path := range candidates[:min(len(candidates), mostCandidates)] {
		t := m.textOn(ctx, i, path)
		if t.Hash == old.Hash {
			return path, t
		}
		if t.content == nil || len(lines) == 0 {
			continue
		}
		next := weave.Split(t.content, t.Version)
		kept := len(lines) - weave.Clean(lines).Edit(next, "").Removed
		if alike := float64(kept) / float64(max(len(lines), len(next))); alike >= likeness {
			name, best, likeness = path, t, alike
		}
	}
	return name, best
}

// markerSize makes a conflict's markers unlike any line of the file's own.
const markerSize = 37

// mergeTexts has no hunks for a conflict that is not one of lines.
func (m *merger) mergeTexts(ctx context.Context, base text, texts [2]text) (hunks []api.ConflictHunk, conflicting bool) {
	if texts[0].Hash == texts[1].Hash || texts[0].Hash == base.Hash || texts[1].Hash == base.Hash {
		return nil, false
	}
	if texts[0].content == nil || texts[1].content == nil || (base.content == nil && base.Exists()) {
		return nil, true
	}
	out, err := m.tree.mergeFile(ctx, texts[0].content, base.content, texts[1].content, "--marker-size="+strconv.Itoa(markerSize))
	m.fail(err)
	within, number := -1, 1
	for line := range strings.Lines(string(out)) {
		switch {
		case strings.HasPrefix(line, strings.Repeat("<", markerSize)):
			hunks, within = append(hunks, api.ConflictHunk{Line: number}), 0
			continue
		case within == 0 && strings.HasPrefix(line, strings.Repeat("=", markerSize)):
			within = 1
			continue
		case within == 1 && strings.HasPrefix(line, strings.Repeat(">", markerSize)):
			within = -1
			continue
		case within >= 0:
			hunks[len(hunks)-1].Sides[within] += line
		}
		if within != 1 {
			number++
		}
	}
	return hunks, len(hunks) > 0
}

// mergeFile returns git's merge of two contents, with markers round any conflicts.
func (t tree) mergeFile(ctx context.Context, ours, base, theirs []byte, options ...string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "agent-mail-merge-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // it is the system's to clear otherwise
	args := append([]string{"-c", "merge.conflictStyle=merge", "merge-file", "--stdout", "--quiet"}, options...)
	for i, content := range [][]byte{ours, base, theirs} {
		args = append(args, filepath.Join(dir, strconv.Itoa(i)))
		if err := os.WriteFile(args[len(args)-1], content, 0o600); err != nil {
			return nil, err
		}
	}
	out, err := t.git(ctx, nil, nil, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		err = nil // its status counts the conflicts
	}
	return out, err
}

// A step is one commit, or one author's uncommitted lines, on the way from the base to a side's present file.
type step struct {
	commit string
	author api.Author
	text   func() text
}

// blame finds who wrote a side's part of a conflict: those whose steps have changed the lines that are in it.
func (m *merger) blame(ctx context.Context, i int, path api.FileName, base text, texts [2]text, found *api.ConflictSide) {
	const mostSteps = 12
	s := m.sides[i]
	var steps []step
	if m.committed[i].has(path) {
		for _, commit := range m.tree.words(ctx, "--literal-pathspecs", "rev-list", "--reverse", mostCommits, s.head, "^"+m.base, "--", string(path)) {
			steps = append(steps, step{commit: commit, text: func() text { return m.textAt(ctx, commit, path) }})
		}
		seconds, _ := strconv.ParseInt(append(m.tree.words(ctx, "rev-list", "--timestamp", "-1", m.base), "")[0], 10, 64)
		found.Since = api.Time(seconds * 1000)
	}
	f := s.uncommitted[path]
	shares := f.Shares(m.Heirs)
	for n, share := range shares {
		steps = append(steps, step{author: share.Owner, text: func() text {
			w, copied := m.recorder.Copies.weaveOf(f, m.Heirs)
			return textOf(f.Now, weave.Join(w.With(func(a api.Author) bool {
				return slices.ContainsFunc(shares[:n+1], func(s api.Share) bool { return s.Owner == a })
			})), copied)
		}})
	}
	if len(steps) > 1 && len(steps) <= mostSteps && found.Did != "renamed" && found.Did != "deleted" {
		var before []string
		parties := slices.DeleteFunc(slices.Clone(steps), func(st step) bool {
			texts[i] = st.text()
			hunks, conflicting := m.mergeTexts(ctx, base, texts)
			var lines []string
			for _, h := range hunks {
				lines = append(lines, h.Sides[i])
			}
			same := slices.Equal(lines, before)
			before = lines
			return !conflicting || (same && len(hunks) > 0)
		})
		if len(parties) > 0 {
			steps = parties
		}
	}
	for _, st := range steps {
		if st.commit != "" {
			found.Commits = append(found.Commits, st.commit)
		} else {
			found.Authors = append(found.Authors, st.author)
		}
	}
	found.Default = s.isDefault && len(found.Authors) == 0
}
