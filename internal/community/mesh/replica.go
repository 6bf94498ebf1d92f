package mesh

import (
	"crypto/ed25519"

	"github.com/witan/witan/internal/community/rangeset"
)

// Kind says what an Item is. Its values are part of the wire format.
type Kind byte

// The kinds of item, in the order that catch-up fetches them.
const (
	Roster    Kind = 1 // a charter, admission or removal
	address   Kind = 2 // a member's signed addresses; the mesh keeps these itself
	Record    Kind = 3 // an offer or verdict
	Content   Kind = 4 // content alone, for an offer that came without it
	Heartbeat Kind = 5
)

// Item is one thing that members pass on. The mesh never looks inside it.
type Item struct {
	// Signed is a record's or heartbeat's exact bytes.
	Signed []byte
	// Content goes with an offer, unless it is empty or the sender lacks it.
	Content []byte
}

// Outcome is what a Replica made of an item.
type Outcome byte

const (
	// Ignored is for an item that is already held, is superseded or does not
	// count, or that a quota or its date delays. Nobody is blamed.
	Ignored Outcome = iota
	// Stored is for an item that is new. The mesh passes it on.
	Stored
	// Early is for an item that depends on a roster record which has not
	// arrived. The mesh catches up with its sender.
	Early
	// Invalid is for an item that no honest member could have sent, whatever
	// its roster and clock: a bad encoding or signature. Its sender is blamed.
	Invalid
)

// Replica is a member's copy of its community, as the mesh needs it. Methods are
// called concurrently, never with a lock of the mesh held, and never once Close
// has returned. Before it has a community, a Replica has no members and no items.
type Replica interface {
	// Community returns the community's id as text, or "" if there is none.
	Community() string
	// IsMember reports whether key is admitted and not removed. It must be cheap.
	IsMember(key ed25519.PublicKey) bool
	// Credentials returns key's admissions and removals, with the charters that
	// prove them. For a key that has neither it returns nothing.
	Credentials(key ed25519.PublicKey) [][]byte
	// Redeem admits key, durably, if secret belongs to a good invitation, and
	// otherwise says why not, in words for the stranger. A key that it has
	// already admitted succeeds again, since the first reply may have been lost.
	Redeem(key ed25519.PublicKey, secret []byte) (refusal string)

	// Roster returns every roster record.
	Roster() [][]byte
	// Heartbeats returns each member's latest heartbeat.
	Heartbeats() [][]byte
	// Index fingerprints the offers and verdicts.
	Index() *rangeset.Index
	// Scan yields the offers and verdicts in one of Index's ranges, until yield
	// returns false. An item's bytes need only last until yield returns.
	Scan(r rangeset.Range, yield func(Item) bool) error
	// MissingContent yields the SHA-256 of each content that an offer names and
	// that is neither held nor erased.
	MissingContent(yield func(hash [32]byte) bool) error
	// Content returns the content with this SHA-256, if an offer names it.
	Content(hash [32]byte) ([]byte, bool)

	// Receive verifies and stores items, and returns an outcome for each. They
	// come in any order, are untrusted, and may be kept. One that is not of the
	// stated kind is Invalid: strangers can send Roster items. An error is this
	// peer's own failure, such as a full disk.
	Receive(kind Kind, items []Item) ([]Outcome, error)
}
