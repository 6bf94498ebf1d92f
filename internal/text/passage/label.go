package passage

import (
	"path"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// record matches the name of one record of a file, whose own title is in its text.
var record = lazy.Regexp(`(\.[A-Za-z0-9]+|^standard input)(#|$)`)

// Label returns the lines that are indexed with each passage of a document, so that a
// note is found by its file's name. A record has none, or its file's name would match them all.
func Label(name string) string {
	if at := record.FindStringIndex(name); name == "" || at != nil && (name[at[1]-1] == '#' || at[0] == 0) {
		return ""
	}
	folder, file := path.Split(name)
	return strings.ReplaceAll(folder, "/", " ") + "\n# " + strings.TrimSuffix(file, path.Ext(file)) + "\n"
}
