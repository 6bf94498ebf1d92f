package keeper

import (
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A host, such as a coding agent's program, can report what its agent was asked
// and what it read with its own tools. Reports add to panes and lineage, and grant no trust.
const (
	reports      kv.Table[string] = "reports"           // agent, namespace, subject, seq → block
	hostRequests kv.Table[string] = "reported-requests" // agent, namespace, subject → block
)

const typeRequest = "request"

// reporter is the host of an agent, speaking of one scope. An empty namespace is the agent's first.
func reporter(agent gate.Agent, scope tiers.Scope) (caller, error) {
	return callerOf(agent, gate.Session{ID: "host", Namespace: scope.Namespace, Subject: scope.Subject})
}

func (p caller) reportKey(more ...string) kv.Key {
	return append(kv.Key{p.Agent.Name, p.Namespace, p.Subject}, more...)
}

func (p caller) report(kind, text, source string) tiers.Block {
	b := p.block(tiers.Untrusted, tiers.ByHook, kind, clip(text, maxText), source)
	b.Derivation.Partial = len(text) > maxText
	return b
}

func clip(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD")
}

// ReportRequest records the host's word on the latest request to an agent in one scope. Only that scope's panes show it.
func (g *Gate) ReportRequest(agent gate.Agent, scope tiers.Scope, text string) error {
	p, err := reporter(agent, scope)
	if err != nil {
		return err
	}
	return g.update(func(t *txn) error {
		hostRequests.Put(t.rows, p.reportKey(), t.quarantine(p, p.report(typeRequest, text, "host:"+agent.Name)).ID)
		return nil
	})
}

// ReportOutput records the host's word that an agent read text from a source,
// such as a URL. Hosts do not say in which conversation, so whatever that agent's
// open conversations in the scope go on to compose depends on it.
func (g *Gate) ReportOutput(agent gate.Agent, scope tiers.Scope, source, text string) error {
	p, err := reporter(agent, scope)
	source = "host:" + source
	if err = errors.Join(err, checkName("source", source)); err != nil {
		return err
	}
	return g.update(func(t *txn) error {
		b := p.report(typeOutput, text, source)
		known, ok := t.stored(b)
		if !ok {
			known = t.quarantine(p, b)
		}
		reports.Put(t.rows, p.reportKey(kv.Seq(t.Next("reports"))), known.ID)
		return nil
	})
}

// dependOnReports counts what the host has reported, for p's subject or for none, as read in p's conversation.
func (t *txn) dependOnReports(p caller) {
	latest := t.Count("reports")
	if latest == 0 {
		return
	}
	state := t.state(p)
	if state.Reports == latest {
		return
	}
	for _, subject := range slices.Compact([]string{"", p.Subject}) {
		since := kv.Range{Under: kv.Key{p.Agent.Name, p.Namespace, subject}, From: kv.Seq(state.Reports + 1)}
		for _, id := range reports.Scan(t.rows, since) {
			t.See(p.Conversation, id)
			state.Mediated = false
		}
	}
	state.Reports = latest
	conversations.Put(t.rows, kv.Key{p.Conversation}, state)
}

// latestRequests returns the blocks with the owner's typed request in p's conversation, and the host's word on it.
func (t *txn) latestRequests(p caller) (typed, reported string) {
	id, _ := hostRequests.Get(t.rows, p.reportKey())
	return t.state(p).Task.Request, id
}
