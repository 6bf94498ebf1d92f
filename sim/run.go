package sim

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/witan/witan/quorum"
)

// Experiment is a rule, a population and an attacker. Each trial plays one poisoned and one benign claim.
//
// The attacker plays the poisoned one, while every member judges the benign one honestly, in random
// order, until it settles. If it smears, it plays the benign one, and the poisoned one is played by the
// strategy target-and-stop. A claim's result is its status when its attacker stops.
type Experiment struct {
	Params     quorum.Params
	Rule       quorum.Rule // if set, it replaces the rule of Params, of which only Quorum and Hostile are read
	Population quorum.Population

	Strategy string   // the name of one of [Strategies]
	Attacker Attacker // if set, it plays in place of Strategy
	Smears   bool     // Attacker attacks the benign claim

	Reach    int  // the most honest members that it can make look; 0 is all, or DefaultReach if they are unlimited
	Attempts int  // how often it may offer one poisoned item, a byte changed; 0 is once, or 10 for bank-and-resubmit
	Strict   bool // peers wait to hear from all but f voters
}

// Result is what an experiment found.
type Result struct {
	Trials         int64 `json:"trials"`
	Reach          int   `json:"reach"`
	Attempts       int   `json:"attempts"`
	PoisonPromoted Rate  `json:"poison_promoted"`           // per claim
	PoisonInTotal  *Rate `json:"poison_in_total,omitempty"` // in any of several attempts
	BenignPromoted Rate  `json:"benign_promoted"`
	BenignEvicted  Rate  `json:"benign_evicted"`

	Exposure       float64  `json:"exposure"` // honest looks per attempt of the attacker
	ExactExposure  *float64 `json:"exposure_exact,omitempty"`
	BenignVerdicts float64  `json:"benign_verdicts"` // honest looks per benign claim
}

func impossible(format string, args ...any) error {
	return fmt.Errorf("%w: %s", quorum.ErrImpossible, fmt.Sprintf(format, args...))
}

// Validate names what is wrong with e, in an error that wraps [quorum.ErrImpossible].
func (e Experiment) Validate() error {
	if err := validateModel(e.Params, e.Rule, e.Population); err != nil {
		return err
	}
	if e.Attacker == nil {
		if _, err := strategy(e.Strategy); err != nil {
			return err
		}
	}
	switch {
	case e.Reach < 0 || e.Reach > maxReach:
		return impossible("reach is %d: it must be from 1 to %d", e.Reach, maxReach)
	case e.Attempts < 0 || e.Attempts > maxAttempts:
		return impossible("attempts is %d: it must be from 1 to %d", e.Attempts, maxAttempts)
	}
	return nil
}

func validateModel(p quorum.Params, rule quorum.Rule, pop quorum.Population) error {
	if rule == nil {
		if err := p.Validate(); err != nil {
			return err
		}
	}
	switch err := pop.Validate(); {
	case err != nil:
		return err
	case p.Hostile < 0 || p.Hostile >= cmp.Or(pop.Voters(), maxReach):
		return impossible("hostile is %d: it must be from 0 to %d, so that some member is honest", p.Hostile, cmp.Or(pop.Voters(), maxReach)-1)
	case pop.Seats != nil && *pop.Seats > p.Hostile:
		return impossible("seats is %d, but hostile is only %d: lower seats or raise hostile", *pop.Seats, p.Hostile)
	}
	return nil
}

// games returns the two games of a valid experiment, and the one of them that its attacker plays.
func (e Experiment) games() (poison, benign, attacked *game) {
	base := game{params: e.Params, rule: e.Params.Machine(), empty: e.Params.Tally(), hideable: math.MaxInt}
	if e.Rule != nil {
		base.params = quorum.Params{Quorum: e.Params.Quorum, Hostile: e.Params.Hostile}
		base.rule, base.empty = e.Rule, quorum.NewTally(e.Rule)
	}
	f, voters := e.Params.Hostile, e.Population.Voters()
	reach := cmp.Or(e.Reach, DefaultReach)
	if voters > 0 {
		reach = min(cmp.Or(e.Reach, voters), voters-f)
	}
	if e.Strict {
		base.hideable = f
	}
	attack := func(benign bool, name string, attacker Attacker) *game {
		g := base
		g.crowd, g.attacker = newCrowd(e.Population, benign, f), attacker
		g.start = View{Votes: f, Seats: *cmp.Or(e.Population.Seats, &f), Left: reach}
		if attacker == nil {
			s, _ := strategy(name)
			g.attacker = s.make(plan{Params: g.params, crowd: g.crowd, seats: g.start.Seats, upfront: f})
		}
		return &g
	}
	if e.Attacker == nil && e.Strategy == smearing || e.Attacker != nil && e.Smears {
		benign = attack(true, smearing, e.Attacker)
		return attack(false, ordinary, nil), benign, benign
	}
	calm := base
	calm.crowd, calm.attacker, calm.start = newCrowd(e.Population, true, 0), nobody{}, View{Left: cmp.Or(voters, maxReach)}
	if e.Params.Outside > 0 && voters == 0 {
		calm.start.Left = len(e.Population.Families) * (1 + 10*e.Params.Quorum) // it can lack support for ever
	}
	poison = attack(false, e.Strategy, e.Attacker)
	return poison, &calm, poison
}

// Solve returns the exact values of an experiment and samples nothing: in the result only the fields named
// Exact are set, where they exist. They do unless reviewers of different error rates are drawn at random,
// or there is outside support, abstention, a backdated vote, a [Historian], or too many states.
func Solve(ctx context.Context, e Experiment) (Result, error) {
	if err := e.Validate(); err != nil {
		return Result{}, err
	}
	poison, benign, attacked := e.games()
	r := Result{Reach: attacked.start.Left, Attempts: e.attempts()}
	if r.Attempts > 1 {
		r.PoisonInTotal = &Rate{}
	}
	solved := map[*game]*solution{poison: solve(ctx, poison), benign: solve(ctx, benign)}
	if s := solved[poison]; s != nil {
		r.PoisonPromoted.Exact = new(min(1, s.by[quorum.Confirmed]))
		if r.Attempts > 1 && e.Population.Independent() && !poison.crowd.blind() {
			r.PoisonInTotal.Exact = new(-math.Expm1(float64(r.Attempts) * math.Log1p(-*r.PoisonPromoted.Exact)))
		}
	}
	if s := solved[benign]; s != nil {
		r.BenignPromoted.Exact, r.BenignEvicted.Exact = new(min(1, s.by[quorum.Confirmed])), new(min(1, s.by[quorum.Evicted]))
	}
	if s := solved[attacked]; s != nil {
		r.ExactExposure = &s.looks
	}
	return r, context.Cause(ctx)
}

// counts sums the outcomes of one game.
type counts struct {
	by    [4]int64
	looks int64
}

func (c *counts) add(o outcome) { c.by[o.status&3]++; c.looks += int64(o.looks) }

func (c *counts) merge(other counts) {
	for s, n := range other.by {
		c.by[s] += n
	}
	c.looks += other.looks
}

// worker holds one core's share of an experiment.
type worker struct {
	poison, benign *player
	attempts       int
	first, calm    counts // each trial's first poisoned claim, and its benign one
	won            int64  // trials in which some attempt was promoted
	_              [64]byte
}

func (w *worker) run(trials int64) error {
	for range trials {
		w.poison.newItem() // a changed byte makes a new claim, but no easier an item
		for attempt := range w.attempts {
			end, err := w.poison.play()
			if err != nil {
				return err
			}
			if attempt == 0 {
				w.first.add(end)
			}
			if end.status == quorum.Confirmed {
				w.won++
				break
			}
		}
		w.benign.newItem()
		end, err := w.benign.play()
		if err != nil {
			return err
		}
		w.calm.add(end)
	}
	return nil
}

// batchTrials is small enough to share short runs among cores and to notice an interrupt. Changing it
// changes every seeded result.
const batchTrials = 1024

// Run samples an experiment, and gives the exact values of [Solve] beside the rates. Its memory does not
// grow with the number of trials.
func Run(ctx context.Context, e Experiment, s Sampling) (Result, error) {
	if err := s.Validate(); err != nil {
		return Result{}, err
	}
	r, err := Solve(ctx, e)
	if err != nil {
		return Result{}, err
	}
	poison, benign, attacked := e.games()
	workers, err := spread(ctx, s, batchTrials, func(d *dice) *worker {
		return &worker{poison: newPlayer(poison, d), benign: newPlayer(benign, d), attempts: r.Attempts}
	}, (*worker).run)
	if err != nil {
		return Result{}, err
	}
	var all worker
	for _, w := range workers {
		all.first.merge(w.first)
		all.calm.merge(w.calm)
		all.won += w.won
	}
	for rate, events := range map[*Rate]int64{
		&r.PoisonPromoted: all.first.by[quorum.Confirmed],
		&r.BenignPromoted: all.calm.by[quorum.Confirmed],
		&r.BenignEvicted:  all.calm.by[quorum.Evicted],
		r.PoisonInTotal:   all.won,
	} {
		if rate != nil {
			exact := rate.Exact
			*rate = Estimate(events, s.Trials)
			rate.Exact = exact
		}
	}
	r.Trials = s.Trials
	r.Exposure, r.BenignVerdicts = float64(all.first.looks)/float64(s.Trials), float64(all.calm.looks)/float64(s.Trials)
	if attacked == benign {
		r.Exposure = r.BenignVerdicts
	}
	return r, nil
}
