// Package local gathers the facts that a caller knows about itself: its
// project, its checkout and its processes. It runs no other program, and
// of ours imports only plaintext.
package local

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"agentmail/daemon/plaintext"
)

// A Place is a directory, resolved to its project and working tree.
type Place struct {
	// Project is the project's root, or the name in its marker file.
	Project  string
	Checkout string
	// Marked is the directory whose marker file named the project, if one did.
	Marked string
	// Fault says why the marker file cannot be read. Project is then as for an empty one.
	Fault string
	// Identity is the checkout's, as [Identity] gives it. RootIdentity is the project's, if that is another folder.
	Identity, RootIdentity string
}

// Locate resolves an existing directory.
func Locate(dir string) (Place, error) {
	place, err := locate(dir)
	if err == nil {
		place.Identity = Identity(place.Checkout)
		if place.Project != place.Checkout && filepath.IsAbs(place.Project) {
			place.RootIdentity = Identity(place.Project)
		}
	}
	return place, err
}

func locate(dir string) (Place, error) {
	dir, err := Canonical(dir)
	if err != nil {
		return Place{}, err
	}
	home, _ := Canonical("~") // with no home, there is none to stop at

	var marked, checkout, repository string
	for at := dir; ; at = filepath.Dir(at) {
		// A dotfiles repository at home does not swallow the directories below it.
		if at == home && at != dir {
			break
		}
		if marked == "" && exists(filepath.Join(at, MarkerFile)) {
			marked = at
		}
		if checkout == "" {
			if root, ok := repositoryAt(at); ok {
				checkout, repository = at, root
			}
		}
		if at == filepath.Dir(at) {
			break
		}
	}

	switch {
	case marked != "" && checkout == "":
		return markedPlace(marked, marked, marked), nil
	case marked != "":
		root := marked
		// A committed marker stands in every worktree, and means one project.
		if below, err := filepath.Rel(checkout, marked); err == nil && filepath.IsLocal(below) {
			root = filepath.Join(repository, below)
		}
		return markedPlace(marked, root, checkout), nil
	case checkout != "":
		return Place{Project: repository, Checkout: checkout}, nil
	}
	return Place{Project: dir, Checkout: dir}, nil
}

// Canonical expands ~ in the name of an existing directory, makes it absolute
// and follows its symbolic links.
func Canonical(dir string) (string, error) {
	dir, err := filepath.Abs(ExpandHome(dir))
	if err != nil {
		return "", err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", errors.New(dir + " is not a directory")
	}
	return dir, nil
}

// repositoryAt reports whether dir is the top of a working tree, and returns
// the root of the repository that it belongs to.
func repositoryAt(dir string) (root string, ok bool) {
	dotGit := filepath.Join(dir, ".git")
	info, err := os.Stat(dotGit)
	if err != nil {
		return "", false
	}
	if info.IsDir() {
		return dir, exists(filepath.Join(dotGit, "HEAD"))
	}
	gitDir, ok := strings.CutPrefix(firstLine(dotGit), "gitdir:")
	if !ok {
		return "", false
	}
	gitDir = against(dir, strings.TrimSpace(gitDir))
	common := firstLine(filepath.Join(gitDir, "commondir"))
	if common == "" {
		return dir, true // a submodule, or a repository stored elsewhere
	}
	root, err = filepath.EvalSymlinks(against(gitDir, common))
	if err != nil {
		return dir, true
	}
	// A submodule's repository is stored in its parent's, and names its own tree.
	for _, line := range lines(filepath.Join(root, "config")) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "worktree" {
			if tree, err := filepath.EvalSymlinks(against(root, strings.Trim(value, ` "`))); err == nil {
				return tree, true
			}
		}
	}
	// .git, or .bare beside its worktrees. A bare app.git is itself the root.
	if strings.HasPrefix(filepath.Base(root), ".") {
		root = filepath.Dir(root)
	}
	return root, true
}

func against(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func firstLine(path string) string {
	if all := lines(path); len(all) > 0 {
		return all[0]
	}
	return ""
}

// lines returns a small file's lines that are neither blank nor a comment.
func lines(path string) []string { return linesWithin(path, 8<<10) }

func linesWithin(path string, most int64) (all []string) {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, most))
	data, _ = plaintext.Decode(data) // git's files hold paths, which may be any bytes
	for line := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			all = append(all, line)
		}
	}
	return all
}

// GitDirs returns where a working tree keeps its own state, and where its repository
// keeps what all of its trees share. Both are empty if dir is not the top of one.
func GitDirs(dir string) (own, common string) {
	own = filepath.Join(dir, ".git")
	if named, ok := strings.CutPrefix(firstLine(own), "gitdir:"); ok {
		own = against(dir, strings.TrimSpace(named))
	}
	if !exists(filepath.Join(own, "HEAD")) {
		return "", ""
	}
	return own, against(own, firstLine(filepath.Join(own, "commondir")))
}

// HasBranch reports whether the repository that dir is in has a branch of that name.
func HasBranch(dir, name string) bool {
	place, _ := Locate(dir)
	_, common := GitDirs(place.Checkout)
	if common == "" {
		return false
	}
	packed, _ := os.ReadFile(filepath.Join(common, "packed-refs")) // there may be none
	return firstLine(filepath.Join(common, "refs/heads", name)) != "" || bytes.Contains(packed, []byte(" refs/heads/"+name+"\n"))
}
