package files

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/witan/witan/internal/lazy"
)

// A commit asks, but a status, a diff or an add does not, and Git can run programs for
// those too: a monitor, a filter, a diff driver, and one hook. So the files that a
// repository's settings or that hook name are protected. What those files run in turn is not.

// runningSetting matches a line of Git's settings that names a command, the hooks' folder, or more settings.
var runningSetting = lazy.Regexp(`(?i)^(?:\[.*\])?\s*(hookspath|fsmonitor|clean|smudge|process|textconv|command|external|driver|path)\s*=(.*)`)

// IsGitFolder reports whether Git, started in a folder, could take it for a bare repository and
// run what its settings say. A clone can bring one, since its name need not be .git.
func IsGitFolder(place string) bool {
	info, err := os.Lstat(filepath.Join(place, "HEAD"))
	return err == nil && !info.IsDir()
}

// usedByGit reports whether a place is part of a bare repository, or is run
// by a repository that it lies in. It looks no higher than the allowed folder.
func usedByGit(place, allowed string) bool {
	for folder := place; folder != allowed && folder != filepath.Dir(folder); {
		folder = filepath.Dir(folder)
		if IsGitFolder(folder) || slices.ContainsFunc(runByGit(folder), func(run string) bool { return Overlap(place, run) }) {
			return true
		}
	}
	return false
}

// runByGit returns the places in a working tree that its Git may run, if the folder is one.
func runByGit(tree string) (places []string) {
	own := gitFolderOf(tree)
	if own == "" {
		return nil
	}
	add := func(base, path string) {
		for _, place := range Resolve(path, []string{base}) {
			if strings.HasPrefix(place, tree+string(filepath.Separator)) {
				places = append(places, place)
			}
		}
	}
	addWords := func(command string) {
		for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`"'=;&|<>`, r) }) {
			if i := strings.LastIndexAny(word, "$)}"); i >= 0 { // as in $(git rev-parse --show-toplevel)/check.sh
				_, word, _ = strings.Cut(word[i:], "/")
			}
			add(tree, word)
		}
	}
	hooks := filepath.Join(own, "hooks")
	for line := range strings.Lines(textOf(filepath.Join(own, "config"))) {
		match := runningSetting.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		switch value := strings.Trim(match[2], "\" \t\r"); strings.ToLower(match[1]) {
		case "hookspath":
			hooks = from(tree, value)
			add(tree, value)
		case "path":
			add(own, value)
		default:
			addWords(value)
		}
	}
	hook := filepath.Join(hooks, "post-index-change")
	if script := textOf(hook); script != "" {
		add(tree, hook) // it may be a link
		addWords(script)
	}
	return places
}

// gitFolderOf returns the folder with a working tree's settings and hooks, or nothing.
func gitFolderOf(tree string) string {
	own := filepath.Join(tree, ".git")
	if info, err := os.Stat(own); err != nil {
		return ""
	} else if info.IsDir() {
		return own
	}
	own = from(tree, strings.TrimPrefix(textOf(own), "gitdir: ")) // a submodule, or a linked tree
	return from(own, textOf(filepath.Join(own, "commondir")))
}

func from(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// textOf returns nothing for a file that cannot be read, which Git would pass over too.
func textOf(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}
