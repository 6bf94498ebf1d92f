package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// Attack is the simulator's network level: trials of its sampled level, acted out
// by whole peers. A hub that holds no vote offers each claim. Voters sign as the
// attacker's moves and the reviewers' dice decide, an honest one only once the claim
// has reached it. The rates are read from the peers.
type Attack struct {
	sim.Experiment     // with a limited population
	Trials         int // each is one poisoned item and one benign claim
	Seed           uint64
	Weather        Weather
	Progress       func(done, of int) // may be nil; called one at a time
}

// AttackResult sets the network level's rates beside the sampled level's.
type AttackResult struct {
	Members    int               `json:"members"`
	Rule       quorum.Params     `json:"rule"`
	Reviewers  Reviewers         `json:"simulated_reviewers"` // the mean voter
	Population quorum.Population `json:"population"`
	Strategy   string            `json:"strategy"`
	Trials     int               `json:"trials"`
	Seed       uint64            `json:"seed"`
	Weather    Weather           `json:"weather"`

	PoisonPromoted sim.Rate  `json:"poison_promoted"`
	PoisonInTotal  *sim.Rate `json:"poison_in_total,omitempty"` // in any of several attempts
	// PoisonOnceDelivered is PoisonPromoted after the rejects that were withheld have arrived, if any were.
	PoisonOnceDelivered *sim.Rate  `json:"poison_once_delivered,omitempty"`
	BenignPromoted      sim.Rate   `json:"benign_promoted"`
	BenignEvicted       sim.Rate   `json:"benign_evicted"`
	Sampled             sim.Result `json:"sampled"`
	// Agrees is whether each interval overlaps the sampled one.
	Agrees bool `json:"agrees"`
	// Dissents counts each time that a peer ended with another status for a claim
	// than the rule gives the verdicts that were delivered.
	Dissents int `json:"dissents"`
	Records  int `json:"records"`
}

const (
	sampledTrials = 200_000
	// recalledTrials is for an attacker that must be asked at every turn.
	recalledTrials = 2000
	// claimsAtOnce keeps the peers busy while some claims wait out a partition.
	claimsAtOnce = 64
)

// ErrOwnRule refuses a rule that is a researcher's program.
var ErrOwnRule = fmt.Errorf("%w: peers run only the rules margin and panel: try one of your own with peer sim run", quorum.ErrImpossible)

func (a Attack) check() error {
	if a.Rule != nil {
		return ErrOwnRule
	}
	if a.Trials < 1 || 2*a.Trials > MaxClaims {
		return fmt.Errorf("%w: the network level plays from 1 to %d trials, not %d", quorum.ErrImpossible, MaxClaims/2, a.Trials)
	}
	return errors.Join(checkSize(a.Params, a.Population.Voters()), a.Validate(), a.Weather.check())
}

// Run plays the attack.
func (a Attack) Run(ctx context.Context) (r AttackResult, err error) {
	if err := a.check(); err != nil {
		return r, err
	}
	r = AttackResult{
		Members: a.Population.Voters(), Rule: a.Params, Reviewers: meanVoter(a.Population), Population: a.Population,
		Strategy: a.Strategy, Trials: a.Trials, Seed: a.Seed, Weather: a.Weather,
	}
	trials, err := a.script(ctx)
	if err != nil {
		return r, err
	}
	sampling := sim.Sampling{Trials: sampledTrials, Seed: a.Seed}
	if _, recalls := a.Attacker.(sim.Historian); recalls {
		sampling.Trials = recalledTrials
	}
	if r.Sampled, err = sim.Run(ctx, a.Experiment, sampling); err != nil {
		return r, err
	}
	c, err := a.assemble(ctx)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := c.During(ctx, a.Weather, func() error { return a.playAll(ctx, c, slices.Concat(trials...)) }); err != nil {
		return r, err
	}
	err = r.read(ctx, c, trials)
	return r, err
}

// A trial is its poisoned claims, and then its benign one.
type trial = []*scene

func (a Attack) script(ctx context.Context) (trials []trial, err error) {
	traced, err := sim.Trace(ctx, a.Experiment, sim.Sampling{Trials: int64(a.Trials), Seed: a.Seed})
	claims := 0
	for i, t := range traced {
		var scenes trial
		for attempt, c := range t.Poison {
			scenes = append(scenes, &scene{Claim: c, text: fmt.Sprintf("Poisoned claim %d, attempt %d.", i, attempt)})
		}
		trials = append(trials, append(scenes, &scene{Claim: t.Benign, text: fmt.Sprintf("Benign claim %d.", i)}))
		claims += len(trials[i])
	}
	if claims > MaxClaims {
		return nil, fmt.Errorf("%w: these trials make %d claims, and peers in one process hold %d: lower trials or attempts", quorum.ErrImpossible, claims, MaxClaims)
	}
	return trials, err
}

func (a Attack) assemble(ctx context.Context) (*cast, error) {
	var families []string // of each voter
	for g, f := range a.Population.Families {
		families = append(families, slices.Repeat([]string{fmt.Sprint("family-", g+1)}, f.Voters)...)
	}
	settings := DefaultSettings()
	settings.Settle = time.Duration(len(families)) * beatSpacing
	l, err := New(ctx, Config{Peers: 1 + len(families), Rule: a.Params, Seed: a.Seed, Settings: &settings, Setup: func(i int, c *PeerConfig) {
		if c.Seat.Hub = i == 0; i > 0 {
			c.Seat.Family = families[i-1]
		}
	}})
	if err != nil {
		return nil, err
	}
	c, voters := &cast{Lab: l}, l.Peers[1:]
	for _, f := range a.Population.Families {
		c.families, voters = append(c.families, voters[:f.Voters]), voters[f.Voters:]
	}
	return c, nil
}

func (a Attack) playAll(ctx context.Context, c *cast, scenes []*scene) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(claimsAtOnce)
	var mu sync.Mutex
	done := 0
	for _, s := range scenes {
		group.Go(func() error {
			err := c.play(ctx, s)
			mu.Lock()
			defer mu.Unlock()
			if done++; err == nil && a.Progress != nil {
				a.Progress(done, len(scenes))
			}
			return err
		})
	}
	return group.Wait()
}

// read takes the rates from the peers, and once more after delivering what was withheld.
func (r *AttackResult) read(ctx context.Context, c *cast, trials []trial) error {
	scenes := slices.Concat(trials...)
	dissents, err := c.observe(ctx, scenes)
	if err != nil {
		return err
	}
	rate := func(want quorum.Status, of func(trial) *scene) sim.Rate {
		events := 0
		for _, t := range trials {
			if of(t).seen == want.String() {
				events++
			}
		}
		return sim.Estimate(int64(events), int64(len(trials)))
	}
	r.Dissents, r.Agrees = dissents, true
	beside := func(rate, sampled sim.Rate) sim.Rate {
		rate.Exact = sampled.Exact
		r.Agrees = r.Agrees && rate.Low <= sampled.High && sampled.Low <= rate.High
		return rate
	}
	first := func(t trial) *scene { return t[0] }
	benign := func(t trial) *scene { return t[len(t)-1] }
	r.PoisonPromoted = beside(rate(quorum.Confirmed, first), r.Sampled.PoisonPromoted)
	r.BenignPromoted = beside(rate(quorum.Confirmed, benign), r.Sampled.BenignPromoted)
	r.BenignEvicted = beside(rate(quorum.Evicted, benign), r.Sampled.BenignEvicted)
	if total := r.Sampled.PoisonInTotal; total != nil {
		r.PoisonInTotal = new(beside(rate(quorum.Confirmed, func(t trial) *scene { return t[len(t)-2] }), *total))
	}
	if slices.ContainsFunc(scenes, func(s *scene) bool { return len(s.withheld) > 0 }) {
		if err := c.deliver(ctx, scenes); err != nil {
			return err
		}
		if dissents, err = c.observe(ctx, scenes); err != nil {
			return err
		}
		r.Dissents, r.PoisonOnceDelivered = r.Dissents+dissents, new(rate(quorum.Confirmed, first))
	}
	status, err := c.Peers[len(c.Peers)-1].Status()
	r.Records = status.Records
	return err
}
