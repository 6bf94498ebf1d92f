package local

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"time"

	"github.com/witan/witan/internal/tiers/kv"
)

// ErrLedgerBroken means that the ledger is not as it was written.
var ErrLedgerBroken = errors.New("the ledger does not verify")

// Event is a kind of ledger entry.
type Event string

// The events that the ledger records.
const (
	EventWrite    Event = "write"    // blocks were stored
	EventRequest  Event = "request"  // something began to wait at the gate
	EventDecision Event = "decision" // the gate accepted or rejected exact content for a use
	EventRelease  Event = "release"  // a planner was given trusted text
	EventCall     Event = "call"     // a tool was called; the result says how that ended
	EventDisplay  Event = "display"  // a planner showed the owner something
	EventRevoke   Event = "revoke"   // blocks became unavailable
	EventErase    Event = "erase"
	EventPolicy   Event = "policy"
	EventVote     Event = "vote"   // a person had the peer sign something about a claim
	EventAccess   Event = "access" // a person was invited, changed, signed out or removed
)

// An Entry is one event in the ledger. It names content and never holds it, so
// erasure leaves the chain whole.
type Entry struct {
	Seq   uint64    `json:"seq"`
	Time  time.Time `json:"time"`
	Event Event     `json:"event"`
	// Actor is an agent's name, a person's, or "gate" for the gate's own rules.
	Actor string `json:"actor"`
	// Agent and Conversation say for whom it happened.
	Agent        string `json:"agent,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	// Namespace and Subject are where.
	Namespace string   `json:"namespace,omitempty"`
	Subject   string   `json:"subject,omitempty"`
	Sources   []string `json:"sources"`
	Policy    string   `json:"policy"`
	Result    string   `json:"result"`
	Reason    string   `json:"reason,omitempty"`
	Request   string   `json:"request,omitempty"`
	Reviewers []string `json:"reviewers,omitempty"`
	Tool      string   `json:"tool,omitempty"`
	Use       string   `json:"use,omitempty"`
	Content   string   `json:"content,omitempty"`
	// Blocks lists the blocks and claims concerned. In a decision they are those displayed.
	Blocks    []string   `json:"blocks,omitempty"`
	Arguments []Argument `json:"arguments,omitempty"`
	Checks    []Check    `json:"checks,omitempty"`
	// Redacted means that its subject was erased. Redactions is a digest of those that this entry redacted.
	Redacted   bool   `json:"redacted,omitempty"`
	Redactions string `json:"redactions,omitempty"`
}

// An Argument is one leaf of a tool call, and why it passed.
type Argument struct {
	Use     string `json:"use"`
	Content string `json:"content"`
	Reason  string `json:"reason"`
	// Basis is the block or claim that it passed on or came from, if any.
	Basis string `json:"basis,omitempty"`
	// Source is the one in the tool's profile that gave it authority, if any.
	Source string `json:"source,omitempty"`
}

// A Check is one question put to the policy, with all that is needed to ask it again.
type Check struct {
	Action string          `json:"action"`
	Facts  json.RawMessage `json:"facts"`
	Allow  bool            `json:"allow"`
	Reason string          `json:"reason"`
}

// A link holds an entry's bytes as they were hashed, so that a later release
// with more fields still verifies it.
type link struct {
	Entry []byte `json:"entry"`
	Hash  []byte `json:"hash"`
	// RedactedBy is the entry that has since changed Entry.
	RedactedBy uint64 `json:"redacted_by,omitempty"`
}

type head struct {
	Seq  uint64 `json:"seq"`
	Hash []byte `json:"hash"`
}

const (
	ledger     kv.Table[link] = "ledger" // seq
	ledgerHead kv.Table[head] = "ledger-head"
	callsUsing kv.Set         = "calls-using" // block or claim, seq
	entriesBy  kv.Set         = "entries-by"  // facet, quoted value, seq
)

func chain(previous, entry []byte) []byte {
	h := sha256.New()
	h.Write(previous)
	h.Write(entry)
	return h.Sum(nil)
}

// Log appends an entry, dated now, and returns its number.
func (tx *Tx) Log(e Entry) uint64 {
	last, _ := ledgerHead.Get(tx.Tx, nil)
	e.Seq, e.Time = last.Seq+1, tx.Now
	raw, err := json.Marshal(e)
	tx.Fail(err)
	hash := chain(last.Hash, raw)
	ledger.Put(tx.Tx, kv.Key{kv.Seq(e.Seq)}, link{Entry: raw, Hash: hash})
	ledgerHead.Put(tx.Tx, nil, head{e.Seq, hash})
	for _, f := range e.facets() {
		entriesBy.Add(tx.Tx, kv.Key{f.name, f.value, kv.Seq(e.Seq)})
	}
	for _, argument := range e.Arguments {
		if argument.Basis != "" {
			callsUsing.Add(tx.Tx, kv.Key{argument.Basis, kv.Seq(e.Seq)})
		}
	}
	return e.Seq
}

// NextEntry returns the number that the next entry will have.
func (tx *Tx) NextEntry() uint64 {
	last, _ := ledgerHead.Get(tx.Tx, nil)
	return last.Seq + 1
}

func (tx *Tx) decodeEntry(l link) (e Entry, ok bool) {
	if err := json.Unmarshal(l.Entry, &e); err != nil {
		tx.Fail(fmt.Errorf("%w: an entry does not decode: %w", ErrLedgerBroken, err))
		return e, false
	}
	return e, true
}

// Entry returns the entry with the given number.
func (tx *Tx) Entry(seq uint64) (Entry, bool) {
	l, ok := ledger.Get(tx.Tx, kv.Key{kv.Seq(seq)})
	if !ok {
		return Entry{}, false
	}
	return tx.decodeEntry(l)
}

// facets returns what an entry is indexed by, the likeliest to be rare first.
// Values are quoted because a key cannot hold every byte.
func (e Entry) facets() (facets []facet) {
	for _, f := range []facet{{"tool", e.Tool}, {"agent", e.Agent}, {"result", e.Result}, {"event", string(e.Event)}, {"namespace", e.Namespace}} {
		if f.value != "" {
			facets = append(facets, facet{f.name, strconv.Quote(f.value)})
		}
	}
	return facets
}

// Entries yields the entries before the given number, or all if it is 0, newest
// first. It keeps those with the Tool, Agent, Result, Event and Namespace that like sets.
func (tx *Tx) Entries(like Entry, before uint64) iter.Seq[Entry] {
	r, wanted := kv.Range{Reverse: true}, like.facets()
	if before > 0 {
		r.Before = kv.Seq(before)
	}
	if len(wanted) == 0 {
		return func(yield func(Entry) bool) {
			for _, l := range ledger.Scan(tx.Tx, r) {
				if e, ok := tx.decodeEntry(l); !ok || !yield(e) {
					return
				}
			}
		}
	}
	return matching(tx, entriesBy, wanted, r, func(seq uint64, _ struct{}) (Entry, bool) {
		e, ok := tx.Entry(seq)
		return e, ok && hasAll(e.facets(), wanted)
	})
}

// CallsUsing returns the numbers of the calls with an argument that rested on a block or claim.
func (tx *Tx) CallsUsing(id string) (calls []uint64) {
	for key := range callsUsing.Under(tx.Tx, id) {
		calls = append(calls, kv.ParseSeq(key[0]))
	}
	return calls
}

// VerifyLedger checks the chain from its start, passing each entry to check,
// and returns the hash at its end. The chain has no key: only a copy of that
// hash, kept elsewhere, shows that the whole was not rewritten.
func (tx *Tx) VerifyLedger(check func(Entry) error) (string, error) {
	at, _ := ledgerStart.Get(tx.Tx, nil)
	unvouched := redactions{}
	for key, digest := range prunedRedactions.Under(tx.Tx) {
		unvouched[kv.ParseSeq(key[0])] = digest
	}
	for key, l := range ledger.Under(tx.Tx) {
		if l.RedactedBy != 0 {
			unvouched[l.RedactedBy], at = l.addTo(unvouched[l.RedactedBy], at.Hash), head{at.Seq + 1, l.Hash}
		} else {
			at = head{at.Seq + 1, chain(at.Hash, l.Entry)}
		}
		if kv.ParseSeq(key[0]) != at.Seq {
			return "", fmt.Errorf("%w: entry %d is missing", ErrLedgerBroken, at.Seq)
		}
		e, ok := tx.decodeEntry(l)
		if !ok || !bytes.Equal(l.Hash, at.Hash) || e.Redacted != (l.RedactedBy != 0) {
			return "", fmt.Errorf("%w: entry %d was altered", ErrLedgerBroken, at.Seq)
		}
		if e.Redactions != hex.EncodeToString(unvouched[at.Seq]) {
			return "", fmt.Errorf("%w: what entry %d redacted was altered", ErrLedgerBroken, at.Seq)
		}
		delete(unvouched, at.Seq)
		if err := check(e); err != nil {
			return "", fmt.Errorf("%w: entry %d: %w", ErrLedgerBroken, at.Seq, err)
		}
	}
	if last, _ := ledgerHead.Get(tx.Tx, nil); last.Seq != at.Seq || !bytes.Equal(last.Hash, at.Hash) {
		return "", fmt.Errorf("%w: it ends at entry %d of %d", ErrLedgerBroken, at.Seq, last.Seq)
	}
	if len(unvouched) > 0 {
		return "", fmt.Errorf("%w: an entry was redacted by no erasure", ErrLedgerBroken)
	}
	return hex.EncodeToString(at.Hash), nil
}
