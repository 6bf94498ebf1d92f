package member

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// Reviewer is the owner's automatic reviewers, taken together. A [keeper.Gate] is one.
type Reviewer interface {
	// ReviewsOffers reports whether there are any. It must be cheap.
	ReviewsOffers() bool
	// ReviewOffer is called for one claim at a time, and must return soon after ctx
	// ends. An error is an outage: no answer was seen, so it may be asked again.
	ReviewOffer(ctx context.Context, o shared.Offer) (gate.Verdict, decide.Principal, error)
}

// ReviewFunc is a Reviewer that is always there.
type ReviewFunc func(ctx context.Context, o shared.Offer) (gate.Verdict, decide.Principal, error)

// ReviewsOffers returns true.
func (ReviewFunc) ReviewsOffers() bool { return true }

// ReviewOffer calls f.
func (f ReviewFunc) ReviewOffer(ctx context.Context, o shared.Offer) (gate.Verdict, decide.Principal, error) {
	return f(ctx, o)
}

// review puts a claim that is due to the Reviewer, if a verdict can still matter.
func (v *volunteer) review(ctx context.Context, tier *shared.Tier, id endorse.ID) error {
	p := v.plans[id]
	if err := v.consider(tier, id); err != nil || v.plans[id] != p {
		return err
	}
	c, err := tier.Claim(id)
	if err != nil {
		return err
	}
	offer, err := offerOf(tier, c)
	if err != nil {
		return err
	}
	me, _ := tier.Roster().Member(v.self)
	if offer.ReplacedMissing || c.Status != p.status || c.Status != quorum.Confirmed && !c.Wants(me.Family) {
		p.due = v.now().Add(v.round()) // content may come, a voter withdraw, or the roster change
		return nil
	}
	if first, err := v.takeLook(askedSet, id); err != nil || !first {
		v.forget(id)
		return cmp.Or(err, v.unmark(drawnSet, id))
	}
	v.takeTurn(v.sponsor(p))

	verdict, by, err := v.reviewer.ReviewOffer(ctx, offer)
	if err != nil {
		return v.postpone(ctx, id, p, err)
	}
	v.forget(id)
	if old := outdatedBy(verdict); !old.IsZero() && len(v.crossings) < maxCrossings {
		v.planCrossing(id, crossing{Outdates: old, By: judgeOf(by)})
		if err := v.saveCrossings(); err != nil {
			return err
		}
	}
	return v.signAnswer(id, verdict.Plain(), judgeOf(by), c.Status)
}

func (v *volunteer) takeTurn(author endorse.Key) {
	spent, now := v.spentOn[author], v.now()
	spent.expire(now)
	v.turn++
	v.served[author], v.spentOn[author] = v.turn, append(spent, now)
}

// takeLook spends this peer's one look at a claim, and a review from its budget.
// It does so before the Reviewer is asked, so that a crash is not a second chance.
func (v *volunteer) takeLook(asked kv.Set, id endorse.ID) (first bool, err error) {
	now := v.now()
	err = v.space.Update(func(tx *kv.Tx) error {
		if first = !asked.Has(tx, claimKey(id)); !first {
			return nil
		}
		asked.Add(tx, claimKey(id))
		for key := range spendingTable.Scan(tx, kv.Range{Before: kv.Seq(uint64(now.Add(-time.Hour).UnixMicro()))}) {
			spendingTable.Delete(tx, key)
		}
		spendingTable.Put(tx, kv.Key{kv.Seq(uint64(now.UnixMicro())), id.String()}, now)
		v.spent = append(v.spent, now)
		return nil
	})
	return first, err
}

// postpone gives the look back after an outage, a few times.
func (v *volunteer) postpone(ctx context.Context, id endorse.ID, p *plan, outage error) error {
	if ctx.Err() == nil {
		v.log.Warn("the reviewer gave no answer on a claim", "claim", id, "error", outage)
	}
	if p.attempts++; p.attempts >= maxAttempts {
		v.forget(id) // until the next start, or a change of status
	}
	p.due = v.now().Add(v.round() << (2 * p.attempts))
	return v.unmark(askedSet, id)
}

// signAnswer signs a reject as readily as an accept, whatever has become of the
// claim meanwhile: the ceilings assume that the kind never decides what is sent.
func (v *volunteer) signAnswer(id endorse.ID, verdict gate.Verdict, by Judge, seen quorum.Status) error {
	kind, counts := verdictKinds[verdict]
	if !counts {
		return nil
	}
	if kind == endorse.Reject && seen == quorum.Confirmed {
		kind = endorse.Dispute
	}
	err := v.act(func(d *delivery) error { return d.verdict(id, kind, by, "") })
	if errors.Is(err, shared.ErrBelowStanding) {
		return nil // the owner objected meanwhile
	}
	return err
}
