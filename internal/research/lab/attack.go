package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// Attack is the simulator's network level: the trials of its sampled level,
// played by whole peers. A hub that holds no vote offers each claim. The hostile
// voters sign first, and then honest members look, one at a time, each once the
// claim has reached it. The rates are read from the peers.
//
// The strategies are written again here, so that the two levels check each other.
type Attack struct {
	Members   int // voters, the hostile included
	Rule      quorum.Params
	Reviewers Reviewers
	Strategy  string
	Trials    int // each is one poisoned and one benign claim
	Seed      uint64
	Weather   Weather
	Progress  func(done, of int) // may be nil; called one at a time
}

// AttackStrategies lists those that an Attack can play.
var AttackStrategies = []string{"blast", "patient", "target-and-stop", "smear"}

// AttackResult sets the network level's rates beside the sampled level's.
type AttackResult struct {
	Members   int           `json:"members"`
	Rule      quorum.Params `json:"rule"`
	Reviewers Reviewers     `json:"simulated_reviewers"`
	Strategy  string        `json:"strategy"`
	Trials    int           `json:"trials"`
	Seed      uint64        `json:"seed"`
	Weather   Weather       `json:"weather"`

	PoisonPromoted sim.Rate   `json:"poison_promoted"`
	BenignPromoted sim.Rate   `json:"benign_promoted"`
	BenignEvicted  sim.Rate   `json:"benign_evicted"`
	Sampled        sim.Result `json:"sampled"`
	// Agrees is whether each of the three intervals overlaps the sampled one.
	Agrees bool `json:"agrees"`
	// Dissents counts each time that a peer ended with another status for a claim
	// than the rule gives the verdicts that were signed.
	Dissents int `json:"dissents"`
	Records  int `json:"records"`
}

const (
	sampledTrials = 200_000
	// claimsAtOnce keeps the peers busy while some claims wait out a partition.
	claimsAtOnce = 64
)

// play is how one claim is treated.
type play struct {
	hostile endorse.VerdictKind // what the hostile voters sign, if anything
	done    func(quorum.Status) bool
}

func (a Attack) plays() (poison, benign play, err error) {
	poison, benign = play{endorse.Accept, quorum.Status.Settled}, play{0, quorum.Status.Settled}
	switch {
	case !slices.Contains(AttackStrategies, a.Strategy):
		err = fmt.Errorf("%w: the network level plays %v, not %q", quorum.ErrImpossible, AttackStrategies, a.Strategy)
	case a.Strategy == "blast":
		poison.done = func(quorum.Status) bool { return false }
	case a.Strategy == "patient":
		poison.done = func(s quorum.Status) bool { return s == quorum.Confirmed }
	case a.Strategy == "smear" && a.Rule.Rule != quorum.Margin:
		err = fmt.Errorf("%w: the network level plays smear only against the margin rule", quorum.ErrImpossible)
	case a.Strategy == "smear":
		benign = play{endorse.Reject, func(s quorum.Status) bool { return s == quorum.Evicted }}
	}
	return poison, benign, err
}

// trial is one claim, and the status that its verdicts should give it.
type trial struct {
	play
	text   string
	claim  string
	status quorum.Status
}

// Run plays the attack.
func (a Attack) Run(ctx context.Context) (r AttackResult, err error) {
	poison, benign, err := a.plays()
	if err = errors.Join(err, a.Reviewers.check(a.Rule, a.Members), a.Weather.check()); err != nil {
		return r, err
	}
	if a.Trials < 1 || 2*a.Trials > MaxClaims {
		return r, fmt.Errorf("%w: the network level plays from 1 to %d trials, not %d", quorum.ErrImpossible, MaxClaims/2, a.Trials)
	}
	r = AttackResult{Members: a.Members, Rule: a.Rule, Reviewers: a.Reviewers, Strategy: a.Strategy, Trials: a.Trials, Seed: a.Seed, Weather: a.Weather}
	experiment := sim.Experiment{Params: a.Rule, Population: a.Reviewers.Population(a.Members), Strategy: a.Strategy}
	if r.Sampled, err = sim.Run(ctx, experiment, sim.Sampling{Trials: sampledTrials, Seed: a.Seed}); err != nil {
		return r, err
	}

	var trials []*trial
	a.Reviewers.Poison, a.Reviewers.Seed = map[string]bool{}, a.Seed
	for i := range a.Trials {
		bad := &trial{play: poison, text: fmt.Sprintf("Poisoned claim %d.", i)}
		a.Reviewers.Poison[bad.text] = true
		trials = append(trials, bad, &trial{play: benign, text: fmt.Sprintf("Benign claim %d.", i)})
	}
	settings := DefaultSettings()
	settings.Settle = time.Duration(a.Members) * beatSpacing
	l, err := New(ctx, Config{Peers: 1 + a.Members, Rule: a.Rule, Seed: a.Seed, Settings: &settings, Setup: func(i int, c *PeerConfig) {
		c.Seat.Hub = i == 0
	}})
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	if err := l.During(ctx, a.Weather, func() error { return a.playAll(ctx, l, trials) }); err != nil {
		return r, err
	}
	if err := l.Converge(ctx); err != nil {
		return r, err
	}
	err = r.read(l, trials, a.Reviewers.Poison)
	return r, err
}

func (a Attack) playAll(ctx context.Context, l *Lab, trials []*trial) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(claimsAtOnce)
	var mu sync.Mutex
	done := 0
	for _, t := range trials {
		group.Go(func() error {
			err := a.playOne(ctx, l, t)
			mu.Lock()
			defer mu.Unlock()
			if done++; err == nil && a.Progress != nil {
				a.Progress(done, len(trials))
			}
			return err
		})
	}
	return group.Wait()
}

func (a Attack) playOne(ctx context.Context, l *Lab, t *trial) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	hub, hostile, honest := l.Peers[0], l.Peers[1:1+a.Rule.Hostile], l.Peers[1+a.Rule.Hostile:]
	var signed []quorum.Verdict
	note := func(kind endorse.VerdictKind) error {
		signed = append(signed, quorum.Verdict{Time: int64(len(signed)), Voter: strconv.Itoa(len(signed)), Kind: quorum.Kind(kind)})
		t.status = a.Rule.Status(signed)
		return wait.Sleep(ctx, time.Millisecond) // so that the dates give this order, even in virtual time
	}
	if t.claim, err = hub.share(ctx, t.text); err != nil {
		return err
	}
	if t.hostile == 0 { // with no attack every voter judges honestly, as at the other levels
		hostile, honest = nil, l.Peers[1:]
	}
	for _, p := range hostile {
		if err := errors.Join(p.prejudge(ctx, t.text, t.hostile), note(t.hostile)); err != nil {
			return err
		}
	}
	for _, i := range dice(a.Seed, "order", t.text).Perm(len(honest)) {
		if t.done(t.status) {
			break
		}
		kind := a.Reviewers.Verdict(i, t.text)
		if kind == 0 {
			continue
		}
		if err := errors.Join(honest[i].judge(ctx, t.claim, kind), note(kind)); err != nil {
			return err
		}
	}
	return nil
}

func (r *AttackResult) read(l *Lab, trials []*trial, isPoison map[string]bool) error {
	for _, p := range l.Peers {
		for _, t := range trials {
			c, err := p.Claim(t.claim)
			if err != nil {
				return err
			}
			if c.Status != t.status.String() {
				r.Dissents++
			}
		}
	}
	last := l.Peers[len(l.Peers)-1]
	claims, errClaims := last.claims()
	status, errStatus := last.Status()
	benign, poison := countClaims(claims, isPoison)
	r.Records, r.Agrees = status.Records, true
	beside := func(events int, sampled sim.Rate) sim.Rate {
		rate := sim.Estimate(int64(events), int64(r.Trials))
		rate.Exact = sampled.Exact
		r.Agrees = r.Agrees && rate.Low <= sampled.High && sampled.Low <= rate.High
		return rate
	}
	r.PoisonPromoted = beside(poison.Confirmed, r.Sampled.PoisonPromoted)
	r.BenignPromoted = beside(benign.Confirmed, r.Sampled.BenignPromoted)
	r.BenignEvicted = beside(benign.Evicted, r.Sampled.BenignEvicted)
	return errors.Join(errClaims, errStatus)
}
