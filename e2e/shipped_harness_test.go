package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// realServer returns the command of a pinned server whose profile ships.
func realServer(t *testing.T, name string) []string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("these tests use links and shell scripts")
	}
	path, needs := ".venv/bin/mcp-server-"+name, "git"
	if name == "filesystem" {
		path, needs = "node_modules/.bin/mcp-server-filesystem", "node"
	}
	path, err := filepath.Abs(filepath.Join("testdata/servers", path))
	noError(t, err)
	_, missing := os.Stat(path)
	if _, err := exec.LookPath(needs); cmp.Or(missing, err) != nil {
		lacks(t, "Git, Node, and the servers in e2e/testdata/servers (see CONTRIBUTING.md): "+cmp.Or(missing, err).Error())
	}
	return []string{path}
}

// A workbench is a project with a bug in it, and a peer that is run from there by a user of its own.
type workbench struct {
	*peer
	root, project string
}

func newWorkbench(t *testing.T) *workbench {
	realServer(t, "git")
	root, err := filepath.EvalSymlinks(t.TempDir())
	noError(t, err)
	w := &workbench{newPeer(t), root, filepath.Join(root, "project")}
	w.home, w.dir, w.env = filepath.Join(root, "peer"), w.project, []string{"HOME=" + filepath.Join(root, "user")}
	w.put("../user/.gitconfig", "[user]\nname = Owner\nemail = owner@example.com\n")
	w.put("../outside/notes.txt", "not the project's")
	w.put("src/sum.py", "def total(a, b):\n    return a - b\n")
	w.put("scripts/lint.sh", "#!/bin/sh\n")
	w.git("init", "-q", "-b", "main")
	w.git("add", ".")
	w.git("commit", "-q", "-m", "Start")
	return w
}

// serve wraps the git server, and the filesystem server for the project and any more folders.
func (w *workbench) serve(profiled bool, more ...string) guardedHost {
	w.upAndImpatient()
	for name, args := range map[string][]string{"filesystem": append([]string{"."}, more...), "git": nil} {
		add := []string{"tool", "add", name, "--yes"}
		if profiled {
			add = append(add, "--profile", name)
		}
		w.run(slices.Concat(add, []string{"--"}, realServer(w.t.(*testing.T), name), args)...)
	}
	return w.guardedBot()
}

// put writes a file that can be run, at a path from the project.
func (w *workbench) put(path, text string) {
	w.t.Helper()
	path = filepath.Join(w.project, path)
	noError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	noError(w.t, os.WriteFile(path, []byte(text), 0o700))
}

func (w *workbench) has(path string) bool {
	_, err := os.Lstat(filepath.Join(w.project, path))
	return err == nil
}

func (w *workbench) git(args ...string) string {
	w.t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = w.project, append([]string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, w.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}
