package home

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
)

func wear(badge *os.File) {
	_, _ = badge.WriteString(strconv.Itoa(os.Getpid())) // or the holder goes unnamed
}

// wearer relies on Windows refusing to remove a file that a process has open.
func wearer(path string) (pid int, held bool) {
	if err := os.Remove(path); err == nil || errors.Is(err, fs.ErrNotExist) {
		return 0, false
	}
	text, _ := os.ReadFile(path)
	pid, _ = strconv.Atoi(string(text))
	return pid, true
}
