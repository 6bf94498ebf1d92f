package member

import (
	"errors"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// No record can be unsent, so a member takes a claim back with more records.
//
// A dispute suspends the claim at once, but others can outvote it. A retraction
// hides it for good, but only once others confirm it. A member that revokes what
// it offered therefore signs both, and watches the claim until the retraction
// stands. Each step signs nothing the second time, so a crash between them is harmless.

// revokedReason is the same for an erasure, which is nobody else's business.
// Members on the first release learn from nothing else that the offerer objects.
const revokedReason = "I offered this, and take it back: it should never have been trusted."

// revoked takes back a claim that was never to be trusted. A member that only
// accepted it turns that into a reject: it has no more say than any other voter.
func (m *Member) revoked(claim string, by Judge) error {
	c, offered, err := m.findOwn(claim)
	switch {
	case err != nil || !offered && c.Own != quorum.Accept:
		return err
	case !offered:
		_, err = m.Reject(claim, by)
		return err
	}
	// A hub cannot dispute, nor can a voter that has withdrawn, but both can retract.
	if _, err := m.Dispute(claim, by, revokedReason); err != nil && !errors.Is(err, ErrNoVote) && !errors.Is(err, shared.ErrBelowStanding) {
		return err
	}
	if err := m.mark(revokedSet, c.ID); err != nil {
		return err
	}
	return m.retract(c, by)
}

// superseded takes back a claim that is out of date. It was sound, so nothing is signed against it.
func (m *Member) superseded(claim string, by Judge) error {
	c, offered, err := m.findOwn(claim)
	if err != nil || !offered {
		return err
	}
	return m.retract(c, by)
}

// findOwn returns a claim, and whether this peer offered it.
func (m *Member) findOwn(claim string) (c shared.Claim, offered bool, err error) {
	tier, err := m.Tier()
	if err == nil {
		c, err = find(tier, claim)
	}
	if err == nil {
		offered, err = tier.OfferedHere(c.ID)
	}
	return c, offered, err
}

// retract spares the members a review if the claim is gone already.
func (m *Member) retract(c shared.Claim, by Judge) (err error) {
	if !gone(c) {
		_, err = m.Share(Draft{Replaces: c.ID.String(), By: by})
	}
	return err
}

func retractionOf(tier *shared.Tier, c shared.Claim) endorse.ID {
	return endorse.Claim{Community: tier.Community(), Content: endorse.ContentIDOf(nil), Use: c.Use, Replaces: c.ID}.ID()
}

func gone(c shared.Claim) bool { return c.Replaced() || c.Expired || c.Status == quorum.Evicted }

// renew makes d replace whatever this peer signed to take the same text back.
// Offered plainly, d would be that very claim, which it can never accept again.
func (m *Member) renew(d Draft) (Draft, error) {
	tier, err := m.Tier()
	if err != nil {
		return d, err
	}
	for {
		terms, err := m.terms(tier, d)
		if err != nil {
			return d, err
		}
		c, err := tier.Claim(terms.ID())
		if errors.Is(err, shared.ErrUnknownClaim) {
			return d, nil
		} else if err != nil {
			return d, err
		}
		c.Use = terms.Use // a claim that has only verdicts does not say
		retraction := retractionOf(tier, c)
		switch retracted, err := tier.OfferedHere(retraction); {
		case retracted:
			d.Replaces = retraction.String()
		case err == nil && c.Own == quorum.Withdraw:
			d.Replaces = c.ID.String()
		default:
			return d, err
		}
	}
}

// confirmedAgain returns the claims that this peer offered and then revoked or disputed, and that are confirmed all the same.
func (m *Member) confirmedAgain(tier *shared.Tier) (ids []string, err error) {
	watched, err := m.marked(tier, revokedSet, func(c shared.Claim) bool {
		offered, err := tier.OfferedHere(c.ID)
		return (offered || err != nil) && !gone(c) && c.Own != quorum.Withdraw // a failed read must not end the watch
	})
	for _, c := range watched {
		if c.Status == quorum.Confirmed {
			ids = append(ids, c.ID.String())
		}
	}
	return ids, err
}

// disputedByOfferer reports whether one key has both offered and disputed a claim.
func disputedByOfferer(x shared.Explanation) bool {
	for _, v := range x.Verdicts {
		if v.Kind == endorse.Dispute && slices.ContainsFunc(x.Offers, func(offer shared.Signature) bool { return offer.Author == v.Author }) {
			return true
		}
	}
	return false
}
