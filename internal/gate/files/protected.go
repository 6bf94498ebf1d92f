package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/witan/witan/internal/lazy"
)

var (
	// Git, hosts, editors and shells all keep their settings and hooks under names
	// that start with a dot, and new ones keep coming. So the exceptions are listed.
	harmless = []string{".gitignore", ".gitkeep", ".dockerignore", ".editorconfig", ".env.example"}

	// steering matches hosts' instructions and settings, Git's hooks wherever they are
	// kept, and a short name on Windows.
	steering = lazy.Regexp(`^(` + strings.Join([]string{
		`(claude|agents?|gemini|qwen|skill|copilot-instructions)(\.[a-z]+)?\.md`, `.*\.(instructions|prompt|agent|chatmode)\.md`, `.*\.mdc`,
		`(mcp|opencode|managed-settings|claude_desktop_config)\.jsonc?`, `.*\.code-workspace`, `lefthook(-local)?\.(ya?ml|toml|json)`,
		`(pre|post)-(commit|merge|merge-commit|checkout|push|rebase|rewrite|receive|update|applypatch|index-change)`,
		`(prepare-)?commit-msg`, `reference-transaction`, `.*~[0-9](\..*)?`,
	}, "|") + `)$`)

	settingsFolders = []string{".git", ".claude", ".codex", ".gemini", ".cursor", ".copilot", ".vscode", ".github", ".opencode", ".agents"}
)

// Protected reports whether writing to a path could run code or change what an
// agent is told. Of the folder that the owner allowed, if any, only the names of
// settings folders count: a project may well lie under ~/.local.
func Protected(path, allowed string) bool {
	above := names(allowed)
	for i, name := range above {
		if worktree := name != ".git" && i+1 < len(above) && above[i+1] == "worktrees"; !worktree && slices.Contains(settingsFolders, name) {
			return true
		}
	}
	below := slices.DeleteFunc(names(strings.TrimPrefix(path, allowed)), func(name string) bool { return name == "" })
	if len(below) > 0 && below[len(below)-1] == "head" { // it makes any folder a repository
		return true
	}
	return slices.ContainsFunc(below, func(name string) bool {
		return strings.HasPrefix(name, ".") && !slices.Contains(harmless, name) || steering.MatchString(name)
	})
}

// ProtectedPlace is [Protected] for a place that [Resolve] returned, and also looks at what is there.
func ProtectedPlace(place, allowed string) bool {
	return Protected(place, allowed) || place != allowed && (usedByGit(place, allowed) || holdsProtected(place))
}

// holdsProtected reports whether moving a folder would move settings, instructions or hooks with it.
// A link counts too, or a move could change where another call's path leads after it was checked.
func holdsProtected(place string) (holds bool) {
	if info, err := os.Lstat(place); err != nil || !info.IsDir() {
		return false
	}
	seen := 0
	_ = filepath.WalkDir(place, func(_ string, entry fs.DirEntry, err error) error { // it returns no error
		seen++
		if holds = err != nil || seen > maxHeld || entry.Type()&fs.ModeSymlink != 0 || slices.ContainsFunc(names(entry.Name()), steers); holds {
			return fs.SkipAll
		}
		return nil
	})
	return holds
}

func steers(name string) bool {
	return slices.Contains(settingsFolders, name) || steering.MatchString(strings.TrimPrefix(name, "."))
}

// Overlap reports whether one of two places is the other or lies in it, on the most forgiving file system.
func Overlap(a, b string) bool {
	as, bs := names(a), names(b)
	shared := min(len(as), len(bs))
	return a != "" && b != "" && slices.Equal(as[:shared], bs[:shared])
}

// names returns a path's parts as the most forgiving file system would match them.
func names(path string) []string {
	path = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(path))
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' })
	for i, name := range parts {
		name, _, _ = strings.Cut(name, ":") // a stream, on Windows
		parts[i] = strings.TrimLeft(strings.TrimRight(name, ". \"'"), " \"'")
	}
	return parts
}
