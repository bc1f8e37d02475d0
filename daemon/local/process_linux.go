package local

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func readBoot() string {
	id, _ := readSmall("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

func readNamespace() string {
	link, _ := os.Readlink("/proc/self/ns/pid")
	return link
}

func readEntry(pid int) (entry, error) {
	stat, err := readSmall("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return entry{}, err
	}
	// The command name, in parentheses, may itself hold spaces and parentheses.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const state, parent, group, foreground, start = 0, 1, 2, 5, 19
	if len(fields) <= start {
		return entry{}, errors.New("short process record")
	}
	e := entry{zombie: fields[state] == "Z" || fields[state] == "X", background: fields[group] != fields[foreground]}
	if e.parent, err = strconv.Atoi(fields[parent]); err != nil {
		return entry{}, err
	}
	e.start, err = strconv.ParseInt(fields[start], 10, 64)
	return e, err
}

// Arguments returns a process's command line, or nil if it cannot be read.
func Arguments(pid int) []string {
	line, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/cmdline")
	if err != nil || len(line) == 0 {
		return nil
	}
	return strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
}

func environment(pid int) []string {
	record, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return splitAtNulls(record)
}

func allPIDs() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// readSmall reads a short /proc file in three system calls. os.ReadFile takes
// nine, and every hook reads several such files.
func readSmall(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	buf := make([]byte, 1024)
	n, err := unix.Read(fd, buf)
	return buf[:max(n, 0)], errors.Join(err, unix.Close(fd))
}

// Executable returns the path of a process's program, or "" if it cannot be read.
func Executable(pid int) string {
	path, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/exe")
	return path
}

const getTerminalModes = unix.TCGETS

// openFile returns the path of a process's open file, if it has one.
func openFile(pid, fd int) (string, error) {
	return os.Readlink("/proc/" + strconv.Itoa(pid) + "/fd/" + strconv.Itoa(fd))
}
