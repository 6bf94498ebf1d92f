// Package external lets a program in any language be the simulator's attacker or its rule. The program
// reads one question a line, as JSON, and answers each with one line.
package external

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/witan/witan/internal/extern/child"
)

// A program answers questions with values of type A. Each answer must depend on its question alone.
type program[A comparable] struct {
	role   string
	parse  func(line []byte) (A, error)
	ctx    context.Context // ends with the cause if it fails
	fail   context.CancelCauseFunc
	stderr child.Tail

	mu    sync.Mutex // held by whoever asks
	in    io.Writer
	out   *bufio.Scanner
	wait  func() error
	asked int
}

// start runs command in a shell.
func start[A comparable](ctx context.Context, role, command string, parse func([]byte) (A, error)) (*program[A], error) {
	p := &program[A]{role: role, parse: parse}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	if err := p.run(command); err != nil {
		p.fail(nil)
		return nil, fmt.Errorf("starting the %s's program: %w", role, err)
	}
	return p, nil
}

func (p *program[A]) run(command string) error {
	cmd, err := child.Command(p.ctx, child.Shell(command), "", nil)
	if err != nil {
		return err
	}
	// It is the user's own research code, which may need a virtual environment or a module path.
	cmd.Env, cmd.Stderr, p.wait = os.Environ(), &p.stderr, sync.OnceValue(cmd.Wait)
	if p.in, err = cmd.StdinPipe(); err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	context.AfterFunc(p.ctx, func() { out.Close() })
	p.out = bufio.NewScanner(out)
	p.out.Buffer(nil, maxReply)
	return cmd.Start()
}

func (p *program[A]) stop() {
	p.fail(nil)
	_ = p.wait() // it was killed
}

// ask returns the program's answer, or false once it has failed.
func (p *program[A]) ask(question any) (answer A, ok bool) {
	if p.ctx.Err() != nil {
		return answer, false
	}
	line, _ := json.Marshal(question) // nothing in it can fail to encode
	line = append(line, '\n')
	first, err := p.exchange(line)
	// Answers are remembered, so a program that tosses coins would be measured as one frozen toss.
	if p.asked++; err == nil && (p.asked <= recheck || p.asked%recheck == 0) {
		var again A
		if again, err = p.exchange(line); err == nil && again != first {
			err = errors.New("gave two answers to one view: its answer must depend on the line that it reads alone")
		}
	}
	if err != nil {
		p.abort(err)
		return answer, false
	}
	return first, true
}

func (p *program[A]) abort(err error) {
	p.fail(p.stderr.Explain(fmt.Errorf("the %s's program %w", p.role, err)))
}

func (p *program[A]) exchange(line []byte) (answer A, err error) {
	timer := time.AfterFunc(patience, func() {
		p.abort(fmt.Errorf("gave no answer in %v: it must print and flush one line for each that it reads", patience))
	})
	defer timer.Stop()
	if _, err := p.in.Write(line); err != nil || !p.out.Scan() {
		if errors.Is(p.out.Err(), bufio.ErrTooLong) {
			return answer, fmt.Errorf("answered with a line of over %d bytes", maxReply)
		}
		return answer, fmt.Errorf("ended without an answer (%w)", cmp.Or(p.wait(), errors.New("it must keep reading lines")))
	}
	if answer, err = p.parse(p.out.Bytes()); err != nil {
		return answer, fmt.Errorf("answered %.80q: %w", p.out.Text(), err)
	}
	return answer, nil
}
