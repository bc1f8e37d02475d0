package local

import (
	"bytes"
	"encoding/binary"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func readBoot() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}

// macOS has no pid namespaces.
func readNamespace() string { return "" }

func checkAgain(p Process, check func(Process) Liveness) Liveness { return check(p) }

func readEntry(pid int) (entry, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return entry{}, err
	}
	const zombie = 5 // SZOMB in sys/proc.h
	return entry{
		parent:     int(info.Eproc.Ppid),
		start:      info.Proc.P_starttime.Nano() / 1000,
		zombie:     info.Proc.P_stat == zombie,
		background: info.Eproc.Pgid != info.Eproc.Tpgid,
	}, nil
}

// command reads a record of the argument count, the program's path, padding,
// the arguments and the environment.
func command(pid int) (path string, args, variables []string) {
	record, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(record) < 4 {
		return "", nil, nil
	}
	count := int(binary.NativeEndian.Uint32(record))
	program, rest, _ := bytes.Cut(record[4:], []byte{0})
	args = strings.Split(string(bytes.TrimLeft(rest, "\x00")), "\x00")
	count = min(count, len(args))
	return string(program), args[:count], splitAtNulls([]byte(strings.Join(args[count:], "\x00")))
}

func environment(pid int) []string {
	_, _, variables := command(pid)
	return variables
}

func allPIDs() (pids []int) {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		pids = append(pids, int(all[i].Proc.P_pid))
	}
	return pids
}

// Arguments returns a process's command line, or nil if it cannot be read.
func Arguments(pid int) []string {
	_, args, _ := command(pid)
	return args
}

// Executable returns the path of a process's program, or "" if it cannot be read.
func Executable(pid int) string {
	if path, _, _ := command(pid); strings.HasPrefix(path, "/") {
		return path
	}
	return ""
}

const getTerminalModes = unix.TIOCGETA

// openFile returns the path of a process's open file, if it has one. It makes the
// call behind proc_pidfdinfo, since libproc itself needs cgo.
func openFile(pid, fd int) (string, error) {
	// These are from sys/proc_info.h. The record is a vnode_fdinfowithpath.
	const pidFDInfo, vnodePathInfo, recordSize, pathSize = 3, 2, 1200, 1024
	var record [recordSize]byte
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, pidFDInfo, uintptr(pid), vnodePathInfo, uintptr(fd),
		uintptr(unsafe.Pointer(&record)), recordSize)
	switch errno {
	case 0:
		return unix.ByteSliceToString(record[recordSize-pathSize:]), nil
	case syscall.EBADF:
		return "", nil // a pipe or a socket
	}
	return "", errno
}
