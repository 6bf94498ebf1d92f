// Package endorse is the signed records that a community is made of: their one
// encoding, their ids, and their signatures.
//
// A record is a [Body], a time and a community, signed by one Ed25519 key. [Sign]
// makes one. [Parse] reads one, and [Verify] or a [Verifier] turns it into a
// [Verified], the only type that a store should accept. Whether the author was
// entitled to sign it is a question for the community's roster, not for this package.
//
// docs/protocol.md specifies the bytes.
package endorse

import "errors"

// Format is the version of the record format that this package reads and writes.
const Format = 1

// Errors returned by this package wrap one of these.
var (
	// ErrMalformed means that the bytes or fields are not those of a valid record.
	ErrMalformed = errors.New("malformed record")
	// ErrFormat means that a record is in a version of the format other than [Format].
	ErrFormat = errors.New("unknown record format; upgrade this peer")
	// ErrCommunity means that a record was made for another community.
	ErrCommunity = errors.New("record belongs to another community")
	// ErrSignature means that a record is forged or altered.
	ErrSignature = errors.New("bad signature")
	// ErrContent means that content is too large, or is not what its offer names.
	ErrContent = errors.New("bad content")
	// ErrUse means that a string is not a use that can be shared.
	ErrUse = errors.New("bad use")
	// ErrKey means that a public key is mistyped, or unfit to identify a member.
	ErrKey = errors.New("bad key")
	// ErrID means that a string is not an id of the expected sort.
	ErrID = errors.New("bad id")
)
