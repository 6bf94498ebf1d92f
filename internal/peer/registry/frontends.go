package registry

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
)

// A front end carries a user's words to agents, and vouches for them. Its token is
// kept with the agents', so it is rotated, revoked and suspended in the same way.

// AddFrontEnd registers a front end that may make requests of some agents, or of all if none is named.
func (r *Registry) AddFrontEnd(name string, of []string) (c Credential, err error) {
	for _, agent := range of {
		if _, err := r.Agent(agent, ""); err != nil {
			return c, err
		}
	}
	if err := checkRegistered("front end", name, LocalAgent, "owner", "gate"); err != nil {
		return c, err
	}
	return r.add(Agent{Agent: gate.Agent{Name: name, Namespaces: []string{}}, FrontEnd: true, Serves: of})
}

// FrontEnds lists the front ends by name.
func (r *Registry) FrontEnds() ([]Agent, error) { return r.holders(true) }

// Agent returns an agent by its name. Only [LocalAgent] takes the namespace that it writes to.
func (r *Registry) Agent(name, namespace string) (a gate.Agent, err error) {
	if name == LocalAgent {
		return localAgent(cmp.Or(namespace, keeper.DefaultNamespace)), nil
	}
	if err := checkRegistered("agent", name); err != nil {
		return a, unregistered("agent", name)
	}
	err = r.space.View(func(tx *kv.Tx) error {
		row, ok := agents.Get(tx, kv.Key{name})
		if a = row.Agent.Agent; !ok || row.Agent.FrontEnd {
			return unregistered("agent", name)
		}
		return nil
	})
	return a, err
}

// CheckServes says why a front end may not make requests of an agent, if so.
func (a Agent) CheckServes(agent string) error {
	if len(a.Serves) == 0 || slices.Contains(a.Serves, agent) {
		return nil
	}
	return hint.With(fmt.Errorf("%w: front end %s does not serve agent %.80q", gate.ErrInvalid, a.Name, agent), "see which it serves with: peer front-end list")
}
