package files

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestResolveFollowsEveryReading(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for _, err := range []error{
		os.MkdirAll(root+"/project/src", 0o700), os.MkdirAll(root+"/outside/deep", 0o700),
		os.Symlink(root+"/outside/deep", root+"/project/link"), os.Symlink(root+"/outside/new", root+"/project/dangling"),
		os.Symlink(root+"/outside", root+"/project/caf\u00e9"), os.Symlink(root+"/outside", root+"/project/\u212aelvin"),
	} {
		if err != nil {
			t.Skip(err) // no links here
		}
	}
	for path, want := range map[string][]string{
		root + "/project/src/new/a.go":  {"project/src/new/a.go"},
		root + "/project/src/../a.go":   {"project/a.go", "project/a.go"},
		root + "/project/../outside/a":  {"outside/a", "outside/a"},
		root + "/project/link/a":        {"outside/deep/a"},
		root + "/project/link/../a":     {"outside/a", "project/a"},
		"src/a.go":                      {"project/src/a.go", "src/a.go"},
		root + "/project/dangling":      nil,
		root + "/project/new/../link/a": nil,
		root + "/project/a\x00":         nil,
		root + "/project/a\"":           nil,
		root + "/project/$HOME/a":       nil,
		"~/a":                           nil,
		"file:///etc/passwd":            nil,
	} {
		for i := range want {
			want[i] = filepath.Join(root, want[i])
		}
		if got := Resolve(path, []string{root + "/project", root}); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
	if got := Resolve(root+"/project/cafe\u0301/a", nil); slices.Contains(got, root+"/project/cafe\u0301/a") {
		t.Errorf("a link in another Unicode form was taken for a new folder: %q", got)
	}
	if got := Resolve(root+"/project/Kelvin/a", nil); slices.Contains(got, root+"/project/Kelvin/a") {
		t.Errorf("a link whose name is in no normal form was taken for a new folder: %q", got)
	}
	if got := Resolve("src/a.go", nil); got != nil {
		t.Errorf("a relative path with no base: %q", got)
	}
}

func TestWhatCanRunCodeIsProtected(t *testing.T) {
	const project = "/home/ann/.local/app"
	for name, want := range map[string]bool{
		".git/hooks/pre-commit": true, "sub/.git": true, ".GIT/config": true, ".g\u200cit/config": true, ".git./config": true, "GIT~1/config": true,
		".claude/settings.json": true, "CLAUDE.md": true, "docs/agents.md": true, "CLAUDE.local.md": true, "CLAUDE.md::$DATA": true, ".mcp.json": true,
		".github/copilot-instructions.md": true, ".vscode/tasks.json": true, ".husky/x": true, "tools/pre-commit": true, "bare/HEAD": true, ".gitattributes": true,

		"": false, "src/main.go": false, ".gitignore": false, "README.md": false, "src/../git/header.go": false, "pre-processing/a": false,
		"src/Head/index.tsx": false, "bare/HEAD/.": true,
	} {
		if got := Protected(project+"/"+name, project); got != want {
			t.Errorf("%q: got %t", name, got)
		}
	}
	for folder, want := range map[string]bool{"/home/ann/.claude": true, "/app/.git/hooks": true, "/app/.claude/worktrees/fix": false} {
		if got := Protected(folder+"/a", folder); got != want {
			t.Errorf("with %q allowed: got %t", folder, got)
		}
	}
}

func TestWhatGitRunsOrAMoveCarriesIsProtected(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for name, text := range map[string]string{
		"main/.git/config": "[core]\n\thooksPath = tools/hooks\n\tfsmonitor = ./watch.sh\n[filter \"x\"]\n\tclean = \"sh bin/strip.sh .\"\n" +
			"[include]\n\tpath = ../shared.ini\n[branch \"src\"]\n\tremote = src\n",
		"main/tools/hooks/post-index-change": "#!/bin/sh\n\"$(git rev-parse --show-toplevel)/bin/index.sh\"\n",
		"main/.git/worktrees/w/commondir":    "../..\n",
		"linked/.git":                        "gitdir: ../main/.git/worktrees/w\n",
		"main/bare/HEAD":                     "", "main/pkg/deep/AGENTS.md": "", "main/src/.DS_Store": "",
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]bool{
		"main/tools/hooks/lib.sh": true, "main/tools": true, "main/watch.sh": true, "main/bin/strip.sh": true, "main/bin/index.sh": true,
		"main/BIN/Strip.sh": true, "main/shared.ini": true, "linked/watch.sh": true, "main/bare/config": true, "main/pkg": true,

		"main/tools/build.sh": false, "main/bin/other.sh": false, "main/src": false, "main/src/a.go": false, "main/pkg/a.go": false, "linked/a.go": false,
	} {
		if got := ProtectedPlace(filepath.Join(root, name), root); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestPlacesOverlapInAnyCaseOrForm(t *testing.T) {
	const home = "/data/caf\u00e9/home"
	for place, want := range map[string]bool{"/data": true, "/": true, "/data/CAFE\u0301/Home/key": true, "/data/caf\u00e9/homely": false, "": false} {
		if got := Overlap(place, home); got != want {
			t.Errorf("%q: got %t", place, got)
		}
	}
}
