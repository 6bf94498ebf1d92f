package member

import (
	"errors"
	"sync"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
)

// inbox hands news to the volunteer, so that neither the network nor an agent
// ever waits for a reviewer.
type inbox struct {
	news wait.Signal

	mu      sync.Mutex
	changed map[endorse.ID]struct{} // nil while the volunteer has no use for them
	queries []string
}

func (in *inbox) post(changes []shared.Change) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.changed == nil {
		return
	}
	for _, c := range changes {
		in.changed[c.Claim] = struct{}{}
	}
	in.news.Raise()
}

func (in *inbox) ask(query string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.queries) < maxQueries {
		in.queries = append(in.queries, query)
		in.news.Raise()
	}
}

func (in *inbox) takeQueries() (queries []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	queries, in.queries = in.queries, nil
	return queries
}

// takeChanges also subscribes to later ones.
func (in *inbox) takeChanges() (changed map[endorse.ID]struct{}) {
	in.mu.Lock()
	defer in.mu.Unlock()
	changed, in.changed = in.changed, map[endorse.ID]struct{}{}
	return changed
}

// changed hears of every change to a claim, whoever caused it.
func (m *Member) changed(changes []shared.Change) {
	var disputed, returned []endorse.ID
	for _, c := range changes {
		// The status stops watching a claim that is gone, but an eviction or a replacement can be undone.
		if c.Own == quorum.Dispute && c.To == quorum.Confirmed {
			returned = append(returned, c.Claim)
		}
		if c.Own != quorum.Accept || c.From == c.To || c.To != quorum.Disputed && c.To != quorum.Evicted {
			continue
		}
		m.log.Warn("a claim that this peer accepted is now "+c.To.String(), "claim", c.Claim)
		if c.To == quorum.Disputed {
			disputed = append(disputed, c.Claim)
		}
	}
	if err := errors.Join(m.mark(disputedSet, disputed...), m.mark(revokedSet, returned...)); err != nil {
		m.log.Error("cannot note a dispute", "error", err)
	}
	m.inbox.post(changes)
	if m.onChange != nil {
		m.onChange(changes)
	}
}
