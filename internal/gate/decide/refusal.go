package decide

import (
	"slices"

	"github.com/witan/witan/tiers"
)

// A Refusal is a no to one exact text, or one exact call. It holds in its
// scope, however the text arrives again, and nowhere else.
type Refusal struct {
	Scope tiers.Scope `json:"scope"`
	// Use is the one that was refused, or [AnyUse].
	Use string    `json:"use"`
	How How       `json:"how"`
	By  Principal `json:"by"`
}

// AnyUse is that of a text which was revoked or erased.
const AnyUse = "*"

// How says what kind of no was given.
type How string

// The kinds of no.
const (
	WasRejected How = "rejected"
	WasRevoked  How = "revoked"
	WasErased   How = "erased"
	// WasLifted is the exception that a person's accept makes to a wider scope's no.
	WasLifted How = "lifted"
)

// Standing returns the refusal that keeps a text out of a scope for a use, if
// any. An erasure always does. Otherwise the narrowest scope has the last word.
func Standing(refusals []Refusal, scope tiers.Scope, use string) (no Refusal, stands bool) {
	for _, r := range refusals {
		switch {
		case !r.Scope.Covers(scope) || r.Use != use && r.Use != AnyUse:
		case r.How == WasErased:
			return r, true
		case no.How == "" || !r.Scope.Covers(no.Scope) || r.Scope == no.Scope && r.Use == AnyUse:
			no = r
		}
	}
	return no, no.How != "" && no.How != WasLifted
}

// IsFirm is false of an automatic reviewer's reject, which never takes trust away.
func (r Refusal) IsFirm() bool { return r.How != WasRejected || !r.By.IsAutomatic() }

// Replaces reports whether r takes the place of an older refusal of the same thing, use and scope.
func (r Refusal) Replaces(old Refusal) bool {
	return old.How != WasErased && (r.IsFirm() || !old.IsFirm() || old.How == WasLifted)
}

// refusedWithin reports whether a text was refused for one of uses in some scope that wide covers.
func refusedWithin(refusals []Refusal, wide tiers.Scope, uses []string) bool {
	return slices.ContainsFunc(refusals, func(r Refusal) bool {
		return r.How != WasLifted && wide.Covers(r.Scope) && (r.Use == AnyUse || slices.Contains(uses, r.Use))
	})
}
