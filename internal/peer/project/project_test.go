package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func run(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=t", "-c", "user.email=t@example.test"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func newRepository(t *testing.T, name, origin string) string {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	parent := t.TempDir()
	run(t, parent, "init", name)
	dir := filepath.Join(parent, name)
	if run(t, dir, "commit", "--allow-empty", "-m", "first"); origin != "" {
		run(t, dir, "remote", "add", "origin", origin)
	}
	return dir
}

func namespaceOf(t *testing.T, dir string) string {
	t.Helper()
	repo, ok := Find(t.Context(), dir)
	if !ok {
		t.Fatalf("%s is in no repository", dir)
	}
	return repo.Namespace
}

func TestProjectSurvivesAWorktreeACloneAndARename(t *testing.T) {
	dir := newRepository(t, "calc", "")
	want := namespaceOf(t, dir)
	run(t, dir, "worktree", "add", "../tree")
	run(t, dir, "clone", ".", "../clone")
	for _, other := range []string{"../tree", "../clone", "no/such/folder"} {
		if got := namespaceOf(t, filepath.Join(dir, other)); got != want {
			t.Errorf("%s is in %s, not %s", other, got, want)
		}
	}
	Name(t.Context(), dir, want)
	if err := os.Rename(dir, dir+"2"); err != nil {
		t.Fatal(err)
	}
	run(t, dir+"2", "remote", "add", "origin", "https://example.test/new/name")
	if got := namespaceOf(t, dir+"2"); got != want {
		t.Errorf("renamed, it is in %s, not %s", got, want)
	}
}

func TestClonesOfOneOriginAreOneProject(t *testing.T) {
	want := namespaceOf(t, newRepository(t, "a", "https://example.test/team/api"))
	for origin, same := range map[string]bool{
		"git@example.test:team/api.git":                  true,
		"ssh://git@Example.test:2222/team/api/":          true,
		"https://ana:p@ssword@example.test/team/api.git": true,
		"https://example.test/other/api":                 false,
		"":                                               false,
	} {
		if got := namespaceOf(t, newRepository(t, "api", origin)); (got == want) != same {
			t.Errorf("%q is in %s, beside %s", origin, got, want)
		}
	}
}

func TestRepositoryThatGitCannotReadIsStillAProject(t *testing.T) {
	dir := t.TempDir()
	if _, ok := Find(t.Context(), dir); ok {
		t.Skip("the temporary folder is in a repository")
	}
	if err := os.WriteFile(filepath.Join(dir, ".git"), []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	if namespaceOf(t, dir) == "" {
		t.Error("it has no namespace")
	}
}
