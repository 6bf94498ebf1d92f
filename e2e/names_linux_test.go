package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The command that an import suggests works when pasted, whatever the file is called.
func TestASuggestedCommandCanBePasted(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	for _, name := range []string{"it's $HOME.md", "r\xe9sum\xe9.md", "отчётQ1.md", "a\x1b[2J\n.md"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte("A note."), 0o600); err != nil {
			t.Fatal(err)
		}
		shell := func(script string) string {
			cmd := exec.CommandContext(t.Context(), "bash", "-c", script, "bash", name)
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "WITAN_HOME="+filepath.Join(dir, "home"), "PATH="+filepath.Dir(binary))
			out, err := cmd.CombinedOutput()
			if err != nil || strings.Contains(string(out), "\x1b") {
				t.Fatalf("%q: %v: %q", script, err, out)
			}
			return string(out)
		}
		_, suggested, _ := strings.Cut(shell(`peer import "$1"`), "Confirm them: ")
		if out := shell(strings.TrimSpace(suggested) + " --yes"); !strings.Contains(out, "Confirmed as") {
			t.Errorf("%q: %s", suggested, out)
		}
		shell(`peer revoke "$1"`)
	}
}
