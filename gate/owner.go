package gate

import (
	"time"
)

// A Memory is something that the owner types.
type Memory struct {
	Text string `json:"text"`
	// Uses are the tool parameters that it may fill unasked. A planner may always read it.
	Uses      []string  `json:"uses,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Subject   string    `json:"subject,omitempty"`
	Expires   time.Time `json:"expires,omitzero"`
}

// A Piece is one block's worth of an imported source.
type Piece struct {
	Text string `json:"text"`
	// Where is its place in the source, such as a file and line.
	Where   string    `json:"where,omitempty"`
	Type    string    `json:"type,omitempty"`
	Subject string    `json:"subject,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
}

// Imported reports on one import.
type Imported struct {
	// Blocks holds each piece's block, in order, whether new or not.
	Blocks []string `json:"blocks"`
	Added  int      `json:"added"`
	// Revoked counts the pieces that the owner has revoked or erased from this source. They stay so.
	Revoked int `json:"revoked"`
}

// A Query is the owner's search, from where a planner would stand.
type Query struct {
	Text      string `json:"query"`
	Limit     int    `json:"limit,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Subject   string `json:"subject,omitempty"`
}

// A Revocation reports what revoking something did, or would do.
type Revocation struct {
	Invalidated []string `json:"invalidated"`
	// Quarantined lists the notes that are held for the owner to restore.
	Quarantined []string `json:"quarantined"`
	// Rebuilt lists the new untrusted blocks made from the surviving evidence.
	Rebuilt []string `json:"rebuilt"`
	// Calls lists the ledger entries of the tool calls that had used any of it.
	Calls []uint64 `json:"calls"`
	// Claims lists those on which this peer's accept becomes a reject.
	Claims []string `json:"claims"`
	// Erased lists the blocks and claims whose bytes are gone.
	Erased []string `json:"erased,omitempty"`
	// Quoting lists the blocks and claims that still hold an erased text among other text.
	Quoting []string `json:"quoting,omitempty"`
}
