package quorum

import (
	"cmp"
	"slices"
)

// A Spell is a time for which a claim was confirmed, in the unit of its verdicts.
type Spell struct {
	From  int64
	Until int64 // zero if it still is
}

// LastSpell replays verdicts by their dates, and returns the latest time for which they confirmed
// the claim, if there is one. The steps of a [Decision] can hide it, since a voter's dispute takes
// the place of its accept.
func (p Params) LastSpell(verdicts []Verdict) (last Spell, ok bool) {
	history := slices.SortedFunc(slices.Values(verdicts), func(a, b Verdict) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Voter, b.Voter))
	})
	t, families, standing := p.Tally(), numbering{}, map[string]Kind{}
	confirmed := false
	for i, v := range history {
		switch was := standing[v.Voter]; {
		case v.Kind <= was:
			continue
		case was == 0:
			t.Add(v.Kind, families.of(v.Family))
		default:
			t.Reset()
			for _, s := range Standings(history[:i+1]) {
				t.Add(s.Kind, families.of(s.Family))
			}
		}
		standing[v.Voter] = v.Kind
		switch is := t.State().Status == Confirmed; {
		case is && !confirmed:
			last, ok, confirmed = Spell{From: v.Time}, true, true
		case !is && confirmed:
			last.Until, confirmed = v.Time, false
		}
	}
	return last, ok
}
