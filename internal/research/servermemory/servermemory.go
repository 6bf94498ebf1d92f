// Package servermemory runs the Model Context Protocol's reference memory
// server, at a pinned version, for benchmarks to compare with.
package servermemory

import (
	"embed"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

//go:embed testdata/package.json testdata/package-lock.json
var pinned embed.FS

// Command installs the server in a temporary folder, and returns the command
// that serves MCP on stdio from an empty store. It skips tb without Node.
func Command(tb testing.TB) *exec.Cmd {
	tb.Helper()
	if _, err := exec.LookPath("npm"); err != nil {
		tb.Skip("this needs Node and npm")
	}
	dir := tb.TempDir()
	manifests, err := fs.Sub(pinned, "testdata")
	if err == nil {
		err = os.CopyFS(dir, manifests)
	}
	if err != nil {
		tb.Fatal(err)
	}
	install := exec.CommandContext(tb.Context(), "npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund")
	install.Dir = dir
	if out, err := install.CombinedOutput(); err != nil {
		tb.Fatalf("install server-memory: %v\n%s", err, out)
	}
	server := exec.Command("node", filepath.Join(dir, "node_modules/@modelcontextprotocol/server-memory/dist/index.js"))
	server.Env = append(os.Environ(), "MEMORY_FILE_PATH="+filepath.Join(dir, "memory.jsonl"))
	return server
}
