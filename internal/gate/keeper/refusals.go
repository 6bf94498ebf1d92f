package keeper

import (
	"slices"

	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// refusals holds every standing no, under a text's content id or a call's key. It holds no text.
const refusals kv.Table[decide.Refusal] = "refusals" // what, namespace, subject, use

func refusalKey(what string, scope tiers.Scope, use string) kv.Key {
	return kv.Key{what, scope.Namespace, scope.Subject, use}
}

// refusalsOf returns the refusals of something in every scope that covers part
// of a reach. It adds a few from the rest of each namespace and of the peer,
// which is enough to tell that there are some, however many subjects gave one.
func (t *txn) refusalsOf(what string, reach local.Reach) (found []decide.Refusal) {
	if !t.EverDecided(what) {
		return nil
	}
	gather := func(under kv.Key, limit int) {
		for _, no := range refusals.Under(t.rows, under...) {
			if found = append(found, no); no.How != decide.WasLifted {
				if limit--; limit == 0 {
					return
				}
			}
		}
	}
	if gather(kv.Key{what}, refusalsSampled); len(found) < refusalsSampled {
		return found // that was all
	}
	gather(kv.Key{what, "", ""}, -1)
	for scope := range reach.Scopes {
		gather(kv.Key{what, scope.Namespace, scope.Subject}, -1)
		gather(kv.Key{what, scope.Namespace}, refusalsSampled)
	}
	return found
}

// standing returns the no, if any, that keeps b's text from being read in b's own scope.
func (t *txn) standing(b tiers.Block) (decide.Refusal, bool) {
	return decide.Standing(t.refusalsOf(b.Content, ownerAt(b.Scope()).reach()), b.Scope(), tiers.Read)
}

// refuse stores a no. A firm one also ends the exceptions that were made within its scope.
func (t *txn) refuse(what string, no decide.Refusal) {
	key := refusalKey(what, no.Scope, no.Use)
	if old, ok := refusals.Get(t.rows, key); ok && !no.Replaces(old) {
		return
	}
	if no.IsFirm() {
		for _, old := range refusals.Under(t.rows, local.Within(what, no.Scope)...) {
			if old.How == decide.WasLifted && (no.Use == decide.AnyUse || no.Use == old.Use) {
				refusals.Delete(t.rows, refusalKey(what, old.Scope, old.Use))
			}
		}
	}
	refusals.Put(t.rows, key, no)
	t.NoteDecided(what)
}

// lift ends the noes to something in one scope. A wider no stays, with an exception for that scope.
func (t *txn) lift(what string, scope tiers.Scope, uses []string, by decide.Principal) {
	var left []decide.Refusal
	for _, no := range t.refusalsOf(what, ownerAt(scope).reach()) {
		if no.Scope == scope && no.How != decide.WasErased && (no.Use == decide.AnyUse || slices.Contains(uses, no.Use)) {
			refusals.Delete(t.rows, refusalKey(what, scope, no.Use))
		} else {
			left = append(left, no)
		}
	}
	for _, use := range uses {
		if no, stands := decide.Standing(left, scope, use); stands && no.How != decide.WasErased {
			refusals.Put(t.rows, refusalKey(what, scope, use), decide.Refusal{Scope: scope, Use: use, How: decide.WasLifted, By: by})
		}
	}
}
