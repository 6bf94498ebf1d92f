package shared

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// This file is the tier's stored format. A change to it changes [kv.Format].

// Tables that grow with the records have binary keys, which start with one of these.
const (
	recordRows    byte = iota + 1 // set key → whether it is in the set, then the record
	claimRows                     // locator, claim → claimRow
	contentRows                   // content → contentState, then the bytes
	byID                          // claim → its status
	byContent                     // content, use, 0, claim
	byConfirmedAt                 // time, claim: confirmed claims
	bySeen                        // time, claim: the review queue
	byMissing                     // content, claim: offers whose content has not come
	byReplaced                    // claim, the claim that is offered to replace it
	byDocument                    // a naming's key, what the claim is to that document, claim
	byOpenSince                   // time, claim: offered claims that wait to be settled
	byHeldBack                    // claim: those that wait for a barred author
	byExpiry                      // time, claim: those that have one
)

// Tables that grow with the members, and single rows.
const (
	rosterTable     kv.Table[[]byte]        = "roster"  // by record
	adoptedTable    kv.Table[adopted]       = "adopted" // one row
	summaryTable    kv.Table[authorSummary] = "ledger"  // by member
	heartbeatsTable kv.Table[heartbeats]    = "pulse"   // by member
	totalsTable     kv.Table[totals]        = "totals"  // one row
	recountTable    kv.Set                  = "recount" // one row, while a recount is owed
	namedTable      kv.Set                  = "named"   // one row, once every claim's Document and Forked are set
	checkpointTable kv.Table[[]byte]        = "ranges"  // one row: the saved range fingerprints
	journalTable    kv.Table[setDiff]       = "journal" // by sequence: keys changed since then
)

// A locator keeps a claim's records together, on disk and in catch-up. It is a
// hash of the claim's id because a verdict can name any id: with the id's own
// prefix, a member could bury somebody's claim among verdicts on made-up ones.
type locator [8]byte

func locate(claim endorse.ID) locator {
	sum := sha256.Sum256(claim[:])
	return locator(sum[:])
}

// setKey names an offer or verdict in the set.
func setKey(at locator, record endorse.ID) (key rangeset.Key) {
	copy(key[copy(key[:], at[:]):], record[:])
	return key
}

func rowKey(table byte, parts ...[]byte) []byte {
	key := append(make([]byte, 0, 80), table)
	for _, part := range parts {
		key = append(key, part...)
	}
	return key
}

func timeKey(at endorse.Time) []byte { return binary.BigEndian.AppendUint64(nil, uint64(at)) }

// claimOf returns the claim that ends the key of an index.
func claimOf(key []byte) endorse.ID { return endorse.ID(key[len(key)-len(endorse.ID{}):]) }

// claimRow is all that is derived from one claim's records.
type claimRow struct {
	Stored      int           `cbor:"1,keyasint,omitempty"` // records on disk
	InSet       int           `cbor:"2,keyasint,omitempty"` // those of them in the set
	Status      quorum.Status `cbor:"3,keyasint,omitempty"`
	Accepts     int           `cbor:"4,keyasint,omitempty"`
	Rejects     int           `cbor:"5,keyasint,omitempty"`
	Own         quorum.Kind   `cbor:"6,keyasint,omitempty"`
	Seen        endorse.Time  `cbor:"7,keyasint,omitempty"`
	ConfirmedAt endorse.Time  `cbor:"8,keyasint,omitempty"` // zero unless confirmed
	Terms       *terms        `cbor:"9,keyasint,omitempty"` // nil until an offer comes
	Content     contentState  `cbor:"10,keyasint,omitempty"`
	// Upheld means that this peer saw it confirmed, or for a replacement that the verdicts' dates
	// show it was, and that since then it has been neither evicted nor a candidate short of standings.
	Upheld bool `cbor:"11,keyasint,omitempty"`
	// Successors replace this claim, and are upheld or themselves replaced.
	Successors []successor `cbor:"12,keyasint,omitempty"`
	// Suspended means that it has not stayed confirmed for all the time that it has been upheld.
	Suspended bool `cbor:"13,keyasint,omitempty"`
	// WasReleased means that it had settled when it was replaced.
	WasReleased bool `cbor:"14,keyasint,omitempty"`
	// Forked means that some claim before it in its chain has had two successors.
	Forked bool `cbor:"15,keyasint,omitempty"`
	// Document is set while the content is held, and is a part of a document.
	Document *naming `cbor:"16,keyasint,omitempty"`
	// OpenSince is when this peer saw it become unsettled, or zero if it is settled.
	OpenSince endorse.Time `cbor:"17,keyasint,omitempty"`
	// LastSpell is when this peer last saw it become confirmed and then cease to be.
	LastSpell [2]endorse.Time `cbor:"18,keyasint,omitzero"`
	// Outcome is what it has added to the record of each key that offered it.
	Outcome quorum.Outcome `cbor:"19,keyasint,omitempty"`
	// Sponsors signed the offers that this peer got first.
	Sponsors []endorse.Key `cbor:"20,keyasint,omitempty"`
	// HeldBack means that it is confirmed, and that [GuardAuthor] withholds it.
	HeldBack bool `cbor:"21,keyasint,omitempty"`
	// Passed means that it got past that guard when it was confirmed before.
	Passed bool `cbor:"22,keyasint,omitempty"`
}

// A naming is a document's header. It has no text, which an erasure would have to find.
type naming struct {
	Key    []byte   `cbor:"1,keyasint"`           // see documentKey
	Digest string   `cbor:"2,keyasint,omitempty"` // of a later part
	Rest   []string `cbor:"3,keyasint,omitempty"` // of a first part
}

// What a claim is to the document that it names.
const (
	asCurrent byte = iota // confirmed, and not replaced
	asOpen                // neither confirmed nor replaced
	asReplaced
	asLaterPart // followed by its digest
)

func collectionKey(collection string) []byte {
	sum := sha256.Sum256([]byte(collection))
	return sum[:16:16]
}

func documentKey(name string) []byte {
	sum := sha256.Sum256([]byte(name))
	return append(collectionKey(document.Collection(name)), sum[:16]...)
}

func (r *claimRow) role() []byte {
	switch {
	case r.Document.Digest != "":
		return append([]byte{asLaterPart}, r.Document.Digest...)
	case r.replaced():
		return []byte{asReplaced}
	case r.Status == quorum.Confirmed:
		return []byte{asCurrent}
	}
	return []byte{asOpen}
}

// terms are what an offer spells out.
type terms struct {
	Content  endorse.ContentID `cbor:"1,keyasint"`
	Use      string            `cbor:"2,keyasint"`
	Expires  endorse.Time      `cbor:"3,keyasint,omitempty"`
	Replaces endorse.ID        `cbor:"4,keyasint,omitzero"`
}

// successor keeps its use because the replaced claim's may not be known yet.
type successor struct {
	Claim endorse.ID `cbor:"1,keyasint"`
	Use   string     `cbor:"2,keyasint"`
}

// totals count the claims that have a record in the set.
type totals struct {
	ByStatus [quorum.Evicted + 1]int `json:"by_status"`
	Waiting  int                     `json:"waiting"`
	HeldBack int                     `json:"held_back"`
}

func claimKey(id endorse.ID) []byte {
	at := locate(id)
	return rowKey(claimRows, at[:], id[:])
}

// loadClaim returns the zero row for a claim that is not known.
func loadClaim(tx *kv.Tx, id endorse.ID) (row claimRow) {
	if raw, ok := tx.Get(claimKey(id)); ok {
		tx.Fail(damaged(cbor.Unmarshal(raw, &row)))
	}
	return row
}

func storeClaim(tx *kv.Tx, id endorse.ID, row *claimRow) {
	raw, err := cbor.Marshal(row)
	tx.Fail(err)
	tx.Set(claimKey(id), raw)
}

// indexKeys returns the row's key in each index, or nil where it has none.
func (r *claimRow) indexKeys(id endorse.ID) (keys [10][]byte) {
	if r.Terms != nil { // even if it is not listed: it must learn of an erasure
		keys[0] = rowKey(byContent, r.Terms.Content[:], []byte(r.Terms.Use+"\x00"), id[:])
		if !r.Terms.Replaces.IsZero() {
			keys[5] = rowKey(byReplaced, r.Terms.Replaces[:], id[:])
		}
		keys[9] = r.expiryKey(id)
	}
	if !r.listed() {
		return keys
	}
	keys[1] = rowKey(byID, id[:])
	if r.Status == quorum.Confirmed {
		keys[2] = rowKey(byConfirmedAt, timeKey(r.ConfirmedAt), id[:])
	}
	if r.waiting() {
		keys[3] = rowKey(bySeen, timeKey(r.Seen), id[:])
	}
	if r.Content == contentMissing {
		keys[4] = rowKey(byMissing, r.Terms.Content[:], id[:])
	}
	if r.Document != nil {
		keys[6] = rowKey(byDocument, r.Document.Key, r.role(), id[:])
	}
	if r.open() {
		keys[7] = rowKey(byOpenSince, timeKey(r.OpenSince), id[:])
	}
	if r.HeldBack {
		keys[8] = rowKey(byHeldBack, id[:])
	}
	return keys
}

func (r *claimRow) expiryKey(id endorse.ID) []byte {
	if r.Terms == nil || r.Terms.Expires == 0 {
		return nil
	}
	return rowKey(byExpiry, timeKey(r.Terms.Expires), id[:])
}

func damaged(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the store is damaged; restore it from a backup: %w", cause)
}
