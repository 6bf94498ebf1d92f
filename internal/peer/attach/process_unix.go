//go:build unix

package attach

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// setApart keeps the host's terminal, signals and open files from cmd. A host
// may wait for the end of a pipe that it left open in its hook.
func setApart(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

// askToEnd also wakes a suspended process, which would not hear it otherwise.
func askToEnd(p *os.Process) error {
	return errors.Join(p.Signal(syscall.SIGTERM), p.Signal(syscall.SIGCONT))
}
