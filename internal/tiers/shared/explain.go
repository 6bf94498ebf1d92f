package shared

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// Explanation is a claim with the records and steps that gave it its status.
type Explanation struct {
	Claim
	Rule     quorum.Params
	Decision quorum.Decision
	// The claim's records in the set, oldest first.
	Offers   []Signature
	Verdicts []Verdict
	// Votes are the verdicts that count, as the rule takes them.
	Votes []quorum.Verdict
	// LastSpell is when this peer last saw it become confirmed and then cease to be, or zero.
	LastSpell [2]endorse.Time
}

// Signature says who signed a record, and what date they gave it.
type Signature struct {
	Record endorse.ID
	Author endorse.Key
	Time   endorse.Time
}

// Verdict is one signed verdict. Its strings are the author's untrusted word.
type Verdict struct {
	Signature
	endorse.Verdict
	Voter string
}

// Explain returns the reasons for a claim's status, from the rule's own steps.
func (t *Tier) Explain(id endorse.ID) (Explanation, error) {
	return query(t, func(v *view) (Explanation, error) {
		row, err := v.find(id)
		if err != nil {
			return Explanation{}, err
		}
		x := Explanation{Claim: v.describe(id, &row), Rule: v.electorate.rule, LastSpell: row.LastSpell}
		entries := slices.DeleteFunc(v.entries(id), func(e *entry) bool { return !e.inSet })
		slices.SortFunc(entries, func(a, b *entry) int {
			return cmp.Or(cmp.Compare(a.time, b.time), a.record.ID().Compare(b.record.ID()))
		})
		x.Votes = votes(entries)
		x.Decision = x.Rule.Decide(x.Votes)
		for _, e := range entries {
			signature := Signature{Record: e.record.ID(), Author: e.author, Time: e.time}
			if e.isOffer() {
				x.Offers = append(x.Offers, signature)
				continue
			}
			verdict := Verdict{Signature: signature, Verdict: e.record.Body().(endorse.Verdict)}
			if e.votes() {
				verdict.Voter = e.seat.voter
			}
			x.Verdicts = append(x.Verdicts, verdict)
		}
		return x, nil
	})
}

// Why this peer should not sign a verdict.
var (
	ErrAlreadySigned = errors.New("this peer's voter has already given that verdict")
	ErrBelowStanding = errors.New("a verdict cannot be lowered")
)

// NextVerdictTime returns the date for a verdict that this peer is about to
// sign: now, or just after the latest that it holds on the claim. The claim need
// not be known. Errors wrap [ErrAlreadySigned] or [ErrBelowStanding].
func (t *Tier) NextVerdictTime(claim endorse.ID, kind endorse.VerdictKind) (endorse.Time, error) {
	return query(t, func(v *view) (endorse.Time, error) {
		switch own := v.row(claim).Own; {
		case quorum.Kind(kind) == own:
			return 0, fmt.Errorf("%w: %s on %s", ErrAlreadySigned, kind, claim)
		case quorum.Kind(kind) < own:
			return 0, fmt.Errorf("%w: this peer's standing on %s is %s; for a fresh look, share the text with --replaces", ErrBelowStanding, claim, own)
		}
		at := v.now
		for _, e := range v.entries(claim) {
			if e.inSet && !e.isOffer() {
				at = max(at, e.time+1)
			}
		}
		return at, nil
	})
}
