package keeper

import (
	"cmp"
	"slices"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
)

// A Question is one sort of request: its kind, with its tool if it has one, or else its agent.
type Question struct {
	Kind               gate.Kind
	Tool               string
	Agents             []string
	Asked              int
	Accepted, Rejected int
	// Uses are what it asked about, and Reasons why, as far as its requests are still kept.
	Uses, Reasons []string
	Latest        time.Time
}

// Questions returns what the gate has asked since a moment, the most frequent first.
// Partial means that there was more than it looked at.
func (g *Gate) Questions(since time.Time) (questions []*Question, partial bool, err error) {
	questions, err = read(g, func(t *txn) (found []*Question, _ error) {
		bySort, states, seen := map[[3]string]*Question{}, map[string]gate.State{}, 0
		for e := range t.Entries(local.Entry{Event: local.EventRequest}, 0) {
			if seen++; e.Time.Before(since) {
				break
			} else if partial = seen > maxCounted; partial {
				break
			}
			states[e.Request] = cmp.Or(states[e.Request], gate.State(e.Result))
			if e.Result != string(gate.Waiting) {
				continue
			}
			key := [3]string{e.Reason, e.Tool}
			if e.Tool == "" {
				key[2] = e.Agent
			}
			if bySort[key] == nil {
				bySort[key] = &Question{Kind: gate.Kind(e.Reason), Tool: e.Tool, Latest: e.Time}
				found = append(found, bySort[key])
			}
			t.countQuestion(bySort[key], e, states[e.Request])
		}
		slices.SortStableFunc(found, func(a, b *Question) int { return cmp.Compare(b.Asked, a.Asked) })
		return found, nil
	})
	return questions, partial, err
}

func (t *txn) countQuestion(q *Question, asked local.Entry, state gate.State) {
	q.Asked, q.Agents = q.Asked+1, sortedSet(append(q.Agents, asked.Agent))
	switch state {
	case gate.Accepted:
		q.Accepted++
	case gate.Rejected:
		q.Rejected++
	default:
	}
	if q.Tool == "" {
		return
	}
	r, _ := requests.Get(t.rows, kv.Key{asked.Request})
	reasons := slices.Clone(r.Doubts)
	for _, v := range r.Values {
		if reasons = append(reasons, v.Lack); !v.Odd && len(q.Uses) < maxNamed {
			q.Uses = sortedSet(append(q.Uses, v.Use))
		}
	}
	for _, reason := range slices.DeleteFunc(reasons, func(r decide.Reason) bool { return r == "" }) {
		q.Reasons = sortedSet(append(q.Reasons, reason.Words()))
	}
}
