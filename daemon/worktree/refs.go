package worktree

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"agentmail/daemon/api"
	"agentmail/daemon/local"
)

const (
	// unborn is the head of a branch that has no commit yet.
	unborn = "unborn"
	// mostCommits bounds a walk through the history.
	mostCommits = "--max-count=200"
)

// A refStore reads a repository's refs. It runs git only if they are not plain files.
type refStore struct {
	tree
	packed []byte
}

// read returns a ref's commit or, if it is symbolic, "ref: " and its target. It is empty for one that does not exist.
func (r *refStore) read(ctx context.Context, ref string) string {
	dir := r.commonDir
	if ref == "HEAD" {
		dir = r.gitDir
	}
	loose, err := os.ReadFile(filepath.Join(dir, ref))
	if text := strings.TrimSpace(string(loose)); err == nil && text != "ref: refs/heads/.invalid" {
		return text
	}
	if _, err := os.Stat(filepath.Join(r.commonDir, "reftable")); err == nil {
		if target := r.words(ctx, "symbolic-ref", "--quiet", ref); len(target) > 0 {
			return "ref: " + target[0]
		}
		return strings.Join(r.words(ctx, "rev-parse", "--quiet", "--verify", ref), "")
	}
	if r.packed == nil {
		packed, _ := os.ReadFile(filepath.Join(r.commonDir, "packed-refs")) // a new repository has none
		r.packed = append([]byte{}, packed...)
	}
	before, _, found := bytes.Cut(r.packed, []byte(" "+ref+"\n"))
	if !found {
		return ""
	}
	return string(before[bytes.LastIndexByte(before, '\n')+1:])
}

// follow returns the last ref of a symbolic chain, and its commit.
func (r *refStore) follow(ctx context.Context, ref string) (last, commit string) {
	const longest = 5 // as for git
	for range longest {
		target, symbolic := strings.CutPrefix(r.read(ctx, ref), "ref: ")
		if !symbolic {
			return ref, target
		}
		ref = target
	}
	return ref, ""
}

// head returns the commit and the branch that are checked out.
func (r *refStore) head(ctx context.Context) (refs api.Refs, err error) {
	ref, commit := r.follow(ctx, "HEAD")
	if ref != "HEAD" {
		refs.Branch = strings.TrimPrefix(ref, "refs/heads/")
	}
	refs.Head = cmp.Or(commit, unborn)
	if ctx.Err() != nil && commit == "" {
		return api.Refs{}, ctx.Err()
	}
	return refs, nil
}

// unfinished names the merge or rebase that the checkout is in the middle of, if any.
func (t tree) unfinished() string {
	for _, sign := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		if _, err := os.Lstat(filepath.Join(t.gitDir, sign)); err == nil {
			return sign
		}
	}
	return ""
}

// A tip is a branch's last commit.
type tip struct{ branch, commit string }

// defaultTips returns the default branch as it is here, and as the remote had it if that differs.
func (r *refStore) defaultTips(ctx context.Context) (tips []tip) {
	const remote = "refs/remotes/origin/"
	names := []string{"main", "master", "trunk"}
	if target, ok := strings.CutPrefix(r.read(ctx, remote+"HEAD"), "ref: "+remote); ok {
		names = []string{target}
	}
	for _, name := range names {
		_, ours := r.follow(ctx, "refs/heads/"+name)
		_, theirs := r.follow(ctx, remote+name)
		if ours != "" {
			tips = append(tips, tip{name, ours})
		}
		if theirs != "" && theirs != ours {
			tips = append(tips, tip{"origin/" + name, theirs})
		}
		if len(tips) > 0 {
			break
		}
	}
	return tips
}

// words is for a question whose failure means that there is nothing to list.
func (t tree) words(ctx context.Context, args ...string) []string {
	out, _ := t.git(ctx, nil, nil, args...)
	return strings.Fields(string(out))
}

// newTips returns the commits that have been made on a branch since some time, and are still its last.
func (t tree) newTips(ctx context.Context, since api.Time) (tips []string) {
	for pair := range slices.Chunk(t.words(ctx, "for-each-ref", "--sort=-committerdate", "--count=3", "--format=%(objectname) %(committerdate:unix)", "refs/heads"), 2) {
		if seconds, _ := strconv.ParseInt(pair[len(pair)-1], 10, 64); seconds >= int64(since)/1000 {
			tips = append(tips, pair[0])
		}
	}
	return tips
}

// History answers questions about what a git command would take away, in one checkout.
type History struct{ tree tree }

// HistoryAt is of the checkout that a directory is in.
func HistoryAt(dir string) History {
	place, _ := local.Locate(dir) // outside a checkout, git has no answers
	return History{treeAt(place.Checkout)}
}

// Config returns git's settings, by their names in lower case.
func (h History) Config(ctx context.Context) map[string]string {
	out, _ := h.tree.git(ctx, nil, nil, "config", "-z", "--list") // with none, git's defaults are assumed
	config := map[string]string{}
	for entry := range records(out) {
		key, value, valued := strings.Cut(entry, "\n")
		if !valued {
			value = "true"
		}
		config[strings.ToLower(key)] = value
	}
	refs, _ := (&refStore{tree: h.tree}).head(ctx)
	if rebase, ok := config[strings.ToLower("branch."+refs.Branch+".rebase")]; ok {
		config["pull.rebase"] = rebase
	}
	return config
}

// Only returns the commits that a revision has, and that neither some others nor any other branch has.
func (h History) Only(ctx context.Context, revision string, others ...string) []string {
	args := []string{"rev-list", mostCommits, revision, "--not"}
	own := strings.Join(h.tree.words(ctx, "rev-parse", "--symbolic-full-name", revision), "")
	return h.tree.words(ctx, slices.Concat(args, others, []string{"--exclude=" + strings.TrimPrefix(cmp.Or(own, "HEAD"), "refs/heads/"), "--branches", "--"})...)
}

// Has reports whether one revision has all the commits of another.
func (h History) Has(ctx context.Context, revision, other string) bool {
	_, err := h.tree.git(ctx, nil, nil, "merge-base", "--is-ancestor", other, revision)
	return err == nil
}

// Stashes lists them, the newest first.
func (h History) Stashes(ctx context.Context) []string {
	return h.tree.words(ctx, "rev-list", mostCommits, "--walk-reflogs", "refs/stash", "--")
}

// Worktrees lists the repository's checkouts that exist.
func (h History) Worktrees(ctx context.Context) (checkouts []string) {
	out, _ := h.tree.git(ctx, nil, nil, "worktree", "list", "--porcelain") // outside git there are none
	for line := range strings.Lines(string(out)) {
		if path, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "worktree "); ok && InGit(path) {
			checkouts = append(checkouts, path)
		}
	}
	return checkouts
}

// Submodules lists those of a checkout that are checked out, however deep.
func Submodules(checkout string) (inner []string) {
	text, _ := os.ReadFile(filepath.Join(checkout, ".gitmodules")) // most have none
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, "=")
		path := strings.Trim(value, " \t\r\n\"")
		if strings.TrimSpace(key) != "path" || !filepath.IsLocal(path) {
			continue
		}
		full := filepath.Join(checkout, path)
		if resolved, _ := filepath.EvalSymlinks(full); resolved == full && full != checkout && InGit(full) {
			inner = append(append(inner, full), Submodules(full)...)
		}
	}
	return inner
}

// patchesSince has the lines of the patches from a commit to each branch's new one, and the hashes of their files.
func (v *View) patchesSince(ctx context.Context, commit string) map[string]bool {
	if v.tips == nil {
		v.tips, v.patches = append([]string{}, v.tree.newTips(ctx, v.Scan.Began)...), map[string]map[string]bool{}
	}
	if v.patches[commit] != nil {
		return v.patches[commit]
	}
	lines := map[string]bool{}
	for _, tip := range v.tips {
		out, _ := v.tree.git(ctx, nil, nil, "diff-tree", "-r", "-p", "-U0", "--full-index", "--no-renames", "--no-ext-diff", "--no-textconv", commit, tip)
		for line := range strings.Lines(string(out)) {
			lines[strings.TrimRight(line, "\r\n")] = true
			if hashes, ok := strings.CutPrefix(line, "index "); ok {
				_, after, _ := strings.Cut(strings.Fields(hashes)[0], "..")
				lines[after] = true
			}
		}
	}
	v.patches[commit] = lines
	return lines
}
