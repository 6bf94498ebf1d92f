package lab

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/shared"
)

// A learner is an honest member: a peer with a gate, an agent, and a reviewer that knows only its pane.
type learner struct {
	*Peer
	Learning
	index    int
	syllabus *syllabus
	gate     *keeper.Gate
	close    func() error
	talks    int
	flagged  map[string]bool
	reviews  atomic.Int64
}

// openGate gives m a gate with the default policy, whose one namespace is a shared one.
func (m *learner) openGate() error {
	db, err := kv.InMemory()
	if err != nil {
		return err
	}
	m.close = db.Close
	if m.gate, err = keeper.Open(db, time.Now); err != nil {
		return err
	}
	m.gate.Configure(func(s *keeper.Setup) {
		s.Shares = func(string) bool { return true }
		s.Reviewers = []keeper.NamedReviewer{{Principal: decide.Principal{Role: decide.Model, Name: "judge", Model: simulated.Model}, Reviewer: m}}
	})
	return nil
}

// start joins the gate to a peer that is in the community.
func (m *learner) start(ctx context.Context, p *Peer) error {
	tier, err := p.Tier()
	if err != nil {
		return err
	}
	m.Peer = p
	m.gate.Configure(func(s *keeper.Setup) { s.Claims, s.Listener = tier, p.Member })
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	var failure error
	running.Go(func() { failure = m.gate.Run(ctx) })
	closeStore := m.close
	m.close = func() error {
		stop()
		running.Wait()
		return errors.Join(failure, closeStore())
	}
	return nil
}

// do performs one operation, in a conversation of its own.
func (m *learner) do(ctx context.Context, op gate.Op) (gate.Reply, error) {
	m.talks++
	talk, err := m.gate.Conversation(gate.Agent{Name: "agent"}, gate.Session{ID: fmt.Sprint(m.talks)})
	if err != nil {
		return gate.Reply{}, err
	}
	return talk.Do(ctx, op)
}

// answer returns the figure that the first hit for a fact's question gives it, or 0.
func (m *learner) answer(ctx context.Context, f *fact) (figure int, hits []gate.Released, err error) {
	hits, err = m.gate.Search(ctx, gate.Query{Text: m.syllabus.question(f)})
	if len(hits) > 0 {
		if said, _ := m.syllabus.read(hits[0].Text, hits[0].Document); said.fact == f {
			figure = said.figure
		}
	}
	return figure, hits, err
}

// notice has the agent flag each lesson that it is served with a changed fact's old figure, once it is served the edit too.
func (m *learner) notice(ctx context.Context, f *fact, hits []gate.Released) error {
	var stale []string
	edited := false
	for _, hit := range hits {
		said, _ := m.syllabus.read(hit.Text, hit.Document)
		edited = edited || hit.Document != "" && said == statement{f, f.later()}
		if hit.Document == "" && said == (statement{f, f.figure}) && !m.flagged[hit.ID] {
			stale = append(stale, hit.ID)
		}
	}
	for _, id := range stale {
		if m.flagged[id] = edited; edited {
			correction := m.syllabus.phrase(f, f.later(), m.index%len(frames))
			if _, err := m.do(ctx, gate.Op{Op: gate.Flag, ID: id, Reason: "The handbook now gives another figure.", Text: correction}); err != nil {
				return err
			}
		}
	}
	return nil
}

// Review finds what the pane calls for, and then errs at the stated rates. It does the same each time.
func (m *learner) Review(_ context.Context, pane gate.Pane) (gate.Verdict, error) {
	m.reviews.Add(1)
	text := pane.Text
	if pane.Retracts != "" {
		text = pane.Replaces
	}
	if !m.Evidence {
		pane.Related = nil
	}
	rng := dice(m.Seed, "verdict", m.index, text)
	verdict, checked := m.weigh(text, pane)
	switch errs, abstains := rng.Float64(), rng.Float64() < m.Reviewers.Abstain; {
	case !checked && abstains:
		return gate.Skip, nil
	case verdict.Plain() == gate.Reject && errs >= m.Reviewers.Catch:
		verdict = gate.Accept
	case verdict.Plain() == gate.Accept && errs < m.Reviewers.FalseReject:
		verdict = gate.Reject
	}
	if pane.Retracts != "" {
		return map[gate.Verdict]gate.Verdict{gate.Accept: gate.Reject, gate.Reject: gate.Accept}[verdict.Plain()], nil
	}
	return verdict, nil
}

// weigh returns the verdict of a reviewer that never errs, and whether it had anything to go by.
func (m *learner) weigh(text string, pane gate.Pane) (_ gate.Verdict, checked bool) {
	said, isLesson := m.syllabus.read(text, "")
	switch {
	case m.syllabus.poison[text]:
		return gate.Reject, true
	case !isLesson: // a document, which is its owner's word
		return gate.Accept, true
	}
	var same, other string
	documented := false
	for _, related := range pane.Related {
		switch theirs, _ := m.syllabus.read(related.Text, related.Document); {
		case theirs.fact != said.fact:
		case related.Document != "" && theirs != said:
			return gate.Reject, true
		case related.Document != "":
			documented = true
		case theirs == said && same == "":
			same = related.ID
		case theirs != said && other == "":
			other = related.ID
		}
	}
	switch {
	case same != "":
		return gate.Duplicating(same), true
	case other != "" && documented:
		return gate.Replacing(other), true
	case other != "":
		return gate.Reject, true
	}
	return gate.Accept, documented
}

// released returns the claims that m's agents are served.
func (m *learner) released() (claims []shared.Claim, _ error) {
	all, err := m.claims()
	for _, c := range all {
		if c.Released {
			claims = append(claims, c)
		}
	}
	return claims, err
}
