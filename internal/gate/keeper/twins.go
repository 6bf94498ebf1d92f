package keeper

import (
	"maps"
	"sync"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// twins remembers the latest events of hosts, which may run several of our hooks for each.
type twins struct {
	mu   sync.Mutex
	seen map[twin]time.Time
}

type twin struct {
	agent, event string
	scope        tiers.Scope
}

// First reports whether a hook is the first of an agent's, in one scope, to get an event.
func (g *Gate) First(agent gate.Agent, scope tiers.Scope, event string) (bool, error) {
	p, err := reporter(agent, scope)
	if err == nil {
		err = checkHostIDs(event)
	}
	if err != nil {
		return false, err
	}
	g.twins.mu.Lock()
	defer g.twins.mu.Unlock()
	key, now := twin{agent.Name, event, p.scope()}, g.now()
	maps.DeleteFunc(g.twins.seen, func(_ twin, at time.Time) bool { return now.Sub(at).Abs() > twinsApart })
	if _, seen := g.twins.seen[key]; seen {
		return false, nil
	}
	if g.twins.seen == nil || len(g.twins.seen) == memoSize {
		g.twins.seen = map[twin]time.Time{}
	}
	g.twins.seen[key] = now
	return true, nil
}
