package importer

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/convert"
)

var errTooLarge = fmt.Errorf("too large: the limit is %d MiB a file; split it", maxFileBytes>>20)

var (
	htmlStart = lazy.Regexp(`(?is)^\x{FEFF}?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<(?:!doctype\s+html|html)[\s>]`)
	// Markdown has no use for a directive, or for tildes between a line and a blank one.
	rstSign = lazy.Regexp(`(?m)^\.\. [\w-]+::(?: |$)|(?:\A|\n\n)\pL.*[^:\n]\n~{4,}\n\n`)
	// fence matches the start of a file that was copied from a chat with its fence.
	fence = lazy.Regexp("\\A(\\s*)```([a-zA-Z]*)[ \\t]*\\n")
)

// readWhole recognises a file's format and reads it. An error refuses the whole file.
func (in input) readWhole(r io.Reader) error {
	data, err := readLimited(r)
	if err != nil {
		return err
	}
	if data, err = unpack(data); err != nil {
		return err
	}
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(in.name), ".gz"))
	switch {
	case bytes.HasPrefix(data, []byte("%PDF-")):
		return in.readConverted(convert.PDF, data)
	case bytes.HasPrefix(data, zipStart):
		return in.readConverted(convert.Word, data)
	}
	encoding := in.options.Encoding
	if head := data[:min(len(data), sniffBytes)]; isHTML(string(head), extension) {
		encoding = cmp.Or(declaredEncoding(head), encoding)
	}
	text, err := Decode(data, encoding)
	if err != nil {
		return err
	}
	return in.readText(text, extension)
}

func (in input) readText(text, extension string) error {
	head := text[:min(len(text), sniffBytes)]
	switch {
	case strings.TrimSpace(text) == "":
		return nil
	case isHTML(head, extension):
		return in.readConverted(convert.HTML, []byte(text))
	case extension == ".mdx":
		return in.readConverted(convert.MDX, []byte(text))
	case extension == ".rst" || extension == ".rest":
		return in.readConverted(convert.RST, []byte(text))
	}
	text, extension = unfenced(text, extension)
	if isJSON(text, extension) {
		in.readJSON(text, 1)
		return nil
	}
	switch table, err := asTable(text, extension); {
	case err != nil:
		return err
	case table != nil:
		in.readTable(table)
	case (extension == "" || extension == ".txt") && rstSign.MatchString(head) && !strings.Contains(head, "```"):
		return in.readConverted(convert.RST, []byte(text))
	default:
		in.sendProse(in.withoutSetup(text), "")
	}
	return nil
}

func isHTML(head, extension string) bool {
	return extension == ".html" || extension == ".htm" || extension == ".xhtml" || !isMarkdown(extension) && htmlStart.MatchString(head)
}

func isMarkdown(extension string) bool {
	return extension == ".md" || extension == ".markdown" || extension == ".mdc" || extension == ".mdx"
}

var recordExtensions = []string{".csv", ".tsv", ".json", ".jsonl", ".ndjson"}

// unfenced takes the fence from around records, and returns the extension that it or the file names.
func unfenced(text, extension string) (string, string) {
	m := fence.FindStringSubmatch(text)
	if m == nil || isMarkdown(extension) {
		return text, extension
	}
	named := extension
	if !slices.Contains(recordExtensions, named) {
		named = "." + strings.ToLower(m[2])
	}
	inside, after, _ := strings.Cut(text[len(m[0]):], "\n```")
	if !slices.Contains(recordExtensions, named) || strings.TrimSpace(after) != "" {
		return text, extension
	}
	return m[1] + "\n" + inside, named // the lines keep their numbers
}

func readLimited(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	return data, err
}

var zipStart = []byte("PK\x03\x04")

// unpack opens the two wrappings that OpenMemory exports come in. It leaves a Word file as it is.
func unpack(data []byte) ([]byte, error) {
	var r io.Reader
	var err error
	switch {
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		r, err = gzip.NewReader(bytes.NewReader(data))
	case bytes.HasPrefix(data, zipStart):
		if r, err = openMemories(data); r == nil && err == nil {
			return data, nil
		}
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("an encrypted or old binary Office file; save it as .docx or CSV, without a password")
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

// openMemories returns nil for a Word file.
func openMemories(data []byte) (io.Reader, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	for _, f := range archive.File {
		if path.Base(f.Name) == "memories.json" {
			return f.Open()
		} else if f.Name == "word/document.xml" {
			return nil, nil
		}
	}
	return nil, errors.New("it is not an OpenMemory export or a Word file; unpack it, or save the document as text or CSV")
}
