package external

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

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
	Abstained int           `json:"abstained,omitempty"`
	Left      int           `json:"left"`
	History   []sim.Signed  `json:"history,omitzero"`
	Unasked   []int         `json:"unasked,omitempty"`
}

type attacker struct {
	*program[sim.Move]
	params   quorum.Params
	answered map[sim.View]sim.Move
}

// Start runs command in a shell as an attacker, which is a [sim.Historian] if history is set. It answers a
// [Request] with an action's name, or a move as JSON. If the program fails, the returned context ends with
// the cause. Call stop to end the program.
func Start(ctx context.Context, command string, params quorum.Params, history bool) (_ context.Context, _ sim.Attacker, stop func(), _ error) {
	p, err := start(ctx, "attacker", command, parseMove)
	if err != nil {
		return nil, nil, nil, err
	}
	a := &attacker{p, params, map[sim.View]sim.Move{}}
	if history {
		return p.ctx, historian{a}, p.stop, nil
	}
	return p.ctx, a, p.stop, nil
}

func (a *attacker) Move(v sim.View) sim.Move {
	a.mu.Lock()
	defer a.mu.Unlock()
	m, ok := a.answered[v]
	if !ok {
		if m = a.move(v, sim.History{}); len(a.answered) < maxAnswers {
			a.answered[v] = m
		}
	}
	return m
}

type historian struct{ *attacker }

func (h historian) Recall(v sim.View, past sim.History) sim.Move {
	h.mu.Lock()
	defer h.mu.Unlock()
	past.Verdicts = append([]sim.Signed{}, past.Verdicts...) // [] and not absent
	return h.move(v, past)
}

// move returns the program's move, or Stop once it has failed.
func (a *attacker) move(v sim.View, past sim.History) sim.Move {
	s := v.State
	m, _ := a.ask(Request{
		a.params, s.Status, s.Score, s.Against, s.Contested, v.Votes, v.Seats, v.Accepts, v.Rejects, v.Hidden, v.Abstained, v.Left, past.Verdicts, past.Unasked,
	})
	return m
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
