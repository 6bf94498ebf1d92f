package owner

import (
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Activity returns the ledger's entries about the person's namespaces, newest first.
func (c *Colleague) Activity(f keeper.ActivityFilter, limit int) ([]keeper.Act, error) {
	if f.Within = nil; !c.person.Is(people.Owner) {
		f.Within = append([]string{}, c.person.Namespaces...)
	}
	return c.all.gate().Activity(f, limit)
}

// Why traces a call's arguments, as far as they stay in the person's namespaces.
func (c *Colleague) Why(call uint64) (keeper.Trace, error) {
	trace, err := c.all.Why(call)
	if c.person.Is(people.Owner) {
		return trace, err
	} else if err != nil || !c.sees(trace.Call.Namespace) {
		return keeper.Trace{}, fmt.Errorf("%w: no call in your namespaces has that number", gate.ErrNotFound)
	}
	e := trace.Call
	trace.Call = local.Entry{Seq: e.Seq, Time: e.Time, Event: e.Event, Actor: e.Actor, Agent: e.Agent, Namespace: e.Namespace, Subject: e.Subject, Result: e.Result, Tool: e.Tool}
	for i, a := range trace.Arguments {
		own := keeper.ArgumentTrace{Argument: local.Argument{Use: a.Use, Reason: a.Reason}, Because: a.Because}
		if nodes := a.Lineage.Nodes; len(nodes) > 0 && c.reads(nodes[0]) {
			own.Text, own.Sources, own.Lineage = a.Text, nodes[0].Sources, c.confine(a.Lineage)
			own.Decisions = slices.DeleteFunc(a.Decisions, func(d local.Entry) bool { return !c.sees(d.Namespace) })
		}
		trace.Arguments[i] = own
	}
	return trace, nil
}

// reads reports whether a block is a claim, or in one of the person's namespaces.
func (c *Colleague) reads(b tiers.Block) bool { return IsClaim(b.ID) || c.sees(b.Namespace) }

// confine drops from a lineage what is in other namespaces, where an agent that has several may have read or written.
func (c *Colleague) confine(l keeper.Lineage) keeper.Lineage {
	hidden := map[string]bool{}
	l.Nodes = slices.DeleteFunc(l.Nodes, func(b tiers.Block) bool {
		hidden[b.ID] = !c.reads(b)
		return hidden[b.ID]
	})
	l.Edges = slices.DeleteFunc(l.Edges, func(e keeper.Edge) bool { return hidden[e.Parent] || hidden[e.Child] })
	return l
}
