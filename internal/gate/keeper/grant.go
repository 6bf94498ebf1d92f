package keeper

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An approval is a candidate with enough reviewers behind it.
type approval struct {
	block     tiers.Block
	reviewers []Identity
	checks    checks
}

// settle accepts r if every one of its values has an approved candidate.
func (t *txn) settle(r *request) bool {
	approvals := make([]approval, len(r.Values))
	for i, v := range r.Values {
		var ok bool
		if approvals[i], ok = t.approved(r, v); !ok {
			return false
		}
	}
	for i, a := range approvals {
		t.grant(r, &r.Values[i], a)
	}
	t.conclude(r, gate.Accepted, approvals[0].decider().Name)
	if r.Kind == gate.KindFlag {
		t.uphold(r, approvals[0])
	}
	return true
}

// approved finds a candidate that the owner accepted, or every automatic
// reviewer did, and for which policy says that they suffice.
func (t *txn) approved(r *request, v value) (approval, bool) {
	for _, b := range t.candidates(v) {
		a := approval{block: b, reviewers: v.Agreed[b.ID]}
		if !slices.Contains(a.reviewers, person) {
			if _, more := t.nextReviewer(a.reviewers); more || len(a.reviewers) == 0 || t.rejectedFor(r, v, b) {
				continue
			}
		}
		if t.mayReview(&a.checks, r, v, b) && t.suffice(&a, r, v) {
			return a, true
		}
	}
	return approval{}, false
}

func (t *txn) suffice(a *approval, r *request, v value) bool {
	for _, use := range r.uses(v) {
		facts := t.facts(r, use, a.block)
		facts.Reviewers = namesOf(a.reviewers)
		if !t.allows(&a.checks, policy.Decide, facts, a.block) {
			return false
		}
	}
	return true
}

// decider is the reviewer in whose name an approval is signed.
func (a approval) decider() Identity {
	if slices.Contains(a.reviewers, person) {
		return person
	}
	return a.reviewers[0]
}

// grant carries out the accept of one value.
func (t *txn) grant(r *request, v *value, a approval) {
	b, by := a.block, a.decider()
	e := r.decision(*v, b, string(gate.Accept))
	e.Actor, e.Reason, e.Reviewers, e.Blocks = by.Name, a.checks.reason(), namesOf(a.reviewers), r.shown(*v)
	if r.Kind == gate.KindFlag {
		e.Checks = a.checks
		t.log(e)
		return
	}
	reusable := t.allows(&a.checks, policy.Reuse, t.facts(r, v.Use, b), b) && !v.Odd
	e.Checks = a.checks
	v.Grant = t.leaveQuarantine(r, *v, b, e, reusable).ID

	for _, use := range r.uses(*v) {
		rejections.Delete(t.rows, kv.Key{b.Content, use})
	}
	if note, _ := t.Block(b.ID); note.IsNote() && r.Kind != gate.KindCall {
		t.Supersede(note)
	}
	switch {
	case r.Kind == gate.KindLesson && (by == person || t.shares(r.For.Namespace)):
		t.leave(errand{Kind: offer, Use: v.Use, Block: v.Grant, By: by})
	case by != person || len(r.Values) == 1:
		// The owner's reject of several values signs nothing, so neither may the accept.
		t.endorse(r, *v, b, gate.Accept, by)
	}
}

// leaveQuarantine makes the confirmed block for an accept, and logs the
// decision. No other code makes one. Its id counts confirmations alone.
func (t *txn) leaveQuarantine(r *request, v value, b tiers.Block, decision local.Entry, reusable bool) tiers.Block {
	confirmed := tiers.Block{
		ID:        local.NewID('m', "confirmed", r.For.Namespace, kv.Seq(t.Next("confirmed/"+r.For.Namespace))),
		Namespace: r.For.Namespace, Subject: r.For.Subject,
		Type: b.Type, Text: b.Text, Token: b.Token, Sources: b.Sources, ExpiresAt: b.ExpiresAt,
		Label: tiers.Confirmed, Status: tiers.Active, Uses: r.uses(v), SingleUse: !reusable,
		Derivation: tiers.Derivation{Op: tiers.ByConfirm, Parents: []string{b.ID}, Where: b.Derivation.Where},
		Conflicts:  t.conflicts(r, b),
		Policy:     t.policy.Version(),
	}
	decision.Blocks = append(slices.Clip(decision.Blocks), confirmed.ID)
	confirmed.Decision = t.log(decision)
	return t.Add(confirmed)
}

// uphold acts on an accepted flag: it disputes a claim, or revokes a block.
func (t *txn) uphold(r *request, a approval) {
	target, ok := t.Block(r.Target)
	if !ok {
		e := errand{Kind: dispute, Claim: r.Target, By: a.decider()}
		if e.By == person || t.shares(r.For.Namespace) { // the reason is the planner's own text
			e.Block = a.block.ID
		}
		t.leave(e)
		return
	}
	t.revoke(&revocation{Cascade: local.CascadeOf(target.ID), by: a.decider(), sources: target.Sources, why: "flagged"})
}
