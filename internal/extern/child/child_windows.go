package child

import (
	"os/exec"
	"syscall"
)

// adapt spells out a shell's line: Go would escape its quotes in a way that cmd.exe does not read.
func adapt(cmd *exec.Cmd) {
	if argv := cmd.Args; len(argv) == 3 && argv[0] == "cmd.exe" && argv[1] == "/C" {
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /D /S /C "` + argv[2] + `"`}
	}
}

// Shell returns the argv that runs a command line as the owner typed it.
func Shell(line string) []string { return []string{"cmd.exe", "/C", line} }
