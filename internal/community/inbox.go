package community

import (
	"sync"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/internal/wait"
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
