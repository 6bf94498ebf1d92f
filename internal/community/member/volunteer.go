package member

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// volunteer decides which claim the Reviewer looks at, and when. One goroutine
// owns it. It plans nothing until there is a Reviewer, or an agent searches.
type volunteer struct {
	*Member
	lots   lots
	plans  map[endorse.ID]*plan // nil until first needed
	texts  *search.Index        // of the unsettled read claims among them: never ranked with trusted text
	spent  budget
	served map[endorse.Key]int // when a claim by each author last had its turn
	turn   int
	// spentOn is the part of spent that went to each author, since this peer started.
	spentOn map[endorse.Key]budget
	// These are crossing.go's. The maps are nil until they are loaded, and unsaved lists where they differ from the store.
	crossings   map[endorse.ID]crossing
	secondLooks map[endorse.ID]secondLook
	unsaved     []endorse.ID
}

// plan is a claim that this peer may come to judge.
type plan struct {
	status   quorum.Status // Confirmed for a spot check
	authors  []endorse.Key
	due      time.Time
	searched bool
	attempts int
}

func newVolunteer(m *Member) *volunteer {
	return &volunteer{
		Member: m, lots: m.key.Seed(), texts: search.New(),
		served: map[endorse.Key]int{}, spentOn: map[endorse.Key]budget{},
	}
}

// step takes in the news, and reviews at most one claim. It returns the time until it has more to do.
func (v *volunteer) step(ctx context.Context) (time.Duration, error) {
	tier, queries, changed := v.voting(), v.inbox.takeQueries(), v.inbox.takeChanges()
	if tier == nil {
		v.plans = nil // they would miss these changes
		return idleRecheck, nil
	}
	ready := v.hasReviewer()
	if err := v.update(tier, changed, queries, ready); err != nil {
		return 0, err
	}
	s, now := v.settings.Load(), v.now()
	id, idle := v.nextCrossing(now)
	if !id.IsZero() {
		return 0, v.cross(tier, id)
	}
	if !ready || s.Budget <= 0 {
		return idle, nil
	}
	if wait := v.spent.wait(now, s.Budget); wait > 0 {
		return min(wait, idle), nil
	}
	id, wait := v.next(s, now)
	if !id.IsZero() {
		return 0, v.review(ctx, tier, id)
	}
	if id := v.nextSecondLook(now); !id.IsZero() && s.SpotChecks {
		return 0, v.lookAgain(ctx, tier, id)
	}
	return min(wait, idle), nil
}

func (v *volunteer) hasReviewer() bool { return v.reviewer != nil && v.reviewer.ReviewsOffers() }

func (v *volunteer) update(tier *shared.Tier, changed map[endorse.ID]struct{}, queries []string, ready bool) error {
	if v.crossings == nil {
		if err := v.loadCrossings(tier); err != nil {
			v.crossings = nil
			return err
		}
	}
	for id := range changed {
		if err := v.watchForCrossing(tier, id); err != nil {
			return err
		}
	}
	if err := v.saveCrossings(); err != nil {
		return err
	}
	if v.plans == nil && !ready && len(queries) == 0 {
		return nil
	}
	if v.plans == nil {
		if err := v.load(tier); err != nil {
			v.plans = nil
			return err
		}
	}
	for id := range changed {
		if err := v.consider(tier, id); err != nil {
			return err
		}
	}
	var searched []endorse.ID
	for _, query := range queries {
		for _, hit := range search.Rank(query, claimsPerSearch, nil, v.texts) {
			id, _ := endorse.ParseID(hit.ID) // consider wrote it
			if p := v.plans[id]; !p.searched {
				p.searched, p.due, searched = true, v.now(), append(searched, id)
			}
		}
	}
	return v.mark(searchedSet, searched...)
}

func (v *volunteer) load(tier *shared.Tier) error {
	v.plans, v.spent, v.texts = map[endorse.ID]*plan{}, nil, search.New()
	for c, err := range queueOf(tier) {
		if err == nil {
			err = v.consider(tier, c.ID)
		}
		if err != nil {
			return err
		}
	}
	if err := v.loadSpotChecks(tier); err != nil {
		return err
	}
	return v.space.View(func(tx *kv.Tx) error {
		for _, at := range spendingTable.Under(tx) {
			v.spent = append(v.spent, at)
		}
		return nil
	})
}

// loadSpotChecks plans again those that were drawn and not made.
func (v *volunteer) loadSpotChecks(tier *shared.Tier) error {
	drawn, err := v.marked(tier, drawnSet, func(c shared.Claim) bool { return c.Status == quorum.Confirmed && c.Own == 0 })
	for _, c := range drawn {
		err = cmp.Or(err, v.consider(tier, c.ID))
	}
	return err
}

// consider brings the plan for one claim up to date.
func (v *volunteer) consider(tier *shared.Tier, id endorse.ID) error {
	x, err := tier.Explain(id)
	if err != nil && !errors.Is(err, shared.ErrUnknownClaim) {
		return err
	}
	if !x.HasText || x.Own != 0 || x.Status == quorum.Evicted || x.Expired || !x.ReplacedBy.IsZero() {
		v.forget(id)
		return nil
	}
	if p := v.plans[id]; p != nil && p.status == x.Status {
		return nil
	}
	v.forget(id)
	p := &plan{status: x.Status, due: v.now()}
	if x.Status == quorum.Confirmed {
		if !v.drawsSpotCheck(x) {
			return nil
		}
		p.authors = []endorse.Key{{}} // spot checks take turns like one more author
		if v.plans[id] = p; !v.hasReviewer() || !v.settings.Load().SpotChecks {
			return nil
		}
		return v.mark(drawnSet, id) // it may wait an hour for the budget, and must outlast a restart
	}
	for _, offer := range x.Offers {
		p.authors = append(p.authors, offer.Author)
	}
	err = v.space.View(func(tx *kv.Tx) error {
		p.searched = searchedSet.Has(tx, claimKey(id))
		return nil
	})
	if !p.searched {
		p.due = p.due.Add(volunteerDelay(v.lots.draw(x.Status.String(), id), v.round(), x.Left, x.Needs))
	}
	if v.plans[id] = p; x.Use == endorse.UseRead {
		v.texts.Add(id.String(), x.Text)
	}
	return err
}

func (v *volunteer) drawsSpotCheck(x shared.Explanation) bool {
	return v.sinceJoining(x) && spotChecks(v.lots.draw("spot check", x.ID), len(v.roster().Voters())-len(x.Decision.Steps))
}

// sinceJoining is false of what was settled before this peer joined. That is left alone, or checks would grow with every newcomer.
func (v *volunteer) sinceJoining(x shared.Explanation) bool {
	me, _ := v.roster().Member(v.self)
	return slices.ContainsFunc(x.Verdicts, func(verdict shared.Verdict) bool { return verdict.Time >= me.Since })
}

func (v *volunteer) forget(id endorse.ID) {
	delete(v.plans, id)
	v.texts.Remove(id.String())
}

func (v *volunteer) round() time.Duration {
	s := v.settings.Load()
	return cmp.Or(s.Round, s.Settle)
}

// next returns the claim whose turn it is, or else how long to wait. Authors
// take turns, so that a flood of offers cannot starve another member's.
func (v *volunteer) next(s *Settings, now time.Time) (chosen endorse.ID, wait time.Duration) {
	var best *plan
	wait = idleRecheck
	for id, p := range v.plans {
		switch spot := p.status == quorum.Confirmed; {
		case spot && !s.SpotChecks:
			v.forget(id)
		case !spot && !p.searched && !s.Volunteer, v.hadShare(p, s.Budget, now):
		case p.due.After(now):
			wait = min(wait, p.due.Sub(now))
		case best == nil || v.order(p, best) < 0:
			chosen, best = id, p
		}
	}
	return chosen, wait
}

// hadShare keeps the last part of the budget for authors who have had less than
// that. Otherwise a burst of offers would make everybody else's wait for an hour.
func (v *volunteer) hadShare(p *plan, perHour int, now time.Time) bool {
	reserve := perHour / reservedPart
	if reserve == 0 || len(v.spent) < perHour-reserve {
		return false
	}
	spent := v.spentOn[v.sponsor(p)]
	return spent.wait(now, reserve) > 0
}

func (v *volunteer) order(a, b *plan) int {
	unsearched := func(p *plan) int {
		if p.searched {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(v.served[v.sponsor(a)], v.served[v.sponsor(b)]), unsearched(a)-unsearched(b), a.due.Compare(b.due))
}

// sponsor is the author that has waited longest, so that a flooder cannot hold a claim back by offering it too.
func (v *volunteer) sponsor(p *plan) (sponsor endorse.Key) {
	for i, author := range p.authors {
		if i == 0 || v.served[author] < v.served[sponsor] {
			sponsor = author
		}
	}
	return sponsor
}
