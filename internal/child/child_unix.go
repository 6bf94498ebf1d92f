//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// killAsGroup matters for launchers such as npx, whose server is a grandchild.
func killAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// Shell returns the argv that runs a command line as the owner typed it.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }
