//go:build !unix

package child

import "os/exec"

func killAsGroup(*exec.Cmd) {}

// Shell returns the argv that runs a command line as the owner typed it.
func Shell(line string) []string { return []string{"cmd.exe", "/C", line} }
