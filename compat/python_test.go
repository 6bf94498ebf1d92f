package compat

import (
	"bufio"
	"bytes"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

//go:embed testdata/names.py
var listNames string

func TestPython(t *testing.T) {
	if err := exec.Command("python3", "-c", "import ast; ast.unparse").Run(); err != nil && os.Getenv("CI") != "true" {
		t.Skip("this test needs Python")
	}
	list := exec.Command("python3", append([]string{"-c", listNames}, must(filepath.Glob("../clients/python/src/witan/*.py"))...)...)
	list.Stderr = os.Stderr
	f := facts{}
	for lines := bufio.NewScanner(bytes.NewReader(must(list.Output()))); lines.Scan(); {
		if line, owner, isInput := strings.Cut(lines.Text(), "\t"); isInput {
			line, required := strings.CutSuffix(line, " required")
			f.input(owner, line, required)
		} else {
			f.add("%s", line)
		}
	}
	f.check(t, "python.txt")
}
