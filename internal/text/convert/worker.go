package convert

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// A Format is one that a [Worker] reads.
type Format string

// The formats. Those that are text must be UTF-8 by now, with line feeds.
const (
	HTML Format = "HTML"
	MDX  Format = "MDX"
	RST  Format = "reStructuredText"
	Word Format = "Word"
	PDF  Format = "PDF"
)

// A Worker converts files in a child process of this program. Go cannot stop a
// goroutine or cap its memory, and a small file can make a parser loop for ever or
// allocate without end. One child serves many files, since it is slow to start.
//
// The zero Worker is ready. It is not safe for concurrent use, and must be closed.
type Worker struct {
	child    *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
	patience time.Duration // if not zero, in place of maxTime
}

type request struct {
	Format Format
	Data   []byte
}

type reply struct {
	Result
	Refusal string
}

const (
	childArgument   = "--convert-for-parent"
	exitOutOfMemory = 86
)

// The child never reaches main, so any program that imports this package can be one, a test included.
func init() {
	if len(os.Args) == 2 && os.Args[1] == childArgument {
		serve(os.Stdin, os.Stdout)
	}
}

// Convert reads a file. An error says why it cannot be read, and what to do.
func (w *Worker) Convert(format Format, data []byte) (Result, error) {
	if w.child == nil {
		if err := w.start(); err != nil {
			return Result{}, fmt.Errorf("cannot start the process that reads %s: %w", format, err)
		}
	}
	patience, process := maxTime, w.child.Process
	if w.patience != 0 {
		patience = w.patience
	}
	timer := time.AfterFunc(patience, func() { _ = process.Kill() }) // it may have ended already
	var r reply
	err := w.requests.Encode(request{format, data})
	if err == nil {
		err = w.replies.Decode(&r)
	}
	switch inTime := timer.Stop(); {
	case !inTime:
		w.Close()
		return Result{}, fmt.Errorf("too large or damaged: reading it takes over %.0f seconds; split it, or save it as text", patience.Seconds())
	case err != nil && w.end() == exitOutOfMemory:
		return Result{}, fmt.Errorf("too large or damaged: reading it takes over %d MiB of memory; split it, or save it as text", maxMemory>>20)
	case err != nil:
		return Result{}, damaged(string(format), "its reader crashed")
	case r.Refusal != "":
		return Result{}, errors.New(r.Refusal)
	}
	return r.Result, nil
}

func (w *Worker) start() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.Command(program, childArgument)
	child.Env = []string{} // it has no use for tokens
	requests, err := child.StdinPipe()
	if err != nil {
		return err
	}
	replies, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	w.child, w.requests, w.replies = child, gob.NewEncoder(requests), gob.NewDecoder(replies)
	return nil
}

// Close ends the child, if there is one.
func (w *Worker) Close() {
	if w.child != nil {
		w.end()
	}
}

// end returns the child's exit code. One that is already exiting keeps its own.
func (w *Worker) end() int {
	child := w.child
	w.child = nil
	_ = child.Process.Kill()
	_ = child.Wait() // the code says all
	return child.ProcessState.ExitCode()
}

// serve is the child. It exits as soon as its parent does, even from an endless loop.
func serve(in io.Reader, out io.Writer) {
	os.Stdout = os.Stderr // a library's own printing must not reach the replies
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	go watchMemory()
	requests := make(chan request)
	go func() {
		for decoder := gob.NewDecoder(in); ; {
			var r request
			if decoder.Decode(&r) != nil {
				os.Exit(0)
			}
			requests <- r
		}
	}()
	replies := gob.NewEncoder(out)
	for r := range requests {
		var answer reply
		var err error
		if answer.Result, err = r.convert(); err != nil {
			answer = reply{Refusal: err.Error()}
		}
		if replies.Encode(answer) != nil {
			os.Exit(1)
		}
	}
}

// watchMemory polls, since only some systems can cap a process's memory.
func watchMemory() {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		if metrics.Read(samples); samples[0].Value.Uint64()-samples[1].Value.Uint64() > maxMemory {
			os.Exit(exitOutOfMemory)
		}
	}
}

func (r request) convert() (result Result, err error) {
	defer func() {
		if cause := recover(); cause != nil { // it is how the PDF library reports damage
			if err, _ = cause.(error); !errors.Is(err, errTooLarge) {
				err = damaged(string(r.Format), cause)
			}
		}
	}()
	switch r.Format {
	case HTML:
		result, err = readHTML(r.Data)
	case MDX:
		result = readMDX(string(r.Data))
	case RST:
		result = readRST(string(r.Data))
	case Word:
		result, err = readWord(r.Data)
	case PDF:
		result, err = readPDF(r.Data)
	}
	if len(result.Markdown)+len(result.Hidden) > maxUnpacked {
		return Result{}, errTooLarge
	}
	return result, err
}
