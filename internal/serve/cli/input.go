package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/wait"
)

var (
	errDeclined = errors.New("nothing was changed")
	errTooLarge = errors.New("too large")
)

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// interactive reports whether a person can be asked.
func (e *env) interactive() bool { return isTerminal(e.stdin) }

// ask puts a question to the person and returns the answer in lower case.
func (e *env) ask(question string) (string, error) {
	answer, err := e.askAsTyped(question)
	return strings.ToLower(answer), err
}

func (e *env) askAsTyped(question string) (string, error) {
	if err := e.release(); err != nil {
		return "", err
	}
	if e.answers == nil {
		e.answers = bufio.NewReader(e.stdin)
	}
	fmt.Fprint(e.stderr, question, " ")
	answer, err := wait.Interruptible(e.ctx, func() (string, error) { return e.answers.ReadString('\n') })
	if err != nil {
		fmt.Fprintln(e.stderr)
	}
	return strings.TrimSpace(answer), err
}

// agree returns nil if the owner says yes, at the terminal or with --yes.
func (e *env) agree(question string) error {
	if e.yes {
		return nil
	}
	if !e.interactive() {
		return hint.With(errors.New("this needs the owner's answer, and there is no terminal to ask at"), "add --yes to answer for the owner")
	}
	switch answer, err := e.ask(question + " [y/N]"); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case answer == "y" || answer == "yes":
		return nil
	}
	return errDeclined
}

// readFile returns a file, or standard input for "-". It refuses more than
// limit bytes.
func (e *env) readFile(path string, limit int) ([]byte, error) {
	if err := e.release(); err != nil {
		return nil, err
	}
	source, name := e.stdin, "standard input"
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		source, name = f, path
	}
	data, err := wait.Interruptible(e.ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(source, int64(limit)+1)) })
	if len(data) > limit {
		return nil, fmt.Errorf("%s is %w: the limit is %d bytes", name, errTooLarge, limit)
	}
	return data, err
}
