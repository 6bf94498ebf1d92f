//go:build unix

package home

import (
	"os"
	"syscall"
)

func wear(badge *os.File) {
	_ = syscall.FcntlFlock(badge.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}) // or the holder goes unnamed
}

func wearer(path string) (pid int, held bool) {
	badge, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer badge.Close()
	lock := syscall.Flock_t{Type: syscall.F_RDLCK}
	if syscall.FcntlFlock(badge.Fd(), syscall.F_GETLK, &lock) != nil || lock.Type == syscall.F_UNLCK {
		return 0, false
	}
	return max(0, int(lock.Pid)), true
}
