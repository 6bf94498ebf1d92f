package shared

import (
	"slices"
	"time"

	"github.com/witan/witan/endorse"
)

// An Offer is all that any reviewer is shown of a claim. It has no status, tally
// or author, so that each look is independent. Its texts are untrusted.
type Offer struct {
	Claim     endorse.ID
	Use, Text string
	Expires   time.Time
	// Replaces names the claim that this one would hide. Replaced holds its text,
	// and those that it would hide in turn, unless ReplacedMissing.
	Replaces        endorse.ID
	Replaced        []string
	ReplacedMissing bool
	// Change is set if this peer has seen an earlier version confirmed.
	Change *Revision
	// Rivals are other members' versions of the same thing, which it would not hide.
	Rivals []endorse.ID
}

// A Revision is what an offer would do to the last version that this peer saw
// confirmed. For the first part of a document, the texts have the later parts too.
type Revision struct {
	Before, After string
	Expires       time.Time // Before's
	// Sound means that nothing has spoken against Before, so that what the two have in common needs no new look.
	Sound bool
}

// IsRetraction reports whether o would replace a claim with nothing.
func (o Offer) IsRetraction() bool { return o.Text == "" && !o.Replaces.IsZero() }

// OfferedHere reports whether this peer's key has signed an offer of a claim.
func (t *Tier) OfferedHere(id endorse.ID) (bool, error) {
	return query(t, func(v *view) (bool, error) {
		return slices.ContainsFunc(v.entries(id), func(e *entry) bool { return e.isOffer() && e.author == t.self }), nil
	})
}
