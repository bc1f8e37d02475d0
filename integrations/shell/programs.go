package shell

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// wrappers run the command that follows their own options, of which these take a value.
var wrappers = map[string]string{
	"command": "", "builtin": "", "exec": "-a", "nohup": "", "setsid": "", "time": "-f -o", "nice": "-n", "sudo": "-u -g",
	"env": "-u --unset -C --chdir", "timeout": "-k -s --kill-after --signal", "xargs": "-I -J -L -n -P -R -S -s -E -d -a",
}

const (
	shells = "sh bash zsh dash ksh"
	// readers change no file, whatever their arguments.
	readers = "ls cat head tail wc grep egrep fgrep pwd echo printf true false : test [ which type whereis stat du df diff cmp comm cut tr nl " +
		"column jq basename dirname realpath readlink date whoami id uname hostname printenv ps pgrep sleep seq tac rev od hexdump strings " +
		"sha1sum sha256sum md5sum shasum file nproc uptime read set export unset exit wait"
	// strangers have commands of their own, or run them elsewhere, so that an "rm" among their arguments is not the shell's.
	strangers = "docker podman kubectl helm ssh npm yarn aws gsutil gcloud az hg svn jj brew cargo pip pip3 conda man info help apt apt-get adb"
	// ourWriters are those of our own commands that may change a checkout.
	ourWriters = "recover commit run am-run share archive backup hooks install uninstall"
)

func (s *shell) call(args []string) {
	if len(args) == 0 {
		return
	}
	name := filepath.Base(args[0])
	if folder := filepath.Dir(args[0]); strings.Contains(args[0], "/") && !strings.HasSuffix(folder, "/bin") && name != "agent-mail" {
		name = "" // a script of the project's may be called anything
	}
	args = args[1:]
	_, wraps := wrappers[name]
	switch {
	case name == "git":
		s.child().git(args)
	case among("cd pushd popd", name):
		_, rest := leadingOptions(args, "")
		if len(rest) == 0 || rest[0] == "-" {
			rest = []string{unknown}
		}
		s.move(rest[0])
	case among(shells, name) || name == "eval":
		s.nested(name, args)
	case wraps:
		s.wrapper(name, args)
	case name == "agent-mail":
		verb := append(args, "")[0]
		s.RunsUs, s.Recovers = true, s.Recovers || verb == "recover"
		if verb == "commit" && !slices.Contains(args, "--dry-run") {
			s.RunsGit, s.Commits, s.committed = true, true, true
		}
		if verb != "" && among(ourWriters, verb) {
			s.Opaque = true
			s.unfamiliar(name, args)
		}
	case onlyReads(name, args):
	case writers[name] != nil:
		// Those that take a script can be made to do more.
		s.Opaque = s.Opaque || among("perl ruby patch", name) || (among("sed gsed", name) && !slices.ContainsFunc(args, isInPlace))
		writers[name](s, args)
	default:
		s.Opaque = true
		s.unfamiliar(name, args)
	}
}

func (s *shell) nested(name string, args []string) {
	given, rest := leadingOptions(args, "-o -O")
	if name == "eval" {
		given, rest = options{{name: "-c"}}, []string{strings.Join(args, " ")}
	}
	child := s.child()
	child.depth++
	if !given.has("-c") || len(rest) == 0 || child.depth > deepestShell {
		s.Opaque = true
		s.notePlaces(args)
		return
	}
	child.read(strings.ReplaceAll(rest[0], unknown, "${unknown}"))
}

func (s *shell) wrapper(name string, args []string) {
	given, rest := leadingOptions(args, wrappers[name])
	for len(rest) > 0 && strings.Contains(rest[0], "=") {
		rest = rest[1:]
	}
	s.Background = s.Background || name == "setsid"
	s.Opaque = s.Opaque || name == "nohup" || given.has("-o")
	switch {
	case len(rest) == 0 || (name == "command" && given.has("-v -V")):
	case name == "timeout":
		s.call(rest[1:])
	case name == "xargs":
		// What stands for the input is no file's name.
		for _, o := range given {
			for i := range rest {
				if among("-I -J", o.name) && o.value != "" {
					rest[i] = strings.ReplaceAll(rest[i], o.value, unknown)
				}
			}
		}
		if !slices.ContainsFunc(rest, func(arg string) bool { return strings.Contains(arg, unknown) }) || !given.has("-I -J") {
			rest = append(rest, unknown)
		}
		s.call(rest)
	case name == "env":
		child := s.child()
		child.moveBy(given, "-C --chdir")
		child.call(rest)
	default:
		s.call(rest)
	}
}

// unfamiliar takes a program for a wrapper if a command that we know stands among its arguments.
func (s *shell) unfamiliar(name string, args []string) {
	s.notePlaces(args)
	if name == "" || among(strangers, name) {
		return
	}
	if name == "gh" {
		s.gh(args)
		return
	}
	const farthest = 12
	for i, arg := range args[:min(len(args), farthest)] {
		if isKnown := arg == "git" || strings.HasSuffix(arg, "/bin/git") || arg == "agent-mail" || arg == "gh" || among(shells, arg) || (writers[arg] != nil && !among("install patch", arg)); isKnown {
			child := s.child()
			// To find, this stands for each file that it has found.
			child.call(slices.DeleteFunc(replaceAll(args[i:], "{}", unknown), func(arg string) bool { return name == "find" && among("; +", arg) }))
			return
		}
		// Some take a whole command line as one argument.
		if strings.HasPrefix(arg, "git ") && i > 0 && among("-c --run --command", args[i-1]) {
			s.nested("eval", args[i:i+1])
		}
	}
}

func isInPlace(arg string) bool {
	return strings.HasPrefix(arg, "-i") || strings.HasPrefix(arg, "-I") || strings.HasPrefix(arg, "--in-place")
}

func replaceAll(args []string, old, next string) []string {
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], old, next)
	}
	return args
}

// notePlaces remembers the arguments that may lead into another checkout.
func (s *shell) notePlaces(args []string) {
	for _, arg := range args {
		if _, value, isSetting := strings.Cut(arg, "="); isSetting {
			arg = value
		}
		if full := s.full(arg); full != "" && !filepath.IsLocal(arg) && !strings.ContainsRune(arg, '\n') {
			s.Places = append(s.Places, full)
		}
	}
}

// plainSed matches the scripts that only print some lines.
var plainSed = sync.OnceValue(func() *regexp.Regexp {
	const address = `(\d+|\$|/[^/]*/)`
	return regexp.MustCompile(`^(` + address + `(,\+?` + address + `)?[pqd]|s/[^/]*/[^/]*/[gp]*|[; ])+$`)
})

// onlyReads knows the programs that change nothing unless they are asked to.
func onlyReads(name string, args []string) bool {
	hasNone := func(prefixes ...string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) })
		})
	}
	switch name {
	case "rg":
		return hasNone("--pre")
	case "find":
		return hasNone("-delete", "-exec", "-ok", "-fprint", "-fls")
	case "fd", "sort", "tree":
		given, _, _ := allOptions(args, "")
		return !given.has("-x -X --exec --exec-batch -o --output")
	case "uniq":
		_, operands, _ := allOptions(args, "-f -s -w")
		return len(operands) < 2
	case "sed":
		given, operands := sedArguments(args)
		return len(operands) > 0 && !given.has(sedInPlace) && !given.has(sedScripts) && plainSed().MatchString(operands[0])
	case "awk":
		return hasNone("-i", "-f") && !slices.ContainsFunc(args, func(arg string) bool {
			return strings.ContainsAny(arg, ">|"+unknown) || strings.Contains(arg, "system")
		})
	}
	return name != "" && among(readers, name)
}
