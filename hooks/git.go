package hooks

import (
	"path/filepath"
	"slices"
	"strings"

	"agentmail/daemon/local"

	"mvdan.cc/sh/v3/syntax"
)

// A GitCommand is a git command that takes or discards uncommitted work, whoever made it.
type GitCommand struct {
	// Verb is git's subcommand, and Dir is where it runs.
	Verb, Dir string
	// Scope holds pathspecs as typed, relative to Dir. It is empty for the whole
	// checkout, which is also the guess when a pathspec or a directory cannot be known.
	Scope []string
	// Discards tells a command that throws work away from its gentler form.
	Discards bool
}

const (
	// longestCommand is the most that Linux passes to "sh -c". It also keeps the
	// parser, which recurses, from overflowing the stack.
	longestCommand = 128 << 10
	deepestShell   = 4
	// unknown stands for text that only a running shell could supply. No argument can hold it.
	unknown = "\x00"
)

// GitCommandsIn finds the gitCommands in a shell command line that starts in dir.
func GitCommandsIn(command, dir string) (gitCommands []GitCommand) {
	if !strings.Contains(command, "git") || len(command) > longestCommand {
		return nil
	}
	defer func() { _ = recover() }() // a fault in the parser must not stop the command
	(&shell{dir: dir, gitCommands: &gitCommands}).read(command)
	return gitCommands
}

// A shell follows a command line without running it. A copy is a subshell.
type shell struct {
	dir string
	// lost is set after a move that could not be followed, which leaves dir a guess.
	lost        bool
	depth       int
	gitCommands *[]GitCommand
}

func (s *shell) read(script string) {
	// Like a shell, it gets as far as the first syntax error.
	file, _ := syntax.NewParser().Parse(strings.NewReader(script), "")
	s.subshell(file.Stmts...)
}

func (s *shell) subshell(statements ...*syntax.Stmt) {
	sub := *s
	for _, statement := range statements {
		syntax.Walk(statement, sub.visit)
	}
}

func (s *shell) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Subshell:
		s.subshell(n.Stmts...)
	case *syntax.CmdSubst:
		s.subshell(n.Stmts...)
	case *syntax.BinaryCmd:
		if n.Op != syntax.Pipe && n.Op != syntax.PipeAll {
			return true
		}
		s.subshell(n.X)
		s.subshell(n.Y)
	case *syntax.CallExpr:
		var args []string
		for _, word := range n.Args {
			args = append(args, unquote(word.Parts, false))
		}
		s.call(args)
		return true
	default:
		return true
	}
	return false
}

// wrappers run the command that follows their own options, of which these take a value.
var wrappers = map[string]string{
	"command": "", "builtin": "", "exec": "-a", "nohup": "", "time": "-f -o", "nice": "-n", "sudo": "-u -g",
	"env": "-u --unset -C --chdir", "timeout": "-k -s --kill-after --signal", "xargs": "-I -L -n -P -d -a",
}

func (s *shell) call(args []string) {
	if len(args) == 0 {
		return
	}
	child := *s
	switch name, args := filepath.Base(args[0]), args[1:]; name {
	case "git":
		child.git(args)
	case "cd", "pushd", "popd":
		if _, rest := leadingOptions(args, ""); len(rest) > 0 && rest[0] != "-" {
			s.move(rest[0])
		} else {
			s.lost = true
		}
	case "sh", "bash", "zsh", "dash", "ksh":
		options, rest := leadingOptions(args, "-o -O")
		child.depth++
		if options.has("-c") && len(rest) > 0 && child.depth <= deepestShell {
			child.read(strings.ReplaceAll(rest[0], unknown, "${unknown}"))
		}
	default:
		valued, wraps := wrappers[name]
		if !wraps {
			return
		}
		options, rest := leadingOptions(args, valued)
		for len(rest) > 0 && strings.Contains(rest[0], "=") {
			rest = rest[1:]
		}
		switch {
		case len(rest) == 0 || (name == "command" && options.has("-v -V")):
		case name == "timeout":
			s.call(rest[1:])
		case name == "xargs":
			s.call(append(rest, unknown))
		case name == "env":
			child.moveBy(options, "-C --chdir")
			child.call(rest)
		default:
			s.call(rest)
		}
	}
}

func (s *shell) git(args []string) {
	global, rest := leadingOptions(args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source")
	if len(rest) == 0 || global.has("-h --help -v --version") {
		return
	}
	s.moveBy(global, "-C")
	s.moveBy(global, "--work-tree")
	scope, gitCommands := reach(rest[0], rest[1:], s.dir)
	if !gitCommands {
		return
	}
	if s.lost || slices.ContainsFunc(scope, func(p string) bool { return strings.Contains(p, unknown) || strings.HasPrefix(p, ":") }) {
		scope = nil
	}
	*s.gitCommands = append(*s.gitCommands, GitCommand{rest[0], s.dir, scope, discards(rest[0], rest[1:])})
}

func (s *shell) moveBy(given options, names string) {
	for _, o := range given {
		if among(names, o.name) {
			s.move(o.value)
		}
	}
}

func (s *shell) move(to string) {
	to = local.ExpandHome(to)
	switch {
	case strings.Contains(to, unknown):
		s.lost = true
	case filepath.IsAbs(to):
		s.dir, s.lost = filepath.Clean(to), false
	default:
		s.dir = filepath.Join(s.dir, to)
	}
}

// unquote returns a word as a program would get it, but for globs and braces.
func unquote(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			for i := 0; i < len(p.Value); i++ {
				if p.Value[i] == '\\' && i+1 < len(p.Value) && (!quoted || strings.IndexByte("$`\"\\", p.Value[i+1]) >= 0) {
					i++
				}
				text.WriteByte(p.Value[i])
			}
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
			if p.Dollar && strings.Contains(p.Value, `\`) {
				text.WriteString(unknown)
			}
		case *syntax.DblQuoted:
			text.WriteString(unquote(p.Parts, true))
		default:
			text.WriteString(unknown)
		}
	}
	return text.String()
}
