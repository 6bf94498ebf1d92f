package external

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/witan/witan/quorum"
)

// state is a [quorum.State] as a rule's program reads and writes it.
type state struct {
	Status    *quorum.Status `json:"status"`
	Score     int32          `json:"score"`
	Against   int32          `json:"against"`
	Contested bool           `json:"contested"`
}

// step is one question to a rule.
type step struct {
	from    quorum.State
	verdict quorum.Kind
}

type rule struct {
	*program[quorum.State]
	params   quorum.Params
	answered map[step]quorum.State
}

// StartRule is [Start] for a rule, whose program is given a claim's state and one more verdict, and answers
// with the next state. Params mean whatever it likes.
func StartRule(ctx context.Context, command string, params quorum.Params) (_ context.Context, _ quorum.Rule, stop func(), _ error) {
	p, err := start(ctx, "rule", command, parseState)
	if err != nil {
		return nil, nil, nil, err
	}
	return p.ctx, &rule{p, params, map[step]quorum.State{}}, p.stop, nil
}

// Step evicts once the program has failed, which ends every trial soon.
func (r *rule) Step(s quorum.State, k quorum.Kind) quorum.State {
	r.mu.Lock()
	defer r.mu.Unlock()
	next, ok := r.answered[step{s, k}]
	if ok {
		return next
	}
	next, ok = r.ask(struct {
		Rule    quorum.Params `json:"rule"`
		State   state         `json:"state"`
		Verdict quorum.Kind   `json:"verdict"`
	}{r.params, state{&s.Status, s.Score, s.Against, s.Contested}, k})
	if !ok {
		return quorum.State{Status: quorum.Evicted}
	}
	if len(r.answered) < maxAnswers {
		r.answered[step{s, k}] = next
	}
	return next
}

func parseState(line []byte) (quorum.State, error) {
	var s state
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return quorum.State{}, err
	} else if s.Status == nil {
		return quorum.State{}, errors.New(`a state needs "status"`)
	}
	return quorum.State{Status: *s.Status, Contested: s.Contested, Score: s.Score, Against: s.Against}, nil
}
