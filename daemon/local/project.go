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
	// GitDir is the repository's folder, unless that plainly belongs to this working tree. It ties together trees that cannot find each other.
	GitDir string
	// Remote is from [Repository]. Names and MarkedNames are from [Names], a line each. Only [Describe] sets them.
	Remote, Names, MarkedNames string
}

// Describe is [Locate] with what the project is called elsewhere, since the daemon does not look for itself.
func Describe(dir string) (Place, error) {
	place, err := Locate(dir)
	if err != nil {
		return place, err
	}
	if remote, known := Repository(place.Project); known {
		place.Remote, place.Names = remote, strings.Join(Names(place.Project), "\n")
	}
	if place.Marked != "" {
		place.MarkedNames = strings.Join(Names(place.Marked), "\n")
	}
	return place, nil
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

	var marked, checkout, repository, gitDir string
	for at := dir; ; at = filepath.Dir(at) {
		// A dotfiles repository at home does not swallow the directories below it.
		if at == home && at != dir {
			break
		}
		if marked == "" && exists(filepath.Join(at, MarkerFile)) {
			marked = at
		}
		if checkout == "" {
			if repository, gitDir = repositoryAt(at); repository != "" {
				checkout = at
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
		root, part := marked, ""
		// A committed marker stands in every worktree, and means one project.
		if below, err := filepath.Rel(checkout, marked); err == nil && filepath.IsLocal(below) {
			root, part = filepath.Join(repository, below), below
		}
		place := markedPlace(marked, root, checkout)
		if gitDir != "" && part != "" && place.Marked == "" {
			place.GitDir = filepath.Join(gitDir, part)
		}
		return place, nil
	case checkout != "":
		return Place{Project: repository, Checkout: checkout, GitDir: gitDir}, nil
	}
	return Place{Project: dir, Checkout: dir}, nil
}

// Canonical expands ~ in the name of an existing directory, makes it absolute,
// follows its symbolic links, and spells it as it is on disk.
func Canonical(dir string) (string, error) {
	dir, err := filepath.Abs(ExpandHome(dir))
	if err != nil {
		return "", err
	}
	if dir, err = realPath(dir); err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", errors.New(dir + " is not a directory")
	}
	return dir, nil
}

// repositoryAt returns the root of the repository that has a working tree at dir, if one has.
// GitDir is as in [Place].
func repositoryAt(dir string) (root, gitDir string) {
	dotGit := filepath.Join(dir, ".git")
	info, err := os.Lstat(dotGit)
	switch {
	case err != nil:
		return "", ""
	case info.IsDir() && !exists(filepath.Join(dotGit, "commondir")):
		if !exists(filepath.Join(dotGit, "HEAD")) {
			return "", ""
		}
		return dir, ""
	}
	own, common := GitDirs(dir)
	if own == "" && !strings.HasPrefix(firstLine(dotGit), "gitdir:") {
		return "", ""
	}
	linked := own != common
	if common, err = realPath(against(dir, common)); err != nil || own == "" {
		return dir, "" // its repository is gone
	}
	switch main := mainTreeOf(common); {
	case !linked && main == dir:
		return dir, ""
	case !linked:
		return dir, common
	case main != "":
		return main, common // a folder called .git may yet be kept apart from its tree
	case strings.HasPrefix(filepath.Base(common), ".") && configured(common, "bare") == "true":
		return filepath.Dir(common), common // .bare beside its worktrees
	}
	return common, common
}

// mainTreeOf returns the main working tree of the repository in a folder, or "" if that does not say.
func mainTreeOf(common string) string {
	if filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	// A submodule's repository is stored in its parent's, and names its own tree.
	named := configured(common, "worktree")
	if named == "" {
		return ""
	}
	tree, _ := realPath(against(common, named)) // one that is gone says nothing
	return tree
}

// configured returns one of the core settings of a repository's main working tree. A sparse checkout has them in a file of their own.
func configured(common, setting string) (value string) {
	for _, file := range []string{"config", "config.worktree"} {
		for entry := range configEntries(filepath.Join(common, file)) {
			if entry.section == "core" && entry.key == setting {
				value = entry.value
			}
		}
	}
	return value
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
