package local

import (
	"slices"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// A Corpus is a set of blocks that are searched together. Each has its own
// index, so text that a planner may not read never sways the ranking of text
// that it may.
type Corpus struct{ kind, place, subject string }

const (
	trustedCorpus  = "trusted"
	evidenceCorpus = "evidence"
	waitingCorpus  = "waiting" // one conversation's notes, before the gate accepts them
	backlogCorpus  = "backlog" // the same notes by namespace, for the owner and shadow mode
)

// searchable is the durable form of the corpora, from which their indexes are rebuilt.
const searchable kv.Set = "shelved" // kind, place, subject, id

// Trusted returns the corpora of the blocks that any conversation in scope may read.
func (r Reach) Trusted() []Corpus { return r.corpora(trustedCorpus) }

// Evidence returns the corpora of imported text and tool output.
func (r Reach) Evidence() []Corpus { return r.corpora(evidenceCorpus) }

// Backlog returns the corpora of the notes that wait at the gate.
func (r Reach) Backlog() []Corpus { return r.corpora(backlogCorpus) }

// Waiting returns the corpus of one conversation's notes that wait at the gate.
func Waiting(conversation string) Corpus { return Corpus{kind: waitingCorpus, place: conversation} }

func (r Reach) corpora(kind string) (corpora []Corpus) {
	for namespace, subject := range r.places {
		corpora = append(corpora, Corpus{kind, namespace, subject})
	}
	return corpora
}

// AllCorpora returns corpora that hold every searchable block once, for the owner.
func (tx *Tx) AllCorpora() (corpora []Corpus) {
	for _, kind := range []string{trustedCorpus, evidenceCorpus, backlogCorpus} {
		for namespace := range distinct(tx, searchable, kind) {
			for subject := range distinct(tx, searchable, kind, namespace) {
				corpora = append(corpora, Corpus{kind, namespace, subject})
			}
		}
	}
	return corpora
}

func corporaOf(b tiers.Block) []Corpus {
	switch op := b.Derivation.Op; {
	case b.Status == tiers.Active && !b.SingleUse && slices.Contains(b.Uses, tiers.Read):
		return []Corpus{{trustedCorpus, b.Namespace, b.Subject}}
	case b.Status != tiers.Quarantined || b.Held:
		return nil
	case op == tiers.ByImport || op == tiers.ByCall:
		return []Corpus{{evidenceCorpus, b.Namespace, b.Subject}}
	case op == tiers.ByWrite:
		return []Corpus{Waiting(b.Derivation.Conversation), {backlogCorpus, b.Namespace, b.Subject}}
	}
	return nil
}

func (c Corpus) key(id ...string) kv.Key { return append(kv.Key{c.kind, c.place, c.subject}, id...) }

func (tx *Tx) index(b tiers.Block) {
	for _, corpus := range corporaOf(b) {
		searchable.Add(tx.Tx, corpus.key(b.ID))
		tx.onIndex(corpus, func(index *search.Index) { index.Add(b.ID, b.Text) })
	}
	if key, ok := statementKey(b); ok {
		statements.Add(tx.Tx, key)
	}
}

func (tx *Tx) unindex(b tiers.Block) {
	for _, corpus := range corporaOf(b) {
		searchable.Delete(tx.Tx, corpus.key(b.ID))
		tx.onIndex(corpus, func(index *search.Index) { index.Remove(b.ID) })
	}
	if key, ok := statementKey(b); ok {
		statements.Delete(tx.Tx, key)
	}
}

func (tx *Tx) onIndex(corpus Corpus, change func(*search.Index)) {
	tx.OnCommit(func() { tx.tier.indexes.change(corpus, change) })
}
