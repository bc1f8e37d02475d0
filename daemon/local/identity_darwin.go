package local

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Identity is the same for a folder after it is moved, and differs for any copy.
func Identity(folder string) string {
	var s unix.Stat_t
	if unix.Stat(folder, &s) != nil || s.Btim.Sec <= 0 {
		return ""
	}
	return fmt.Sprintf("%x-%x-%x", s.Ino, s.Btim.Sec, s.Btim.Nsec)
}
