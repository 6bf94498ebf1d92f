package member

import (
	"context"
	"errors"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// Reviewer is the owner's automatic reviewers, taken together.
type Reviewer interface {
	// Ready reports whether there are any. It must be cheap.
	Ready() bool
	// Review is called for one claim at a time, and must return soon after ctx
	// ends. An error is an outage: no answer was seen, so it may be asked again.
	Review(ctx context.Context, q Question) (Answer, error)
}

// Answer is a Reviewer's word on one claim.
type Answer struct {
	Verdict endorse.VerdictKind // Accept or Reject; zero skips the claim
	By      Judge
}

// ReviewFunc is a Reviewer that is always ready.
type ReviewFunc func(ctx context.Context, q Question) (Answer, error)

// Ready returns true.
func (ReviewFunc) Ready() bool { return true }

// Review calls f.
func (f ReviewFunc) Review(ctx context.Context, q Question) (Answer, error) { return f(ctx, q) }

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
	q, err := question(tier, c)
	if err != nil {
		return err
	}
	me, _ := tier.Roster().Member(v.self)
	if q.ReplacedMissing || c.Status != p.status || c.Status != quorum.Confirmed && !c.Wants(me.Family) {
		p.due = v.now().Add(v.round()) // content may come, a voter withdraw, or the roster change
		return nil
	}
	if first, err := v.takeLook(id); err != nil || !first {
		v.forget(id)
		return err
	}
	v.takeTurn(v.sponsor(p))

	answer, err := v.reviewer.Review(ctx, q)
	if err != nil {
		return v.postpone(ctx, id, p, err)
	}
	v.forget(id)
	return v.signAnswer(id, answer, c.Status)
}

func (v *volunteer) takeTurn(author endorse.Key) {
	spent, now := v.spentOn[author], v.now()
	spent.expire(now)
	v.turn++
	v.served[author], v.spentOn[author] = v.turn, append(spent, now)
}

// takeLook spends this peer's one look at a claim, and a review from its budget.
// It does so before the Reviewer is asked, so that a crash is not a second chance.
func (v *volunteer) takeLook(id endorse.ID) (first bool, err error) {
	now := v.now()
	err = v.space.Update(func(tx *kv.Tx) error {
		if first = !askedSet.Has(tx, claimKey(id)); !first {
			return nil
		}
		askedSet.Add(tx, claimKey(id))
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
func (v *volunteer) signAnswer(id endorse.ID, answer Answer, seen quorum.Status) error {
	kind := answer.Verdict
	switch {
	case kind == 0:
		return nil
	case kind != endorse.Accept && seen == quorum.Confirmed:
		kind = endorse.Dispute
	case kind != endorse.Accept:
		kind = endorse.Reject
	}
	err := v.act(func(d *draft) error { return d.verdict(id, kind, answer.By, "") })
	if errors.Is(err, shared.ErrBelowStanding) {
		return nil // the owner objected meanwhile
	}
	return err
}
