package local

import (
	"iter"
	"slices"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// Reach is what one conversation can read: in each of its agent's namespaces,
// what is about nobody and what is about its subject.
type Reach struct {
	Namespaces []string
	Subject    string
}

// Reaches reports whether b is within reach.
func (r Reach) Reaches(b tiers.Block) bool {
	return slices.Contains(r.Namespaces, b.Namespace) && (b.Subject == "" || b.Subject == r.Subject)
}

// Scopes yields each scope within reach.
func (r Reach) Scopes(yield func(tiers.Scope) bool) {
	for _, namespace := range r.Namespaces {
		if !yield(tiers.Scope{Namespace: namespace}) || r.Subject != "" && !yield(tiers.Scope{Namespace: namespace, Subject: r.Subject}) {
			return
		}
	}
}

// The same text can belong to any number of subjects. Its rows are keyed by
// scope, so that one subject's work never grows with the others'.

func contentKey(b tiers.Block) kv.Key { return kv.Key{b.Content, b.Namespace, b.Subject, b.ID} }

func trustedKey(b tiers.Block) (_ kv.Key, ok bool) {
	return kv.Key{b.Content, b.Namespace, b.Subject, string(b.Label), b.ID}, b.Status == tiers.Active && !b.SingleUse && len(b.Uses) > 0
}

// byUse lists the blocks that are trusted for anything but reading.
const byUse kv.Set = "trusted-uses" // use, id

func useKeys(b tiers.Block) (keys []kv.Key) {
	for _, use := range b.Uses {
		if use != tiers.Read {
			keys = append(keys, kv.Key{use, b.ID})
		}
	}
	return keys
}

// Uses yields, in order, each use but reading for which some block is trusted.
func (tx *Tx) Uses() iter.Seq[string] { return Distinct(tx, byUse) }

// TrustedFor yields, from every scope, the blocks that are trusted for one of those uses. They may have expired.
func (tx *Tx) TrustedFor(use string) iter.Seq[tiers.Block] {
	return tx.blocksAt(byUse, kv.Range{Under: kv.Key{use}})
}

// decided holds each content that was ever typed, confirmed or refused. Nearly
// every new text is in none of these, and one lookup tells so for less than a scan.
const decided kv.Set = "ever-decided" // content

// NoteDecided records that there is something to find about a content.
func (tx *Tx) NoteDecided(content string) { decided.Add(tx.Tx, kv.Key{content}) }

// EverDecided is false if a content has neither a precedent nor a no, in any scope.
func (tx *Tx) EverDecided(content string) bool { return decided.Has(tx.Tx, kv.Key{content}) }

// Within returns the start of the keys, after first, of the rows that a scope covers.
func Within(first string, scope tiers.Scope) kv.Key {
	return slices.DeleteFunc(kv.Key{first, scope.Namespace, scope.Subject}, func(part string) bool { return part == "" })
}

// Copies yields the blocks with some content that a scope covers.
func (tx *Tx) Copies(content string, scope tiers.Scope) iter.Seq[tiers.Block] {
	return tx.blocksAt(byContent, kv.Range{Under: Within(content, scope)})
}

// CopiesAt yields the blocks with some content in exactly one scope.
func (tx *Tx) CopiesAt(content string, scope tiers.Scope) iter.Seq[tiers.Block] {
	return tx.blocksAt(byContent, kv.Range{Under: kv.Key{content, scope.Namespace, scope.Subject}})
}

// Trusted yields, from every scope, the blocks with some content that are trusted for any use. They may have expired.
func (tx *Tx) Trusted(content string) iter.Seq[tiers.Block] {
	return tx.blocksAt(trusted, kv.Range{Under: kv.Key{content}})
}

// TrustedAt is [Tx.Trusted] for exactly one scope: the typed first, then the confirmed, then the composed.
func (tx *Tx) TrustedAt(content string, scope tiers.Scope) iter.Seq[tiers.Block] {
	return tx.blocksAt(trusted, kv.Range{Under: kv.Key{content, scope.Namespace, scope.Subject}, Reverse: true})
}

// blocksAt yields the blocks whose ids end the selected keys.
func (tx *Tx) blocksAt(index kv.Set, r kv.Range) iter.Seq[tiers.Block] {
	return func(yield func(tiers.Block) bool) {
		for key := range index.Scan(tx.Tx, r) {
			if b, ok := tx.Block(key[len(key)-1]); ok && !yield(b) {
				return
			}
		}
	}
}
