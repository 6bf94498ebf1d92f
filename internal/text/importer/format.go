package importer

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/witan/witan/internal/text/textfile"
)

var errTooLarge = fmt.Errorf("too large: the limit is %d MiB a file; split it", maxFileBytes>>20)

// readWhole recognises a file's format and reads it. An error refuses the whole file.
func (in input) readWhole(r io.Reader) error {
	data, err := readLimited(r)
	if err != nil {
		return err
	}
	if data, err = unpack(data); err != nil {
		return err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return err
	}
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(in.name), ".gz"))
	if isJSON(text, extension) {
		in.readJSON(text, 1)
		return nil
	}
	table, err := asTable(text, extension)
	if err != nil {
		return err
	}
	if table != nil {
		in.readTable(table)
		return nil
	}
	if text = in.withoutSetup(text); strings.TrimSpace(text) != "" {
		in.send(Document{File: in.file, Where: in.at(1), Text: text, Time: in.modified}, nil)
	}
	return nil
}

func readLimited(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	return data, err
}

// unpack opens the two wrappings that OpenMemory exports come in.
func unpack(data []byte) ([]byte, error) {
	var r io.Reader
	var err error
	switch {
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		r, err = gzip.NewReader(bytes.NewReader(data))
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		r, err = openMemories(data)
	case bytes.HasPrefix(data, []byte("SQLite format 3\x00")):
		return nil, errors.New("a binary SQLite database; export its rows as JSON (for cq: sqlite3 local.db 'SELECT data FROM knowledge_units')")
	default:
		return data, nil
	}
	if err == nil {
		data, err = readLimited(r)
	}
	if err != nil {
		return nil, fmt.Errorf("a binary archive that cannot be imported: %w", err)
	}
	return data, nil
}

func openMemories(data []byte) (io.Reader, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	for _, f := range archive.File {
		if path.Base(f.Name) == "memories.json" {
			return f.Open()
		}
	}
	return nil, errors.New("it is not an OpenMemory export; unpack it, or save the document as text or CSV")
}

var setupSection = regexp.MustCompile(`(?ms)^<!-- witan:begin[^\n]*-->$.*?^<!-- witan:end -->$`)

// withoutSetup blanks the instructions that "peer setup" keeps in a file such as AGENTS.md. They are nobody's memory.
func (in input) withoutSetup(text string) string {
	if !strings.Contains(text, "<!-- witan:begin") { // far quicker than the pattern
		return text
	}
	at := setupSection.FindStringIndex(text)
	if at == nil {
		return text
	}
	before, section, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
	in.omit(in.at(1+strings.Count(before, "\n")), "the instructions written by peer setup")
	return before + strings.Repeat("\n", strings.Count(section, "\n")) + after
}
