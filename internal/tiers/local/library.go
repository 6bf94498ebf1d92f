package local

import (
	"iter"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// Two corpora are searched by people alone. They have no rows of their own, and are filled from the catalog when first asked for.
const (
	retiredCorpus  = "retired"
	subjectsCorpus = "subjects"
)

// Retired returns the corpus of a namespace's held, rejected, superseded and revoked texts.
func Retired(namespace string) Corpus { return Corpus{kind: retiredCorpus, place: namespace} }

// OfSubjects returns the corpus of every subject's other texts, which spares one search an index for each subject.
func OfSubjects(namespace string) Corpus { return Corpus{kind: subjectsCorpus, place: namespace} }

func (c Corpus) isForPeople() bool { return c.kind == retiredCorpus || c.kind == subjectsCorpus }

func corpusForPeople(b tiers.Block) (_ Corpus, ok bool) {
	live := b.Status == tiers.Active || b.Status == tiers.Quarantined || b.Status == tiers.Accepted
	if live && !b.Held {
		return OfSubjects(b.Namespace), b.Subject != "" && len(corporaOf(b)) > 0
	}
	op := b.Derivation.Op
	return Retired(b.Namespace), b.Text != "" && (op == tiers.ByImport || op == tiers.ByCall || op == tiers.ByWrite || op == tiers.ByRemember)
}

// members yields the blocks of a corpus.
func (tx *Tx) members(corpus Corpus) iter.Seq[tiers.Block] {
	if !corpus.isForPeople() {
		return tx.blocksAt(searchable, kv.Range{Under: corpus.key()})
	}
	var filters []Filter
	if corpus.kind == subjectsCorpus {
		for subject := range tx.Subjects("") {
			filters = append(filters, Filter{Subject: subject})
		}
	} else {
		filters = []Filter{{Held: true, Status: tiers.Quarantined}, {Status: tiers.Rejected}, {Status: tiers.Superseded}, {Status: tiers.Invalid}}
	}
	return func(yield func(tiers.Block) bool) {
		for _, f := range filters {
			f.Namespace = corpus.place
			for b := range tx.List(f) {
				if c, ok := corpusForPeople(b); ok && c == corpus && !yield(b) {
					return
				}
			}
		}
	}
}

// Subjects yields, in order, the name of each subject that has a block, from a name on.
func (tx *Tx) Subjects(from string) iter.Seq[string] {
	return distinct(tx, catalog, kv.Range{Under: kv.Key{"subject"}, From: from})
}

// LatestCallsUsing is [Tx.CallsUsing], the latest first.
func (tx *Tx) LatestCallsUsing(id string) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for key := range callsUsing.Scan(tx.Tx, kv.Range{Under: kv.Key{id}, Reverse: true}) {
			if !yield(kv.ParseSeq(key[0])) {
				return
			}
		}
	}
}

// Unaccept undoes [Tx.Accept] or a reject. It gives the block no use, so it can trust nothing.
func (tx *Tx) Unaccept(b tiers.Block, was tiers.Status, heldBy []uint64) {
	tx.rewrite(b, func(b *tiers.Block) { b.Status, b.Held, b.HeldBy, b.Uses = was, len(heldBy) > 0, heldBy, nil })
}
