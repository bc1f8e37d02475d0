package local

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Pulses is a folder with a file for each harness that runs in a pid namespace of its own. Its MCP
// servers hold a lock on that, which the kernel drops when they die, and which shows in any namespace.
type Pulses string

// firstNamespace is the one that Linux starts in, whose processes the daemon can see.
const firstNamespace = "pid:[4026531836]"

func (folder Pulses) file(p Process) string {
	if folder == "" || p.Namespace == "" || p.Namespace == firstNamespace {
		return ""
	}
	return filepath.Join(string(folder), fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, p))))
}

// A Pulse is a lock that is held. The zero Pulse holds none.
type Pulse struct{ file *os.File }

// Hold vouches for a host until the pulse is released, or this process dies. If it fails, the host is merely unverifiable.
func (folder Pulses) Hold(host Process) Pulse {
	path := folder.file(host)
	if path == "" || os.MkdirAll(string(folder), 0o700) != nil {
		return Pulse{}
	}
	folder.tidy()
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return Pulse{}
	}
	// The byte comes second, so that a file which has yet to be locked is not taken for a dead host's.
	if unix.FcntlFlock(f.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_RDLCK}) == nil {
		_, _ = f.WriteString("\n")
	}
	return Pulse{f}
}

// IsLast reports whether no other process vouches for the same host.
func (p Pulse) IsLast() bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return p.file != nil && unix.FcntlFlock(p.file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type == unix.F_UNLCK
}

// Release lets the lock go.
func (p Pulse) Release() { _ = p.file.Close() }

// Check is [Check], with the evidence of the locks for a process of another namespace.
func (folder Pulses) Check(p Process) Liveness {
	liveness := Check(p)
	if liveness != Unverifiable || p.Namespace == thisNamespace() || p.Boot == "" {
		return liveness
	}
	return pulseOf(folder.file(p))
}

// Outlived is for a hook, which proves that its host runs. If the host's server was killed, its lock now says nothing.
func (folder Pulses) Outlived(host Process) {
	if path := folder.file(host); pulseOf(path) == Dead {
		_ = os.Remove(path) // the next hook tries again
	}
}

// pulseOf must not be asked by a holder of the lock, which closing the file would release.
func pulseOf(path string) Liveness {
	if path == "" {
		return Unverifiable
	}
	f, err := os.Open(path)
	if err != nil {
		return Unverifiable
	}
	defer f.Close()
	info, err := f.Stat()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	switch {
	case err != nil || info.Size() == 0 || unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock) != nil:
		return Unverifiable
	case lock.Type == unix.F_UNLCK:
		return Dead
	}
	return Alive
}

// tidy removes the files of hosts that began long ago, and have died.
func (folder Pulses) tidy() {
	const month = 30 * 24 * time.Hour
	entries, _ := os.ReadDir(string(folder))
	for _, entry := range entries {
		path := filepath.Join(string(folder), entry.Name())
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > month && pulseOf(path) != Alive {
			_ = os.Remove(path)
		}
	}
}
