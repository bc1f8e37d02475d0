package shell

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// writers are the programs whose arguments show which files they change.
var writers = map[string]func(*shell, []string){
	"tee": func(s *shell, args []string) {
		given, files := operandsOf(args, "")
		s.write(
			Write{Follows: true, Whole: !given.has("-a --append")},
			slices.DeleteFunc(files, func(f string) bool { return strings.HasPrefix(f, "/dev/") })...)
	},
	"rm": func(s *shell, args []string) {
		given, files := operandsOf(args, "")
		s.write(Write{Whole: true, Tree: given.has("-r -R --recursive")}, files...)
	},
	"trash":    eachOperand("", Write{Whole: true, Tree: true}),
	"unlink":   eachOperand("", Write{Whole: true}),
	"shred":    eachOperand("-n -s", Write{Whole: true, Follows: true}),
	"truncate": eachOperand("-s -r --size --reference", Write{Whole: true, Follows: true}),
	"touch":    eachOperand("-d -r -t --date --reference", Write{Follows: true}),
	"sponge":   eachOperand("", Write{Follows: true}),
	"dd": func(s *shell, args []string) {
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok && !strings.HasPrefix(file, "/dev/") {
				s.write(Write{Whole: !slices.Contains(args, "conv=notrunc"), Follows: true}, file)
			}
		}
	},
	"chmod": func(s *shell, args []string) {
		if given, operands := operandsOf(args, ""); given.has("-r -w -x") { // a mode may look like an option
			s.write(Write{Follows: true}, operands...)
		} else if len(operands) > 0 {
			s.write(Write{Follows: true}, operands[1:]...)
		}
	},
	"sed": sed, "gsed": sed, "perl": inPlace, "ruby": inPlace,
	"cp": copier(false), "install": copier(false), "ln": copier(false), "mv": copier(true),
	"patch": func(s *shell, args []string) {
		if given, operands := operandsOf(args, "-p -i -d -o -F"); len(operands) > 0 && !given.has("-d -o --dry-run") {
			s.write(Write{Follows: true}, operands[0])
		}
	},
}

func operandsOf(args []string, valued string) (options, []string) {
	given, operands, paths := allOptions(args, valued)
	return given, slices.Concat(operands, paths)
}

func eachOperand(valued string, how Write) func(*shell, []string) {
	return func(s *shell, args []string) {
		_, files := operandsOf(args, valued)
		s.write(how, files...)
	}
}

func sed(s *shell, args []string) {
	given, operands := sedArguments(args)
	if !given.has(sedScripts) && len(operands) > 0 {
		operands = operands[1:]
	}
	if given.has(sedInPlace) {
		s.write(Write{}, operands...)
	}
}

const sedInPlace, sedScripts = "-i -I --in-place", "-e -f --expression --file"

// sedArguments leaves out the suffix for backups, which BSD's sed takes as a word of its own.
func sedArguments(args []string) (given options, operands []string) {
	const valued = "-e -f -l -i? -I? --expression --file"
	given, operands = operandsOf(args, valued)
	leading, rest := leadingOptions(args, valued)
	if last := len(leading) - 1; last >= 0 && len(operands) > 1 && len(rest) > 1 && strings.IndexAny(rest[0], ".~_") == 0 {
		// No script starts like that. To GNU's sed it may be a file, but hardly one that stands before an option.
		mayBeFile := leading.has(sedScripts) || (given.has(sedScripts) && !isOption(rest[1]))
		if among("-i -I", leading[last].name) && leading[last].value == "" && !mayBeFile {
			operands = operands[1:]
		}
	}
	return given, slices.DeleteFunc(operands, func(arg string) bool { return arg == "" })
}

func inPlace(s *shell, args []string) {
	given, operands := leadingOptions(args, "-e -E -I -r -i? -M? -m? -F?")
	if !given.has("-e -E") && len(operands) > 0 {
		operands = operands[1:]
	}
	if given.has("-i") {
		s.write(Write{}, operands...)
	}
	s.notePlaces(args)
}

// copier is for a program that takes sources, and then where they go.
func copier(moves bool) func(*shell, []string) {
	return func(s *shell, args []string) {
		if s.isBlind() {
			return
		}
		given, sources := operandsOf(args, "-t -m -o -g -S --target-directory --suffix --mode")
		var destination string
		for _, o := range given {
			if among("-t --target-directory", o.name) {
				destination = o.value
			}
		}
		if destination == "" && len(sources) > 1 {
			destination, sources = sources[len(sources)-1], sources[:len(sources)-1]
		}
		info, err := os.Stat(s.full(destination))
		intoFolder := err == nil && info.IsDir() && !given.has("-T --no-target-directory")
		for _, source := range sources {
			to := destination
			if intoFolder && !strings.HasSuffix(source, "/.") {
				to = filepath.Join(destination, filepath.Base(source))
			}
			s.copyOne(source, to, moves, given.has("-n --no-clobber"))
		}
	}
}

func (s *shell) copyOne(source, to string, moves, gently bool) {
	if moves {
		s.write(Write{Whole: true, Tree: true, MovedTo: cmp.Or(s.full(to), unknown)}, source)
	}
	from := s.full(source)
	if moves && isRespelling(from, s.full(to)) {
		return
	}
	if info, err := os.Stat(from); err != nil || !info.IsDir() || moves {
		s.write(Write{Whole: !gently, Follows: !moves}, to)
		return
	}
	// A folder that is copied onto another replaces only the files that both have.
	_ = fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be read is not evident
		s.words++
		if s.words > mostWords {
			return fs.SkipAll
		}
		if err == nil && !entry.IsDir() {
			s.write(Write{Whole: !gently, Follows: true}, filepath.Join(to, name))
		}
		return nil
	})
}

// isRespelling reports whether two paths are one file's on a volume that overlooks case, so that a move replaces nothing.
func isRespelling(from, to string) bool {
	old, _ := os.Lstat(from)
	next, _ := os.Lstat(to)
	return strings.EqualFold(from, to) && os.SameFile(old, next)
}
