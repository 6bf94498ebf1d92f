package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/gate/files"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/serve/api"
)

// scopedFile holds what Markdown has no way to say the scope or the expiry of.
const scopedFile = "scoped.jsonl"

type exportedFile struct {
	path    string
	content []byte
}

func exportMarkdown(e *env, dir string, query api.ReadableQuery) error {
	readable, err := call(e, api.ExportReadable, query)
	if err = cmp.Or(err, e.release()); err != nil {
		return err
	}
	all, err := layOut(readable)
	if err = cmp.Or(err, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	fresh, replaced, err := compareFiles(root, all)
	if err != nil {
		return err
	}
	if len(replaced) > 0 {
		if err := e.agree(fmt.Sprintf("Replace %s, such as %s?", count(len(replaced), "file"), shellWord(replaced[0].path))); err != nil {
			return fmt.Errorf("%s has other text in %s: %w", dir, replaced[0].path, err)
		}
	}
	for _, f := range append(fresh, replaced...) {
		if err := cmp.Or(root.MkdirAll(path.Dir(f.path), 0o700), root.WriteFile(f.path, f.content, 0o600)); err != nil {
			return err
		}
	}
	if len(readable.Scoped) > 0 {
		e.notef("%s has %s with a subject, an expiry or another namespace, which Markdown would lose", scopedFile, count(len(readable.Scoped), "text"))
	}
	if query.Namespace != "" {
		e.notef("the Markdown does not name its namespace, so import it with --namespace %s", query.Namespace)
	}
	return e.print(map[string]any{"dir": dir, "files": len(all)}, func(w io.Writer) {
		fmt.Fprintf(w, "Exported %s to %s.\n", count(len(all), "file"), shellWord(dir))
	})
}

// compareFiles finds what is not yet there. It refuses links, through which a harmless name could reach another file.
func compareFiles(root *os.Root, all []exportedFile) (fresh, replaced []exportedFile, _ error) {
	for _, f := range all {
		for at := f.path; at != "."; at = path.Dir(at) {
			if info, err := root.Lstat(at); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
				return nil, nil, fmt.Errorf("%s in %s is not a plain file or folder; export to a new folder", at, root.Name())
			}
		}
		switch old, err := root.ReadFile(f.path); {
		case errors.Is(err, fs.ErrNotExist):
			fresh = append(fresh, f)
		case err != nil:
			return nil, nil, err
		case !bytes.Equal(old, f.content):
			replaced = append(replaced, f)
		}
	}
	return fresh, replaced, nil
}

// layOut gives each text a path. A document whose path cannot be its name has the
// name in its front matter, where "peer share --source" finds it again.
func layOut(readable api.Readable) (all []exportedFile, _ error) {
	taken := paths{scopedFile: ""}
	for _, d := range readable.Documents {
		at, text := taken.add(d.Name), d.Text
		if _, named := document.Parse(text); (named || at != d.Name) && document.CheckName(d.Name) == nil {
			text = document.Part{Name: d.Name, Text: text}.String()
		}
		all = append(all, exportedFile{at, []byte(text)})
	}
	if len(readable.Scoped) == 0 {
		return all, nil
	}
	var rows bytes.Buffer
	w := bufio.NewWriter(&rows)
	for _, row := range readable.Scoped {
		if err := writeJSON(w, row, ""); err != nil {
			return nil, err
		}
	}
	err := w.Flush()
	return append(all, exportedFile{scopedFile, rows.Bytes()}), err
}

// paths has, under its spelling on the most forgiving file system, each folder that is in use, and "" for each file.
type paths map[string]string

var (
	unsafeInName = lazy.Regexp(`[^\pL\pM\pN _.,()+&@=#'-]|^[. -]|[. ]$`)
	notInStem    = lazy.Regexp(`[^\pL\pM\pN_()-]+`)
	deviceName   = lazy.Regexp(`(?i)^(con|prn|aux|nul|com\pN|lpt\pN) *(\.|$)`)
)

// add returns a path for a Markdown file that is as close to an untrusted name as is safe.
func (taken paths) add(name string) (at string) {
	parts := strings.SplitN(name, "/", maxExportDepth)
	for i, part := range parts {
		extension := ""
		if i == len(parts)-1 {
			extension = ".md"
		}
		for try := 0; !taken.take(at, part, extension); try++ {
			stem := strings.Trim(notInStem.ReplaceAllString(strings.TrimSuffix(parts[i], ".md"), "-"), "-")
			stem = strings.ToValidUTF8(stem[:min(len(stem), maxExportName-16)], "")
			part = stem + "_" + document.Digest(fmt.Sprint(try, parts[i]))[:8] + extension
		}
		at = path.Join(at, part)
	}
	return at
}

// take reports whether a folder, or with an extension a file, can have a name, and if so reserves it.
func (taken paths) take(dir, name, extension string) bool {
	if name == "" || len(name) > maxExportName || !strings.HasSuffix(name, extension) ||
		unsafeInName.MatchString(name) || deviceName.MatchString(name) || files.Protected(name, "") {
		return false
	}
	at := path.Join(dir, name)
	key := cases.Fold().String(norm.NFKC.String(at))
	if folder, used := taken[key]; used {
		return folder == at && extension == ""
	}
	if taken[key] = ""; extension == "" {
		taken[key] = at
	}
	return true
}
