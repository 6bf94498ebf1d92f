package shared

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/rangeset"
)

// Item is a record of any kind. An offer may come with its content.
type Item struct {
	Record  endorse.Verified
	Content []byte
}

// Outcome is what became of an Item.
type Outcome uint8

// The outcomes. Only Invalid is the sender's fault.
const (
	// Stored means that the record or its content is new, and now on disk.
	Stored Outcome = iota + 1
	// Duplicate means that the tier holds it, or a record that supersedes it.
	Duplicate
	// Ignored means that it does not count: its author was removed, or has no vote.
	Ignored
	// Early means that it cannot be judged yet. Catch-up will bring it again.
	Early
	// Invalid means that no peer will ever store it.
	Invalid
)

func (o Outcome) String() string {
	if o < Stored || o > Invalid {
		return fmt.Sprintf("Outcome(%d)", uint8(o))
	}
	return [...]string{"stored", "duplicate", "ignored", "early", "invalid"}[o-Stored]
}

// Result is an Item's outcome. Err says why, unless it is Stored or Duplicate.
type Result struct {
	Outcome Outcome
	Err     error
}

// ErrAhead is why a record is Early only for its date.
var ErrAhead = errors.New("the record is dated over 10 minutes ahead of this peer's clock")

var errUnnamed = errors.New("the offer is by a removed member, and no verdict that counts names its claim")

// Ingest stores what belongs in the set, and brings every status up to date.
// It returns one Result for each item, whose order does not matter. Batches in
// the order of [Tier.Scan] are the cheapest.
//
// A roster record that changes whose votes count takes effect at once, but may
// leave work for [Tier.Recount]. An error is the store's: some of the items may be on disk.
func (t *Tier) Ingest(items []Item) ([]Result, error) {
	results := make([]Result, len(items))
	entries := make([]entry, 0, len(items))
	var roster, heartbeats []arrival
	latest := t.now() + maxSkew
	for i, item := range items {
		r, result := item.Record, &results[i]
		switch err := t.check(item); {
		case err != nil:
			*result = Result{Invalid, err}
		case r.Kind() == endorse.KindHeartbeat:
			heartbeats = append(heartbeats, arrival{r, result})
		case r.Time() > latest:
			*result = Result{Early, ErrAhead}
		case r.Kind().IsRoster():
			roster = append(roster, arrival{r, result})
		default:
			e := newEntry(r)
			e.content, e.result = item.Content, result
			entries = append(entries, e)
		}
	}
	if err := t.amend(roster); err != nil {
		return nil, err
	}
	if err := t.add(entries); err != nil {
		return nil, err
	}
	if err := t.hear(heartbeats); err != nil {
		return nil, err
	}
	return results, nil
}

// arrival is a roster record or heartbeat, and where its outcome goes.
type arrival struct {
	endorse.Verified
	result *Result
}

func (t *Tier) check(item Item) error {
	if item.Record.Community() != t.community || t.community.IsZero() {
		return fmt.Errorf("%w, %q", endorse.ErrCommunity, item.Record.Community())
	}
	if len(item.Content) > 0 {
		return item.Record.CheckContent(item.Content)
	}
	return nil
}

// add stores offers and verdicts, counting each claim once.
func (t *Tier) add(entries []entry) error {
	claims := groupByClaim(entries)
	for len(claims) > 0 {
		err := t.write(func(u *update) {
			u.keys = make([]rangeset.Key, 0, min(len(entries), batchRecords))
			for records, size := 0, 0; len(claims) > 0 && records < batchRecords && size < batchBytes; claims = claims[1:] {
				for _, e := range claims[0] {
					records, size = records+1, size+len(e.content)
				}
				u.addToClaim(claims[0])
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// groupByClaim returns the entries of each claim, in the order of the disk.
func groupByClaim(entries []entry) (claims [][]*entry) {
	sorted := make([]*entry, len(entries))
	var at locator
	for i := range entries {
		e := &entries[i]
		if i == 0 || e.claim != entries[i-1].claim {
			at = locate(e.claim)
		}
		e.key, sorted[i] = setKey(at, e.record.ID()), e
	}
	slices.SortStableFunc(sorted, func(a, b *entry) int {
		if order := bytes.Compare(a.key[:len(at)], b.key[:len(at)]); order != 0 {
			return order
		}
		return bytes.Compare(a.claim[:], b.claim[:])
	})
	for start, i := 0, 1; i <= len(sorted); i++ {
		if i == len(sorted) || sorted[i].claim != sorted[start].claim {
			claims, start = append(claims, sorted[start:i:i]), i
		}
	}
	return claims
}

// addToClaim takes new entries, all on one claim.
func (u *update) addToClaim(arrived []*entry) {
	id := arrived[0].claim
	arrived = slices.DeleteFunc(arrived, func(e *entry) bool {
		e.seat = u.state.electorate.seats[e.author]
		if e.counts() || e.isOffer() && e.seat != nil {
			return false
		}
		*e.result = refusal(u.state.electorate.Judge(e.record))
		return true
	})
	if len(arrived) == 0 {
		return
	}
	u.recountNow(id)
	row := loadClaim(u.tx, id)
	entries := arrived
	if row.Stored > 0 {
		entries = append(loadEntries(u.tx, u.state.electorate, id), arrived...)
	}
	u.count(id, row, entries)
}
