package attach

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// setApart keeps the host's console and its Ctrl-C from cmd.
func setApart(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// askToEnd has no gentler way here. The store keeps all that it acknowledged.
func askToEnd(p *os.Process) error { return p.Kill() }
