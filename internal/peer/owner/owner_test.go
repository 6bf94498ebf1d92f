package owner

import (
	"errors"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
)

// given is for calls whose failure is not what a test is about.
func given[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newNode(t *testing.T) *node.Node {
	n := given(node.Open(given(home.InMemory(nil)), node.Options{}))
	t.Cleanup(func() { given(0, n.Close()) })
	return n
}

// Every operation is a method of Owner, so whoever gets none can do nothing.
func TestOnlyAPersonActsAsOwner(t *testing.T) {
	n := newNode(t)
	for _, role := range []decide.Role{decide.Agent, decide.Model, decide.Peer, "", "Person"} {
		if o, err := As(n, decide.Principal{Role: role, Name: decide.Owner.Name}); o != nil || !errors.Is(err, ErrNotAPerson) {
			t.Errorf("the role %q got %v, %v", role, o, err)
		}
	}
	if _, err := given(As(n, decide.Owner)).Remember(gate.Memory{Text: "pets travel free"}); err != nil {
		t.Errorf("the owner was refused: %v", err)
	}
}

func TestLeavingOutANameEnablesNothing(t *testing.T) {
	n := newNode(t)
	o := given(As(n, decide.Owner))
	given(o.AddAgent(gate.Agent{Name: "bot"}))
	given(0, n.Registry.SuspendAgents())
	for name, all := range map[string]bool{"": false, "bot": true} {
		if _, err := o.EnableAgents(name, all); !errors.Is(err, gate.ErrInvalid) || given(o.Status()).SuspendedTokens != 1 {
			t.Errorf("name %q, all %v: %v", name, all, err)
		}
	}
}
