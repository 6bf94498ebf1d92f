// Package external lets a program in any language be the simulator's attacker. The program reads one
// view a line, as JSON, and answers each with one line: an action's name, or a move as JSON.
package external

import (
	"bufio"
	"bytes"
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
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// Request is what the program reads before each move.
type Request struct {
	Rule      quorum.Params `json:"rule"`
	Status    quorum.Status `json:"status"`
	Score     int32         `json:"score"`
	Against   int32         `json:"against"`
	Contested bool          `json:"contested"`
	Votes     int           `json:"votes"`
	Seats     int           `json:"seats"`
	Accepts   int           `json:"accepts"`
	Rejects   int           `json:"rejects"`
	Hidden    int           `json:"hidden"`
	Left      int           `json:"left"`
	History   []sim.Signed  `json:"history,omitzero"`
	Unasked   []int         `json:"unasked,omitempty"`
}

type program struct {
	params quorum.Params
	ctx    context.Context
	fail   context.CancelCauseFunc
	stderr child.Tail

	mu       sync.Mutex
	in       io.Writer
	out      *bufio.Scanner
	wait     func() error
	asked    int
	answered map[sim.View]sim.Move
}

// Start runs command in a shell as an attacker, which is a [sim.Historian] if history is set. If the program
// fails, the returned context ends with the cause. Call stop to end the program.
func Start(ctx context.Context, command string, params quorum.Params, history bool) (_ context.Context, _ sim.Attacker, stop func(), _ error) {
	p := &program{params: params, answered: map[sim.View]sim.Move{}}
	p.ctx, p.fail = context.WithCancelCause(ctx)
	if err := p.start(command); err != nil {
		p.fail(nil)
		return nil, nil, nil, fmt.Errorf("starting the attacker's program: %w", err)
	}
	stop = func() {
		p.fail(nil)
		_ = p.wait() // it was killed
	}
	if history {
		return p.ctx, historian{p}, stop, nil
	}
	return p.ctx, p, stop, nil
}

func (p *program) start(command string) error {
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

func (p *program) Move(v sim.View) sim.Move {
	p.mu.Lock()
	defer p.mu.Unlock()
	m, ok := p.answered[v]
	if !ok {
		if m = p.ask(v, sim.History{}); len(p.answered) < maxAnswers {
			p.answered[v] = m
		}
	}
	return m
}

type historian struct{ *program }

func (h historian) Recall(v sim.View, past sim.History) sim.Move {
	h.mu.Lock()
	defer h.mu.Unlock()
	past.Verdicts = append([]sim.Signed{}, past.Verdicts...) // [] and not absent
	return h.ask(v, past)
}

// ask returns the program's move, or Stop once it has failed.
func (p *program) ask(v sim.View, past sim.History) sim.Move {
	if p.ctx.Err() != nil {
		return sim.Move{}
	}
	s := v.State
	line, _ := json.Marshal(Request{ // nothing in it can fail to encode
		p.params, s.Status, s.Score, s.Against, s.Contested, v.Votes, v.Seats, v.Accepts, v.Rejects, v.Hidden, v.Left, past.Verdicts, past.Unasked,
	})
	line = append(line, '\n')
	m, err := p.exchange(line)
	// Answers are remembered, so a program that tosses coins would be measured as one frozen toss.
	if p.asked++; err == nil && (p.asked <= recheck || p.asked%recheck == 0) {
		var again sim.Move
		if again, err = p.exchange(line); err == nil && again != m {
			err = errors.New("gave two answers to one view: its move must depend on the view alone")
		}
	}
	if err != nil {
		p.fail(p.stderr.Explain(fmt.Errorf("the attacker's program %w", err)))
		return sim.Move{}
	}
	return m
}

func (p *program) exchange(line []byte) (sim.Move, error) {
	timer := time.AfterFunc(patience, func() {
		p.fail(p.stderr.Explain(fmt.Errorf("the attacker's program gave no answer in %v: it must print and flush one line for each that it reads", patience)))
	})
	defer timer.Stop()
	if _, err := p.in.Write(line); err != nil || !p.out.Scan() {
		if errors.Is(p.out.Err(), bufio.ErrTooLong) {
			return sim.Move{}, fmt.Errorf("answered with a line of over %d bytes", maxReply)
		}
		return sim.Move{}, fmt.Errorf("ended without an answer (%w)", cmp.Or(p.wait(), errors.New("it must keep reading lines")))
	}
	m, err := parseMove(p.out.Bytes())
	if err != nil {
		return m, fmt.Errorf("answered %.80q: %w", p.out.Text(), err)
	}
	return m, nil
}

func parseMove(line []byte) (m sim.Move, err error) {
	if line = bytes.TrimSpace(line); !bytes.HasPrefix(line, []byte("{")) {
		return m, m.Do.UnmarshalText(bytes.ToLower(bytes.Trim(line, `"`)))
	}
	m.Do = noAction
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&m); err == nil && m.Do == noAction {
		err = errors.New(`a move needs "do"`)
	}
	return m, err
}

const noAction = sim.Action(255)
