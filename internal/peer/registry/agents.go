package registry

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
)

// LocalAgent is the open agent that "peer mcp" is when it has no token.
const LocalAgent = "local"

// Agent is a registered agent or, since it too holds a token under a name, a front end.
type Agent struct {
	gate.Agent
	FrontEnd  bool      `json:"front_end,omitempty" doc:"It is no agent, and can only make requests"`
	Serves    []string  `json:"agents,omitempty" doc:"Those that a front end may make requests of; by default all"`
	Issued    time.Time `json:"issued" doc:"When its current token was made"`
	Suspended bool      `json:"suspended" doc:"Its token came from a backup, and is refused until the owner enables it"`
}

// Credential is an agent with its token, which is shown once and never stored.
type Credential struct {
	Agent
	Token string `json:"token"`
}

type agentRow struct {
	Agent Agent  `json:"agent"`
	Hash  string `json:"hash"`
}

const (
	agents      kv.Table[agentRow] = "agents"       // by name
	agentTokens kv.Table[string]   = "agent-tokens" // a token's hash → its agent's name

	agentTokenPrefix    = "witan_agent_"
	frontEndTokenPrefix = "witan_front_"
	localTokenPrefix    = "witan_local_"
)

// A token has 128 random bits, so a fast hash is enough.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// AddAgent registers an agent and issues its token.
func (r *Registry) AddAgent(a gate.Agent) (c Credential, err error) {
	if len(a.Namespaces) == 0 {
		a.Namespaces = []string{keeper.DefaultNamespace}
	}
	err = checkRegistered("agent", a.Name, LocalAgent, "owner", "gate")
	for _, namespace := range a.Namespaces {
		err = cmp.Or(err, checkRegistered("namespace", namespace))
	}
	if a.Mediated && a.Guarded {
		err = fmt.Errorf("agent %s %w: it is mediated or guarded, and not both", a.Name, ErrRegistration)
	}
	if err = cmp.Or(err, r.checkGiven(a.Tools)); err != nil {
		return c, err
	}
	return r.add(Agent{Agent: a})
}

// checkGiven refuses a name that is neither a tool's nor a server's.
func (r *Registry) checkGiven(names []string) error {
	known := map[string]bool{}
	for name, tool := range r.gate.Setup().Tools {
		known[name], known[tool.Server] = true, true
	}
	for _, name := range names {
		if !known[name] || name == "" {
			return hint.With(fmt.Errorf("tool or server %.80q is %w", name, ErrUnregistered), "see which are with: peer tool list")
		}
	}
	return nil
}

// Kind is the name of the command that manages it.
func (a Agent) Kind() string {
	if a.FrontEnd {
		return "front-end"
	}
	return "agent"
}

func (r *Registry) add(a Agent) (c Credential, err error) {
	err = r.space.Update(func(tx *kv.Tx) error {
		if old, ok := agents.Get(tx, kv.Key{a.Name}); ok {
			kind := old.Agent.Kind()
			return hint.With(fmt.Errorf("%s %s is %w", kind, a.Name, ErrRegistered), "for a new token, run: peer "+kind+" rotate "+a.Name)
		}
		c = r.issue(tx, a)
		return nil
	})
	return c, err
}

func (r *Registry) issue(tx *kv.Tx, a Agent) Credential {
	a.Issued, a.Suspended = r.now().UTC(), false
	c := Credential{a, agentTokenPrefix + rand.Text()}
	if a.FrontEnd {
		c.Token = frontEndTokenPrefix + rand.Text()
	}
	agents.Put(tx, kv.Key{a.Name}, agentRow{c.Agent, hashToken(c.Token)})
	agentTokens.Put(tx, kv.Key{hashToken(c.Token)}, a.Name)
	return c
}

// RotateAgent issues a new token. The old one stops working at once.
func (r *Registry) RotateAgent(name string) (c Credential, err error) {
	err = r.space.Update(func(tx *kv.Tx) error {
		old, err := takeAgent(tx, name)
		if err == nil {
			c = r.issue(tx, old)
		}
		return err
	})
	return c, err
}

// RevokeAgent ends an agent's access. What it wrote stays.
func (r *Registry) RevokeAgent(name string) (a Agent, err error) {
	err = r.space.Update(func(tx *kv.Tx) (err error) {
		a, err = takeAgent(tx, name)
		return err
	})
	return a, err
}

func takeAgent(tx *kv.Tx, name string) (Agent, error) {
	row, ok := agents.Get(tx, kv.Key{name})
	if !ok {
		return Agent{}, unregistered("agent", name)
	}
	agents.Delete(tx, kv.Key{name})
	agentTokens.Delete(tx, kv.Key{row.Hash})
	return row.Agent, nil
}

// SuspendAgents refuses every agent's token until it is enabled or replaced.
func (r *Registry) SuspendAgents() error {
	_, err := r.setAllSuspended(true)
	return err
}

// EnableAgents ends the suspension of every token, and returns the agents that had one.
func (r *Registry) EnableAgents() ([]Agent, error) { return r.setAllSuspended(false) }

func (r *Registry) setAllSuspended(suspended bool) (changed []Agent, err error) {
	err = r.space.Update(func(tx *kv.Tx) error {
		for key, row := range agents.Under(tx) {
			if row.Agent.Suspended != suspended {
				row.Agent.Suspended = suspended
				agents.Put(tx, key, row)
				changed = append(changed, row.Agent)
			}
		}
		return nil
	})
	return changed, err
}

// EnableAgent ends the suspension of one agent's token, if it is suspended.
func (r *Registry) EnableAgent(name string) (a Agent, err error) {
	err = r.space.Update(func(tx *kv.Tx) error {
		row, ok := agents.Get(tx, kv.Key{name})
		if !ok {
			return unregistered("agent", name)
		}
		row.Agent.Suspended = false
		agents.Put(tx, kv.Key{name}, row)
		a = row.Agent
		return nil
	})
	return a, err
}

// Agents lists the registered agents by name. LocalAgent is not among them.
func (r *Registry) Agents() ([]Agent, error) { return r.holders(false) }

func (r *Registry) holders(frontEnds bool) (list []Agent, err error) {
	err = r.space.View(func(tx *kv.Tx) error {
		for _, row := range agents.Under(tx) {
			if row.Agent.FrontEnd == frontEnds {
				list = append(list, row.Agent)
			}
		}
		return nil
	})
	return list, err
}

// LocalToken returns LocalAgent's token for a namespace, beside which it also
// reads the default one. The token is derived from the owner's, so that many
// processes can hold it and none stores it.
func (r *Registry) LocalToken(namespace string) (string, error) {
	namespace = cmp.Or(namespace, keeper.DefaultNamespace)
	mac := hmac.New(sha256.New, []byte(r.home.OwnerToken))
	mac.Write([]byte(localTokenPrefix + namespace))
	return fmt.Sprintf("%s%s.%x", localTokenPrefix, namespace, mac.Sum(nil)), checkRegistered("namespace", namespace)
}

func localAgent(namespace string) gate.Agent {
	return gate.Agent{Name: LocalAgent, Namespaces: slices.Compact([]string{namespace, keeper.DefaultNamespace})}
}

// Authenticate returns the agent or front end whose token it is, or ErrUnknownToken or ErrSuspended.
func (r *Registry) Authenticate(token string) (a Agent, err error) {
	if rest, ok := strings.CutPrefix(token, localTokenPrefix); ok {
		namespace, _, _ := strings.Cut(rest, ".")
		if want, err := r.LocalToken(namespace); err != nil || !hmac.Equal([]byte(token), []byte(want)) {
			return a, ErrUnknownToken
		}
		return Agent{Agent: localAgent(namespace)}, nil
	}
	// Every call of an agent reads these two rows, and only an Update keeps rows in memory.
	err = r.space.Update(func(tx *kv.Tx) error {
		name, _ := agentTokens.Get(tx, kv.Key{hashToken(token)})
		row, ok := agents.Get(tx, kv.Key{name})
		switch {
		case !ok:
			return ErrUnknownToken
		case row.Agent.Suspended: // only the token's bearer learns of that
			return hint.With(ErrSuspended, "the peer's owner can run: peer "+row.Agent.Kind()+" enable "+name)
		}
		a = row.Agent
		return nil
	})
	return a, err
}
