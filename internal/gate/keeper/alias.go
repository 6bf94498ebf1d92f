package keeper

import (
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Reading stores no subject's name, or a search for someone who was erased would bring theirs
// back. Yet a conversation that only reads has a place, handles and a time to go. Those rows
// have an alias for the subject, and the ledger names one only if something of theirs is stored.

// alias returns a hash that stands for a subject in this home.
func (g *Gate) alias(subject string) string {
	if subject == "" {
		return ""
	}
	return local.NewID('u', g.salt, subject)
}

func (g *Gate) aliased(scope tiers.Scope) tiers.Scope {
	scope.Subject = g.alias(scope.Subject)
	return scope
}

// knows reports whether any block is about p's subject.
func (t *txn) knows(p caller) bool {
	for range t.List(local.Filter{Subject: p.Subject, Namespace: p.Namespace}) {
		return true
	}
	return false
}
