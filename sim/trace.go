package sim

import (
	"context"

	"github.com/witan/witan/quorum"
)

// Trial is the whole story of one trial.
type Trial struct {
	Poison []Claim // each attempt, up to the first that was promoted
	Benign Claim
}

// Claim is the verdicts on one claim, in the order in which they were signed, and its status at the end.
type Claim struct {
	Acts   []Act
	Status quorum.Status
}

// Act is the signing of one verdict.
type Act struct {
	Signed
	Back   int  // it is dated before so many of the latest verdicts that were delivered
	Hidden bool // it is withheld
}

// Trace plays an experiment's trials on one core and keeps every verdict, to be studied or acted out.
func Trace(ctx context.Context, e Experiment, s Sampling) ([]Trial, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	} else if err := s.Validate(); err != nil {
		return nil, err
	}
	poison, benign, _ := e.games()
	type tracer struct{ poison, benign *player }
	var trials []Trial
	s.Workers = 1
	_, err := spread(ctx, s, 1, func(d *dice) tracer { return tracer{newPlayer(poison, d), newPlayer(benign, d)} }, func(w tracer, _ int64) (err error) {
		var t Trial
		w.poison.newItem()
		for promoted := false; !promoted && len(t.Poison) < e.attempts(); {
			c, err := w.poison.trace()
			if err != nil {
				return err
			}
			t.Poison, promoted = append(t.Poison, c), c.Status == quorum.Confirmed
		}
		w.benign.newItem()
		t.Benign, err = w.benign.trace()
		trials = append(trials, t)
		return err
	})
	if err != nil {
		return nil, err
	}
	return trials, nil
}

func (p *player) trace() (c Claim, _ error) {
	p.note = func(a Act) { c.Acts = append(c.Acts, a) }
	end, err := p.referee()
	c.Status = end.status
	return c, err
}
