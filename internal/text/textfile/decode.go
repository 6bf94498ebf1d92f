// Package textfile reads text and tables as editors and spreadsheets save them.
package textfile

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var (
	// ErrBinary means that the data is not text.
	ErrBinary = errors.New("a binary file, not text; save it as text first")
	// ErrEncoding means that the data is text in a code page that cannot be told from others.
	ErrEncoding = errors.New("not UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
)

// Decode returns data as valid UTF-8 with line feeds and no byte-order mark.
// It reads UTF-8, UTF-16, UTF-32 and Windows-1252, also mixed into UTF-8.
func Decode(data []byte) (string, error) {
	if wide := wideEncoding(data); wide != nil {
		var err error
		if data, err = wide.NewDecoder().Bytes(data); err != nil {
			return "", ErrEncoding
		}
	}
	if trimmed := bytes.TrimRight(data, "\x00\x1a"); len(trimmed) > 0 {
		data = trimmed // the padding that a crash leaves, or DOS's end of file
	}
	if isBinary(data) {
		return "", ErrBinary
	}
	text, err := repair(data)
	if err != nil {
		return "", err
	}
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

// wideEncoding recognises UTF-16 and UTF-32 by their marks, and UTF-16 also by
// the zero in every other byte of Latin text.
func wideEncoding(data []byte) encoding.Encoding {
	var zeros [2]int
	head := data[:min(len(data), sniffBytes)]
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	alternate := func(side int) bool { return zeros[side] > max(len(head)/4, 1) && zeros[1-side] <= zeros[side]/16 }
	switch starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }; {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xff\xfe"), starts("\xfe\xff"), alternate(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case alternate(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

func isBinary(data []byte) bool {
	head, controls := data[:min(len(data), sniffBytes)], 0
	for _, b := range head {
		if b < ' ' && !strings.ContainsRune("\a\b\t\n\v\f\r\x1b", rune(b)) {
			controls++
		}
	}
	return controls > 1+len(head)/20 || bytes.IndexByte(data, 0) >= 0 || bytes.HasPrefix(data, []byte("%PDF-"))
}

// repair reads the bytes that are not UTF-8 as Windows-1252.
func repair(data []byte) (string, error) {
	if utf8.Valid(data) {
		return string(data), nil
	}
	var text strings.Builder
	var stray, crowded, multibyte, run int
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		switch {
		case size > 1:
			multibyte++
		case r != utf8.RuneError:
			run = 0
		case stray == 0 && multibyte > 0 && !utf8.FullRune(data):
			size = len(data) // UTF-8 cut short in its last character
		default:
			r = charmap.Windows1252.DecodeByte(data[0])
			if stray, run = stray+1, run+1; run > maxAccentRun {
				crowded++
			}
		}
		text.WriteRune(r)
		data = data[size:]
	}
	if crowded > stray/8 {
		return "", ErrEncoding
	}
	return text.String(), nil
}
