package importer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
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
func (in input) readLines(r *bufio.Reader) error {
	var part []byte
	for first := 1; !in.done(); {
		var failure error
		if part, failure = appendLines(part[:0], r); len(part) > 0 {
			text, err := Decode(part, in.options.Encoding)
			if err != nil {
				return fmt.Errorf("counting from line %d: %w", first, err)
			}
			in.readJSON(text, first)
			first += strings.Count(text, "\n")
		}
		if errors.Is(failure, io.EOF) {
			break
		} else if failure != nil {
			return failure
		}
	}
	return nil
}

// appendLines fills a part with whole lines. A bufio.Scanner would search a long
// line again from its start at each read, and a pipe's reads are short.
func appendLines(part []byte, r *bufio.Reader) ([]byte, error) {
	for whole := 0; whole < partBytes; {
		more, err := r.ReadSlice('\n')
		if len(part)-whole+len(more) > maxFileBytes {
			return part[:whole], errTooLarge
		}
		if cap(part)-len(part) < len(more) {
			part = slices.Grow(part, len(part)) // append's smaller steps leave five times as much garbage
		}
		if part = append(part, more...); err == nil {
			whole = len(part)
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return part, err
		}
	}
	return part, nil
}
