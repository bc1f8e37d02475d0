package local

import (
	"strings"

	"golang.org/x/sys/unix"
)

// A TerminalUse is what a process does with a terminal.
type TerminalUse int

// The uses.
const (
	// UnknownUse is for a process that cannot be looked into.
	UnknownUse TerminalUse = iota
	// Redirected means that its input or its output is not a terminal.
	Redirected
	// Printing means that it has a terminal, but does not take keys from it.
	Printing
	// TakingKeys means that it reads each key as it is pressed, as an interface does.
	TakingKeys
)

// TerminalUseOf looks at a process's standard input and output.
func TerminalUseOf(pid int) TerminalUse {
	input, inputErr := openFile(pid, unix.Stdin)
	output, outputErr := openFile(pid, unix.Stdout)
	process, processErr := readEntry(pid)
	switch {
	case inputErr != nil || outputErr != nil || processErr != nil:
		return UnknownUse
	case !isTerminal(input) || !isTerminal(output):
		return Redirected
	case process.background:
		return Printing // the terminal's modes are another program's
	}
	terminal, err := unix.Open(input, unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return UnknownUse
	}
	defer unix.Close(terminal) //nolint:errcheck // nothing was written
	modes, err := unix.IoctlGetTermios(terminal, getTerminalModes)
	switch {
	case err != nil:
		return UnknownUse
	case modes.Lflag&unix.ICANON != 0:
		return Printing
	}
	return TakingKeys
}

func isTerminal(path string) bool {
	return strings.HasPrefix(path, "/dev/pts/") || strings.HasPrefix(path, "/dev/tty")
}
