package harness

import (
	"regexp"
	"strings"

	"agentmail/integrations/shell"
)

// Joining two status lines is left to the shell, so that the user's own still
// shows if our binary is gone. Harnesses run the command with sh.
const (
	joinStart = `p=$(cat); t=$(printf '%s\n' "$p" | sh -c `
	joinMid   = `); m=$(printf '%s\n' "$p" | `
)

// StatusLineEdit is the edit for a harness's status line command. Format is
// what ours shows when it stands alone. If placeholder is set, the command
// prints that rather than nothing, and only one line.
func (in Installation) StatusLineEdit(file File, path []string, harness, format, placeholder string) Edit {
	ours := func(format string) string {
		return shell.Quote(in.Exe) + " status-line --harness " + harness + " --format " + shell.Quote(format) + " 2>/dev/null"
	}
	return Edit{Part: StatusLine, File: file, Path: path, Wrap: func(theirs string) string {
		switch {
		case theirs == "" && placeholder == "":
			return ours(format) + " || true"
		case theirs == "":
			return ours(format) + " || echo " + placeholder
		}
		firstLine := ""
		if placeholder != "" {
			firstLine = " | head -n 1"
		}
		return joinStart + shell.Quote(theirs) + firstLine + joinMid + ours("full") +
			`); o="$t${t:+${m:+ · }}$m"; printf '%s\n' "${o:-` + placeholder + `}"`
	}}
}

// UnwrapStatusLine reports whether a command came from [Installation.StatusLineEdit],
// and returns the user's own command inside it, if there is one.
func UnwrapStatusLine(command string) (theirs string, ours bool) {
	const word = `((?:'[^']*'|\\'|[^\s')])+)`
	// A command that goes on past the end of ours has become the user's.
	if joined := regexp.MustCompile(`(?s)^` + regexp.QuoteMeta(joinStart) + word + `.*"\$\{o:-[\w-]*\}"$`).FindStringSubmatch(command); joined != nil {
		theirs = joined[1]
		if strings.HasPrefix(theirs, "'") {
			theirs = strings.ReplaceAll(theirs[1:len(theirs)-1], `'\''`, "'")
		}
		return theirs, true
	}
	alone := regexp.MustCompile(`^` + word + ` status-line --harness \w+ --format ` + word + ` 2>/dev/null \|\| (true|echo \S+)$`)
	if alone.MatchString(command) {
		return "", true
	}
	return command, false
}

// RunsStatusLine reports whether a command of the user's own already calls ours.
func RunsStatusLine(command string) bool {
	return regexp.MustCompile(`agent-mail['"]? status-line\b| status-line --harness `).MatchString(command)
}
