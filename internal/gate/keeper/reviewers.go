package keeper

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/tiers"
)

// A NamedReviewer is a Reviewer as policy and the ledger know it.
type NamedReviewer struct {
	decide.Principal
	gate.Reviewer
}

// ReservedNames are those that no reviewer may have: policy sees roles and
// names in one set, so a reviewer named "person" would pass for one.
var ReservedNames = []string{"person", "command", "model", owner, theGate}

// CheckReviewerName refuses a name that is reserved or malformed.
func CheckReviewerName(name string) error {
	if slices.Contains(ReservedNames, name) {
		return invalid("a reviewer cannot be named %q", name)
	}
	return checkPlain("reviewer", name)
}

func (n NamedReviewer) ask(ctx context.Context, pane gate.Pane) (gate.Verdict, error) {
	verdict, err := n.Review(ctx, pane)
	if err == nil && !pane.Allows(verdict) {
		if verdict.Plain() != verdict {
			return gate.Skip, nil // it named another text, and asking again would be a second look
		}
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
	running.Go(func() { stop(g.abandonCalls(ctx)) })
	running.Go(func() { stop(g.keepHouse(ctx)) })
	work(func() (bool, error) { return g.reviewNext(ctx, flagsNext) })
	work(func() (bool, error) { return g.reviewNext(ctx, notesLast) })
	for range urgentWorkers {
		work(func() (bool, error) { return g.reviewNext(ctx, callsFirst) })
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
	text     decide.Candidate
	pane     gate.Pane
	sought   inquiry
}

// reviewNext gets one answer on the next request of one priority that nobody else is working on.
func (g *Gate) reviewNext(ctx context.Context, level priority) (busy bool, err error) {
	if len(g.Setup().Reviewers) == 0 || !g.workers.free(string(level), g.now()) {
		return false, nil
	}
	id, err := read(g, func(t *txn) (string, error) {
		for id := range t.inTurn(unasked, level) {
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
	if level != callsFirst { // or a dead reviewer would be tried on the whole backlog
		g.workers.leave(string(level), g.now().Add(retryAfter))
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
	defer g.workers.look(q.text.Content)()
	if again, err := write(g, next); again == nil || again.text.ID != q.text.ID {
		return false, err
	}
	if q.pane.Related, err = g.related(q.sought); err != nil {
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

// nextQuestion returns what to ask next. If there is nothing, the request is concluded or left to a person.
func (t *txn) nextQuestion(id string) *question {
	r, _ := t.request(id)
	if t.waits(r) {
		d := t.decisionOn(r)
		if next := t.step(decide.Gate, decide.Action{Verb: decide.Advance}, d).Next; next != nil {
			pane := t.forSigning(t.paneOn(d, *next), r)
			return &question{t.reviewer(next.Reviewer), next.Value, d.values[next.Value].Candidates[next.Candidate], pane, t.inquiryFor(d, pane.Shared)}
		}
	}
	t.leaveToPerson(r)
	return nil
}

// leaveToPerson asks no automatic reviewer about r again.
func (t *txn) leaveToPerson(r *request) {
	if unasked.Delete(t.rows, r.place()); t.waits(r) {
		t.flagAlone(r)
	}
}

func (t *txn) reviewer(who decide.Principal) NamedReviewer {
	return t.Reviewers[slices.IndexFunc(t.Reviewers, func(r NamedReviewer) bool { return r.Principal == who })]
}

// answer records an automatic reviewer's verdict. A reject stands even if the
// request was cancelled meanwhile: the reviewer has had its one look.
func (t *txn) answer(id string, q question, verdict gate.Verdict, trouble error) {
	r, _ := t.request(id)
	stored, _ := t.Block(q.text.ID)
	switch {
	case r.State == gate.Accepted, r.State != gate.Waiting && (verdict != gate.Reject || r.Target != ""):
		return
	case stored.IsNote() && stored.Status == tiers.Active && r.State == gate.Cancelled:
		return // a person has confirmed it meanwhile
	case trouble != nil:
		r.Trouble = trouble.Error()
	case verdict == gate.Skip:
		r.Trouble = fmt.Sprintf("reviewer %s skipped it", q.reviewer.Name)
		r.Skipped = true
		t.leaveToPerson(r)
	default:
		verb := decide.Verb(verdict.Plain())
		if id, ok := verdict.Duplicates(); ok && r.isNote() {
			verb, r.Original = decide.Repeat, id
		} else if ok {
			verb = decide.Accept // a flagged text that repeats a trusted one is no worse than that
		} else if id, ok := verdict.Replaces(); ok && r.isNote() && r.Replaces == "" {
			// What the agent named stands. Otherwise the reviewers before this one agreed to less, and are asked again.
			r.Replaces, r.Values[q.value].Agreed = id, nil
		}
		d := t.decisionOn(r)
		v := &d.values[q.value]
		seen := slices.IndexFunc(v.Candidates, func(c decide.Candidate) bool { return c.ID == q.text.ID })
		if seen < 0 {
			seen, v.Candidates = len(v.Candidates), append(v.Candidates, q.text)
		}
		answer := t.step(q.reviewer.Principal, decide.Action{Verb: verb, Seen: decide.Ref{Value: q.value, Candidate: seen}}, d)
		if r.Trouble = inOneLine(answer.Reasons); r.Trouble != "" {
			t.leaveToPerson(r)
		} else {
			defer t.nextQuestion(id)
		}
	}
	t.save(r)
}
