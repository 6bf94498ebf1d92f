package local

import (
	"cmp"
	"slices"
	"strings"

	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/saved"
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
	// itemsOf starts the kinds of the items' own corpora. No plain search ranks over those.
	itemsOf = "item-"
)

// searchable is the durable form of the corpora, from which their indexes are built.
const searchable kv.Set = "shelved" // kind, place, subject, id

// Trusted returns the corpora of the blocks that any conversation in scope may read.
func (r Reach) Trusted() []Corpus { return r.corpora(trustedCorpus) }

// Trusted returns the corpus of exactly one scope.
func Trusted(scope tiers.Scope) Corpus { return Corpus{trustedCorpus, scope.Namespace, scope.Subject} }

// Evidence returns the corpora of imported text and tool output.
func (r Reach) Evidence() []Corpus { return r.corpora(evidenceCorpus) }

// Backlog returns the corpora of the notes that wait at the gate.
func (r Reach) Backlog() []Corpus { return r.corpora(backlogCorpus) }

// Waiting returns the corpus of one conversation's notes that wait at the gate.
func Waiting(conversation string) Corpus { return Corpus{kind: waitingCorpus, place: conversation} }

func (r Reach) corpora(kind string) (corpora []Corpus) {
	for scope := range r.Scopes {
		corpora = append(corpora, Corpus{kind, scope.Namespace, scope.Subject})
	}
	return corpora
}

// AllCorpora returns corpora that hold every searchable block once, for the owner.
func (tx *Tx) AllCorpora() (corpora []Corpus) {
	for _, kind := range []string{trustedCorpus, evidenceCorpus, backlogCorpus, expiredCorpus, itemsOf + trustedCorpus, itemsOf + backlogCorpus} {
		for namespace := range Distinct(tx, searchable, kind) {
			for subject := range Distinct(tx, searchable, kind, namespace) {
				corpora = append(corpora, Corpus{kind, namespace, subject})
			}
		}
	}
	return corpora
}

func corporaOf(b tiers.Block) (corpora []Corpus) {
	switch op := b.Derivation.Op; {
	case b.Dropped:
	case b.Status == tiers.Active && !b.SingleUse && slices.Contains(b.Uses, tiers.Read):
		corpora = []Corpus{{trustedCorpus, b.Namespace, b.Subject}}
	case b.Status != tiers.Quarantined && b.Status != tiers.Accepted || b.Held:
	case op == tiers.ByImport || op == tiers.ByCall:
		return []Corpus{{evidenceCorpus, b.Namespace, b.Subject}}
	case op == tiers.ByWrite:
		corpora = []Corpus{Waiting(b.Derivation.Conversation), {backlogCorpus, b.Namespace, b.Subject}}
	}
	if b.Type == tiers.Item {
		for i, c := range corpora {
			corpora[i] = c.Items()
		}
	}
	return corpora
}

// Items returns the corpus of the items that would otherwise be in c.
func (c Corpus) Items() Corpus { return Corpus{itemsOf + c.kind, c.place, c.subject} }

func (c Corpus) key(id ...string) kv.Key { return append(kv.Key{c.kind, c.place, c.subject}, id...) }

func (tx *Tx) index(b tiers.Block) {
	corpora := tx.corporaNow(b)
	for _, corpus := range corpora {
		searchable.Add(tx.Tx, corpus.key(b.ID))
	}
	tx.awaitExpiry(b)
	tx.onIndexes(b, corpora, func(index *search.Index) { index.Put(documentOf(b)) })
	for _, key := range statementKeys(b) {
		statements.Add(tx.Tx, key)
	}
	if key, ok := trustedKey(b); ok {
		if trusted.Add(tx.Tx, key); b.Label != tiers.Composed {
			tx.NoteDecided(b.Content)
		}
		for _, key := range useKeys(b) {
			byUse.Add(tx.Tx, key)
		}
	}
}

func (tx *Tx) unindex(b tiers.Block) {
	corpora := corporaEver(b)
	for _, corpus := range corpora {
		searchable.Delete(tx.Tx, corpus.key(b.ID))
	}
	if !b.ExpiresAt.IsZero() {
		expiring.Delete(tx.Tx, expiringKey(b))
	}
	tx.onIndexes(b, corpora, func(index *search.Index) { index.Remove(b.ID) })
	for _, key := range statementKeys(b) {
		statements.Delete(tx.Tx, key)
	}
	if key, ok := trustedKey(b); ok {
		trusted.Delete(tx.Tx, key)
		for _, key := range useKeys(b) {
			byUse.Delete(tx.Tx, key)
		}
	}
}

// withPeoples adds to some of b's corpora the one for people that has it, if any does.
func withPeoples(b tiers.Block, corpora []Corpus) []Corpus {
	if corpus, ok := corpusForPeople(b); ok {
		return append(corpora, corpus)
	}
	return corpora
}

func (tx *Tx) onIndexes(b tiers.Block, corpora []Corpus, change func(*search.Index)) {
	for _, corpus := range withPeoples(b, corpora) {
		onDisk := corpus.mayBeSaved() && saved.Note(tx.Tx, corpus.key(), b.ID)
		tx.OnCommit(func() { tx.tier.indexes.change(corpus, onDisk, change) })
	}
}

// documentOf returns a block as search sees it. The passages and records of one file are a thread.
func documentOf(b tiers.Block) search.Document {
	d := search.Document{ID: b.ID, Text: passage.Label(b.Document) + b.Text, Time: cmp.Or(b.Dated, b.ValidFrom), Place: placeOf(b.Seq)}
	if file, _, _ := strings.Cut(b.Document, "#"); b.Derivation.Place != 0 {
		d.Thread, d.Place = b.Sources[0]+"\x00"+file, b.Derivation.Place
	}
	return d
}

// placeRoom is the places that each new passage leaves free, half on each side, for those of later versions.
const placeRoom = 1 << 16

func placeOf(seq uint64) uint64 { return seq*placeRoom + placeRoom/2 }

// NextPlace returns a [tiers.Derivation.Place] after that of every block so far.
func (tx *Tx) NextPlace() uint64 { return placeOf(tx.Count("blocks") + 1) }

// PlaceBefore returns one that is just before a block's, with room to follow it.
func PlaceBefore(b tiers.Block) uint64 { return b.Derivation.Place / placeRoom * placeRoom }
