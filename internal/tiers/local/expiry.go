package local

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A text that has expired is not served, but in an index it would still make its words look common.
// So before any search it moves to a corpus that only people search.

const (
	expiredCorpus = "expired"
	// expiring lists the searchable blocks that have yet to move.
	expiring kv.Set = "expiring" // time, id
)

// Expired returns the corpora of the blocks that would be in others if they had not expired.
func (r Reach) Expired() []Corpus { return r.corpora(expiredCorpus) }

func expiredCorpusOf(b tiers.Block) Corpus { return Corpus{expiredCorpus, b.Namespace, b.Subject} }

// expiringKey rounds up, so that a block whose row is due has expired.
func expiringKey(b tiers.Block) kv.Key {
	return kv.Key{kv.Seq(uint64(b.ExpiresAt.Add(time.Microsecond - 1).UnixMicro())), b.ID}
}

// corporaNow returns the corpora that b belongs in at this instant.
func (tx *Tx) corporaNow(b tiers.Block) []Corpus {
	corpora := corporaOf(b)
	if len(corpora) > 0 && !b.Sound(tx.Now) {
		return []Corpus{expiredCorpusOf(b)}
	}
	return corpora
}

// corporaEver returns those that b may be in, whether or not it has moved.
func corporaEver(b tiers.Block) []Corpus {
	corpora := corporaOf(b)
	if len(corpora) > 0 && !b.ExpiresAt.IsZero() {
		return append(corpora, expiredCorpusOf(b))
	}
	return corpora
}

func (tx *Tx) awaitExpiry(b tiers.Block) {
	if !b.ExpiresAt.IsZero() && b.Sound(tx.Now) && len(corporaOf(b)) > 0 {
		expiring.Add(tx.Tx, expiringKey(b))
		tx.OnCommit(func() { tx.tier.expiries.added.Add(1) })
	}
}

// expiryWatch spares most searches a look at the store. What it last saw holds until a row is added.
type expiryWatch struct {
	added atomic.Uint64
	seen  atomic.Pointer[firstExpiry]
}

type firstExpiry struct {
	added uint64
	at    int64 // in microseconds
}

// moveExpired returns once all that has expired has moved.
func (t *Tier) moveExpired() error {
	for {
		first := firstExpiry{t.expiries.added.Load(), math.MaxInt64}
		now := t.now().UnixMicro()
		if seen := t.expiries.seen.Load(); seen != nil && seen.added == first.added && now < seen.at {
			return nil
		}
		err := t.View(func(tx *Tx) error {
			for key := range expiring.Under(tx.Tx) {
				first.at = int64(kv.ParseSeq(key[0]))
				break
			}
			return nil
		})
		if err != nil {
			return err
		}
		if t.expiries.seen.Store(&first); now < first.at {
			return nil
		}
		if err := t.Update((*Tx).moveSomeExpired); err != nil {
			return err
		}
	}
}

func (tx *Tx) moveSomeExpired() error {
	var due []kv.Key
	for key := range expiring.Scan(tx.Tx, kv.Range{Before: kv.Seq(uint64(tx.Now.UnixMicro()) + 1)}) {
		if due = append(due, slices.Clone(key)); len(due) == expiredAtOnce {
			break
		}
	}
	for _, key := range due {
		expiring.Delete(tx.Tx, key)
		if b, ok := tx.Block(key[1]); ok {
			tx.unindex(b)
			tx.index(b)
		}
	}
	return nil
}
