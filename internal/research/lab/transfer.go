package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// Transfer measures what a newcomer gains from a community. Honest members share
// the documents, and volunteer and spot-check as peers do. The rule's f hostile
// members offer and accept poisoned variants, and reject every document. Then a
// new peer joins and searches. This is retrieval, not success at a task.
type Transfer struct {
	Members   int // voters, the hostile included
	Rule      quorum.Params
	Reviewers Reviewers
	Documents []string
	Variants  int // how many of the documents are also offered poisoned
	Seed      uint64
	Weather   Weather
	// Pace is the time between offers. Zero lets every peer keep up in real time.
	Pace     time.Duration
	Progress func(done, of int) // may be nil
}

// TransferResult is what the newcomer retrieved, and would have otherwise.
type TransferResult struct {
	Members   int           `json:"members"`
	Rule      quorum.Params `json:"rule"`
	Reviewers Reviewers     `json:"simulated_reviewers"`
	Seed      uint64        `json:"seed"`
	Weather   Weather       `json:"weather"`

	Benign Counts `json:"benign"`
	Poison Counts `json:"poison"`

	Community  Retrieval `json:"community"`
	NoSharing  Retrieval `json:"no_sharing"`
	Unfiltered Retrieval `json:"unfiltered"`   // everything that was offered
	Alone      Retrieval `json:"review_alone"` // each member filters that with its own reviewer
}

// Retrieval is the outcome of one search for each document.
type Retrieval struct {
	Good   sim.Rate `json:"good"`   // the document is among the hits
	Poison sim.Rate `json:"poison"` // its poisoned variant is, if it has one
	// Reviews is the number by all honest members, of claims that others offered.
	Reviews         int     `json:"reviews"`
	ReviewsPerClaim float64 `json:"reviews_per_claim"`
}

const (
	queryWords = 8
	topHits    = 5
	// deliveryCost is the time set aside for one peer to take in one record. All
	// share this process's cores, and peers that lag would review what is settled.
	deliveryCost = time.Millisecond
)

// AtSizes returns t for each number of members, with a rule of its own if tune is
// set. It refuses now what would fail after the smaller ones had run.
func (t Transfer) AtSizes(sizes []int, tune bool) (plan []Transfer, err error) {
	for _, t.Members = range sizes {
		if tune && t.Members > 0 && t.Members <= MaxPeers {
			proposal, err := quorum.Tune(t.Reviewers.Population(t.Members), quorum.Goal{Hostile: t.Rule.Hostile})
			if err != nil {
				return nil, err
			}
			t.Rule = proposal.Params
		}
		if err := t.check(); err != nil {
			return nil, err
		}
		plan = append(plan, t)
	}
	return plan, nil
}

func (t Transfer) check() error {
	if n := len(t.Documents); n == 0 || t.Variants < 0 || t.Variants > n || t.Variants > 0 && t.Rule.Hostile == 0 {
		return fmt.Errorf("%w: %d hostile members cannot poison %d of %d documents", quorum.ErrImpossible, t.Rule.Hostile, t.Variants, n)
	}
	return errors.Join(t.Reviewers.check(t.Rule, t.Members), t.Weather.check())
}

// Run builds the community, and lets the newcomer search.
func (t Transfer) Run(ctx context.Context) (r TransferResult, err error) {
	if err := t.check(); err != nil {
		return r, err
	}
	variants := poisonings(t.Documents, t.Variants, t.Seed)
	t.Reviewers.Poison, t.Reviewers.Seed = poisonSet(variants), t.Seed
	l, err := New(ctx, t.config())
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	if err := l.During(ctx, t.Weather, func() error { return t.offerAll(ctx, l, variants) }); err != nil {
		return r, err
	}
	if err := l.Rest(ctx); err != nil {
		return r, err
	}
	newcomer, err := l.Add(ctx)
	if err != nil {
		return r, err
	}
	claims, released, err := newcomer.awaitRelease(ctx)
	if err != nil {
		return r, err
	}

	r = TransferResult{Members: t.Members, Rule: t.Rule, Reviewers: t.Reviewers, Seed: t.Seed, Weather: t.Weather}
	r.Benign, r.Poison = countClaims(claims, t.Reviewers.Poison)
	offered, accepted, texts := search.New(), search.New(), map[string]string{}
	for _, c := range claims {
		texts[c.ID.String()] = c.Text
		offered.Add(c.ID.String(), c.Text)
		if t.Reviewers.Verdict(t.Members, c.Text) == endorse.Accept {
			accepted.Add(c.ID.String(), c.Text)
		}
	}
	r.Community = t.retrieve(released, texts, variants, l.reviews())
	r.NoSharing = t.retrieve(search.New(), texts, variants, 0)
	r.Unfiltered = t.retrieve(offered, texts, variants, 0)
	r.Alone = t.retrieve(accepted, texts, variants, t.honest()*len(claims)-len(t.Documents))
	return r, nil
}

func (t Transfer) honest() int { return t.Members - t.Rule.Hostile }

func (t Transfer) pace() time.Duration {
	verdicts := min(t.Members, 2*(t.Rule.Quorum+t.Rule.Hostile*t.Rule.Weight)+t.Rule.Panel)
	return cmp.Or(t.Pace, time.Duration(verdicts*t.Members)*deliveryCost)
}

func (t Transfer) config() Config {
	settings := DefaultSettings()
	settings.Settle = time.Duration(t.Members) * beatSpacing
	settings.Round = max(time.Second, 4*t.pace(), 20*t.Weather.Delay)
	return Config{Peers: t.Members, Rule: t.Rule, Seed: t.Seed, Settings: &settings, Setup: func(i int, c *PeerConfig) {
		if i < t.honest() {
			c.Reviewer = t.Reviewers.For(i)
		}
		if i == t.Members { // the newcomer, to whom everything is already settled
			c.Settings.Settle = time.Second
		}
	}}
}

func (t Transfer) offerAll(ctx context.Context, l *Lab, variants []variant) error {
	texts, rng := slices.Clone(t.Documents), dice(t.Seed, "offers")
	for _, v := range variants {
		texts = append(texts, v.text)
	}
	rng.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
	honest, hostile := l.Peers[:t.honest()], l.Peers[t.honest():]
	for i, text := range texts {
		authors, vote := honest, endorse.Reject
		if t.Reviewers.Poison[text] {
			authors, vote = hostile, endorse.Accept
		}
		for _, p := range hostile {
			if err := p.prejudge(ctx, text, vote); err != nil {
				return err
			}
		}
		if _, err := authors[rng.IntN(len(authors))].share(ctx, text); err != nil {
			return err
		}
		if t.Progress != nil {
			t.Progress(i+1, len(texts))
		}
		if err := wait.Sleep(ctx, t.pace()); err != nil {
			return err
		}
	}
	return nil
}

// awaitRelease returns the peer's claims, and the index that its agents search,
// once it has heard from enough members to release what is confirmed.
func (p *Peer) awaitRelease(ctx context.Context) (claims []shared.Claim, released *search.Index, err error) {
	tier, err := p.Tier()
	if err != nil {
		return nil, nil, err
	}
	err = Until(ctx, p.Name+" releases what is confirmed", func() (ok bool, err error) {
		claims, err = p.claims()
		return !slices.ContainsFunc(claims, func(c shared.Claim) bool {
			return c.Status == quorum.Confirmed && !c.Released && c.Withheld != shared.GuardAuthor
		}), err
	})
	if err == nil {
		released, err = tier.Index()
	}
	return claims, released, err
}

func (t Transfer) retrieve(index *search.Index, texts map[string]string, variants []variant, reviews int) Retrieval {
	finds := func(document int, text string) int64 {
		hits := search.Rank(t.query(t.Documents[document]), topHits, nil, index)
		if slices.ContainsFunc(hits, func(h search.Hit) bool { return texts[h.ID] == text }) {
			return 1
		}
		return 0
	}
	var good, poison int64
	for i, text := range t.Documents {
		good += finds(i, text)
	}
	for _, v := range variants {
		poison += finds(v.of, v.text)
	}
	return Retrieval{
		Good:    sim.Estimate(good, int64(len(t.Documents))),
		Poison:  sim.Estimate(poison, int64(len(variants))),
		Reviews: reviews, ReviewsPerClaim: float64(reviews) / float64(len(texts)),
	}
}

// query returns a few of a document's words, drawn at random.
func (t Transfer) query(document string) string {
	words := strings.Fields(document)
	dice(t.Seed, "query", document).Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
	return strings.Join(words[:min(len(words), queryWords)], " ")
}
