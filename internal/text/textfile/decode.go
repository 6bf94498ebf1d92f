// Package textfile reads text and tables as editors and spreadsheets save them.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrBinary means that the data is not text.
var ErrBinary = errors.New("a binary file, or text with zero bytes in it; save it as UTF-8 text first")

// An EncodingError means that the data is not text in the encoding that it was read in.
type EncodingError struct {
	Line int // the first that is not
}

func (e *EncodingError) Error() string {
	return fmt.Sprintf("line %d is not UTF-8; save the file as UTF-8", e.Line)
}

// Decode returns data as UTF-8 with line feeds and no byte-order mark. It reads
// UTF-8, or the UTF-16 that a mark declares. It never guesses: read in the wrong
// code page, text becomes nonsense that nothing can tell from the real thing.
func Decode(data []byte) (string, error) { return DecodeAs(data, encoding.Nop) }

// DecodeAs is [Decode] for data that is in the given encoding unless it has a byte-order mark.
func DecodeAs(data []byte, e encoding.Encoding) (string, error) {
	data, err := ToUTF8(data, e)
	if err != nil {
		return "", err
	}
	text := string(data)
	if strings.ContainsAny(text, "\r\ufeff") {
		text = lineEnds.Replace(text)
		text = strings.ReplaceAll(text, "\n\ufeff", "\n") // files joined end to end
	}
	if strings.Count(text, "\r") > strings.Count(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n") // classic Mac OS, and Excel there
	}
	return strings.TrimLeft(text, "\ufeff"), nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n")

// ToUTF8 is [DecodeAs] for a file that will be written back, and so keeps its line ends.
func ToUTF8(data []byte, e encoding.Encoding) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(e.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, ErrBinary
	}
	number := 0
	for line := range bytes.Lines(data) {
		// A decoder puts U+FFFD for bytes that its encoding does not have.
		if number++; !utf8.Valid(line) || e != encoding.Nop && bytes.ContainsRune(line, utf8.RuneError) {
			return nil, &EncodingError{number}
		}
	}
	return data, nil
}
