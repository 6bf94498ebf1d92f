package keeper

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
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
func (o Owner) SetPolicy(text string) (string, error) {
	p, err := policy.Parse(text)
	if err != nil {
		return "", fmt.Errorf("%w: %w", gate.ErrInvalid, err)
	}
	return p.Version(), o.update(func(t *txn) error {
		t.setPolicy(p, o.who)
		return nil
	})
}

func (t *txn) setPolicy(p *policy.Policy, by decide.Principal) {
	policyTexts.Put(t.rows, kv.Key{p.Version()}, p.Text())
	currentPolicy.Put(t.rows, nil, p.Version())
	t.policy = p
	t.log(local.Entry{Event: local.EventPolicy, Actor: by.Name, Sources: []string{owner}, Result: "set"})
}

// askPolicy answers one question, spelled as the ledger will keep it.
func (t *txn) askPolicy(action policy.Action, facts policy.Facts) decide.Check {
	raw, err := json.Marshal(facts)
	t.Fail(err)
	answer, err := t.gate.policies.decide(t.policy, action, raw)
	t.Fail(err)
	return decide.Check{Action: string(action), Facts: raw, Allow: answer.Allow, Reason: answer.Reason}
}

func asStored(checks []decide.Check) (stored []local.Check) {
	for _, check := range checks {
		stored = append(stored, local.Check(check))
	}
	return stored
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
