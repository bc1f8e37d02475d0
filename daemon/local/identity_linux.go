package local

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Identity is the same for a folder after it is moved, and differs for any copy. It is empty
// if the file system does not record when a folder was made, since it then reuses its numbers.
func Identity(folder string) string {
	var s unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, folder, 0, unix.STATX_INO|unix.STATX_BTIME, &s) != nil || s.Mask&unix.STATX_BTIME == 0 || s.Btime.Sec == 0 {
		return ""
	}
	return fmt.Sprintf("%x-%x-%x", s.Ino, s.Btime.Sec, s.Btime.Nsec)
}
