//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// adapt makes a kill reach the whole group: the server of a launcher such as npx is a grandchild.
func adapt(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// Shell returns the argv that runs a command line as the owner typed it.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }
