package gate

import (
	"time"

	"github.com/witan/witan/tiers"
)

// A Memory is something that the owner types.
type Memory struct {
	Text string `json:"text"`
	// Uses are the tool parameters that it may fill unasked, and the lists, as list:NAME, that it is in.
	// A planner may always read it.
	Uses      []string  `json:"uses,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Subject   string    `json:"subject,omitempty"`
	Expires   time.Time `json:"expires,omitzero"`
	// Replaces names a block that it supersedes, by any unique prefix of its id. It then has that block's scope.
	Replaces string `json:"replaces,omitempty"`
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
	// Revoked counts the pieces whose text was revoked, rejected or erased in their scope. They stay so.
	Revoked int `json:"revoked"`
}

// A Query is the owner's search, from where a planner would stand.
type Query struct {
	Text      string `json:"query"`
	Limit     int    `json:"limit,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Subject   string `json:"subject,omitempty"`
	// WithDefault searches the default namespace too, as a coding agent in a project does.
	WithDefault bool `json:"with_default,omitempty"`
}

// A Revocation reports what superseding, revoking or erasing something did, or would do.
type Revocation struct {
	// Number is its first ledger entry, under which the notes that it holds wait. A preview has none.
	Number      uint64   `json:"number,omitempty"`
	Invalidated []string `json:"invalidated"`
	// Superseded lists the blocks that became history.
	Superseded []string `json:"superseded,omitempty"`
	// Quarantined lists the notes that are held for the owner to restore.
	Quarantined []string `json:"quarantined"`
	// Rebuilt lists the new untrusted blocks made from the surviving evidence.
	Rebuilt []string `json:"rebuilt"`
	// Calls lists the ledger entries of the tool calls that had used any of it.
	Calls []uint64 `json:"calls"`
	// Unsent lists those among them that never reached their tool.
	Unsent []uint64 `json:"unsent,omitempty"`
	// Claims lists those that this peer vouched for, and now takes back.
	Claims []string `json:"claims"`
	// Erased lists the blocks and claims whose bytes are gone.
	Erased []string `json:"erased,omitempty"`
	// OutOfReach lists the claims of which other peers keep their own copies of an erased text.
	OutOfReach []string `json:"out_of_reach,omitempty"`
	// Quoting lists the blocks and claims that still hold an erased text among other text.
	Quoting []string `json:"quoting,omitempty"`
	// Scopes counts the blocks that it takes from each scope.
	Scopes []Taken `json:"scopes,omitempty"`
	// StillServed lists the blocks and claims that go on serving a text that it takes.
	StillServed []Served `json:"still_served,omitempty"`
}

// Taken is how many blocks one scope loses.
type Taken struct {
	tiers.Scope
	Blocks int `json:"blocks"`
}

// Served is a trusted block, or a claim, which has no scope.
type Served struct {
	ID string `json:"id"`
	tiers.Scope
	Sources []string `json:"sources"`
}
