package keeper

import (
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A host, such as a coding agent's program, can report what its agent was asked
// and what it read with its own tools. Reports add to panes and lineage, and grant no trust.
const (
	reports      kv.Table[string] = "host-reports"  // agent, seq → block
	hostRequests kv.Table[string] = "host-requests" // agent → block
)

const typeRequest = "request"

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxText)], "\uFFFD") }

// ReportRequest records the host's word on the owner's latest request to an agent.
func (g *Gate) ReportRequest(agent gate.Agent, text string) error {
	p, err := callerOf(agent, gate.Session{ID: "host"})
	if err != nil {
		return err
	}
	return g.update(func(t *txn) error {
		b := t.quarantine(p, p.block(tiers.Untrusted, tiers.ByHook, typeRequest, clip(text), "host:"+agent.Name))
		hostRequests.Put(t.rows, kv.Key{agent.Name}, b.ID)
		return nil
	})
}

// ReportOutput records the host's word that an agent read text from a source,
// such as a URL. Hosts do not say in which conversation, so whatever any
// conversation of that agent now open goes on to compose depends on it.
func (g *Gate) ReportOutput(agent gate.Agent, source, text string) error {
	p, err := callerOf(agent, gate.Session{ID: "host"})
	if err != nil {
		return err
	}
	source = "host:" + source
	if err := checkName("source", source); err != nil {
		return err
	}
	return g.update(func(t *txn) error {
		b := p.block(tiers.Untrusted, tiers.ByHook, typeOutput, clip(text), source)
		b.ID = local.NewID('m', "reported", p.Namespace, source, b.Content)
		if _, known := t.Block(b.ID); !known {
			t.store(p, b)
		}
		reports.Put(t.rows, kv.Key{agent.Name, kv.Seq(lastReport(t.Tx, agent.Name) + 1)}, b.ID)
		return nil
	})
}

func lastReport(tx *local.Tx, agent string) uint64 {
	for key := range reports.Scan(tx.Tx, kv.Range{Under: kv.Key{agent}, Reverse: true}) {
		return kv.ParseSeq(key[0])
	}
	return 0
}

// dependOnReports counts what the host has reported as seen in p's conversation.
func (t *txn) dependOnReports(p caller) {
	state, _ := conversations.Get(t.rows, kv.Key{p.Conversation})
	for key, id := range reports.Scan(t.rows, kv.Range{Under: kv.Key{p.Agent.Name}, From: kv.Seq(state.Reports + 1)}) {
		t.See(p.Conversation, id)
		state.Reports = kv.ParseSeq(key[0])
		conversations.Put(t.rows, kv.Key{p.Conversation}, state)
	}
}

// SetRequest records what the owner has just typed to this conversation, which
// panes then show as attested. Only code that speaks for the owner may call it.
func (c *Conversation) SetRequest(text string) error {
	if err := checkText(text); err != nil {
		return err
	}
	return c.gate.update(func(t *txn) error {
		state, _ := conversations.Get(t.rows, kv.Key{c.Conversation})
		b := c.block(tiers.Typed, tiers.ByRemember, typeRequest, text, owner)
		b.Status = tiers.Active // for no use: it is shown to reviewers, and to nobody else
		state.Request = t.quarantine(c.caller, b).ID
		conversations.Put(t.rows, kv.Key{c.Conversation}, state)
		return nil
	})
}

// latestRequests returns the blocks with the owner's typed request in p's conversation, and the host's word on it.
func (t *txn) latestRequests(p caller) (typed, reported string) {
	state, _ := conversations.Get(t.rows, kv.Key{p.Conversation})
	id, _ := hostRequests.Get(t.rows, kv.Key{p.Agent.Name})
	return state.Request, id
}
