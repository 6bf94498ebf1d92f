package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/textfile"
)

// Options say how to read files.
type Options struct {
	// Encoding names the encoding of the files that are not UTF-8 and do not declare one, such as "windows-1250".
	Encoding string
}

// Check returns an error if no file could be read with these options.
func (o Options) Check() error {
	if _, err := htmlindex.Get(o.Encoding); err != nil && o.Encoding != "" {
		return fmt.Errorf("--encoding %.40q is not known; use a name such as windows-1252, iso-8859-2, shift_jis, gbk or utf-16le", o.Encoding)
	}
	return nil
}

// Decode reads data in the named encoding, which may be "". UTF-8 is always read as
// UTF-8, or naming an encoding for one file of a folder would garble the others.
func Decode(data []byte, name string) (string, error) {
	if name == "" || utf8.Valid(data) && slices.ContainsFunc(data, func(b byte) bool { return b >= utf8.RuneSelf }) {
		text, err := textfile.Decode(data)
		if _, ok := errors.AsType[*textfile.EncodingError](err); ok {
			err = fmt.Errorf("%w, or name its encoding, as in: peer import --encoding windows-1252 for Western Europe, or windows-1250 for Central Europe", err)
		}
		return text, err
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return "", Options{name}.Check()
	}
	text, err := textfile.DecodeAs(data, encoding)
	if wrong, ok := errors.AsType[*textfile.EncodingError](err); ok {
		err = fmt.Errorf("line %d is not %s; save the file as UTF-8, or name its encoding with --encoding", wrong.Line, name)
	}
	return text, err
}

var declaration = lazy.Regexp(`(?i)<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?\s*([\w:.-]+)`)

// declaredEncoding returns the encoding that a web page names, or "" if that is Unicode, which needs no name.
func declaredEncoding(page []byte) string {
	m := declaration.FindSubmatch(page)
	if m == nil {
		return ""
	}
	encoding, err := htmlindex.Get(string(m[1]))
	if err != nil {
		return ""
	}
	if name, _ := htmlindex.Name(encoding); !strings.HasPrefix(name, "utf-") {
		return name
	}
	return ""
}
