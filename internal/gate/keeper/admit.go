package keeper

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// admit answers a petition from policy, precedent and the answer to an earlier
// attempt. Failing those it queues the values that are left.
func (t *txn) admit(p *petition) (gate.ReplyKind, []pass) {
	p.Key = p.retryKey()
	earlier, retried := t.requestFor(p.Key)
	granted, screened := make([]pass, len(p.wants)), make([][]tiers.Block, len(p.wants))
	covered := true
	for i, w := range p.wants {
		left, verdict := t.screenOptions(p.request, w)
		screened[i] = left
		switch {
		case t.Shadow:
			granted[i] = t.shadowPass(p.request, w, verdict)
		case verdict.outcome == stopped:
			return gate.ReplyReject, nil
		case verdict.outcome == passes:
			granted[i] = pass{left[0], verdict.basis, verdict.reason, verdict.checks}
			t.logPass(p.request, w.value, left[0], verdict)
		default:
			granted[i] = t.lateAccept(earlier, retried, w.value, left)
			granted[i].checks, covered = verdict.checks, covered && granted[i].reason != ""
		}
	}
	switch {
	case covered:
		if retried && earlier.State == gate.Accepted {
			retries.Delete(t.rows, kv.Key{p.Key}) // an accept passes one retry
		}
		return gate.ReplyAccept, granted
	case retried && earlier.State == gate.Rejected:
		t.logRejectOfWhole(earlier, theGate, reasonRejectedBefore)
		return gate.ReplyReject, nil
	case retried && earlier.State == gate.Waiting:
		p.ID = earlier.ID
	case !t.queueIsFull(p.request):
		t.submit(p, granted, screened)
	}
	return gate.ReplyPending, nil
}

// screenOptions drops the options that are stopped, and rules on the best one left.
// A handle with nothing behind it goes to a reviewer like any other, so that
// the planner cannot tell.
func (t *txn) screenOptions(r *request, w want) (left []tiers.Block, best ruling) {
	var refusals []ruling
	for _, b := range w.options {
		verdict := t.screen(r, w.value, b)
		if verdict.outcome == stopped {
			refusals = append(refusals, verdict)
			continue
		}
		if left = append(left, b); len(left) == 1 {
			best = verdict
		}
	}
	if len(left) > 0 || len(refusals) == 0 {
		if len(left) == 1 && best.outcome == undecided {
			t.applyOutputRule(&best, r, w.value, left[0])
		}
		return left, best
	}
	if !t.Shadow {
		for i, verdict := range refusals {
			t.logRuling(r, w.value, w.options[i], verdict)
		}
	}
	return nil, refusals[0]
}

// logPass records a pass, unless the entry for the call itself will.
func (t *txn) logPass(r *request, v value, b tiers.Block, verdict ruling) {
	if r.Kind != gate.KindCall && verdict.reason != reasonOutputRule {
		t.logRuling(r, v, b, verdict)
	}
}

// lateAccept returns the pass that a reviewer gave this same value of this same petition, if any.
func (t *txn) lateAccept(earlier *request, retried bool, v value, options []tiers.Block) pass {
	if !retried || earlier.State != gate.Accepted {
		return pass{}
	}
	i := slices.IndexFunc(earlier.Values, func(asked value) bool { return asked.Leaf == v.Leaf })
	if i < 0 {
		return pass{}
	}
	grant, _ := t.Block(earlier.Values[i].Grant)
	same := slices.IndexFunc(options, func(b tiers.Block) bool { return b.Content == grant.Content })
	if same < 0 || !grant.Sound(t.Now) {
		return pass{}
	}
	return pass{options[same], grant, reasonAccepted, nil}
}

// shadowPass lets the first option through, and records what would have happened to it.
func (t *txn) shadowPass(r *request, w want, verdict ruling) pass {
	b := r.For.block(tiers.Untrusted, tiers.ByArgument, "text", "", r.For.source())
	if len(w.options) > 0 {
		b = w.options[0]
	}
	if verdict.outcome == passes {
		return pass{b, verdict.basis, verdict.reason, verdict.checks}
	}
	t.logRuling(r, w.value, b, verdict)
	return pass{b, b, "shadow", nil}
}

// submit stores what reviewers must see, and queues the request. It takes the
// place of any earlier one, so it covers every value that no precedent passes.
// Screened holds the options that are left for each want.
func (t *txn) submit(p *petition, granted []pass, screened [][]tiers.Block) {
	t.dependOnReports(p.For)
	var precedents []string
	for i, w := range p.wants {
		if reason := granted[i].reason; reason != "" && reason != reasonAccepted {
			precedents = append(precedents, granted[i].basis.ID)
			continue
		}
		for _, b := range screened[i] {
			if b.ID == "" {
				b = t.quarantine(p.For, b)
			}
			w.Candidates = append(w.Candidates, b.ID)
		}
		p.Values = append(p.Values, w.value)
	}
	if p.whole != nil {
		p.whole.Derivation.Parents = slices.Concat(p.whole.Derivation.Parents, precedents, p.blocks())
		p.Call = t.quarantine(p.For, *p.whole).ID
	}
	t.enqueue(p.request)
}
