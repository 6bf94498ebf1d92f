package quorum

import "slices"

// Tally is a running count of one claim: a [Rule], with outside support on top if the parameters ask
// for it. Feed it standings in order. A copy shares memory with the original; use [Tally.Clone].
type Tally struct {
	rule    Rule
	state   State
	outside margin  // the rule with K in place of N; zero without outside support
	whole   State   // outside's count of every standing: the count without a family that has not spoken
	without []State // by family: outside's count of all other families' standings
}

// Tally returns an empty count under p, which must be valid.
func (p Params) Tally() Tally {
	return Tally{rule: p.Machine(), outside: margin{int32(p.Outside), int32(p.Weight), int32(p.Evict)}}
}

// NewTally returns an empty count under a rule of your own.
func NewTally(rule Rule) Tally { return Tally{rule: rule} }

// Add counts the next standing. The caller numbers families from 0, without large gaps. A negative
// family is outside every family.
func (t *Tally) Add(k Kind, family int) {
	t.state = t.rule.Step(t.state, k)
	if t.outside.quorum == 0 {
		return
	}
	for len(t.without) <= family {
		t.without = append(t.without, t.whole)
	}
	t.whole = t.outside.Step(t.whole, k)
	for g, s := range t.without {
		if g != family {
			t.without[g] = t.outside.Step(s, k)
		}
	}
}

// State returns the count so far. A claim that lacks outside support is not Confirmed.
func (t *Tally) State() State {
	s := t.state
	if s.Status == Confirmed && slices.ContainsFunc(t.without, func(o State) bool { return o.Status != Confirmed }) {
		s.Status = Candidate
		if s.Contested {
			s.Status = Disputed
		}
	}
	return s
}

// Reset empties the count and keeps its memory.
func (t *Tally) Reset() { t.state, t.whole, t.without = State{}, State{}, t.without[:0] }

// Clone returns an independent copy.
func (t *Tally) Clone() Tally {
	c := *t
	c.without = slices.Clone(t.without)
	return c
}

// lacks returns how many more accepts must come from outside a family.
func (t *Tally) lacks(family int) int {
	if t.outside.quorum == 0 {
		return 0
	}
	s := t.whole
	if family < len(t.without) {
		s = t.without[family]
	}
	return int(max(0, t.outside.quorum-s.Score))
}

// numbering gives each family's name the number that a Tally knows it by.
type numbering map[string]int

func (n numbering) of(family string) int {
	i, ok := n[family]
	if !ok {
		i = len(n)
		n[family] = i
	}
	return i
}
