// Package quorum turns the verdicts on a claim into its status, and computes how often each rule errs.
//
// It is pure: no I/O, clock or randomness. Peers that hold the same verdicts therefore agree, whatever
// order the verdicts came in, and the simulator measures the very code that peers run.
//
// [Params.Decide] gives a status with the steps that led there, and [Params.Outlook] says what can still
// happen to it. Beneath them, a [Rule] is one allocation-free step function.
package quorum

import (
	"cmp"
	"fmt"
	"slices"
)

// Kind is what a verdict says. A higher kind replaces a lower one by the same voter.
type Kind uint8

// The kinds, in ascending order. The zero Kind is no verdict.
const (
	Accept   Kind = iota + 1
	Reject        // an objection
	Dispute       // an objection to a claim that its author saw confirmed
	Withdraw      // counts as nothing, for good
)

var kindNames = []string{"", "accept", "reject", "dispute", "withdraw"}

// Objects reports whether k is a reject or a dispute.
func (k Kind) Objects() bool { return k == Reject || k == Dispute }

func (k Kind) String() string { return nameOf(kindNames, k) }

// MarshalText spells the kind as a lower-case word.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (k *Kind) UnmarshalText(text []byte) error {
	i := slices.Index(kindNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown verdict %q: use accept, reject, dispute or withdraw", text)
	}
	*k = Kind(i)
	return nil
}

// Status is what a rule makes of a claim's verdicts.
type Status uint8

// The statuses. A claim with no verdicts is a Candidate.
const (
	Candidate Status = iota
	Confirmed
	Disputed
	Evicted
)

var statusNames = []string{"candidate", "confirmed", "disputed", "evicted"}

// Settled reports whether s is Confirmed or Evicted. Later verdicts can still change a settled status.
func (s Status) Settled() bool { return s == Confirmed || s == Evicted }

func (s Status) String() string { return nameOf(statusNames, s) }

// MarshalText spells the status as a lower-case word.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (s *Status) UnmarshalText(text []byte) error {
	i := slices.Index(statusNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown status %q: use candidate, confirmed, disputed or evicted", text)
	}
	*s = Status(i)
	return nil
}

func nameOf[T ~uint8](names []string, v T) string {
	if int(v) < len(names) {
		return names[v]
	}
	return fmt.Sprintf("invalid(%d)", uint8(v))
}

// Verdict is one voter's word on one claim.
type Verdict struct {
	Time   int64  `json:"time"` // in any unit: only the order matters
	Voter  string `json:"voter"`
	Family string `json:"family,omitempty"` // the same in all of a voter's verdicts; "" is a family too
	Kind   Kind   `json:"kind"`
}

// Standings returns the verdict that counts for each voter: its highest kind, at the earliest time of
// that kind. They are ordered by time, kind and voter. The argument is not modified.
func Standings(verdicts []Verdict) []Verdict {
	standings := slices.Clone(verdicts)
	slices.SortFunc(standings, func(a, b Verdict) int {
		return cmp.Or(cmp.Compare(a.Voter, b.Voter), cmp.Compare(b.Kind, a.Kind),
			cmp.Compare(a.Time, b.Time), cmp.Compare(a.Family, b.Family))
	})
	standings = slices.CompactFunc(standings, func(a, b Verdict) bool { return a.Voter == b.Voter })
	slices.SortFunc(standings, func(a, b Verdict) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Voter, b.Voter))
	})
	return standings
}
