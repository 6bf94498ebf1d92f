package local

import (
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/witan/witan/internal/tiers/kv"
)

// The ledger gives up entries in two ways, and verifies after both.
//
// Its oldest can be pruned. The chain then starts from the hash of the last that went.
//
// An entry about an erased subject is redacted: it keeps what happened and when, and loses to whom
// and to what. Its hash stays, though it can no longer be checked. In its place, the entry that did
// the redacting holds a digest of what was left and of the hashes on both sides, so nothing else can change unseen.

const ledgerStart kv.Table[head] = "ledger-start"

// Redact strips the entries with these numbers, which must be in order, and logs by as the entry that did.
func (tx *Tx) Redact(numbers []uint64, by Entry) {
	digest, redactor := []byte(nil), tx.NextEntry()
	for _, seq := range numbers {
		key := kv.Key{kv.Seq(seq)}
		l, ok := ledger.Get(tx.Tx, key)
		if !ok || l.RedactedBy != 0 {
			continue
		}
		e, _ := tx.decodeEntry(l)
		tx.unlistArguments(e)
		raw, err := json.Marshal(Entry{
			Seq: e.Seq, Time: e.Time, Event: e.Event, Actor: e.Actor, Agent: e.Agent, Namespace: e.Namespace,
			Sources: []string{}, Policy: e.Policy, Result: e.Result, Tool: e.Tool, Redacted: true,
		})
		tx.Fail(err)
		l.Entry, l.RedactedBy = raw, redactor
		ledger.Put(tx.Tx, key, l)
		digest = l.addTo(digest, tx.hashBefore(seq))
	}
	if digest != nil {
		by.Redactions = hex.EncodeToString(digest)
		tx.Log(by)
	}
}

func (l link) addTo(digest, hashBefore []byte) []byte {
	return chain(chain(digest, hashBefore), chain(l.Hash, l.Entry))
}

func (tx *Tx) hashBefore(seq uint64) []byte {
	if l, ok := ledger.Get(tx.Tx, kv.Key{kv.Seq(seq - 1)}); ok {
		return l.Hash
	}
	start, _ := ledgerStart.Get(tx.Tx, nil)
	return start.Hash
}

func (tx *Tx) unlistArguments(e Entry) {
	for _, argument := range e.Arguments {
		callsUsing.Delete(tx.Tx, kv.Key{argument.Basis, kv.Seq(e.Seq)})
	}
}

// redactions holds, by the entry that did some, the digest of those that have been passed.
type redactions map[uint64][]byte

// prunedRedactions carries those digests over the entries that have been pruned.
const prunedRedactions kv.Table[[]byte] = "pruned-redactions" // the entry that did them

// Prune deletes up to limit of the entries from before a time, the oldest first, and returns how many.
func (tx *Tx) Prune(before time.Time, limit int) (pruned int) {
	start, _ := ledgerStart.Get(tx.Tx, nil)
	for key, l := range ledger.Scan(tx.Tx, kv.Range{From: kv.Seq(start.Seq + 1)}) {
		e, ok := tx.decodeEntry(l)
		if !ok || !e.Time.Before(before) || pruned == limit {
			break
		}
		if by := (kv.Key{kv.Seq(l.RedactedBy)}); l.RedactedBy != 0 {
			digest, _ := prunedRedactions.Get(tx.Tx, by)
			prunedRedactions.Put(tx.Tx, by, l.addTo(digest, start.Hash))
		}
		if e.Redactions != "" {
			prunedRedactions.Delete(tx.Tx, key)
		}
		for _, f := range e.facets() {
			entriesBy.Delete(tx.Tx, kv.Key{f.name, f.value, key[0]})
		}
		tx.unlistArguments(e)
		ledger.Delete(tx.Tx, key)
		start, pruned = head{e.Seq, l.Hash}, pruned+1
	}
	if pruned > 0 {
		ledgerStart.Put(tx.Tx, nil, start)
	}
	return pruned
}
