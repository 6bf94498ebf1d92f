package importer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/witan/witan/internal/textfile"
)

// isLargeFile reports whether r is too large to read whole, and yet sure to end.
func isLargeFile(r io.Reader) bool {
	f, ok := r.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular() && info.Size() > maxFileBytes
}

// isJSONLines reports whether the first line is a whole record.
func isJSONLines(r *bufio.Reader) bool {
	head, _ := r.Peek(r.Size()) // a failure shows again at the next read
	line, _, _ := bytes.Cut(bytes.TrimPrefix(head, []byte("\ufeff")), []byte("\n"))
	return jsonStart.Match(line) && json.Valid(line)
}

// readLines reads JSON Lines a part at a time, so that a store of any size can come in.
func (in input) readLines(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxFileBytes)
	var part []byte
	for first, more := 1, true; more && !in.done(); part = part[:0] {
		for len(part) < partBytes && more {
			if more = lines.Scan(); more {
				part = append(append(part, lines.Bytes()...), '\n')
			}
		}
		text, err := textfile.Decode(part)
		if err != nil {
			return fmt.Errorf("from line %d on: %w", first, err)
		}
		in.readJSON(text, first)
		first += strings.Count(text, "\n")
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLarge
	}
	return lines.Err()
}
