package local

import (
	"sync"

	"golang.org/x/sys/unix"
)

// handles has a pidfd for each process that was alive when last checked. The daemon asks about
// the same ones with every send, under the write lock, and polling is far quicker than reading /proc.
var handles = struct {
	sync.Mutex
	of map[Process]int
}{of: map[Process]int{}}

// mostHandles leaves room for everything else that needs a descriptor.
const mostHandles = 256

// checkAgain is check, except for a process that is known to be still running.
func checkAgain(p Process, check func(Process) Liveness) Liveness {
	handles.Lock()
	defer handles.Unlock()
	fd, known := handles.of[p]
	if known {
		if exited, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0); exited == 0 && err == nil {
			return Alive
		}
		_ = unix.Close(fd)
		delete(handles.of, p)
	}
	if known || len(handles.of) >= mostHandles {
		return check(p)
	}
	// It is opened first, so that the check shows it to be of the right process.
	fd, err := unix.PidfdOpen(p.PID, 0)
	liveness := check(p)
	switch {
	case err != nil:
	case liveness == Alive:
		handles.of[p] = fd
	default:
		_ = unix.Close(fd)
	}
	return liveness
}
