// Package shell reads and writes shell command lines, without running them.
// Of ours it imports only daemon/local.
package shell

import (
	"slices"
	"strings"
)

// Quote makes one word of text for a POSIX shell.
func Quote(text string) string {
	isPlain := func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("/._-+,:@", r)
	}
	if text != "" && !slices.ContainsFunc([]rune(text), func(r rune) bool { return !isPlain(r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// FirstWord undoes [Quote] at the start of a shell command.
func FirstWord(line string) string {
	rest, quoted := strings.CutPrefix(line, "'")
	if !quoted {
		word, _, _ := strings.Cut(line, " ")
		return word
	}
	word, _, _ := strings.Cut(strings.ReplaceAll(rest, `'\''`, "\x00"), "'")
	return strings.ReplaceAll(word, "\x00", "'")
}
