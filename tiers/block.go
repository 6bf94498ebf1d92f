package tiers

import (
	"slices"
	"time"
)

// Label says where a block's authority comes from. It never changes.
type Label string

// The five labels.
const (
	Untrusted Label = "untrusted" // tool output, imports, and all that is derived from them
	Typed     Label = "typed"     // from the owner's own channel
	Confirmed Label = "confirmed" // accepted at this peer's gate
	Composed  Label = "composed"  // written by a planner
	Community Label = "community" // released from the shared tier; never stored in this one
)

// Status says whether a block can be used now.
type Status string

// The statuses.
const (
	Quarantined Status = "quarantined"
	Active      Status = "active"
	Accepted    Status = "accepted" // still untrusted itself; agents read the copy that confirmed it
	Rejected    Status = "rejected"
	Superseded  Status = "superseded" // out of date, and kept as history
	Invalid     Status = "invalid"    // revoked, forgotten or erased
	Expired     Status = "expired"    // never stored: it is how the owner sees a block past its expiry
)

// Read is the use that lets a planner see a block.
const Read = "read"

// A Block is one piece of memory with its whole contract. Only its status
// changes once it is stored, and its text if that is erased or dropped.
type Block struct {
	ID string `json:"id"`
	// Version is 1, or one more than that of the block that this one rebuilds.
	Version   int    `json:"version"`
	Namespace string `json:"namespace"`
	// Subject, if set, limits the block to conversations about that subject.
	Subject string `json:"subject,omitempty"`
	Type    string `json:"type"`
	Text    string `json:"text"`
	// Document names the one that it is a passage of, and Dated is the date that its file or record gave.
	// A confirmed block has them only if a person accepted it, and so saw them.
	Document string    `json:"document,omitempty"`
	Dated    time.Time `json:"dated,omitzero"`
	// SourceUnseen means that agents are not told its source: no person accepted it, or the reader chose where to find it.
	SourceUnseen bool `json:"source_unseen,omitempty"`
	// Token means that Text is a JSON number, boolean or null, and not a string.
	Token bool `json:"token,omitempty"`
	// Content is the CID of Text. It outlives erasure.
	Content    string     `json:"content"`
	Label      Label      `json:"label"`
	Status     Status     `json:"status"`
	Sources    []string   `json:"sources"`
	Derivation Derivation `json:"derivation"`
	Uses       []string   `json:"uses,omitempty"`
	// SingleUse marks a confirmation that served one request and passes nothing else.
	SingleUse bool `json:"single_use,omitempty"`
	// Policy and Decision name the policy version and the ledger entry that admitted the block.
	Policy    string    `json:"policy,omitempty"`
	Decision  uint64    `json:"decision,omitempty"`
	ValidFrom time.Time `json:"valid_from"`
	ExpiresAt time.Time `json:"expires,omitzero"`
	// Conflicts lists the more trusted blocks that this one contradicted when it was stored.
	Conflicts []string `json:"conflicts,omitempty"`
	// Held marks a note that went back to quarantine because something that it
	// depends on was revoked or evicted.
	Held bool `json:"held,omitempty"`
	// HeldBy numbers the revocations that hold it, by their ledger entries.
	HeldBy []uint64 `json:"held_by,omitempty"`
	Erased bool     `json:"erased,omitempty"`
	// Dropped means that a host reported the text, and only its hash is kept. The block stands all the same.
	Dropped bool `json:"dropped,omitempty"`
	// Seq is the block's place in the order of storing. It counts untrusted
	// blocks too, so it must never reach a planner.
	Seq uint64 `json:"seq"`
}

// Sound reports whether the block has been neither refused, taken back nor outlived.
func (b Block) Sound(now time.Time) bool {
	if b.Status != Active && b.Status != Quarantined && b.Status != Accepted {
		return false
	}
	return b.ExpiresAt.IsZero() || now.Before(b.ExpiresAt)
}

// Allows reports whether the block is trusted for use, by anyone who can reach it.
func (b Block) Allows(use string, now time.Time) bool {
	return b.Status == Active && b.Sound(now) && !b.SingleUse && slices.Contains(b.Uses, use)
}

// IsNote reports whether a planner wrote the block as a note or lesson.
func (b Block) IsNote() bool { return b.Derivation.Op == ByWrite }

// Item is the type of a note that is filed under a path, and found through that path alone.
const Item = "item"

// Scope returns whose the block is.
func (b Block) Scope() Scope { return Scope{b.Namespace, b.Subject} }
