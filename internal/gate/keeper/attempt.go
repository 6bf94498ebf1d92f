package keeper

import (
	"context"
	"strconv"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// attempt takes a confirm or a call through the gate, waiting a while for
// reviewers. Each round starts afresh from draft, so that nothing revoked or
// expired during the wait gets through. On an accept, granted runs in the same
// transaction. With a pending it names the request that waits.
func (c *Conversation) attempt(ctx context.Context, draft func(*txn) (*decision, error), granted func(*txn, *decision, decide.Answer)) (gate.ReplyKind, string, error) {
	began := time.Now()
	for {
		var waitingOn string
		reply, err := write(c.gate, func(t *txn) (gate.ReplyKind, error) {
			t.dependOnReports(c.caller)
			d, err := draft(t)
			if err != nil {
				return "", err
			}
			if err := ctx.Err(); err != nil {
				return "", err
			}
			answer := t.ask(d)
			if waitingOn = d.ID; d.earlier != nil && d.earlier.State == gate.Waiting {
				waitingOn = d.earlier.ID
			}
			if answer.Reply == gate.ReplyAccept {
				granted(t, d, answer)
			}
			return answer.Reply, answer.Err
		})
		if reply != gate.ReplyPending || waitingOn == "" {
			return reply, "", err
		}
		c.gate.workers.hurry(waitingOn)
		c.gate.queued.Raise()
		state, err := c.gate.await(ctx, waitingOn, began)
		switch {
		case err != nil:
			return "", "", err
		case state == gate.Waiting:
			return gate.ReplyPending, waitingOn, nil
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

// An argument is one value of an attempt, with the blocks that could fill it.
type argument struct {
	value
	texts  []tiers.Block
	handle string
}

// decisionOnAttempt loads an attempt. Its key, which a retry must match, covers
// who asks, for what, and every byte that could be used.
func (t *txn) decisionOnAttempt(r *request, whole tiers.Block, arguments []argument) *decision {
	parts := []string{string(r.Kind), r.For.Agent.Name, r.For.Namespace, r.For.Subject, r.Tool}
	if r.Kind == gate.KindCall {
		parts, r.CallKey = append(parts, whole.Content), callKey(r.Tool, whole.Content, arguments)
	}
	texts := make([][]tiers.Block, len(arguments))
	r.Values = nil
	for i, a := range arguments {
		r.Values, texts[i], parts = append(r.Values, a.value), a.texts, append(parts, a.Use)
		if len(a.texts) == 0 {
			// Or the answer on one empty handle would give away every other.
			parts = append(parts, a.handle)
		}
		for _, b := range a.texts {
			parts = append(parts, b.Content, strconv.FormatBool(b.Token))
		}
	}
	r.Key = local.NewID('k', parts...)
	d := t.newDecision(r, texts...)
	d.whole = whole
	return d
}

// callKey names a call whoever makes it, and whether its values come as handles
// or as literals. The whole holds every value but those that are yet to be picked.
func callKey(tool, whole string, arguments []argument) string {
	parts := []string{tool, whole}
	for _, a := range arguments {
		if len(a.texts) == 1 {
			continue
		}
		if parts = append(parts, a.Use); len(a.texts) == 0 {
			parts = append(parts, a.handle)
		}
		for _, b := range a.texts {
			parts = append(parts, b.Content)
		}
	}
	return local.NewID('k', parts...)
}

// basis returns the block that vouches for the ith value of a request that passed.
func (t *txn) basis(d *decision, i int, pass decide.Pass) tiers.Block {
	if made, ok := t.Block(d.Values[i].Grant); ok {
		return made
	}
	return pass.Basis
}

func (c *Conversation) confirm(ctx context.Context, handle, use string) (gate.Reply, error) {
	var released []gate.Released
	reply, _, err := c.attempt(ctx, func(t *txn) (*decision, error) {
		texts, err := t.reviewable(c.caller, handle)
		asked := argument{value{Use: use, Hidden: true}, texts, handle}
		return t.decisionOnAttempt(t.newRequest(gate.KindConfirm, c.caller, use), tiers.Block{}, []argument{asked}), err
	}, func(t *txn, d *decision, answer decide.Answer) {
		released = t.release(c.caller, gate.Confirm, t.basis(d, 0, answer.Passes[0]))
	})
	return gate.Reply{Reply: reply, Blocks: released}, err
}
