// Package worktree knows what is in a checkout: it asks git, looks at files, keeps
// copies and puts lost work back. It runs in the caller's process, never the
// daemon's, and may import daemon/api, daemon/local and the package below it.
//
// Git is only asked. It takes no lock, writes nothing, and runs no program that a
// configuration names, because a hook runs outside its agent's sandbox.
package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agentmail/daemon/api"
	"agentmail/daemon/api/render"
	"agentmail/daemon/local"
)

// A tree is a checkout on this machine.
type tree struct {
	root string
	// gitDir is the checkout's own, and commonDir the repository's. Both are empty outside git.
	gitDir, commonDir string
	// borrowed has the objects of another clone, for git to read as well.
	borrowed string
}

func treeAt(root string) tree {
	t := tree{root: root}
	t.gitDir, t.commonDir = local.GitDirs(root)
	return t
}

// InGit reports whether a checkout is a git working tree.
func InGit(checkout string) bool { return treeAt(checkout).gitDir != "" }

// scannable is false outside git, and for a home folder, which holds far more than work.
func (t tree) scannable() bool {
	home, _ := local.Canonical("~")
	return t.gitDir != "" && t.root != home
}

func (t tree) full(path api.FileName) string { return filepath.Join(t.root, string(path)) }

// git runs a command that only reads, with some settings emptied.
func (t tree) git(ctx context.Context, stdin []byte, emptied []string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor="}, args...)...)
	cmd.Dir, cmd.WaitDelay = t.root, 50*time.Millisecond
	if stdin != nil {
		cmd.Stdin = bytes.NewReader(stdin)
	}
	// A hook inherits whatever repository its harness was started for.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "GIT_") && !strings.HasPrefix(variable, "GIT_CONFIG_GLOBAL=") && !strings.HasPrefix(variable, "GIT_CONFIG_NOSYSTEM=")
	})
	cmd.Env = append(cmd.Env, "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", fmt.Sprint("GIT_CONFIG_COUNT=", len(emptied)))
	if t.borrowed != "" {
		cmd.Env = append(cmd.Env, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(t.borrowed))
	}
	for i, key := range emptied {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git in %s: %w: %.300s", t.root, err, bytes.TrimSpace(failed.Stderr))
	}
	return out, err
}

func records(out []byte) iter.Seq[string] {
	return strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 })
}

// saidNo reports whether git answered a question with the status 1, as against failing.
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// filters names the settings by which git would run a program on a file's content.
func (t tree) filters(ctx context.Context) (keys []string, err error) {
	home := os.Getenv("HOME")
	files := []string{
		filepath.Join(t.commonDir, "config"), filepath.Join(t.gitDir, "config.worktree"), filepath.Join(home, ".gitconfig"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config"), "git/config"), os.Getenv("GIT_CONFIG_GLOBAL"), "/etc/gitconfig",
	}
	// A git from Homebrew or MacPorts has the system's settings under its own prefix.
	if git, err := exec.LookPath("git"); err == nil {
		files = append(files, filepath.Join(git, "../../etc/gitconfig"))
	}
	// Most configurations plainly have none, which spares a process.
	if !slices.ContainsFunc(files, func(file string) bool {
		text, _ := os.ReadFile(file)
		text = bytes.ToLower(text)
		return bytes.Contains(text, []byte("filter")) || bytes.Contains(text, []byte("include"))
	}) {
		return nil, nil
	}
	out, err := t.git(ctx, nil, nil, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|process|required)$`)
	if saidNo(err) {
		return nil, nil
	}
	return slices.Collect(records(out)), err
}

// A committed is a file as a commit has it.
type committed struct {
	api.Version
	size int64
}

// committedAt looks some paths up in a commit. A folder has a mode, and no hash.
func (t tree) committedAt(ctx context.Context, commit string, paths []api.FileName) (map[api.FileName]committed, error) {
	found := map[api.FileName]committed{}
	if commit == unborn || len(paths) == 0 {
		return found, nil
	}
	args := []string{"--literal-pathspecs", "ls-tree", "-z", "--long", "-t", commit, "--"}
	out, err := t.git(ctx, nil, nil, append(args, render.Each(paths, func(p api.FileName) string { return string(p) })...)...)
	for entry := range records(out) {
		facts, path, _ := strings.Cut(entry, "\t")
		field := strings.Fields(facts)
		if len(field) != 4 {
			continue
		}
		c := committed{Version: api.Version{Mode: fs.ModeDir}}
		if field[1] == "blob" {
			c.Hash, c.Mode = field[2], map[string]fs.FileMode{"120000": fs.ModeSymlink, "100755": 0o755}[field[0]]
			c.Mode = cmp.Or(c.Mode, 0o644)
			c.size, _ = strconv.ParseInt(field[3], 10, 64)
		}
		found[api.FileName(path)] = c
	}
	return found, err
}

// blobs reads objects by their ids. One that git lacks is left out.
func (t tree) blobs(ctx context.Context, ids []string) (map[string][]byte, error) {
	found := map[string][]byte{}
	if len(ids) == 0 {
		return found, nil
	}
	out, err := t.git(ctx, []byte(strings.Join(ids, "\n")+"\n"), nil, "cat-file", "--batch")
	for err == nil && len(out) > 0 {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		out = rest
		if field := strings.Fields(string(header)); len(field) == 3 {
			size, _ := strconv.Atoi(field[2])
			found[field[0]], out = rest[:size], rest[size+1:]
		}
	}
	return found, err
}

// ignored returns those of some untracked paths that git ignores.
func (t tree) ignored(ctx context.Context, paths []api.FileName) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var names []byte
	for _, p := range paths {
		names = append(append(names, "./"+p...), 0) // a leading colon would be magic
	}
	out, err := t.git(ctx, names, nil, "check-ignore", "--no-index", "-z", "--stdin")
	if saidNo(err) {
		err = nil
	}
	return render.Each(slices.Collect(records(out)), func(p string) string { return strings.TrimPrefix(p, "./") }), err
}

// attribute returns the value that .gitattributes gives a file, if it gives one.
func (t tree) attribute(ctx context.Context, path api.FileName, name string) string {
	out, _ := t.git(ctx, nil, nil, "check-attr", "-z", name, "--", string(path)) // with no answer it has none
	if fields := slices.Collect(records(out)); len(fields) == 3 && !slices.Contains([]string{"unspecified", "set", "unset"}, fields[2]) {
		return fields[2]
	}
	return ""
}
