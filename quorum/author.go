package quorum

import "slices"

// A rule's ceiling is for one offer. An [Allowance] bounds how many an author gets to make. It
// changes no status: each peer applies it to what it releases.

// An Outcome is what a claim adds to the record of those who offered it.
type Outcome uint8

// The outcomes. A later verdict can change any of them.
const (
	Neutral Outcome = iota
	Succeeded
	Failed
)

// A Course is all that decides a claim's Outcome.
type Course struct {
	Status        Status
	OnceConfirmed bool
	Opposed       bool // by a voter who did not offer it
}

// Outcome fails an offer from its first objection until it is confirmed. If only evictions
// counted, an author could drop each attempt that starts badly, and try for ever. A dispute
// of what was once confirmed fails nothing, or one voter could ruin any record.
func (c Course) Outcome() Outcome {
	switch {
	case c.Status == Confirmed:
		return Succeeded
	case c.Status == Evicted, c.Opposed && !c.OnceConfirmed:
		return Failed
	}
	return Neutral
}

// Course returns that of a claim with these verdicts, which the named voters have offered.
func (p Params) Course(verdicts []Verdict, authors []string) Course {
	c := Course{Status: p.Status(verdicts)}
	c.Opposed = slices.ContainsFunc(Standings(verdicts), func(v Verdict) bool { return v.Kind.Objects() && !slices.Contains(authors, v.Voter) })
	_, c.OnceConfirmed = p.LastSpell(verdicts)
	return c
}

// A Record counts one author's offers by their outcomes.
type Record struct {
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
}

// Add counts n more offers with an outcome, or takes some off if n is negative.
func (r *Record) Add(o Outcome, n int) {
	switch o {
	case Succeeded:
		r.Succeeded += n
	case Failed:
		r.Failed += n
	case Neutral:
	}
}

// An Allowance says how many failed offers bar an author: Base, and one more for each offer that
// succeeded, but never more than Most. A good record is cheap to earn, so only Most bounds an attacker.
type Allowance struct {
	Base int `json:"base"`
	Most int `json:"most"`
}

// Allowance returns the one that peers apply under p, unless their owners set Most.
func (p Params) Allowance() Allowance {
	// Two honest accepts stop too little poison for any Most to give a useful bound,
	// and among so few voters a tenth to a third of an honest author's offers stay stuck.
	if p.Quorum-p.Hostile <= 2 {
		return Allowance{Base: 30, Most: 1000}
	}
	return Allowance{Base: 30, Most: 150}
}

// Validate explains why a is no allowance, in an error that wraps [ErrImpossible].
func (a Allowance) Validate() error {
	if a.Base < 1 || a.Most < 1 {
		return impossible("an allowance of base %d and most %d would bar everybody: both must be at least 1", a.Base, a.Most)
	}
	return nil
}

// Limit returns the number of failed offers that bars an author with this record.
func (a Allowance) Limit(r Record) int { return min(a.Most, a.Base+r.Succeeded) }

// Bars reports whether an author with this record has failed too often.
func (a Allowance) Bars(r Record) bool { return r.Failed >= a.Limit(r) }

// Bound bounds the chance that a peer ever releases poison that one author has offered, however
// many offers it makes, given the ceiling for one and the least chance that an honest look rejects it.
//
// Until some poison is confirmed, each one whose first honest look rejected it stays failed. So
// the author is barred for good after Most/catch attempts on average, and each adds at most the ceiling.
func (a Allowance) Bound(ceiling, catch float64) float64 {
	if catch <= 0 {
		return 1
	}
	return min(1, float64(a.Most)*ceiling/catch)
}
