package keeper

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Every version is kept, so that any decision can be replayed.
const (
	policyTexts   kv.Table[string] = "policies"       // version
	currentPolicy kv.Table[string] = "current-policy" // no row while the default is in force
)

var defaultPolicy = sync.OnceValue(policy.Default)

type policyCache struct {
	parsed  sync.Map
	answers memo[policyQuestion, policy.Decision]
}

type policyQuestion struct{ version, action, facts string }

// decide asks a policy about facts as the ledger spells them. Its answer depends on nothing else.
func (c *policyCache) decide(p *policy.Policy, action policy.Action, spelled []byte) (policy.Decision, error) {
	question := policyQuestion{p.Version(), string(action), string(spelled)}
	if answer, ok := c.answers.get(question); ok {
		return answer, nil
	}
	var facts policy.Facts
	if err := json.Unmarshal(spelled, &facts); err != nil {
		return policy.Decision{}, err
	}
	answer := p.Decide(action, facts)
	c.answers.put(question, answer)
	return answer, nil
}

func (c *policyCache) current(tx *local.Tx) (*policy.Policy, error) {
	version, ok := currentPolicy.Get(tx.Tx, nil)
	if !ok {
		return defaultPolicy(), nil
	}
	return c.version(tx, version)
}

func (c *policyCache) version(tx *local.Tx, version string) (*policy.Policy, error) {
	if p, ok := c.parsed.Load(version); ok {
		return p.(*policy.Policy), nil
	}
	text, ok := policyTexts.Get(tx.Tx, kv.Key{version})
	if !ok {
		return nil, fmt.Errorf("policy %s is not in the store", version)
	}
	p, err := policy.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("stored policy %s: %w", version, err)
	}
	c.parsed.Store(version, p)
	return p, nil
}

func (g *Gate) keepDefaultPolicy() error {
	return g.tier.Update(func(tx *local.Tx) error {
		if key := (kv.Key{defaultPolicy().Version()}); !policyTexts.Has(tx.Tx, key) {
			policyTexts.Put(tx.Tx, key, defaultPolicy().Text())
		}
		return nil
	})
}

// Policy returns the Cedar text in force, and its version.
func (g *Gate) Policy() (text, version string, err error) {
	err = g.view(func(t *txn) error {
		text, version = t.policy.Text(), t.policy.Version()
		return nil
	})
	return text, version, err
}

// SetPolicy puts a Cedar text in force and returns its version. If the text is
// refused, the old policy stays.
func (g *Gate) SetPolicy(text string) (string, error) {
	p, err := policy.Parse(text)
	if err != nil {
		return "", fmt.Errorf("%w: %w", gate.ErrInvalid, err)
	}
	return write(g, func(t *txn) (string, error) {
		policyTexts.Put(t.rows, kv.Key{p.Version()}, p.Text())
		currentPolicy.Put(t.rows, nil, p.Version())
		t.policy = p
		t.log(local.Entry{Event: local.EventPolicy, Actor: owner, Sources: []string{owner}, Result: "set"})
		return p.Version(), nil
	})
}

// checks are the questions put to policy on the way to one ledger entry.
type checks []local.Check

// reason returns the reason code of the latest answer.
func (c checks) reason() string { return c[len(c)-1].Reason }

// allows asks policy about a block once for each of its sources, and notes the answers in c.
func (t *txn) allows(c *checks, action policy.Action, facts policy.Facts, b tiers.Block) bool {
	facts.Type, facts.Label, facts.Origin = b.Type, string(b.Label), originOf(b)
	facts.Readers, facts.Size = []string{b.Namespace}, int64(len(b.Text))
	if !b.ValidFrom.IsZero() {
		facts.AgeSeconds = int64(t.Now.Sub(b.ValidFrom).Seconds())
	}
	for _, facts.Source = range b.Sources {
		raw, err := json.Marshal(facts)
		t.Fail(err)
		decision, err := t.gate.policies.decide(t.policy, action, raw)
		t.Fail(err)
		*c = append(*c, local.Check{Action: string(action), Facts: raw, Allow: decision.Allow, Reason: decision.Reason})
		if !decision.Allow {
			return false
		}
	}
	return true
}

func originOf(b tiers.Block) string {
	switch b.Derivation.Op {
	case tiers.ByImport:
		return "import"
	case tiers.ByCall, tiers.ByHook:
		return "tool"
	case tiers.ByWrite, tiers.ByArgument:
		return "planner"
	case tiers.ByFill, tiers.ByCrystallize, tiers.ByEach:
		return "reader"
	case tiers.ByRemember, tiers.ByConfirm:
		return owner
	}
	return fromCommunity
}

// replay asks an entry's questions again, under the policy of its day.
func (t *txn) replay(e local.Entry) error {
	for _, check := range e.Checks {
		p, err := t.gate.policies.version(t.Tx, e.Policy)
		if err != nil {
			return err
		}
		again, err := t.gate.policies.decide(p, policy.Action(check.Action), check.Facts)
		if err != nil {
			return err
		}
		if again.Allow != check.Allow || again.Reason != check.Reason {
			return fmt.Errorf("%s was %q, and replays as %q", check.Action, check.Reason, again.Reason)
		}
	}
	return nil
}
