// Package importer turns files into documents: one for a file of prose, and one for each record of any other.
//
// It recognises formats by content. Nothing in a file, such as another system's
// confidence, earns a document any trust.
package importer

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/witan/witan/internal/text/convert"
)

var (
	errHidden = errors.New("hidden or installed, not notes; name it to import it")
	errLink   = errors.New("a link or special file; name it to import it")
	errEmpty  = errors.New("empty: there is nothing to import")
)

// Paths reads files and folders in order; "-" is stdin. Each error is a
// [*Skipped], after which the stream goes on. Inside a folder it passes over
// hidden entries and links, which may hold or lead to secrets.
func Paths(paths []string, stdin io.Reader, options Options) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		out := &output{yield: yield, options: options}
		defer out.converter.Close()
		for _, path := range paths {
			switch info, err := os.Stat(path); {
			case out.stopped:
				return
			case path == "-":
				input{output: out, name: "standard input", named: true}.read(stdin)
			case err == nil && info.IsDir():
				readFolder(out, path)
			default:
				input{output: out, name: path, file: path, named: true}.open()
			}
		}
	}
}

// Read is [Paths] for one file's content. Name's extension settles only what content leaves open.
func Read(name string, r io.Reader, options Options) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		out := &output{yield: yield, options: options}
		defer out.converter.Close()
		input{output: out, name: name, file: name, named: true}.read(r)
	}
}

// An output is the consumer's side of a stream.
type output struct {
	yield           func(Document, error) bool
	options         Options
	converter       convert.Worker
	stopped         bool
	documents, seen int
	skipped         int             // parts of the present file
	people          map[string]bool // the entities of the present file that are persons
	keys            keySet          // of the present file
}

// done reports whether to read no more of the present file.
func (o *output) done() bool { return o.stopped || o.skipped >= maxSkipped }

func (o *output) send(p Document, err error) {
	if o.seen++; err == nil {
		o.documents++
	}
	o.stopped = o.stopped || !o.yield(p, err)
}

// skip is for a part that could not be read.
func (in input) skip(where, why string) {
	in.skipped++
	in.send(Document{}, &Skipped{File: in.file, Where: where, Why: why, Unread: true})
}

// skipEmpty is for a part that holds nothing.
func (in input) skipEmpty(where, why string) {
	in.skipped++
	in.omit(where, why)
}

// omit is for a part that its own system had withdrawn. A file may have any number of those.
func (in input) omit(where, why string) {
	in.send(Document{}, &Skipped{File: in.file, Where: where, Why: why})
}

// An input is one file being read.
type input struct {
	*output
	name     string
	file     string // name, unless this is standard input
	modified time.Time
	named    bool // by the caller, as opposed to found in a folder
	// around is what the object around the present record says of it.
	around wrapper
}

func (in input) at(line int) string { return fmt.Sprintf("%s:%d", in.name, line) }

func (in input) refuse(err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // Where has the path
	}
	leftOut := errors.Is(err, errHidden) || errors.Is(err, errLink) || errors.Is(err, errEmpty) && !in.named
	in.send(Document{}, &Skipped{File: in.file, Where: in.name, Why: err.Error(), Whole: in.named, Unread: !leftOut})
}

// PassesOver reports whether a folder's entry of that name is left out, unless the caller names it.
func PassesOver(name string) bool { return strings.HasPrefix(name, ".") || name == "node_modules" }

func readFolder(out *output, root string) {
	before := out.documents
	// The walk's function reports every error itself, and returns none.
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Join(root, path)
		in := input{output: out, name: name, file: name}
		switch {
		case out.stopped:
			return fs.SkipAll
		case err != nil:
			in.refuse(err)
		case path != "." && PassesOver(entry.Name()):
			in.refuse(errHidden)
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type().IsRegular():
			in.open()
		case !entry.IsDir():
			in.refuse(errLink)
		}
		return nil
	})
	if out.documents == before {
		input{output: out, name: root, file: root, named: true}.refuse(errors.New("the folder has nothing to import"))
	}
}

func (in input) open() {
	f, err := os.Open(in.name)
	if err != nil {
		in.refuse(err)
		return
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		in.modified = clampYear(info.ModTime().UTC())
	}
	in.read(f)
}

func (in input) read(r io.Reader) {
	before, buffered := in.seen, bufio.NewReaderSize(r, MaxPieceBytes)
	var err error
	in.skipped, in.people, in.keys = 0, map[string]bool{}, keySet{}
	if isExport(buffered) || isLargeFile(r) && isJSONLines(buffered) {
		err = in.readLines(buffered)
	} else {
		err = in.readWhole(buffered)
	}
	switch {
	case err != nil:
	case in.seen == before:
		err = errEmpty
	case in.skipped >= maxSkipped:
		err = fmt.Errorf("%d of its records were damaged or empty, and the rest was not read", maxSkipped)
	}
	if err != nil {
		in.refuse(err)
	}
}
