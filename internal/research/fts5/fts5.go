// Package fts5 builds the baseline that benchmarks compare with: a small MCP
// memory server on SQLite's full-text search. The server is a module of its
// own, so that its driver is in neither the peer nor the tests.
package fts5

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A Server is the path of the built program.
type Server string

// Build compiles the server into a temporary folder.
func Build(tb testing.TB) Server {
	tb.Helper()
	root, err := exec.CommandContext(tb.Context(), "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		tb.Fatalf("find the module: %v", err)
	}
	program := filepath.Join(tb.TempDir(), "fts5.exe") // any system runs it by that name
	build := exec.CommandContext(tb.Context(), "go", "build", "-o", program, ".")
	build.Dir = filepath.Join(strings.TrimSpace(string(root)), "internal", "research", "fts5", "server")
	if out, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("build the baseline: %v\n%s", err, out)
	}
	return Server(program)
}

// Load adds texts to the database in that file, in one transaction. In a new
// database their ids count from 1.
func (s Server) Load(tb testing.TB, file string, texts []string) {
	tb.Helper()
	list, err := json.Marshal(texts)
	if err != nil {
		tb.Fatal(err)
	}
	load := s.Command(file, "-load")
	load.Stdin = bytes.NewReader(list)
	if out, err := load.CombinedOutput(); err != nil {
		tb.Fatalf("load the baseline: %v\n%s", err, out)
	}
}

// Command returns the command that serves the database in that file on stdio.
func (s Server) Command(file string, flags ...string) *exec.Cmd {
	return exec.Command(string(s), append(flags, "-db", file)...)
}
