package keeper

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A ruling is what the gate can say of a value without a reviewer.
type ruling struct {
	outcome outcome
	reason  string
	// basis is the block or claim on which the value passes.
	basis  tiers.Block
	checks checks
}

type outcome int

const (
	undecided outcome = iota
	passes
	stopped
)

// Reason codes of the gate's own. The others are the ids of policy rules.
const (
	reasonTyped          = "typed-by-owner"
	reasonAcceptedBefore = "accepted-before"
	reasonRejectedBefore = "rejected-before"
	reasonAccepted       = "accepted-for-this-request"
	reasonReviewer       = "reviewer"
	reasonOutputRule     = "output-rule"
	reasonNotSensitive   = "not-sensitive"
	reasonNothingFound   = "nothing-to-accept"
	reasonNeedsReview    = "needs-review"
)

// rejections are this peer's standing rejects.
const rejections kv.Set = "rejections" // content, use

// screen takes the first three steps of a decision: policy, an earlier reject,
// and an earlier accept. The fourth is a reviewer's.
func (t *txn) screen(r *request, v value, b tiers.Block) (verdict ruling) {
	if !t.mayReview(&verdict.checks, r, v, b) {
		verdict.outcome, verdict.reason = stopped, verdict.checks.reason()
		return verdict
	}
	if t.rejectedFor(r, v, b) {
		verdict.outcome, verdict.reason = stopped, reasonRejectedBefore
		return verdict
	}
	verdict.reason = reasonNeedsReview
	if r.mayRestOnPrecedent(v) {
		t.findPrecedent(&verdict, r, v.Use, b)
	}
	return verdict
}

// uses returns all that an accept would allow. Outside a call, the planner also gets to read the value.
func (r *request) uses(v value) []string {
	if r.Kind == gate.KindCall || v.Use == tiers.Read {
		return []string{v.Use}
	}
	return []string{tiers.Read, v.Use}
}

// mayRestOnPrecedent is false for a handle bound for a tool: untrusted content
// chose it, and "Bob" is not fine just because he once was.
func (r *request) mayRestOnPrecedent(v value) bool {
	switch r.Kind {
	case gate.KindCall:
		return !v.Hidden && !v.Odd
	case gate.KindConfirm, gate.KindNote:
		return v.Use == tiers.Read
	}
	return false
}

func (t *txn) mayReview(c *checks, r *request, v value, b tiers.Block) bool {
	for _, use := range r.uses(v) {
		if !t.allows(c, policy.Confirm, t.facts(r, use, b), b) {
			return false
		}
	}
	return true
}

func (t *txn) facts(r *request, use string, b tiers.Block) policy.Facts {
	facts := r.For.facts(use)
	if use != tiers.Read {
		facts.Tool = r.Tool
		if r.High {
			facts.Impact = "high"
		}
	}
	facts.Conflict = len(t.conflicts(r, b)) > 0
	return facts
}

// conflicts returns the more trusted blocks that accepting b would contradict.
func (t *txn) conflicts(r *request, b tiers.Block) []string {
	switch r.Kind {
	case gate.KindCall:
		return nil
	case gate.KindFlag:
		if target, _ := t.Block(r.Target); target.Label == tiers.Typed {
			return []string{r.Target}
		}
		return nil
	}
	return t.Conflicts(r.For.reach(), b.Text)
}

func (t *txn) findPrecedent(verdict *ruling, r *request, use string, b tiers.Block) {
	facts := t.facts(r, use, b)
	for earlier := range t.WithContent(b.Content, tiers.Typed, tiers.Confirmed) {
		if !t.trusts(r.For, earlier, use) {
			continue
		}
		if earlier.Label == tiers.Typed {
			verdict.outcome, verdict.reason, verdict.basis = passes, reasonTyped, earlier
			return
		}
		if t.allows(&verdict.checks, policy.Reuse, facts, b) {
			verdict.outcome, verdict.reason, verdict.basis = passes, reasonAcceptedBefore, earlier
			return
		}
		break
	}
	for _, claim := range t.claimsOn(b.Content, use) {
		if t.communityVouches(&verdict.checks, facts, r.For, claim) {
			verdict.outcome, verdict.reason, verdict.basis = passes, verdict.checks.reason(), claim.block(r.For)
			return
		}
	}
}

func (t *txn) rejectedHere(use, content string) bool {
	return rejections.Has(t.rows, kv.Key{content, use})
}

// rejectedFor reports whether this peer's reject of b stands, given at the gate or in its community.
func (t *txn) rejectedFor(r *request, v value, b tiers.Block) bool {
	return r.Kind != gate.KindFlag && slices.ContainsFunc(r.uses(v), func(use string) bool {
		_, objected := t.objection(use, b.Content)
		return objected || t.rejectedHere(use, b.Content)
	})
}

// logRuling records a decision that needed no reviewer.
func (t *txn) logRuling(r *request, v value, b tiers.Block, verdict ruling) {
	result := string(gate.Accept)
	switch {
	case verdict.outcome == passes:
	case t.Shadow && verdict.outcome == stopped:
		result = WouldReject
	case t.Shadow:
		result = WouldAsk
	default:
		result = string(gate.Reject)
	}
	e := r.decision(v, b, result)
	e.Reason, e.Checks = verdict.reason, verdict.checks
	if verdict.basis.ID != "" {
		e.Blocks = append(e.Blocks, verdict.basis.ID)
	}
	t.log(e)
}

// The results that shadow mode records in the ledger, in place of stopping something.
const (
	WouldReject = "would-reject"
	WouldAsk    = "would-ask"
)

// decision starts the ledger entry for a decision on one block.
func (r *request) decision(v value, b tiers.Block, result string) local.Entry {
	e := r.For.entry(local.EventDecision, result, b.Sources...)
	e.Actor, e.Request, e.Tool, e.Use, e.Content = theGate, r.ID, r.Tool, v.Use, b.Content
	if b.ID != "" {
		e.Blocks = []string{b.ID}
	}
	return e
}
