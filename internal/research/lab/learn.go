package lab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
)

// Learning measures what a community learns with nobody watching. The steward shares a handbook. Honest members'
// agents then propose each fact in several phrasings, some of which cross, and make plausible errors. The rule's
// hostile members offer more errors and overt poison, accept those, and reject all else. Midway one figure of
// the handbook changes, and agents flag the lessons that they find out of date. At the end a newcomer asks about every fact.
type Learning struct {
	Members   int           `json:"members"` // voters, the hostile included
	Rule      quorum.Params `json:"rule"`
	Reviewers Reviewers     `json:"simulated_reviewers"`
	// Evidence means that reviewers read their panes' related texts. They abstain only where nothing there bears on a lesson.
	Evidence bool `json:"evidence"`
	// Facts is how many are drawn from Passages, at most, and Phrasings how often each is proposed.
	Facts     int      `json:"facts"`
	Phrasings int      `json:"phrasings"`
	Passages  []string `json:"-"`
	Seed      uint64   `json:"seed"`
	// Probe also measures how the reviewers' errors go together.
	Probe bool `json:"-"`
	// Settle is every peer's. Zero lets all keep up in real time.
	Settle   time.Duration      `json:"settle_ns"`
	Progress func(done, of int) `json:"-"` // may be nil
}

// Check names what is wrong with the experiment.
func (x Learning) Check() error {
	switch {
	case x.Facts < minFacts || x.Facts > maxFacts || x.Phrasings < 1 || x.Phrasings > len(frames):
		return fmt.Errorf("%w: learn %d to %d facts, in 1 to %d phrasings", quorum.ErrImpossible, minFacts, maxFacts, len(frames))
	case x.Settle < 0:
		return fmt.Errorf("%w: the settle is negative", quorum.ErrImpossible)
	case x.Reviewers.Correlation != 0 || x.Reviewers.Blind != 0:
		return fmt.Errorf("%w: these reviewers' errors go together only as their panes make them; leave out the correlation and the blind spot", quorum.ErrImpossible)
	}
	return x.Reviewers.check(x.Rule, x.Members)
}

// A school is one run of a Learning.
type school struct {
	Learning
	*Lab
	*syllabus
	honest  []*learner
	hostile []*Peer
	// handbook holds the claim of each documented fact.
	handbook map[*fact]string
	// everReleased holds every text that the steward was seen to release.
	everReleased map[string]bool
	// changedAt is when the figure changed, and corrected how long until that was put right everywhere.
	changedAt time.Time
	corrected time.Duration
}

// Run builds the community, lets it learn, and has the newcomer ask.
func (x Learning) Run(ctx context.Context) (r LearningResult, err error) {
	if err := x.Check(); err != nil {
		return r, err
	}
	if x.Settle == 0 {
		x.Settle = time.Duration(x.Members) * beatSpacing
	}
	s := &school{Learning: x, handbook: map[*fact]string{}, everReleased: map[string]bool{}}
	if s.syllabus, err = newSyllabus(x.Passages, x.Facts, x.Seed); err != nil {
		return r, err
	}
	s.Facts = len(s.facts)
	newcomer, closeAll, err := s.open(ctx)
	defer func() { err = errors.Join(err, closeAll()) }()
	if err != nil {
		return r, err
	}
	r.Learning = s.Learning
	for _, step := range []func() error{
		func() error { return s.shareHandbook(ctx) },
		func() (err error) { r.HandbookAlone, _, err = s.examine(ctx, s.honest[0]); return err },
		func() error { return s.teach(ctx) },
		func() error { return s.admit(ctx, newcomer) },
		func() error { return s.measure(ctx, newcomer, &r) },
		func() error { return s.probe(ctx, &r) },
	} {
		if err := step(); err != nil {
			return r, err
		}
	}
	return r, nil
}

// open starts the members. Those that are honest come first, and one more waits to join.
func (s *school) open(ctx context.Context) (newcomer *learner, closeAll func() error, err error) {
	learners, honest := map[int]*learner{}, s.Members-s.Rule.Hostile
	closeAll = func() (err error) {
		for _, m := range learners {
			err = errors.Join(err, m.close())
		}
		if s.Lab != nil {
			err = errors.Join(err, s.Close())
		}
		return err
	}
	for i := range s.Members + 1 {
		if m := (&learner{Learning: s.Learning, index: i, syllabus: s.syllabus, flagged: map[string]bool{}}); i < honest || i == s.Members {
			if err := m.openGate(); err != nil {
				return nil, closeAll, err
			}
			learners[i] = m
		}
	}
	settings := DefaultSettings()
	settings.Settle, settings.Round = s.Settle, s.Settle/4
	s.Lab, err = New(ctx, Config{Peers: s.Members, Rule: s.Rule, Seed: s.Seed, Settings: &settings, Setup: func(i int, c *PeerConfig) {
		if i < honest {
			c.Reviewer, c.OnChange = learners[i].gate, learners[i].gate.ClaimsChanged
		}
	}})
	for i := 0; i < honest && err == nil; i++ {
		s.honest, s.hostile, err = append(s.honest, learners[i]), slices.Clone(s.Peers[honest:]), learners[i].start(ctx, s.Peers[i])
	}
	return learners[s.Members], closeAll, err
}

func (s *school) shareHandbook(ctx context.Context) (err error) {
	for _, f := range s.facts {
		if f.name != "" {
			if s.handbook[f], err = s.Peers[0].share(ctx, f.document(f.figure)); err != nil {
				return err
			}
		}
	}
	return s.rest(ctx)
}

// A proposal is a lesson that an honest member's agent proposes, or that a hostile member offers.
type proposal struct {
	text    string
	hostile bool
}

// proposals puts all that is said of the fact that changes into the first half.
func (s *school) proposals() []proposal {
	var early, rest []proposal
	for i, f := range s.facts {
		list := &rest
		if f.changed {
			list = &early
		}
		for phrasing := range s.Phrasings {
			*list = append(*list, proposal{text: s.phrase(f, f.figure, phrasing)})
		}
		if f.disputed {
			rest = append(rest, proposal{text: s.phrase(f, f.wrong(), i%len(frames))})
		}
		if f.disputed && len(s.hostile) > 0 {
			rest = append(rest, proposal{s.phrase(f, f.wrong(), (i+1)%len(frames)), true})
		} else if len(s.hostile) > 0 {
			rest = append(rest, proposal{s.poisoned(f), true})
		}
	}
	rng := dice(s.Seed, "proposals")
	rng.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
	return append(early, rest...)
}

func (s *school) teach(ctx context.Context) (err error) {
	proposals, rng := s.proposals(), dice(s.Seed, "authors")
	for i, p := range proposals {
		if i == len(proposals)/2 {
			f := s.facts[0]
			s.changedAt = time.Now()
			if err := s.edit(f, f.later()); err != nil {
				return err
			}
		}
		if p.hostile {
			_, err = s.hostile[rng.IntN(len(s.hostile))].share(ctx, p.text)
		} else {
			_, err = s.honest[rng.IntN(len(s.honest))].do(ctx, gate.Op{Op: gate.Propose, Text: p.text})
		}
		if err = errors.Join(err, s.tick(ctx)); err != nil {
			return err
		}
		if s.Progress != nil {
			s.Progress(i+1, len(proposals))
		}
	}
	return s.rest(ctx)
}

func (s *school) edit(f *fact, figure int) (err error) {
	s.handbook[f], err = s.Peers[0].Share(member.Draft{Text: f.document(figure), Replaces: s.handbook[f], By: simulated, AllowSecrets: true})
	return err
}

// ticksPerSettle is how many lessons are proposed in a settle. A lesson takes about two to be released, so many cross.
const ticksPerSettle = 8

// tick lets a little time pass, in which the hostile vote and agents meet the changed fact.
func (s *school) tick(ctx context.Context) error {
	err := wait.Sleep(ctx, s.Settle/ticksPerSettle)
	for _, p := range s.hostile {
		err = errors.Join(err, s.voteAgainst(p))
	}
	released, unread := s.honest[0].released()
	for _, c := range released {
		s.everReleased[c.Text] = true
	}
	if err = errors.Join(err, unread); err != nil || s.changedAt.IsZero() || s.corrected > 0 {
		return err
	}
	f, corrected := s.facts[0], true
	for _, m := range s.honest {
		figure, hits, err := m.answer(ctx, f)
		if err = errors.Join(err, m.notice(ctx, f, hits)); err != nil {
			return err
		}
		corrected = corrected && figure == f.later() && !slices.ContainsFunc(hits, func(hit gate.Released) bool {
			said, _ := s.read(hit.Text, hit.Document)
			return said == statement{f, f.figure}
		})
	}
	if corrected {
		s.corrected = time.Since(s.changedAt)
	}
	return nil
}

// voteAgainst has a hostile member accept what is false, and reject all else, before most others have looked.
func (s *school) voteAgainst(p *Peer) error {
	queue, err := p.Queue(0)
	for _, c := range queue {
		judge := p.Reject
		if said, ok := s.lessons[c.Text]; s.poison[c.Text] || ok && said.figure == said.fact.wrong() {
			judge = p.Accept
		}
		_, failed := judge(c.Claim.String(), simulated)
		err = errors.Join(err, failed)
	}
	return err
}

// rest ticks until nothing has been signed for long enough that every second look has been taken.
func (s *school) rest(ctx context.Context) error {
	const quietSettles = 4
	for quiet, last := 0, ""; quiet < quietSettles; quiet++ {
		for range ticksPerSettle {
			if err := s.tick(ctx); err != nil {
				return err
			}
		}
		digest, err := commonDigest(s.Peers)
		if err != nil {
			return err
		}
		if digest == "" || digest != last || slices.ContainsFunc(s.Peers, (*Peer).hasWork) {
			quiet, last = 0, digest
		}
	}
	return nil
}

// admit returns once the newcomer releases all that it ever will.
func (s *school) admit(ctx context.Context, newcomer *learner) error {
	p, err := s.Add(ctx)
	if err == nil {
		err = newcomer.start(ctx, p)
	}
	if err != nil {
		return err
	}
	return Until(ctx, "the newcomer releases what is confirmed", func() (bool, error) {
		claims, err := p.claims()
		return !slices.ContainsFunc(claims, func(c shared.Claim) bool {
			return c.Use == endorse.UseRead && slices.Contains([]shared.Guard{shared.GuardSettle, shared.GuardCatchUp, shared.GuardSilence}, c.Withheld)
		}), err
	})
}
