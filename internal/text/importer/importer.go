// Package importer turns files into pieces of text small enough to review.
//
// It recognises formats by content, and a piece's text depends only on the
// content near it, so importing a changed file repeats most pieces exactly.
// Nothing in a file, such as another system's confidence, earns a piece any trust.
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
)

// A Piece is the text of one block. All of it is untrusted, Where included.
type Piece struct {
	Text string
	// Where is the file and line that the piece came from.
	Where string
	// The rest is zero unless the file gave it.
	Type, Namespace, Subject string
	Time, Expires            time.Time
	// Personal means that the piece is about someone, but the file does not say
	// whose memory it is. It must not be stored without a subject. Subject, if
	// set, is the person's name, for want of a better one from the caller.
	Personal bool
}

// Skipped says what was left out, and why. It is the only error that a stream yields.
type Skipped struct {
	Where string `json:"where"`
	Why   string `json:"why"`
	// Whole is set if the caller named this very file or folder, and nothing came of it.
	Whole bool `json:"-"`
}

func (s *Skipped) Error() string { return s.Where + ": " + s.Why }

// Paths reads files and folders in order; "-" is stdin. Each error is a
// [*Skipped], after which the stream goes on. Inside a folder it passes over
// hidden entries and links, which may hold or lead to secrets.
func Paths(paths []string, stdin io.Reader) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		out := &output{yield: yield}
		for _, path := range paths {
			switch info, err := os.Stat(path); {
			case out.stopped:
				return
			case path == "-":
				input{output: out, name: "standard input", named: true}.read(stdin)
			case err == nil && info.IsDir():
				readFolder(out, path)
			default:
				input{output: out, name: path, named: true}.open()
			}
		}
	}
}

// Read is [Paths] for one file's content. Name's extension settles only what content leaves open.
func Read(name string, r io.Reader) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		input{output: &output{yield: yield}, name: name, named: true}.read(r)
	}
}

// An output is the consumer's side of a stream.
type output struct {
	yield        func(Piece, error) bool
	stopped      bool
	pieces, seen int
	skipped      int             // parts of the present file
	people       map[string]bool // the entities of the present file that are persons
}

// done reports whether to read no more of the present file.
func (o *output) done() bool { return o.stopped || o.skipped >= maxSkipped }

func (o *output) send(p Piece, err error) {
	if o.seen++; err == nil {
		o.pieces++
	}
	o.stopped = o.stopped || !o.yield(p, err)
}

func (o *output) skip(where, why string) {
	o.skipped++
	o.omit(where, why)
}

// omit is for a part that its own system had withdrawn. A file may have any number of those.
func (o *output) omit(where, why string) { o.send(Piece{}, &Skipped{Where: where, Why: why}) }

// An input is one file being read.
type input struct {
	*output
	name  string
	named bool // by the caller, as opposed to found in a folder
	// around is what the object around the present record says of it.
	around wrapper
}

func (in input) at(line int) string { return fmt.Sprintf("%s:%d", in.name, line) }

func (in input) refuse(err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // Where has the path
	}
	in.send(Piece{}, &Skipped{Where: in.name, Why: err.Error(), Whole: in.named})
}

func readFolder(out *output, root string) {
	before := out.pieces
	// The walk's function reports every error itself, and returns none.
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		in := input{output: out, name: filepath.Join(root, path)}
		switch {
		case out.stopped:
			return fs.SkipAll
		case err != nil:
			in.refuse(err)
		case path != "." && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			in.refuse(errors.New("hidden or installed, not notes; name it to import it"))
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type().IsRegular():
			in.open()
		case !entry.IsDir():
			in.refuse(errors.New("a link or special file; name it to import it"))
		}
		return nil
	})
	if out.pieces == before {
		input{output: out, name: root, named: true}.refuse(errors.New("the folder has nothing to import"))
	}
}

func (in input) open() {
	f, err := os.Open(in.name)
	if err != nil {
		in.refuse(err)
		return
	}
	defer f.Close()
	in.read(f)
}

func (in input) read(r io.Reader) {
	before, buffered := in.seen, bufio.NewReaderSize(r, MaxPieceBytes)
	var err error
	in.skipped, in.people = 0, map[string]bool{}
	if isExport(buffered) || isLargeFile(r) && isJSONLines(buffered) {
		err = in.readLines(buffered)
	} else {
		err = in.readWhole(buffered)
	}
	switch {
	case err != nil:
	case in.seen == before:
		err = errors.New("empty: there is nothing to import")
	case in.skipped >= maxSkipped:
		err = fmt.Errorf("%d of its records were damaged or empty, and the rest was not read", maxSkipped)
	}
	if err != nil {
		in.refuse(err)
	}
}
