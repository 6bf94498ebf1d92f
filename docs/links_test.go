package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced  = regexp.MustCompile("(?ms)^```.*?^```$")
	span    = regexp.MustCompile("`[^`]*`")
	link    = regexp.MustCompile(`\]\(([^):\s]+)\)`) // a relative one: it has no scheme
	heading = regexp.MustCompile(`(?m)^#+ (.*)$`)
	dropped = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// prose returns a page without its blocks of code.
func prose(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return fenced.ReplaceAllString(strings.ReplaceAll(string(text), "\r\n", "\n"), "")
}

// anchors returns the names that GitHub gives to headings.
func anchors(prose string) (names []string) {
	for _, h := range heading.FindAllStringSubmatch(prose, -1) {
		names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
	}
	return names
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	links := 0
	for _, page := range filesEndingIn(t, ".md") {
		for _, l := range link.FindAllStringSubmatch(span.ReplaceAllString(prose(t, page), ""), -1) {
			links++
			file, anchor, _ := strings.Cut(l[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: no such file", page, l[1])
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s links to %s: no such heading", page, l[1])
			}
		}
	}
	if links == 0 {
		t.Error("found no links")
	}
}

var pageName = regexp.MustCompile(`\bdocs/[a-z-]+\.md`)

// Comments, hints and manifests send their readers to the manual too.
func TestEveryPageThatTheSourceNamesExists(t *testing.T) {
	for _, suffix := range []string{".go", ".html", ".lean", ".py", ".service", ".yaml"} {
		for _, path := range filesEndingIn(t, suffix) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, page := range pageName.FindAllString(string(text), -1) {
				if _, err := os.Stat(filepath.Join("..", page)); err != nil {
					t.Errorf("%s names %s: no such page", path, page)
				}
			}
		}
	}
}

// filesEndingIn lists the repository's own files, without test data or what tools have installed.
func filesEndingIn(t *testing.T, suffix string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == "..":
			return err
		case entry.IsDir() && (entry.Name()[0] == '.' || entry.Name() == "testdata" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(path, suffix):
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}
