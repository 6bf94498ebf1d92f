package quorum

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
)

// Rates are the exact risks and effort of a rule in a population. Print Assumes beside any ceiling.
type Rates struct {
	// PoisonCeiling bounds the chance that one poisoned claim is ever confirmed.
	PoisonCeiling float64 `json:"poison_ceiling"`
	// StrictCeiling is the same for strict peers, when the attacker also controls delivery.
	StrictCeiling float64 `json:"strict_ceiling"`
	// FooledFamily is the ceiling when the worst choice of one family accepts all poison.
	FooledFamily float64 `json:"fooled_family_ceiling"`
	// PanelFloor is the part of the panel rule's ceiling that no quorum lowers.
	PanelFloor float64 `json:"panel_floor,omitempty"`
	// WrongfulEviction is the chance that a benign claim is ever evicted when the hostile voters object to
	// it. Under the panel rule it is per review.
	WrongfulEviction float64 `json:"wrongful_eviction"`

	// With no attack, voters look at a benign claim in turn until it settles or all have spoken.
	BenignVerdicts float64 `json:"benign_verdicts"` // the mean number, abstentions included
	BenignStuck    float64 `json:"benign_stuck"`    // all spoke and it did not settle
	BenignEvicted  float64 `json:"benign_evicted"`

	Measured *Measured `json:"measured,omitempty"` // if the population has evidence
	Assumes  []string  `json:"assumes"`
}

// Rates computes p's risks and effort. Under attack it takes the worst case: the attacker chooses which
// voters are its own and in what order the others look. Errors wrap [ErrImpossible] or [ErrTooLarge].
func (p Params) Rates(pop Population) (Rates, error) {
	if err := cmp.Or(p.Validate(), pop.Validate()); err != nil {
		return Rates{}, err
	}
	if pop.Seats != nil && *pop.Seats > p.Hostile {
		return Rates{}, impossible("seats is %d, but hostile is only %d: lower seats or raise hostile", *pop.Seats, p.Hostile)
	}
	return newModel(pop).rates(p)
}

// model answers questions about one population.
type model struct {
	Population
	*memo
}

// memo is shared by a model and its variants.
type memo struct {
	spread    map[string][]stratum   // by mean rates
	quantiles map[[3]float64]float64 // rateAt is slow
	work      int
	stride    float64 // how much coarser than usual the strata are
}

func newModel(pop Population) *model {
	return &model{pop, &memo{spread: map[string][]stratum{}, quantiles: map[[3]float64]float64{}, stride: 1}}
}

func (m *model) rates(p Params) (Rates, error) {
	m.work = 0
	r := Rates{
		PoisonCeiling:    m.ceiling(p, 0),
		StrictCeiling:    m.ceiling(p, p.Hostile),
		FooledFamily:     m.fooled(p),
		WrongfulEviction: m.eviction(p),
	}
	if p.Rule == Panel {
		r.PanelFloor = m.overPoisons(func(m *model) float64 { return m.review(p, Accept, 0) })
	}
	r.BenignVerdicts, r.BenignStuck, r.BenignEvicted = m.benign(p)
	if m.work > maxWork {
		return Rates{}, ErrTooLarge
	}
	r.Measured = m.measured(p, r.PoisonCeiling)
	r.Assumes = m.assumptions(p, r.Measured)
	return r, nil
}

// over yields each difficulty among the hardest part of all items: its share of them, and the lineup with
// its rates there.
func (m *model) over(l lineup, part float64) iter.Seq2[float64, lineup] {
	key := fmt.Sprint(l.rates, part)
	if m.spread[key] == nil {
		m.spread[key] = m.strata(l.rates, part)
	}
	return func(yield func(float64, lineup) bool) {
		for _, s := range m.spread[key] {
			if l.rates = s.rates; m.work > maxWork || !yield(s.share, l) {
				return
			}
		}
	}
}

// mean averages an attacker's chance, which rises with every error rate, over all difficulties of item.
//
// Where an item has n difficulties it gives a bound. Every family is taken to find the item as hard as the
// one that finds it hardest, and however the difficulties depend on each other, that is no worse than a draw
// from the hardest nth of all items.
func (m *model) mean(l lineup, chance func(lineup) float64) (sum float64) {
	mixed := m.ownDifficulties() // then the order of the families depends on the item
	for share, l := range m.over(l, 1/float64(m.separateDifficulties(l))) {
		if mixed {
			l = m.reorder(l)
		}
		c := chance(l)
		if sum += share * c; c < precision*sum {
			break // easier items add still less
		}
	}
	return min(1, sum)
}

// overPoisons averages a chance over the blind spots that poison can be in.
func (m *model) overPoisons(chance func(*model) float64) (sum float64) {
	for pop, share := range m.Poisons() {
		sum += share * chance(&model{pop, m.memo})
	}
	return min(1, sum)
}

// ceiling bounds the promotion of poison when the attacker can also hide some honest rejects.
func (m *model) ceiling(p Params, hidden int) float64 {
	return max(m.overPoisons(func(m *model) float64 { return m.promotion(p, hidden) }), ratio(m.seenConfirmed(p, hidden)))
}

// promotion is the ceiling for a population with no blind spot.
func (m *model) promotion(p Params, hidden int) float64 {
	if p.Rule == Panel {
		// Some hidden rejects move the review's start, and the others make room within it.
		sum := m.unopposed(p, hidden)
		for within := range hidden + 1 {
			sum += m.review(p, Accept, within)
		}
		return min(1, sum)
	}
	lead := p.Hostile + p.Weight*hidden
	least := m.climb(p.Weight, p.Quorum-lead, m.worstFirst(misses, p.Hostile, -1))
	for g := 0; p.Outside > 0 && g < len(m.Families); g++ {
		least = min(least, m.climb(p.Weight, p.Outside-lead, m.worstFirst(misses, p.Hostile, g)))
	}
	return least
}

func (m *model) fooled(p Params) (worst float64) {
	tried := map[Family]bool{}
	for g, f := range m.Families {
		if f.Name = ""; tried[f] {
			continue
		}
		tried[f] = true
		blind := model{m.Population, m.memo}
		blind.Families, blind.Evidence = slices.Clone(m.Families), nil
		blind.Families[g].Catch = 0
		worst = max(worst, blind.ceiling(p, 0))
	}
	return max(worst, ratio(m.seenConfirmed(p, 0)))
}

// precision is the share of a bound below which a walk's paths are dropped.
const precision = 1e-11

// climb returns the chance that honest voters ever raise a poisoned claim's score by gap.
func (m *model) climb(weight, gap int, l lineup) float64 {
	if gap <= 0 {
		return 1
	} else if len(l.order) == 0 {
		return 0
	}
	c := newChain(Params{Rule: Margin, Quorum: gap, Weight: weight, Evict: 1}, State{}, &m.work)
	return m.mean(l, func(l lineup) float64 {
		θ := theta(l.rates[l.order[0]], weight)
		powers := []float64{1}
		hope := func(s State) float64 {
			for len(powers) <= gap-int(s.Score) {
				powers = append(powers, powers[len(powers)-1]*θ)
			}
			return powers[gap-int(s.Score)]
		}
		if l.endless {
			return hope(State{})
		}
		ends := func(s State) bool { return s.Status == Confirmed }
		return c.run(walk{lineup: l, wrong: Accept, ends: ends, hope: hope, tolerance: precision * hope(State{})}).by[Confirmed]
	})
}

func (m *model) eviction(p Params) float64 { return max(m.smear(p), ratio(m.seenEvicted(p))) }

// smear is the chance that the hostile voters' objections get a benign claim evicted.
func (m *model) smear(p Params) float64 {
	if p.Rule == Panel {
		return m.review(p, Reject, 0)
	}
	p.Outside = 0
	start := after(p, State{}, Reject, p.Hostile)
	c := newChain(p, start, &m.work)
	return m.mean(m.worstFirst(falseRejects, p.Hostile, -1), func(l lineup) float64 {
		r := ruin{p: slices.Max(l.rates), weight: p.Weight}
		hope := func(s State) float64 { return r.at(p.Evict + int(s.Score)) }
		if l.endless {
			return hope(start)
		}
		ends := func(s State) bool { return s.Status == Evicted }
		return c.run(walk{lineup: l, wrong: Reject, ends: ends, hope: hope, tolerance: precision * hope(start)}).by[Evicted]
	})
}

func after(p Params, s State, k Kind, times int) State {
	rule := p.Machine()
	for range times {
		s = rule.Step(s, k)
	}
	return s
}

func settled(s State) bool { return s.Status.Settled() }

// unopposed is the panel rule's ordinary route: N-f accepts before more than hidden rejects. That is a
// panel of its own, with a seat for each of them.
func (m *model) unopposed(p Params, hidden int) float64 {
	need := p.Quorum - p.Hostile
	p.Panel, p.Bar = need+hidden, need
	c := newChain(p, after(p, State{}, Reject, 1), &m.work)
	return m.mean(m.worstFirst(misses, p.Hostile, -1), func(l lineup) float64 {
		return c.run(walk{lineup: l, wrong: Accept, ends: settled}).by[Confirmed]
	})
}

// review returns the chance that one review ends as the hostile seats want, with spare more seats.
func (m *model) review(p Params, hostile Kind, spare int) float64 {
	errs, wrongly := misses, Confirmed
	if hostile == Reject {
		errs, wrongly = falseRejects, Evicted
	}
	seats, absent := m.seats(p), p.Hostile
	if seats == p.Hostile {
		absent++ // no hostile voter is left to open the review, so an honest one did
	}
	p.Panel += spare
	c := newChain(p, after(p, after(p, State{}, Reject, 1), hostile, min(seats, p.Panel)), &m.work)
	return m.mean(m.worstFirst(errs, absent, -1), func(l lineup) float64 {
		return c.run(walk{lineup: l, wrong: hostile, ends: settled}).by[wrongly]
	})
}

func (m *model) seats(p Params) int {
	if m.Seats == nil {
		return p.Hostile
	}
	return *m.Seats
}

func (m *model) benign(p Params) (verdicts, stuck, evicted float64) {
	var tracked []int
	tolerance := precision
	if p.Outside > 0 {
		tracked, _ = m.tracked(p)
	}
	if p.Outside > 0 || !m.Independent() {
		tolerance = 1e-9 // there are far more states, each with less of the chance
	}
	l, abstain := m.inTurn(falseRejects), m.abstentions()
	if l.endless && p.Outside > 0 {
		// A claim can lack outside support for ever, so the walk needs an end.
		signs := 1 - slices.Max(append(abstain, 0))
		l.order, l.endless = slices.Repeat(l.order, int(min(maxVoters, float64(1+10*p.Quorum)/signs))), false
	}
	c := newChain(p, State{}, &m.work)
	for share, l := range m.over(l, 1) {
		end := c.run(walk{lineup: l, wrong: Reject, families: tracked, abstain: abstain, ends: settled, tolerance: tolerance / share})
		verdicts += share * end.looks
		stuck += share * end.left
		evicted += share * end.by[Evicted]
	}
	return verdicts, min(1, max(stuck, ratio(m.seenStuck(p)))), min(1, evicted)
}

// tracked numbers the largest families for a Tally and gives the others -1. It is complete if none of
// the others is large enough for a claim to rest on it.
func (m *model) tracked(p Params) (numbers []int, complete bool) {
	bySize := make([]int, len(m.Families))
	for g := range bySize {
		bySize[g] = g
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return m.Families[b].Voters - m.Families[a].Voters })
	numbers, complete = make([]int, len(bySize)), true
	for rank, g := range bySize {
		numbers[g] = -1
		if size := cmp.Or(m.Families[g].Voters, math.MaxInt); size <= p.Quorum-p.Outside {
			continue
		} else if rank < trackedFamilies {
			numbers[g] = rank
		} else {
			complete = false
		}
	}
	return numbers, complete
}
