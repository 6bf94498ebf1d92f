package importing

import (
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/internal/text/importer"
)

// names gives each file its name in a source: its path from the folder that was
// first imported. That must stay the same when one file is imported alone, and in
// another clone, or an edit would be served beside the text that it corrects.
type names struct {
	roots []keeper.Root
	// streams are the paths that are pipes, and so have no name.
	streams map[string]bool
}

// namesFor adds a root for the paths that the source does not know. It returns that root if it lies beside others.
func namesFor(paths []string, known keeper.Begun) (n names, beside keeper.Root) {
	n = names{known.Roots, map[string]bool{}}
	var strangers []string
	folder := ""
	for _, path := range paths {
		full, _ := filepath.Abs(path)
		switch info, err := os.Stat(path); {
		case path == "-" || err != nil:
		case !info.IsDir() && !info.Mode().IsRegular(), strings.HasPrefix(full, "/dev/"):
			n.streams[path] = true
		case n.rootOf(full) == nil:
			if strangers = append(strangers, full); !info.IsDir() {
				full = filepath.Dir(full)
			}
			folder = CommonFolder(folder, full)
		}
	}
	if folder == "" {
		return n, beside
	}
	root := keeper.Root{Folder: folder}
	if twin, ok := n.twinOf(folder, strangers, known.Files); ok {
		root.Prefix = twin.Prefix
	} else if len(known.Files) > 0 && len(n.roots) > 0 {
		root.Prefix = n.freePrefix(Printable(filepath.Base(folder)), known.Files)
		beside = root
	}
	// Each job of a build server has a folder of its own.
	n.roots = append(slices.DeleteFunc(n.roots, func(r keeper.Root) bool { return r.Prefix == root.Prefix && !exists(r.Folder) }), root)
	return n, beside
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// CommonFolder returns the deepest path that holds both, or the second if the first is empty.
func CommonFolder(a, b string) string {
	if a == "" {
		return b
	}
	for !target.Within(b, a) && a != filepath.Dir(a) {
		a = filepath.Dir(a)
	}
	return a
}

// twinOf returns the root of which a folder is a copy. It has some of the same files, and
// either the same name, or the place of one that is gone, or at least a third of them all.
func (n names) twinOf(folder string, paths, files []string) (keeper.Root, bool) {
	if len(files) == 0 {
		return keeper.Root{}, false
	}
	var own []string
	for path := range filesIn(paths) {
		own = append(own, nameUnder(keeper.Root{Folder: folder}, path))
	}
	for _, root := range n.roots {
		shared := 0
		for _, name := range own {
			if _, ok := slices.BinarySearch(files, root.Prefix+name); ok {
				shared++
			}
		}
		alike := filepath.Base(root.Folder) == filepath.Base(folder) || !exists(root.Folder) || 3*shared >= max(len(own), len(files))
		if shared > 0 && alike && !target.Within(root.Folder, folder) {
			return root, true
		}
	}
	return keeper.Root{}, false
}

func (n names) freePrefix(name string, files []string) string {
	for i, prefix := 2, name+"/"; ; i, prefix = i+1, fmt.Sprintf("%s-%d/", name, i) {
		taken := slices.ContainsFunc(n.roots, func(r keeper.Root) bool { return r.Prefix == prefix })
		if !taken && !slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, prefix) }) {
			return prefix
		}
	}
}

// rootOf returns the deepest root that holds a full path, or nil.
func (n names) rootOf(path string) (found *keeper.Root) {
	for i, root := range n.roots {
		if target.Within(path, root.Folder) && (found == nil || len(root.Folder) > len(found.Folder)) {
			found = &n.roots[i]
		}
	}
	return found
}

func nameUnder(root keeper.Root, path string) string {
	rest := strings.TrimPrefix(strings.TrimPrefix(path, root.Folder), string(filepath.Separator))
	return root.Prefix + Printable(filepath.ToSlash(rest))
}

// file returns the name of a path as it was opened.
func (n names) file(path string) string {
	full, _ := filepath.Abs(path)
	if root := n.rootOf(full); root != nil && path != "" && !n.streams[path] {
		return nameUnder(*root, full)
	}
	return keeper.StandardInput
}

// place is a path's name as a [keeper.Sweep] spells it.
func (n names) place(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return strings.TrimSuffix(n.file(path), "/") + "/"
	}
	return n.file(path)
}

// others returns the places of the source that some paths do not reach, though "/" would cover them.
func (n names) others(paths []string) []string {
	places, reached := []string{keeper.StandardInput}, map[string]bool{"": true}
	for _, path := range paths {
		full, _ := filepath.Abs(path)
		if root := n.rootOf(full); root != nil {
			reached[root.Prefix] = true
		}
	}
	for _, root := range n.roots {
		if !reached[root.Prefix] {
			places = append(places, root.Prefix)
		}
	}
	return places
}

// Printable replaces what a file's name may hold and a source's or a document's may not:
// control characters, and bytes that are not UTF-8.
func Printable(path string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, path)
}

// filesIn yields the files that an import of some paths would open.
func filesIn(paths []string) iter.Seq2[string, fs.DirEntry] {
	return func(yield func(string, fs.DirEntry) bool) {
		for _, root := range paths {
			if info, err := os.Stat(root); err == nil && !info.IsDir() {
				if !yield(root, fs.FileInfoToDirEntry(info)) {
					return
				}
				continue
			}
			err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
				switch passedOver := err != nil || path != "." && importer.PassesOver(entry.Name()); {
				case passedOver && entry != nil && entry.IsDir():
					return fs.SkipDir
				case !passedOver && entry.Type().IsRegular() && !yield(filepath.Join(root, path), entry):
					return fs.ErrClosed
				}
				return nil
			})
			if err != nil {
				return
			}
		}
	}
}
