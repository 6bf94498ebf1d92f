package keeper

import (
	"context"
	"strconv"
	"time"

	"github.com/witan/witan/gate"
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
		c.gate.workers.hurry(waitingOn)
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
