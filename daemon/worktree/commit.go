package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
)

// Unlike the rest of this package, a commit runs git as its caller would, with the repository's hooks and filters.

// A CommitRequest says whose lines to commit.
type CommitRequest struct {
	Place   api.Place
	Message string
	// Authors is nil for the caller's own lines.
	Authors []api.Author
	Wanted  func(api.FileName) bool
	DryRun  bool
	// Output takes what git and its hooks print.
	Output io.Writer
}

// A Commit has been made or, with no ID, would be.
type Commit struct {
	ID     string    `json:"commit,omitzero"`
	Branch string    `json:"branch,omitzero"`
	Files  []Portion `json:"files"`
}

// Commit commits some authors' lines, through an index of its own. It needs only to read the store.
func (r Recorder) Commit(ctx context.Context, req CommitRequest) (made Commit, err error) {
	const attempts = 8
	for range attempts {
		if made, err = r.tryCommit(ctx, req); !errors.Is(err, errChangedAgain) {
			break
		}
	}
	return made, err
}

func (r Recorder) tryCommit(ctx context.Context, req CommitRequest) (made Commit, err error) {
	v, err := r.Look(ctx, Job{Place: req.Place, Whole: true, Unrecorded: true})
	switch {
	case err != nil || v.Fault != nil:
		return made, cmp.Or(err, v.Fault)
	case v.Off:
		return made, errors.New("nobody knows whose lines are whose while keep_changes is off; use git commit")
	case !v.tree.scannable():
		return made, fmt.Errorf("%s is not a git checkout whose changes are on record; use git commit", req.Place.Checkout)
	case v.refs.Merging:
		return made, errors.New("a merge, rebase or cherry-pick is under way here; finish it with git first")
	}
	authors := req.Authors
	if authors == nil {
		authors = []api.Author{cmp.Or(v.Me, api.ThePerson)}
	}
	made.Branch = v.refs.Branch
	made.Files, err = v.portions(ctx, func(a api.Author) bool { return slices.Contains(authors, a) }, req.Wanted)
	switch {
	case err != nil:
		return made, err
	case len(made.Files) == 0:
		return made, errors.New("there are no such uncommitted lines; 'agent-mail changes' shows whose the others are")
	case req.DryRun:
		return made, nil
	}
	dir, err := os.MkdirTemp(v.tree.gitDir, "agent-mail-")
	if err != nil {
		return made, fmt.Errorf("%w; run this where git commit could run, which in a sandbox may need approval", err)
	}
	defer func() { _ = os.RemoveAll(dir) }() // git ignores what is left
	c := committer{View: v, portions: made.Files, index: filepath.Join(dir, "index")}
	if err := c.stage(ctx); err != nil {
		return made, err
	}
	made.ID, err = c.commit(ctx, req)
	return made, err
}

// A committer makes one commit on top of its view's head.
type committer struct {
	*View
	portions []Portion
	// index is its own, and staged is the tree that it made there before any hook ran.
	index, staged string
	// undo puts the checkout's index back as it was.
	undo []byte
	// unstaged are the files of which it held nothing before.
	unstaged []byte
}

// command runs on our own index, or with none on the checkout's.
func (c *committer) command(ctx context.Context, index string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Cancel = c.tree.root, func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it removes its locks
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, name)
	})
	if index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
	}
	return cmd
}

func (c *committer) run(ctx context.Context, index string, stdin []byte, args ...string) (string, error) {
	cmd := c.command(ctx, index, args...)
	cmd.Stdin = bytes.NewReader(stdin)
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(failed.Stderr))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// An entry is a file's mode and object, as "100644 abc…". That of an absent file is all zeros.
type entry string

func (e entry) object() string { return string(e[strings.IndexByte(string(e), ' ')+1:]) }

func (e entry) exists() bool { return strings.Trim(string(e), "0 ") != "" }

func (e entry) at(path api.FileName) []byte { return []byte(string(e) + "\t" + string(path) + "\x00") }

// stage fills our index with the head and the portions.
func (c *committer) stage(ctx context.Context) (err error) {
	if c.head != unborn {
		// Git replaces an index and never rewrites it, so a link is as good as a copy. It spares git from reading every file.
		_ = os.Link(filepath.Join(c.tree.gitDir, "index"), c.index)
		if _, err := c.run(ctx, c.index, nil, "read-tree", "--reset", c.head); err != nil {
			return err
		}
	}
	var gone, whole, parts []byte
	for _, p := range c.portions {
		switch name := []byte(p.Path + "\x00"); {
		case !p.version.Exists():
			gone = append(gone, name...)
		case !p.Shared:
			whole = append(whole, name...)
		default:
			object, err := c.run(ctx, c.index, p.content, "hash-object", "-w", "--stdin", "--path="+string(p.Path))
			if err != nil {
				return err
			}
			parts = append(parts, entry(gitMode(p.version)+" "+object).at(p.Path)...)
		}
	}
	for _, step := range []struct {
		input []byte
		how   string
	}{{gone, "--force-remove --stdin"}, {whole, "--add --replace --stdin"}, {parts, "--index-info"}} {
		if _, err := c.run(ctx, c.index, step.input, append([]string{"update-index", "-z"}, strings.Fields(step.how)...)...); err != nil {
			return err
		}
	}
	for _, p := range c.portions {
		if now, _ := c.tree.read(p.Path, c.tree.stat(p.Path)); !p.Shared && now.Hash != p.version.Hash {
			return errChangedAgain // and git may have read another's lines
		}
	}
	c.staged, err = c.run(ctx, c.index, nil, "write-tree")
	return err
}

// commit has git stop where it would open an editor. By then git has read the head that it will build on, and refuses
// to move the branch from any other. So if that is still our head, the commit cannot undo one that has landed meanwhile.
func (c *committer) commit(ctx context.Context, req CommitRequest) (string, error) {
	asked, ask, err := os.Pipe()
	if err != nil {
		return "", err
	}
	answered, answer, err := os.Pipe()
	if err != nil {
		return "", err
	}
	cmd := c.command(ctx, c.index, "-c", "advice.waitingForEditor=false", "commit", "--quiet", "--edit", "--no-status", "--no-verbose", "--cleanup=whitespace", "-m", req.Message)
	cmd.Env = append(cmd.Env, `GIT_EDITOR=echo >&3 && read -r word <&4 && test "$word" = go #`)
	var printed bytes.Buffer
	cmd.ExtraFiles, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = []*os.File{ask, answered}, &printed, &printed, time.Second
	if err := errors.Join(cmd.Start(), ask.Close(), answered.Close()); err != nil {
		return "", err
	}
	objection := make(chan error, 1)
	go func() {
		defer answer.Close()
		if _, err := asked.Read(make([]byte, 1)); err != nil {
			objection <- nil // git has stopped sooner
			return
		}
		err := c.prepare(ctx)
		if err == nil {
			_, err = answer.WriteString("go\n")
		}
		objection <- err
	}()
	_ = cmd.Wait() // a hook may leave something running that holds the output open
	_ = asked.Close()
	err = <-objection
	refs, _ := (&refStore{tree: c.tree}).head(ctx)
	switch {
	case cmd.ProcessState.Success():
		_, _ = printed.WriteTo(req.Output)
		return refs.Head, nil
	case err == nil && refs.Head != c.head:
		err = errChangedAgain
	case err == nil:
		_, _ = printed.WriteTo(req.Output)
		err = errors.New("git commit failed, and nothing was committed; see what it or its hooks said above")
	}
	switch ctx := context.WithoutCancel(ctx); {
	case c.undo != nil && refs.Head == c.head:
		err = errors.Join(err, c.updateIndex(ctx, c.undo))
	case c.undo != nil && c.unstaged != nil:
		_, stillStaged := c.run(ctx, "", c.unstaged, "--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
		err = errors.Join(err, stillStaged)
	}
	return "", err
}

// differences lists the entries that differ between a tree and an index.
func (c *committer) differences(ctx context.Context, index, tree string) (map[api.FileName][2]entry, error) {
	if tree == unborn {
		tree, _ = c.run(ctx, "", nil, "hash-object", "-t", "tree", "--stdin") // the next command reports any fault
	}
	out, err := c.run(ctx, index, nil, "diff-index", "--cached", "-z", "--no-renames", "--no-abbrev", tree, "--")
	found := map[api.FileName][2]entry{}
	for pair := range slices.Chunk(slices.Collect(records([]byte(out))), 2) {
		field := strings.Fields(pair[0][1:])
		found[api.FileName(pair[1])] = [2]entry{entry(field[0] + " " + field[2]), entry(field[1] + " " + field[3])}
	}
	return found, err
}

// prepare runs once the repository's hooks have, just before the commit lands.
func (c *committer) prepare(ctx context.Context) error {
	switch refs, _ := (&refStore{tree: c.tree}).head(ctx); {
	case refs.Branch != c.refs.Branch:
		return errors.New("nothing was committed, because someone has just changed the branch; check with git status, and run this again")
	case refs.Head != c.head:
		return errChangedAgain
	}
	byHooks, err := c.differences(ctx, c.index, c.staged)
	if err != nil {
		return err
	}
	for _, work := range c.Work() {
		_, added := byHooks[work.Path]
		if added && !slices.ContainsFunc(c.portions, func(p Portion) bool { return p.Path == work.Path && !p.Shared }) {
			return fmt.Errorf("nothing was committed, because the repository's pre-commit hook staged all of %s, which holds another's work; "+
				"name the other files, or have its other author commit first", render.Line(string(work.Path)))
		}
	}
	return c.stageInCheckout(ctx)
}

// stageInCheckout puts what is being committed in the checkout's index too, where it would otherwise look like a staged reversal.
// Done before the commit lands, it leaves no moment at which a plain git commit would undo that.
func (c *committer) stageInCheckout(ctx context.Context) error {
	ours, err := c.differences(ctx, c.index, c.head)
	if err != nil {
		return err
	}
	theirs, err := c.differences(ctx, "", c.head)
	if err != nil {
		return err
	}
	var update, undo []byte
	for path, e := range ours {
		was, next := e[0], e[1]
		if staged, ok := theirs[path]; ok {
			was = staged[1]
			i := slices.IndexFunc(c.portions, func(p Portion) bool { return p.Path == path && p.withStaged != nil })
			if i >= 0 && was.exists() && next.exists() {
				if next, err = c.mergeEntries(ctx, c.portions[i], e[0], next, was); err != nil {
					return err
				}
			}
		} else {
			c.unstaged = append(c.unstaged, path+"\x00"...)
		}
		update, undo = append(update, next.at(path)...), append(undo, was.at(path)...)
	}
	if err := c.updateIndex(ctx, update); err != nil {
		return err
	}
	c.undo = undo
	return nil
}

// mergeEntries keeps what someone has staged of a file on top of what is being committed.
func (c *committer) mergeEntries(ctx context.Context, p Portion, base, committing, staged entry) (entry, error) {
	blobs, err := c.tree.blobs(ctx, []string{base.object(), committing.object(), staged.object()})
	if err != nil {
		return "", err
	}
	merged, err := c.tree.mergeFile(ctx, blobs[committing.object()], blobs[base.object()], blobs[staged.object()], "--marker-size="+strconv.Itoa(markerSize))
	if err != nil {
		return "", err
	}
	how := "--no-filters"
	if bytes.Contains(merged, bytes.Repeat([]byte("<"), markerSize)) {
		merged, how = p.withStaged, "--path="+string(p.Path)
	}
	object, err := c.run(ctx, "", merged, "hash-object", "-w", "--stdin", how)
	return entry(strings.Replace(string(staged), staged.object(), object, 1)), err
}

// updateIndex waits a while for another git to let go of the checkout's index.
func (c *committer) updateIndex(ctx context.Context, entries []byte) (err error) {
	const patience, pause = 5 * time.Second, 50 * time.Millisecond
	for range patience / pause {
		if _, err = c.run(ctx, "", entries, "update-index", "-z", "--index-info"); err == nil || !strings.Contains(err.Error(), "index.lock") {
			break
		}
		time.Sleep(pause)
	}
	return err
}
