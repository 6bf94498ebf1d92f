package keeper

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A petition is what a confirm or a call needs from the gate, as things stand.
type petition struct {
	*request
	wants []want
	// whole is a call's arguments, for the pane.
	whole *tiers.Block
}

// A want is one value of a petition, with the blocks that could fill it. A
// literal's block is not stored unless a reviewer must see it.
type want struct {
	value
	options []tiers.Block
	handle  string
}

// A pass is the gate's leave to use one value.
type pass struct {
	text   tiers.Block // the bytes
	basis  tiers.Block // what vouches for them
	reason string
	checks checks
}

// petition takes a confirm or a call through the gate, waiting a while for
// reviewers. Every attempt starts afresh from draft, so that nothing revoked
// or expired during the wait gets through. On an accept, granted runs in the
// same transaction, with one pass for each want.
func (c *Conversation) petition(ctx context.Context, draft func(*txn) (petition, error), granted func(*txn, petition, []pass)) (gate.ReplyKind, error) {
	began := time.Now()
	for {
		var waitingOn string
		answer, err := write(c.gate, func(t *txn) (gate.ReplyKind, error) {
			p, err := draft(t)
			if err != nil {
				return "", err
			}
			if err := ctx.Err(); err != nil {
				return "", err
			}
			answer, passes := t.admit(&p)
			if waitingOn = p.ID; answer == gate.ReplyAccept {
				granted(t, p, passes)
			}
			return answer, nil
		})
		if answer != gate.ReplyPending || waitingOn == "" {
			return answer, err
		}
		c.gate.desk.hurry(waitingOn)
		c.gate.queued.Raise()
		state, err := c.gate.await(ctx, waitingOn, began)
		switch {
		case err != nil:
			return "", err
		case state == gate.Waiting:
			return gate.ReplyPending, nil
		}
	}
}

// await returns a request's state once it stops waiting, or once the wait
// is over. Shortening the wait ends it early, which lets a peer shut down.
func (g *Gate) await(ctx context.Context, id string, began time.Time) (gate.State, error) {
	for {
		decided := g.decided.Next()
		state, err := read(g, func(t *txn) (gate.State, error) {
			r, _ := t.request(id)
			return r.State, nil
		})
		if state != gate.Waiting {
			return state, err
		}
		select {
		case <-decided:
		case <-time.After(g.Setup().Wait - time.Since(began)):
			return gate.Waiting, nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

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

// retryKey covers who asks, for what, and every byte that could be used.
func (p *petition) retryKey() string {
	parts := []string{string(p.Kind), p.For.Agent.Name, p.For.Namespace, p.For.Subject, p.Tool}
	if p.whole != nil {
		parts = append(parts, p.whole.Content)
	}
	for _, w := range p.wants {
		parts = append(parts, w.Use)
		if len(w.options) == 0 {
			// Or the answer on one empty handle would give away every other.
			parts = append(parts, w.handle)
		}
		for _, b := range w.options {
			parts = append(parts, b.Content, strconv.FormatBool(b.Token))
		}
	}
	return local.NewID('k', parts...)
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

func (c *Conversation) confirm(ctx context.Context, handle, use string) (gate.Reply, error) {
	var released []gate.Released
	answer, err := c.petition(ctx, func(t *txn) (petition, error) {
		options, err := t.reviewable(c.party, handle)
		r := t.newRequest(gate.KindConfirm, c.party)
		t.aim(r, use)
		return petition{request: r, wants: []want{{value{Use: use, Hidden: true}, options, handle}}}, err
	}, func(t *txn, _ petition, passes []pass) {
		released = t.release(c.party, gate.Confirm, passes[0].basis)
	})
	return gate.Reply{Reply: answer, Blocks: released}, err
}

// reviewable returns the blocks behind a handle that are small enough to decide on.
func (t *txn) reviewable(p party, handle string) ([]tiers.Block, error) {
	blocks, err := t.behind(p, handle)
	return slices.DeleteFunc(blocks, func(b tiers.Block) bool { return len(b.Text) > maxText }), err
}
