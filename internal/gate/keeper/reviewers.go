package keeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// A NamedReviewer is a Reviewer as policy and the ledger know it.
type NamedReviewer struct {
	Identity
	gate.Reviewer
}

func (n NamedReviewer) ask(ctx context.Context, pane gate.Pane) (gate.Verdict, error) {
	verdict, err := n.Review(ctx, pane)
	if err == nil && verdict != gate.Accept && verdict != gate.Reject && verdict != gate.Skip {
		err = fmt.Errorf("%.40q is not a verdict", verdict)
	}
	if err != nil {
		return gate.Skip, fmt.Errorf("reviewer %s: %w", n.Name, err)
	}
	return verdict, nil
}

// Run puts waiting requests to the automatic reviewers, and keeps house, until
// ctx ends or the store fails.
func (g *Gate) Run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	work := func(step func() (busy bool, err error)) {
		running.Go(func() { stop(g.repeat(ctx, step)) })
	}
	running.Go(func() { _ = g.tier.Warm(ctx) }) // the search that needs an index reports its failure
	work(func() (bool, error) { g.send(); return false, g.upkeep() })
	work(func() (bool, error) { return g.reviewNext(ctx, patient) })
	for range urgentWorkers {
		work(func() (bool, error) { return g.reviewNext(ctx, urgent) })
	}
	running.Wait()
	if err := context.Cause(ctx); !errors.Is(err, ctx.Err()) {
		return err
	}
	return nil
}

// repeat runs step while it finds work, and then whenever there may be more.
func (g *Gate) repeat(ctx context.Context, step func() (busy bool, err error)) error {
	tick := time.NewTicker(retryAfter)
	defer tick.Stop()
	for ctx.Err() == nil {
		queued := g.queued.Next()
		busy, err := step()
		if err != nil {
			return err
		}
		if !busy {
			select {
			case <-queued:
			case <-tick.C:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

func (g *Gate) upkeep() error {
	return errors.Join(g.resumeRevocations(), g.expireRequests(), g.followEvictions())
}

// A question is the next thing that an automatic reviewer must see of a request.
type question struct {
	reviewer NamedReviewer
	value    int
	block    tiers.Block
	pane     gate.Pane
}

// reviewNext gets one answer on the oldest request in a lane that nobody else is working on.
func (g *Gate) reviewNext(ctx context.Context, l lane) (busy bool, err error) {
	if len(g.Setup().Reviewers) == 0 || !g.workers.free(string(l), g.now()) {
		return false, nil
	}
	id, err := read(g, func(t *txn) (string, error) {
		for _, id := range unasked.Under(t.rows, string(l)) {
			if g.workers.take(id, t.Now) {
				return id, nil
			}
		}
		return "", nil
	})
	if id == "" {
		return false, err
	}
	outage, err := g.review(ctx, id)
	if !outage {
		g.workers.leave(id, time.Time{})
		return true, err
	}
	g.workers.leave(id, g.now().Add(retryAfter))
	if l == patient { // or a dead reviewer would be tried on the whole backlog
		g.workers.leave(string(l), g.now().Add(retryAfter))
	}
	return true, err
}

func (g *Gate) review(ctx context.Context, id string) (outage bool, err error) {
	next := func(t *txn) (*question, error) { return t.nextQuestion(id), nil }
	q, err := write(g, next)
	if q == nil {
		return false, err
	}
	// Two requests about one content take turns, or a planner could get several looks at once.
	defer g.workers.look(q.block.Content)()
	if again, err := write(g, next); again == nil || again.block.ID != q.block.ID {
		return false, err
	}
	verdict, trouble := q.reviewer.ask(ctx, q.pane)
	if ctx.Err() != nil && trouble != nil {
		return false, nil
	}
	return trouble != nil, g.update(func(t *txn) error {
		t.answer(id, *q, verdict, trouble)
		return nil
	})
}

// nextQuestion returns what to ask next. If there is nothing, it concludes the
// request or leaves it to the owner.
func (t *txn) nextQuestion(id string) *question {
	r, _ := t.request(id)
	if t.waits(r) {
		for i, v := range r.Values {
			left := slices.DeleteFunc(t.candidates(v), func(b tiers.Block) bool {
				return v.Picked == "" && t.screen(r, v, b).outcome == stopped
			})
			if len(left) == 0 {
				t.logRejectOfWhole(r, theGate, reasonNothingFound)
				t.conclude(r, gate.Rejected, theGate)
				return nil
			}
			if reviewer, more := t.nextReviewer(v.Agreed[left[0].ID]); more {
				return &question{reviewer, i, left[0], t.paneOn(r, v, left[0])}
			}
		}
		t.settle(r)
	}
	unasked.Delete(t.rows, r.place())
	return nil
}

func (t *txn) nextReviewer(agreed []Identity) (NamedReviewer, bool) {
	for _, reviewer := range t.Reviewers {
		if !slices.Contains(agreed, reviewer.Identity) {
			return reviewer, true
		}
	}
	return NamedReviewer{}, false
}

// answer records an automatic reviewer's verdict. A reject stands even if the
// request was cancelled meanwhile: the reviewer has had its one look.
func (t *txn) answer(id string, q question, verdict gate.Verdict, trouble error) {
	r, _ := t.request(id)
	v := &r.Values[q.value]
	stored, _ := t.Block(q.block.ID)
	switch {
	case r.State == gate.Accepted, r.State != gate.Waiting && verdict != gate.Reject:
		return
	case stored.IsNote() && stored.Status == tiers.Active && r.State == gate.Cancelled:
		return // the owner has confirmed it meanwhile
	case trouble != nil:
		r.Trouble = trouble.Error()
	case verdict == gate.Reject:
		t.refuse(r, v, q.block, q.reviewer.Identity, true)
	case verdict == gate.Accept:
		r.Trouble = ""
		v.agree(q.block.ID, q.reviewer.Identity)
	default:
		r.Trouble = fmt.Sprintf("reviewer %s skipped it", q.reviewer.Name)
		unasked.Delete(t.rows, r.place())
	}
	t.save(r)
	if verdict != gate.Skip {
		t.nextQuestion(id)
	}
}
