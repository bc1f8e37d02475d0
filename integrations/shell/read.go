package shell

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// Effects are what a command line evidently does. A script can do anything else besides.
type Effects struct {
	// ReadOnly is true if it evidently changes no file.
	ReadOnly bool
	// Opaque is true if it may change files besides its Writes.
	Opaque bool
	Writes []Write
	Git    []Git
	Takes  []Take
	// RunsGit is true if it has git change something, and Commits if that puts commits on the branch.
	RunsGit, Commits bool
	// Places are the full paths that it moves to or names outside its directory, which may be in other checkouts.
	Places []string
	// Background is true if it leaves something running, RunsUs if it runs agent-mail, and Recovers if that is to recover work.
	Background, RunsUs, Recovers bool
}

// A Write is a file or folder that a command changes.
type Write struct {
	// Path is in full, with no link followed. Written is as the command has it, or empty if it does not.
	Path, Written string
	// Whole is true if what was there is replaced or deleted.
	Whole bool
	// Follows is true if a link is written through, and Tree if a folder's files are all affected.
	Follows, Tree bool
	// MovedTo is where it goes, if it is only moved.
	MovedTo string
}

const (
	// longestCommand is the most that Linux passes to "sh -c". It also keeps the
	// parser, which recurses, from overflowing the stack.
	longestCommand = 128 << 10
	deepestShell   = 4
	// mostWords bounds what globs, braces and loops may make of one line.
	mostWords = 20_000
	// unknown stands for text that only a running shell could supply. No argument can hold it.
	unknown = "\x00"
)

// A Repository answers for the one that a directory is in. It is asked only where a command's text does not say enough.
type Repository interface {
	// Config has git's settings, by their names in lower case.
	Config(dir string) map[string]string
	Submodules(dir string) []string
}

// Read follows a command line that starts in dir, without running it.
// With no repository it looks at no file, and takes a command that would need that for opaque.
func Read(command, dir string, repository Repository) (effects Effects) {
	if len(command) > longestCommand {
		return Effects{Opaque: true}
	}
	defer func() {
		if recover() != nil { // a fault in the parser must not stop the command
			effects = Effects{Opaque: true}
		}
	}()
	return read(command, dir, repository)
}

func read(command, dir string, repository Repository) Effects {
	found := &findings{repository: repository}
	(&shell{findings: found, dir: dir, variables: map[string]string{"HOME": os.Getenv("HOME")}}).read(command)
	found.ReadOnly = !found.Opaque && len(found.Writes) == 0
	for i, w := range found.Writes {
		if !strings.Contains(command, w.Written) {
			found.Writes[i].Written = "" // a glob has found it, and its name is someone else's text
		}
	}
	return found.Effects
}

type findings struct {
	Effects
	words      int
	repository Repository
	// Once the line has made a commit or a stash, or changed the branch, what it does next is to that.
	committed, stashed, switched bool
	// unstashed counts the entries that it has taken off the stash.
	unstashed int
}

// A shell follows a command line. A copy is a subshell.
type shell struct {
	*findings
	dir string
	// lost is set after a move that could not be followed, which leaves dir a guess.
	lost      bool
	depth     int
	variables map[string]string
}

// isBlind is asked before any look at the files.
func (f *findings) isBlind() bool {
	f.Opaque = f.Opaque || f.repository == nil
	return f.repository == nil
}

func (s *shell) child() *shell {
	sub := *s
	sub.variables = maps.Clone(s.variables)
	return &sub
}

func (s *shell) read(script string) {
	// Like a shell, it gets as far as the first syntax error.
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	s.Opaque = s.Opaque || err != nil
	s.child().run(file.Stmts...)
}

func (s *shell) run(statements ...*syntax.Stmt) {
	for _, statement := range statements {
		syntax.Walk(statement, s.visit)
	}
}

func (s *shell) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Stmt:
		s.Background = s.Background || n.Background || n.Coprocess
		for _, redirect := range n.Redirs {
			s.redirect(redirect)
		}
		return true
	case *syntax.Subshell:
		s.child().run(n.Stmts...)
	case *syntax.CmdSubst:
		s.child().run(n.Stmts...)
	case *syntax.BinaryCmd:
		if n.Op != syntax.Pipe && n.Op != syntax.PipeAll {
			return true
		}
		s.child().run(n.X)
		s.child().run(n.Y)
	case *syntax.ForClause:
		s.loop(n)
	case *syntax.Assign:
		s.assign(n)
		return true
	case *syntax.CallExpr:
		s.call(s.expand(n.Args...))
		return true
	default:
		return true
	}
	return false
}

func (s *shell) assign(a *syntax.Assign) {
	if a.Name == nil || a.Naked {
		return
	}
	s.variables[a.Name.Value] = unknown
	if a.Value != nil && !a.Append && a.Index == nil {
		if value, err := expand.Literal(s.expansion(), a.Value); err == nil {
			s.variables[a.Name.Value] = value
		}
	}
}

func (s *shell) loop(loop *syntax.ForClause) {
	items, name := []string{unknown}, ""
	syntax.Walk(loop.Loop, s.visit)
	if over, ok := loop.Loop.(*syntax.WordIter); ok {
		name = over.Name.Value
		if words := s.expand(over.Items...); len(words) > 0 {
			items = words
		}
	}
	for _, item := range items {
		if s.words > mostWords {
			s.Opaque = true
			return
		}
		s.words++
		s.variables[name] = item
		s.run(loop.Do...)
	}
}

func (s *shell) expansion() *expand.Config {
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			switch value, set := s.variables[name]; {
			case set:
				return value
			case name == "IFS" || strings.HasPrefix(name, "HOME "):
				return ""
			case name == "PWD" && !s.lost:
				return s.dir
			}
			return unknown
		}),
		CmdSubst: func(w io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(w, unseenOutput)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
	}
	if !s.lost {
		config.ReadDir2 = func(dir string) ([]os.DirEntry, error) {
			if s.isBlind() {
				return nil, nil
			}
			return os.ReadDir(dir)
		}
	}
	return config
}

// unseenOutput stands in for unknown where the library would drop that.
const unseenOutput = "\x01"

// expand returns the words that a program would get.
func (s *shell) expand(words ...*syntax.Word) (fields []string) {
	for field, err := range expand.FieldsSeq(s.expansion(), words...) {
		s.words++
		if err != nil || s.words > mostWords {
			return append(fields, unknown)
		}
		fields = append(fields, strings.ReplaceAll(field, unseenOutput, unknown))
	}
	return fields
}

func (s *shell) redirect(r *syntax.Redirect) {
	w := Write{Follows: true}
	switch r.Op {
	case syntax.RdrOut, syntax.RdrClob, syntax.RdrAll, syntax.DplOut:
		w.Whole = true
	case syntax.AppOut, syntax.AppAll, syntax.RdrInOut:
	default:
		return
	}
	for _, file := range s.expand(r.Word) {
		isStream := r.Op == syntax.DplOut && strings.Trim(file, "0123456789-") == ""
		if !isStream && !strings.HasPrefix(file, "/dev/") {
			s.write(w, file)
		}
	}
}

// full returns "" for a path that cannot be known.
func (s *shell) full(path string) string {
	switch {
	case path == "" || strings.Contains(path, unknown):
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case !s.lost:
		return filepath.Join(s.dir, path)
	}
	return ""
}

func (s *shell) write(how Write, files ...string) {
	for _, file := range files {
		how.Path, how.Written = s.full(file), file
		if how.Path != "" {
			s.Writes = append(s.Writes, how)
		} else {
			s.Opaque = true
		}
	}
}

func (s *shell) move(to string) {
	if full := s.full(to); full != "" {
		s.dir, s.lost = full, false
		s.Places = append(s.Places, full)
	} else {
		s.lost = true
	}
}

func (s *shell) moveBy(given options, names string) {
	for _, o := range given {
		if among(names, o.name) {
			s.move(o.value)
		}
	}
}
