// Package files finds out where a path in a tool call really leads, and whether
// writing there could run code or steer an agent.
package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Resolve returns every place that a tool might take a path to mean, with links
// followed. A relative path is read from each of bases. It returns nothing if it
// cannot tell, as for a link that dangles or a path that a tool may trim or expand.
func Resolve(path string, bases []string) (places []string) {
	if len(path) > maxPath || strings.HasPrefix(path, "~") || path != strings.Trim(path, "\"' ") || strings.ContainsFunc(path, isOdd) {
		return nil
	}
	if filepath.IsAbs(path) {
		bases = []string{""}
	} else if strings.Contains(path, ":") { // a URL, a drive or another machine
		return nil
	}
	for _, base := range bases {
		if base != "" {
			base += string(filepath.Separator)
		}
		// After a link, the system and a tool that cleans the path first disagree on where ".." goes.
		for _, reading := range slices.Compact([]string{base + path, filepath.Clean(base + path)}) {
			place, ok := follow(reading)
			if !ok {
				return nil
			}
			places = append(places, place)
		}
	}
	return places
}

// isOdd is true of what some tools read as a separator or a variable, and others do not.
func isOdd(r rune) bool {
	return unicode.IsControl(r) || r == '$' || r == '\\' && filepath.Separator != '\\' || r == '%' && filepath.Separator == '\\'
}

// follow resolves the links in a full path, whose last parts need not exist yet.
func follow(path string) (string, bool) {
	place, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return place, err == nil
	}
	parent, name := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if parent == "" || name == ".." {
		return "", false
	}
	place, ok := follow(parent)
	return filepath.Join(place, name), ok && isNew(place, name)
}

// isNew is false for a dangling link, and for a name that a tool would match with one in another Unicode form.
func isNew(folder, name string) bool {
	if _, err := os.Lstat(filepath.Join(folder, name)); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	dir, err := os.Open(folder)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer dir.Close()
	others, err := dir.Readdirnames(0)
	name = norm.NFC.String(name)
	return err == nil && !slices.ContainsFunc(others, func(other string) bool { return norm.NFC.String(other) == name })
}
