package installer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"agentmail/integrations/shell"
)

// A GitHook puts the commit guard in a pre-commit hook, as one line.
//
// A shell script takes the line after its first, and so keeps its name and
// place. Any other hook is set aside, and run by a script of ours.
type GitHook struct {
	// Dir is the hooks directory.
	Dir, Exe string
	// Refusal is the only status of Exe that stops a commit.
	Refusal int
	// Journal, if set, remembers the hook for [Installer.FollowBinary].
	Journal string
	DryRun  bool
}

const (
	guardMark   = " # agent-mail commit guard\n"
	asideSuffix = ".before-agent-mail"
	ownHook     = "#!/bin/sh\n# Made by 'agent-mail hooks install --git'.\n"
	// A hook may go by its own name, its neighbours or its link's target, and only
	// a likeness of its directory, at the same depth, keeps all three.
	chainingHook = ownHook + `# The earlier hook runs under its own name, in a passing likeness of this folder.
hooks=$(CDPATH= cd -P -- "$(dirname -- "$0")" && pwd)
earlier=$hooks/pre-commit` + asideSuffix + `
[ ! -x "$earlier" ] || (
	likeness=$(mktemp -d "$hooks.XXXXXX" 2>/dev/null) || exec "$earlier" "$@"
	trap 'rm -rf "$likeness"' EXIT
	trap 'exit 1' HUP INT TERM
	echo '*' >"$likeness/.gitignore"
	cp -P "$earlier" "$likeness/pre-commit"
	ln -s "$hooks"/* "$hooks"/.[!.]* "$likeness" 2>/dev/null
	"$likeness/pre-commit" "$@"
) || exit
`
)

var errLineBreak = errors.New("the path of agent-mail has a line break; move it, and run this again")

// Path is the hook's file.
func (g GitHook) Path() string { return filepath.Join(g.Dir, "pre-commit") }

// Aside is where a hook that cannot take our line is kept.
func (g GitHook) Aside() string { return g.Path() + asideSuffix }

// guarding adds our line, which is safe under "sh -e", to a script.
func (g GitHook) guarding(script string) string {
	first, rest, _ := strings.Cut(script, "\n")
	return fmt.Sprintf("%s\n[ ! -x %[2]s ] || %[2]s hooks pre-commit || [ $? -ne %d ] || exit 1%s%s", first, shell.Quote(g.Exe), g.Refusal, guardMark, rest)
}

// A hookFile is a pre-commit hook as it was found.
type hookFile struct {
	exists bool
	mode   fs.FileMode
	// text is empty for a link, and theirs is text without our line.
	text, theirs string
	hasAside     bool
}

func (g GitHook) read() (hookFile, error) {
	_, err := os.Lstat(g.Aside())
	f := hookFile{hasAside: err == nil}
	info, err := os.Lstat(g.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	} else if err != nil {
		return f, err
	}
	f.exists, f.mode = true, info.Mode()
	if f.mode.Type() == fs.ModeSymlink {
		return f, nil
	}
	data, err := os.ReadFile(g.Path())
	f.text = string(data)
	var theirs strings.Builder
	for line := range strings.Lines(f.text) {
		if !strings.HasSuffix(line, guardMark) {
			theirs.WriteString(line)
		}
	}
	f.theirs = theirs.String()
	return f, err
}

func (f hookFile) isOurs() bool  { return f.theirs == ownHook || f.theirs == chainingHook }
func (f hookFile) hasLine() bool { return f.text != f.theirs }
func (f hookFile) runs() bool    { return f.mode&0o100 != 0 }

// takesLine is false for a script that hands itself to an interpreter, which
// would run our line again or choke on it.
func (f hookFile) takesLine() bool {
	isShell := regexp.MustCompile(`^#! *(\S*/env +)?(\S*/)?(ba|da|k|z)?sh( [^\r\n]*)?\n`).MatchString(f.theirs)
	return isShell && f.runs() && f.mode&0o200 != 0 && !regexp.MustCompile(`\bexec\b.*\s"?\$\{?0\}?"?(\s|$)`).MatchString(f.theirs)
}

func (g GitHook) isCurrent(f hookFile) bool { return strings.Contains(f.text, g.guarding("")[1:]) }

// Inspect says how far the guard is installed.
func (g GitHook) Inspect() (State, error) {
	f, err := g.read()
	switch {
	case !f.hasLine():
		return Missing, err
	case !f.runs() || !g.isCurrent(f):
		return Outdated, nil
	}
	return Installed, nil
}

// Install adds or repairs the guard. It returns a diff, which is empty if there was nothing to do.
func (g GitHook) Install() (diff string, err error) {
	if diff, err = g.add(); err != nil {
		return diff, err
	}
	return diff, g.remember(true)
}

func (g GitHook) add() (diff string, err error) {
	if state, err := g.Inspect(); err != nil || state == Installed {
		return "", err
	}
	f, err := g.read()
	switch {
	case err != nil:
		return "", err
	case strings.Contains(g.Exe, "\n"):
		return "", errLineBreak
	case f.isOurs():
		return g.write(&f.text, g.guarding(f.theirs), f.mode|0o100)
	case f.takesLine():
		return g.write(&f.text, g.guarding(f.theirs), f.mode)
	case !f.exists && !f.hasAside:
		return g.write(nil, g.guarding(ownHook), 0o755)
	case f.exists && f.hasAside:
		return "", fmt.Errorf("%s holds an earlier hook, and %s has been replaced since; remove the one that you do not want", g.Aside(), g.Path())
	case f.exists:
		if f.hasLine() { // it has been turned off since it took the line
			if _, err := g.write(&f.text, f.theirs, f.mode); err != nil {
				return "", err
			}
		}
		if diff, err = g.rename(g.Path(), g.Aside()); err != nil {
			return "", err
		}
	}
	written, err := g.write(nil, g.guarding(chainingHook), 0o755)
	if err != nil && f.exists {
		err = errors.Join(err, os.Rename(g.Aside(), g.Path()))
	}
	return diff + written, err
}

// Uninstall undoes Install, keeping whatever the user has added since, and returns a diff likewise.
func (g GitHook) Uninstall() (diff string, err error) {
	if diff, err = g.remove(); err != nil {
		return diff, err
	}
	return diff, g.remember(false)
}

func (g GitHook) remove() (diff string, err error) {
	f, err := g.read()
	switch {
	case err != nil:
		return "", err
	case f.hasAside && (f.theirs == chainingHook || !f.exists):
		return g.rename(g.Aside(), g.Path())
	case f.isOurs():
		if !g.DryRun {
			err = os.Remove(g.Path())
		}
		return Diff(g.Path(), &f.text, nil), err
	case f.hasLine():
		return g.write(&f.text, f.theirs, f.mode)
	}
	return "", nil
}

func (g GitHook) remember(guarded bool) error {
	if g.DryRun || g.Journal == "" {
		return nil
	}
	book := readJournal(g.Journal)
	delete(book, g.Path())
	if guarded {
		book[g.Path()] = record{CommitGuard: true}
	}
	if err := book.save(g.Journal); err != nil {
		return fmt.Errorf("%s is done, but not noted for a later install or uninstall (%w); make that directory writable, and run this again", g.Path(), err)
	}
	return nil
}

// RemoveCommitGuards uninstalls every guard that the journal knows.
func (in Installer) RemoveCommitGuards() (changes []Change, err error) {
	book := readJournal(in.Journal)
	for _, path := range slices.Sorted(maps.Keys(book)) {
		if !book[path].CommitGuard {
			continue
		}
		diff, failed := GitHook{Dir: filepath.Dir(path), Journal: in.Journal, DryRun: in.DryRun}.Uninstall()
		err = errors.Join(err, failed)
		if failed == nil && diff != "" {
			changes = append(changes, Change{File: path, Diff: diff})
		}
	}
	return changes, err
}

// repairGuard rewrites our line and nothing else, so a hook that is turned off stays so.
func (in Installer) repairGuard(book journal, path string, refusal int) (diff string, err error) {
	g := GitHook{Dir: filepath.Dir(path), Exe: in.Exe, Refusal: refusal, DryRun: in.DryRun}
	switch f, err := g.read(); {
	case err != nil:
		return "", err
	case !f.hasLine():
		delete(book, path)
	case strings.Contains(g.Exe, "\n"):
		return "", errLineBreak
	case !g.isCurrent(f):
		return g.write(&f.text, g.guarding(f.theirs), f.mode)
	}
	return "", nil
}

func (g GitHook) write(was *string, text string, mode fs.FileMode) (diff string, err error) {
	diff = Diff(g.Path(), was, &text)
	if diff == "" {
		diff = fmt.Sprintf("make %s executable\n", g.Path())
	}
	if g.DryRun {
		return diff, nil
	}
	if err := os.MkdirAll(g.Dir, 0o755); err != nil {
		return "", err
	}
	if err := replaceFile(g.Path(), []byte(text)); err != nil {
		return "", fmt.Errorf("%s: %w", g.Path(), err)
	}
	return diff, os.Chmod(g.Path(), mode)
}

func (g GitHook) rename(from, to string) (diff string, err error) {
	if !g.DryRun {
		err = os.Rename(from, to)
	}
	return fmt.Sprintf("rename from %s\nrename to %s\n", from, to), err
}
