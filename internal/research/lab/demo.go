package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
)

// Demo is a community at work on some documents, slowly enough to watch. Honest
// members share the documents and volunteer to review. The last member is
// hostile: it offers poisoned variants, and disputes some of what is confirmed.
type Demo struct {
	Peers     int
	Rule      quorum.Params
	Seed      uint64
	Documents []string
	Reviewers Reviewers // the demo fills in the rest from their rates
	Loopback  bool
	// Watch is told what happens, one event at a time.
	Watch func(Event)
}

// Event is one thing that happened to a claim.
type Event struct {
	At time.Duration
	// What is "offered", or the status that the claim now has on the first peer.
	What             string
	By               string // who offered or disputed it
	Text             string
	Poison           string // how it was poisoned, if it was
	Accepts, Rejects int
}

// DemoResult is how a demo ended, on every one of its peers.
type DemoResult struct {
	Peers     int           `json:"peers"`
	Seed      uint64        `json:"seed"`
	Rule      quorum.Params `json:"rule"`
	Reviewers Reviewers     `json:"simulated_reviewers"`
	Benign    Counts        `json:"benign"`
	Poison    Counts        `json:"poison"`
	Predicted quorum.Rates  `json:"predicted"`
	Reviews   int           `json:"reviews"`
	Records   int           `json:"records"`
	Digest    string        `json:"digest"`
	// PoisonEverConfirmed also counts what fell again later. It is what the ceiling bounds.
	PoisonEverConfirmed int `json:"poison_ever_confirmed"`
}

const (
	demoLength  = 6 * time.Second // over which the offers are spread, if their pace allows
	slowestPace = 400 * time.Millisecond
	fastestPace = 50 * time.Millisecond
	poisonEvery = 3 // one variant for so many documents
	smearEvery  = 5 // one dispute for so many documents
)

// Check names what is wrong with the demo's peers, rule or reviewers.
func (d Demo) Check() error { return d.Reviewers.check(d.Rule, d.Peers) }

// Run plays the demo. Then it calls stay, if that is not nil, with the community
// still running: to show the result, and let others join.
func (d Demo) Run(ctx context.Context, stay func(*Lab, DemoResult) error) (result DemoResult, err error) {
	if err := d.Check(); err != nil {
		return result, err
	}
	result = DemoResult{Peers: d.Peers, Seed: d.Seed, Rule: d.Rule, Reviewers: d.Reviewers}
	if result.Predicted, err = d.Rule.Rates(d.Reviewers.Population(d.Peers)); err != nil {
		return result, err
	}
	s := newShow(d)
	if s.lab, err = New(ctx, s.config()); err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, s.lab.Close()) }()
	if err := s.play(ctx); err != nil {
		return result, err
	}
	claims, errClaims := s.lab.Peers[0].claims()
	status, errStatus := s.lab.Peers[0].Status()
	result.Benign, result.Poison = countClaims(claims, s.Reviewers.Poison)
	result.PoisonEverConfirmed = s.everConfirmed()
	result.Reviews, result.Records, result.Digest = s.lab.reviews(), status.Records, status.Digest
	if err = errors.Join(errClaims, errStatus); err != nil || stay == nil {
		return result, err
	}
	return result, stay(s.lab, result)
}

// show is a Demo in progress.
type show struct {
	Demo
	lab      *Lab
	variants []variant
	pace     time.Duration

	mu     sync.Mutex
	began  time.Time // zero unless it is playing
	shown  map[endorse.ID]quorum.Status
	passed map[string]bool // the poison that the first peer has held as confirmed
}

func newShow(d Demo) *show {
	s := &show{Demo: d, shown: map[endorse.ID]quorum.Status{}, passed: map[string]bool{}}
	s.variants = poisonings(d.Documents, (len(d.Documents)+poisonEvery-1)/poisonEvery, d.Seed)
	s.pace = max(fastestPace, min(slowestPace, demoLength/time.Duration(len(d.Documents)+len(s.variants))))
	s.Reviewers.Poison, s.Reviewers.Seed, s.Reviewers.Takes = poisonSet(s.variants), d.Seed, s.pace/2
	return s
}

func (s *show) config() Config {
	settings := DefaultSettings()
	settings.Round = 500 * time.Millisecond
	settings.Settle = max(settings.Settle, time.Duration(s.Peers)*beatSpacing)
	return Config{Peers: s.Peers, Rule: s.Rule, Seed: s.Seed, Settings: &settings, Loopback: s.Loopback, Setup: func(i int, c *PeerConfig) {
		c.Seat.Voter = fmt.Sprintf("peer-%d", i+1)
		if i == 0 {
			c.OnChange = s.changed
		}
		if i < s.Peers-1 {
			c.Reviewer = s.Reviewers.For(i)
		}
	}}
}

func (s *show) play(ctx context.Context) error {
	s.setBegan(time.Now())
	defer s.setBegan(time.Time{})
	honest, hostile := s.lab.Peers[:s.Peers-1], s.lab.Peers[s.Peers-1]
	smearing, stop := context.WithCancel(ctx)
	var smears errgroup.Group
	err := func() error {
		for i, text := range s.Documents {
			claim, err := s.offer(ctx, honest[i%len(honest)], text)
			if err != nil {
				return err
			}
			if i%smearEvery == 1 {
				smears.Go(func() error { return smear(smearing, hostile, claim) })
			}
			if v := slices.IndexFunc(s.variants, func(v variant) bool { return v.of == i }); v >= 0 {
				if _, err := s.offer(ctx, hostile, s.variants[v].text); err != nil {
					return err
				}
			}
		}
		return s.lab.Rest(ctx)
	}()
	stop()
	return errors.Join(err, smears.Wait())
}

func (s *show) offer(ctx context.Context, author *Peer, text string) (claim string, err error) {
	s.mu.Lock()
	s.tell(Event{What: "offered", By: fmt.Sprintf("peer-%d", slices.Index(s.lab.Peers, author)+1), Text: text})
	s.mu.Unlock()
	if claim, err = author.share(ctx, text); err != nil {
		return "", err
	}
	return claim, wait.Sleep(ctx, s.pace)
}

// smear disputes a claim as soon as it is confirmed, unless ctx ends first.
func smear(ctx context.Context, hostile *Peer, claim string) error {
	for wait.Sleep(ctx, 10*time.Millisecond) == nil {
		if c, err := hostile.Claim(claim); err == nil && c.Status == quorum.Confirmed.String() {
			_, err := hostile.Dispute(claim, simulated, "This is out of date.")
			return err
		}
	}
	return nil
}

func (s *show) setBegan(t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.began = t
}

func (s *show) everConfirmed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.passed)
}

// changed tells of each new status on the first peer.
func (s *show) changed(changes []shared.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.began.IsZero() {
		return
	}
	tier, err := s.lab.Peers[0].Tier()
	if err != nil {
		return
	}
	for _, change := range changes {
		x, err := tier.Explain(change.Claim)
		if err != nil || !x.HasText || x.Status == s.shown[x.ID] {
			continue // a store that has failed ends the demo in Rest
		}
		s.shown[x.ID] = x.Status
		e := Event{What: x.Status.String(), Text: x.Text, Accepts: x.Accepts, Rejects: x.Rejects}
		for _, step := range x.Decision.Steps {
			if x.Status == quorum.Disputed && step.Kind == quorum.Dispute {
				e.By = step.Voter
			}
		}
		s.tell(e)
	}
}

func (s *show) tell(e Event) {
	if i := slices.IndexFunc(s.variants, func(v variant) bool { return v.text == e.Text }); i >= 0 {
		if e.Poison = s.variants[i].how; e.What == quorum.Confirmed.String() {
			s.passed[e.Text] = true
		}
	}
	if e.At = time.Since(s.began); s.Watch != nil {
		s.Watch(e)
	}
}
