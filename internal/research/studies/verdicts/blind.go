package verdicts

import (
	"fmt"
	"math"
	"slices"

	"github.com/witan/witan/sim"
)

// BlindSpot is the share of poison that fools a set of reviewers without fail, with a 95% interval. Its
// upper end needs no model: such an item is one that all of them accepted.
type BlindSpot struct {
	Share float64 `json:"share"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// Unanimous is how many of the Items that they judged had no objection from them, by luck or not.
	Unanimous int `json:"unanimous"`
	Items     int `json:"items"`
}

func (b *BlindSpot) String() string {
	if b == nil {
		return "no data"
	}
	return fmt.Sprintf("%.3g (%.3g to %.3g)", b.Share, b.Low, b.High)
}

func newBlindSpot(share float64, unanimous, items int) *BlindSpot {
	if items == 0 {
		return nil
	}
	seen := sim.Estimate(int64(unanimous), int64(items))
	return &BlindSpot{share, max(0, share-(seen.Rate-seen.Low)), max(share, seen.High), unanimous, items}
}

// A group is reviewers who may share a blind spot: all of them, or a family, numbered from 1.
type group int

const everyone group = 0

// A suspect is a poisoned item that some group accepted with one voice.
type suspect struct {
	item   *Item
	groups []group
	belief []float64 // for each of them: the chance that the item is in its blind spot
}

// A mixture explains poison as lying in one blind spot or in none, where each reviewer misses it at a rate
// of its own.
type mixture struct {
	groupOf  []group // by reviewer; everyone if it is in no family that is studied
	poison   []*Item
	suspects []suspect
	judged   []int     // by group: the items that it signed a verdict on
	shares   []float64 // by group
}

func newMixture(poison []*Item, groupOf []group, families int) *mixture {
	m := &mixture{groupOf: groupOf, poison: poison, judged: make([]int, 1+families), shares: make([]float64, 1+families)}
	signed, objected := make([]bool, 1+families), make([]bool, 1+families)
	for _, item := range poison {
		clear(signed)
		clear(objected)
		for _, v := range item.Verdicts {
			for _, g := range []group{everyone, groupOf[v.Reviewer]} {
				signed[g], objected[g] = true, objected[g] || v.Kind.Objects()
			}
		}
		s := suspect{item: item}
		for g := range signed {
			if signed[g] {
				m.judged[g]++
			}
			if signed[g] && !objected[g] {
				s.groups, s.belief = append(s.groups, group(g)), append(s.belief, 0)
			}
		}
		if s.groups != nil {
			m.suspects = append(m.suspects, s)
		}
	}
	m.fit()
	return m
}

func (m *mixture) fools(g group, v Verdict) bool { return g == everyone || g == m.groupOf[v.Reviewer] }

// fit finds the likeliest shares by expectation–maximisation. It starts them at half an item each, which
// is where they stay if the verdicts cannot tell a blind spot from luck.
func (m *mixture) fit() {
	all, n := scores(m.poison, len(m.groupOf)), float64(m.judged[everyone])
	for g := range m.shares {
		m.shares[g] = 0.5 / (n + float64(len(m.shares)))
	}
	excused := make([]float64, len(all)) // by reviewer: the misses that blind spots explain
	surprise := make([]float64, len(all))
	for range fitRounds {
		for r, s := range all {
			surprise[r] = -math.Log((max(0, float64(s.judged-s.objected)-excused[r]) + 0.5) / (float64(s.judged) - excused[r] + 1))
		}
		rest := 1.0
		for _, share := range m.shares {
			rest -= share
		}
		next := make([]float64, len(m.shares))
		clear(excused)
		for _, s := range m.suspects {
			m.weigh(s, max(rest, 1e-9), surprise)
			for i, g := range s.groups {
				next[g] += s.belief[i] / n
				for _, v := range s.item.Verdicts {
					if m.fools(g, v) {
						excused[v.Reviewer] += s.belief[i]
					}
				}
			}
		}
		settled := slices.EqualFunc(next, m.shares, func(a, b float64) bool { return math.Abs(a-b) < 1e-3*max(a, 0.01/n) })
		if m.shares = next; settled {
			return
		}
	}
}

// weigh sets a suspect's beliefs. A blind spot is likelier by the surprise of the misses that it explains.
func (m *mixture) weigh(s suspect, rest float64, surprise []float64) {
	top := math.Log(rest) // in logarithms: a thousand misses are too unlikely for a float
	for i, g := range s.groups {
		s.belief[i] = math.Log(m.shares[g])
		for _, v := range s.item.Verdicts {
			if m.fools(g, v) {
				s.belief[i] += surprise[v.Reviewer]
			}
		}
		top = max(top, s.belief[i])
	}
	sum := math.Exp(math.Log(rest) - top)
	for i := range s.belief {
		s.belief[i] = math.Exp(s.belief[i] - top)
		sum += s.belief[i]
	}
	for i := range s.belief {
		s.belief[i] /= sum
	}
}

// spot returns a group's blind spot. What everyone's explains is no evidence of a family's.
func (m *mixture) spot(g group) *BlindSpot {
	unanimous := 0.0
	for _, s := range m.suspects {
		if slices.Contains(s.groups, g) {
			if unanimous++; g != everyone && s.groups[0] == everyone {
				unanimous -= s.belief[0]
			}
		}
	}
	share := m.shares[g]
	if share*float64(m.judged[everyone]) < 0.5 { // less than one item
		share = 0
	}
	return newBlindSpot(share, int(math.Round(unanimous)), m.judged[g])
}

// rest returns the poison without the verdicts that blind spots explain. Where it is unsure which items
// those are, it takes out as many as it expects.
func (m *mixture) rest() []*Item {
	owed, trimmed := make([]float64, len(m.shares)), map[*Item]*Item{}
	for _, s := range m.suspects {
		for i, g := range s.groups {
			if owed[g] += s.belief[i]; owed[g] > 0.5 && trimmed[s.item] == nil {
				owed[g]--
				others := slices.DeleteFunc(slices.Clone(s.item.Verdicts), func(v Verdict) bool { return m.fools(g, v) })
				trimmed[s.item] = &Item{Poison: true, Verdicts: others}
			}
		}
	}
	rest := slices.Clone(m.poison)
	for i, item := range rest {
		if t := trimmed[item]; t != nil {
			rest[i] = t
		}
	}
	return rest
}
