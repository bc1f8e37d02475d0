package local

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A Process identifies one process for all time: a pid is reused, but not with
// the same start time in the same boot and pid namespace.
type Process struct {
	PID       int
	Start     int64
	Boot      string
	Namespace string
}

// Liveness is what the kernel says about a [Process].
type Liveness int

// The answers.
const (
	Alive Liveness = iota
	Dead
	// Unverifiable is for a process that cannot be seen from here.
	Unverifiable
)

// entry is the kernel's record of a running process.
type entry struct {
	parent int
	start  int64
	zombie bool
	// background is true if another process group has its terminal.
	background bool
}

var (
	thisBoot      = sync.OnceValue(readBoot)
	thisNamespace = sync.OnceValue(readNamespace)
)

// Find returns the running process with that pid.
func Find(pid int) (Process, bool) {
	p, _, ok := find(pid)
	return p, ok
}

func find(pid int) (p Process, parent int, ok bool) {
	e, err := readEntry(pid)
	if err != nil || e.zombie {
		return Process{}, 0, false
	}
	return Process{PID: pid, Start: e.start, Boot: thisBoot(), Namespace: thisNamespace()}, e.parent, true
}

// Check asks the kernel whether p is still running.
func Check(p Process) Liveness {
	switch {
	case p.PID <= 0 || p.Boot == "" || thisBoot() == "":
		return Unverifiable
	case p.Boot != thisBoot():
		return Dead
	case p.Namespace != thisNamespace():
		return Unverifiable
	}
	return checkAgain(p, checkEntry)
}

func checkEntry(p Process) Liveness {
	e, err := readEntry(p.PID)
	switch {
	case err == nil && e.start == p.Start && !e.zombie:
		return Alive
	case err == nil || errors.Is(unix.Kill(p.PID, 0), unix.ESRCH):
		return Dead
	}
	return Unverifiable // it exists, and is hidden from us
}

// HasStarted reports whether parent has a running child, started no earlier than after,
// with that entry in its environment. What is hidden from us counts.
func HasStarted(parent Process, after int64, variable string) bool {
	return parent.Namespace != thisNamespace() || slices.ContainsFunc(allPIDs(), func(pid int) bool {
		e, err := readEntry(pid)
		if err != nil || e.zombie || e.parent != parent.PID || e.start < after {
			return false
		}
		variables := environment(pid)
		return len(variables) == 0 || slices.Contains(variables, variable)
	})
}

func splitAtNulls(record []byte) []string {
	return strings.FieldsFunc(string(record), func(r rune) bool { return r == 0 })
}

const deepestAncestry = 32

// Ancestors lists a command's parent, its parent and so on.
func Ancestors(pid int) []Process {
	var chain []Process
	for pid > 0 && len(chain) < deepestAncestry {
		p, parent, ok := find(pid)
		if !ok {
			break
		}
		chain, pid = append(chain, p), parent
	}
	return chain
}

// Host returns the program that started a command, given the command's parent.
// It looks past the shells and scripts that were used to do so.
func Host(pid int) Process {
	for range deepestAncestry {
		p, parent, ok := find(pid)
		if !ok || parent <= 1 || !isWrapper(Arguments(pid)) {
			return p
		}
		pid = parent
	}
	return Process{}
}

var wrappers = []string{"sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "timeout"}

// isWrapper tells a shell that runs a command or script from a person's shell.
func isWrapper(args []string) bool {
	return len(args) > 1 && slices.Contains(wrappers, filepath.Base(args[0])) &&
		slices.ContainsFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}
