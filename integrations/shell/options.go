package shell

import (
	"slices"
	"strings"
)

type option struct{ name, value string }

type options []option

// has reports whether any of some names, separated by spaces, was given.
func (given options) has(names string) bool {
	return slices.ContainsFunc(given, func(o option) bool { return among(names, o.name) })
}

func among(names, name string) bool { return slices.Contains(strings.Fields(names), name) }

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// take reads the first argument, which may bundle short options, and any value after it.
func (given *options) take(args []string, valued string) (rest []string) {
	arg, rest := args[0], args[1:]
	name, value, attached := strings.Cut(arg, "=")
	if !strings.HasPrefix(arg, "--") {
		name, value = arg[:2], arg[2:]
		for value != "" && !among(valued, name) && !among(valued, name+"?") {
			*given = append(*given, option{name: name})
			name, value = "-"+value[:1], value[1:]
		}
		attached = value != ""
	}
	if !attached && among(valued, name) && len(rest) > 0 {
		value, rest = rest[0], rest[1:]
	}
	*given = append(*given, option{name, value})
	return rest
}

// leadingOptions reads options up to the first operand. Those in valued take a
// value, which for one that ends in "?" must be attached.
func leadingOptions(args []string, valued string) (given options, rest []string) {
	for len(args) > 0 && isOption(args[0]) {
		if args[0] == "--" {
			return given, args[1:]
		}
		args = given.take(args, valued)
	}
	return given, args
}

// allOptions reads options wherever they stand. Paths are what follows "--".
func allOptions(args []string, valued string) (given options, operands, paths []string) {
	for len(args) > 0 {
		switch {
		case args[0] == "--":
			return given, operands, append(paths, args[1:]...)
		case isOption(args[0]):
			args = given.take(args, valued)
		default:
			operands, args = append(operands, args[0]), args[1:]
		}
	}
	return given, operands, nil
}
