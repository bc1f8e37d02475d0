package early

import "syscall"

func awaitInput(stdin *syscall.FdSet, wait *syscall.Timeval) error {
	return syscall.Select(1, stdin, nil, nil, wait)
}
