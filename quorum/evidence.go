package quorum

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Evidence is the verdicts from which a population was estimated. No model fits all data, so each risk is
// also counted on these items, and the higher of the two figures is given.
type Evidence struct {
	Poison, Benign [][]Look // for each item, in the order in which they were made
	// BlindHigh is the upper end of the 95% interval of [Population.Blind].
	BlindHigh float64
}

// Look is what one voter made of an item.
type Look struct {
	Kind   Kind // zero if it abstained
	Family int  // as in [Tally.Add]
}

// Measured is what the evidence itself says of a rule.
type Measured struct {
	Items     int `json:"items"`     // poisoned ones with a signed verdict
	Confirmed int `json:"confirmed"` // those that the hostile votes and their verdicts ever confirm
	// High is how high the ceiling may be, given that the items are only a sample: the higher of the upper
	// 95% limit of that share, and the ceiling with the shared blind spot at its own upper limit.
	High float64 `json:"high"`
}

// A replay is one way to put an item's looks before a rule.
type replay struct {
	hostile Kind
	votes   int // cast before anyone looks
	hidden  int // objections withheld
}

// reaches reports whether an item ever has a status. Hostile voters take the places of the last to look.
func (m *model) reaches(t *Tally, want Status, item []Look, r replay) bool {
	t.Reset()
	for range r.votes {
		t.Add(r.hostile, -1)
	}
	left := cmp.Or(m.Voters(), math.MaxInt) - r.votes
	for _, l := range item {
		if t.State().Status == want || left <= 0 {
			break
		}
		if l.Kind == 0 {
			continue
		}
		if left--; l.Kind.Objects() && r.hidden > 0 {
			r.hidden--
		} else {
			t.Add(l.Kind, l.Family)
		}
	}
	return t.State().Status == want
}

// count returns how many items have a signed verdict, and how many reach a status in any of the replays.
func (m *model) count(p Params, want Status, items [][]Look, replays ...replay) (reached, of int) {
	t := p.Tally()
	for _, item := range items {
		if !slices.ContainsFunc(item, func(l Look) bool { return l.Kind != 0 }) {
			continue
		}
		if of++; slices.ContainsFunc(replays, func(r replay) bool { return m.reaches(&t, want, item, r) }) {
			reached++
		}
	}
	return reached, of
}

// seenConfirmed counts the evidence's poison that an attacker gets confirmed. It may also keep its votes.
func (m *model) seenConfirmed(p Params, hidden int) (confirmed, of int) {
	if m.Evidence == nil {
		return 0, 0
	}
	replays := []replay{{}, {Accept, p.Hostile, 0}, {Accept, p.Hostile, hidden}}
	return m.count(p, Confirmed, m.Evidence.Poison, slices.Compact(replays)...)
}

func (m *model) seenEvicted(p Params) (evicted, of int) {
	if m.Evidence == nil {
		return 0, 0
	}
	return m.count(p, Evicted, m.Evidence.Benign, replay{}, replay{Reject, p.Hostile, 0})
}

// seenStuck counts the benign items that a whole community's worth of looks did not settle. Abstentions
// cluster on the items that nobody can check, which the model does not know.
func (m *model) seenStuck(p Params) (stuck, of int) {
	if m.Evidence == nil || m.Voters() == 0 {
		return 0, 0
	}
	t := p.Tally()
	for _, item := range m.Evidence.Benign {
		if len(item) < m.Voters() {
			continue
		}
		t.Reset()
		for _, l := range item[:m.Voters()] {
			if l.Kind != 0 && !settled(t.State()) {
				t.Add(l.Kind, l.Family)
			}
		}
		if !settled(t.State()) {
			stuck++
		}
	}
	return stuck, len(m.Evidence.Benign)
}

func ratio(n, of int) float64 { return float64(n) / float64(max(1, of)) }

func (m *model) measured(p Params, ceiling float64) *Measured {
	if m.Evidence == nil {
		return nil
	}
	n, of := m.seenConfirmed(p, 0)
	high := 1.0
	if n < of { // Clopper–Pearson
		high = mathext.InvRegIncBeta(float64(n+1), float64(of-n), 0.975)
	}
	return &Measured{of, n, min(1, max(high, ceiling+max(0, m.Evidence.BlindHigh-m.Blind)))}
}
