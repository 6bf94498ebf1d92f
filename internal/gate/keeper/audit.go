package keeper

import (
	"fmt"
	"slices"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An AuditFilter selects ledger entries. Its zero fields select everything.
type AuditFilter struct {
	Agent  string      `json:"agent,omitempty"`
	Tool   string      `json:"tool,omitempty"`
	Event  local.Event `json:"event,omitempty"`
	Result string      `json:"result,omitempty"`
	Since  time.Time   `json:"since,omitzero"`
	// Read selects the entries by which conversations read this block or claim, and the calls that they made afterwards.
	Read string `json:"read,omitempty"`
	// Before continues a listing below the entry with this number.
	Before uint64 `json:"before,omitempty"`
}

// Audit returns ledger entries, newest first. A limit of 0 is a page's worth, and a negative one is all.
func (g *Gate) Audit(f AuditFilter, limit int) ([]local.Entry, error) {
	return read(g, func(t *txn) ([]local.Entry, error) {
		entries := t.Entries(local.Entry{Agent: f.Agent, Tool: f.Tool, Event: f.Event, Result: f.Result}, f.Before)
		if f.Read != "" {
			readings, err := t.readersOf(f.Read)
			if err != nil {
				return nil, err
			}
			entries = where(slices.Values(readings), func(e local.Entry) bool {
				is := func(want, got string) bool { return want == "" || want == got }
				return (f.Before == 0 || e.Seq < f.Before) && is(f.Agent, e.Agent) && is(f.Tool, e.Tool) && is(string(f.Event), string(e.Event)) && is(f.Result, e.Result)
			})
		}
		recent := func(e local.Entry) bool { return !e.Time.Before(f.Since) }
		return slices.AppendSeq([]local.Entry{}, take(where(entries, recent), limit)), nil
	})
}

// A Verification is the result of checking the whole ledger.
type Verification struct {
	Entries uint64 `json:"entries"`
	// Replayed counts the policy answers that came out the same when asked again.
	Replayed int `json:"replayed"`
	// Head is the hash at the end of the chain. Keep a copy elsewhere to detect a rewrite.
	Head string `json:"head"`
}

// VerifyLedger checks the hash chain, and replays every policy answer under the
// policy of its day. A failure is a [local.ErrLedgerBroken].
func (g *Gate) VerifyLedger() (Verification, error) {
	return read(g, func(t *txn) (v Verification, err error) {
		v.Head, err = t.VerifyLedger(func(e local.Entry) error {
			v.Entries, v.Replayed = e.Seq, v.Replayed+len(e.Checks)
			return t.replay(e)
		})
		return v, err
	})
}

// A Trace explains a tool call.
type Trace struct {
	Call      local.Entry     `json:"call"`
	Arguments []ArgumentTrace `json:"arguments"`
}

// An ArgumentTrace follows one argument back to its sources.
type ArgumentTrace struct {
	local.Argument
	// Because says its reason in words.
	Because string `json:"because"`
	// Text is the value. The peer keeps none for a literal that was not sensitive, or was erased.
	Text    string   `json:"text"`
	Sources []string `json:"sources"`
	// Decisions are the ledger entries that let it through, the latest first.
	Decisions []local.Entry `json:"decisions"`
	Lineage   Lineage       `json:"lineage"`
}

// Why traces the arguments of the tool call with the given ledger number.
func (g *Gate) Why(call uint64) (Trace, error) {
	return read(g, func(t *txn) (Trace, error) {
		e, ok := t.Entry(call)
		if !ok || e.Event != local.EventCall {
			return Trace{}, fmt.Errorf("%w: ledger entry %d is not a tool call", gate.ErrNotFound, call)
		}
		trace := Trace{Call: e}
		for _, argument := range e.Arguments {
			trace.Arguments = append(trace.Arguments, t.trace(argument))
		}
		return trace, nil
	})
}

func (t *txn) trace(argument local.Argument) ArgumentTrace {
	trace := ArgumentTrace{
		Argument: argument, Because: decide.Reason(argument.Reason).Words(), Sources: []string{}, Decisions: []local.Entry{},
		Lineage: Lineage{Nodes: []tiers.Block{}, Edges: []Edge{}},
	}
	if argument.Basis == "" {
		return trace
	}
	basis := t.blockOrClaim(argument.Basis)
	trace.Text, trace.Lineage = basis.Text, t.lineage(basis)
	trace.Sources = sourcesOf(trace.Lineage.Nodes)
	for _, b := range trace.Lineage.Nodes {
		if e, ok := t.Entry(b.Decision); ok && (b.Label == tiers.Confirmed || b.Label == tiers.Typed) {
			trace.Decisions = append(trace.Decisions, e)
		}
	}
	return trace
}
