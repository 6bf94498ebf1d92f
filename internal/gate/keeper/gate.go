// Package keeper keeps the gate between a planner (an agent's language model)
// and everything untrusted. It is the only way out of quarantine; package gate
// has the types that cross it.
//
// A planner works through a [Conversation], whose replies are made by fixed
// code and, unless it is guarded, hold no untrusted text. A person reads through [Gate], and changes
// things through an [Owner]. The keeper itself decides nothing: it loads a request
// (decision.go), asks package decide, and applies the effects (apply.go).
package keeper

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/gate/reader"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/wait"
)

// Setup is the part of a gate that can change while it runs.
type Setup struct {
	// Wait is how long an operation waits for a reviewer before it replies pending.
	Wait time.Duration
	// Shadow records what would have been stopped and lets it through. It
	// voids every promise of the gate.
	Shadow bool
	// Reviewers answer automatically, and must all agree.
	Reviewers []NamedReviewer
	// Tools are what a planner can call, by name.
	Tools map[string]Tool
	// Home is the peer's folder, with links resolved. No rule lets a tool into it.
	Home string
	// Reader reads untrusted text on a planner's behalf. Nil is the deterministic reader.
	Reader reader.Reader
	// Claims is the shared tier. It is nil while this peer is in no community.
	Claims Claims
	// Listener is told what the community must hear of. It must be set if Claims is.
	Listener Listener
	// Shares reports whether the owner has made a namespace a shared one. If it is nil, none is.
	Shares func(namespace string) bool
	// Embedder adds meaning to searches. Nil is none.
	Embedder Embedder
	// ContextTokens is about the most that a host's hook adds to a context at once.
	ContextTokens int
	// KeepOutput keeps the text that hosts report their agents to have read.
	KeepOutput bool
	Retention  Retention
	// Extractor draws facts from a customer's messages. Nil is none.
	Extractor Extractor
	// Repeats stores a known note, or a value that passed on a rule, again, as the Lean model does. Only the comparison with that sets it.
	Repeats bool
}

// Gate governs one peer's memory. It is safe for concurrent use.
type Gate struct {
	tier     *local.Tier
	now      func() time.Time
	salt     string
	policies policyCache
	pins     memo[pin, struct{}]
	twins    twins

	configuring sync.Mutex
	setup       atomic.Pointer[Setup]

	changed   wait.Signal // anything that the owner can see
	queued    wait.Signal // work for Run
	decided   wait.Signal // a request stopped waiting, or the wait changed
	workers   *workers
	evictions evictions
	following sync.Mutex
	sending   sync.Mutex
	nextSweep atomic.Int64

	resuming   sync.Mutex
	unfinished []takeBack // those that were cut short
}

// Open returns the gate of db, migrating a store of the first format.
// Automatic reviewers are asked only while [Gate.Run] runs.
func Open(db *kv.DB, now func() time.Time) (*Gate, error) {
	g := &Gate{tier: local.Open(db, now), now: now, workers: newWorkers()}
	g.setup.Store(&Setup{Wait: DefaultWait})
	g.evictions.recheckAll = true
	for _, prepare := range []func() error{g.loadSalt, g.keepDefaultPolicy, g.migrate, g.findUnfinished} {
		if err := prepare(); err != nil {
			return nil, err
		}
	}
	return g, g.logInterruptedCalls(time.Time{})
}

// Configure changes the setup for all later operations. The change must
// replace Tools and Reviewers, not alter them in place.
func (g *Gate) Configure(change func(*Setup)) {
	g.configuring.Lock()
	defer g.configuring.Unlock()
	setup := *g.setup.Load()
	change(&setup)
	g.setup.Store(&setup)
	g.queued.Raise()
	g.decided.Raise()
}

// Setup returns the current setup, which the caller must not alter.
func (g *Gate) Setup() Setup { return *g.setup.Load() }

// Changed returns a channel that closes at the next change to blocks, requests or the ledger.
func (g *Gate) Changed() <-chan struct{} { return g.changed.Next() }

// txn is one transaction at the gate, under one setup and one policy.
type txn struct {
	*local.Tx
	Setup
	// rows is the same transaction, for the gate's own tables.
	rows   *kv.Tx
	gate   *Gate
	policy *policy.Policy
	// sends means that the transaction left something for the community.
	sends bool
	// confirmedIn holds the documents of which a person has confirmed a passage, with that person.
	confirmedIn map[string]decide.Principal
}

func (g *Gate) begin(tx *local.Tx) (*txn, error) {
	current, err := g.policies.current(tx)
	return &txn{Tx: tx, rows: tx.Tx, Setup: g.Setup(), gate: g, policy: current}, err
}

func (g *Gate) view(fn func(*txn) error) error {
	return g.tier.View(func(tx *local.Tx) error {
		t, err := g.begin(tx)
		if err != nil {
			return err
		}
		return fn(t)
	})
}

// update returns once fn's writes are on disk and its verdicts are with the community.
func (g *Gate) update(fn func(*txn) error) error {
	var t *txn
	err := g.tier.Update(func(tx *local.Tx) (err error) {
		if t, err = g.begin(tx); err != nil {
			return err
		}
		if err = fn(t); err == nil {
			t.followPassages()
		}
		return err
	})
	if err != nil {
		return err
	}
	if t.sends {
		g.send()
	}
	g.changed.Raise()
	return nil
}

// read runs a query on a snapshot.
func read[T any](g *Gate, query func(*txn) (T, error)) (T, error) { return result(g.view, query) }

// write runs a change and returns its result.
func write[T any](g *Gate, change func(*txn) (T, error)) (T, error) { return result(g.update, change) }

func result[T any](transact func(func(*txn) error) error, fn func(*txn) (T, error)) (T, error) {
	var value, none T
	err := transact(func(t *txn) (err error) {
		value, err = fn(t)
		return err
	})
	if err != nil {
		return none, err
	}
	return value, nil
}

// log appends to the ledger under the policy in force.
func (t *txn) log(e local.Entry) uint64 {
	e.Policy = t.policy.Version()
	return t.Log(e)
}
