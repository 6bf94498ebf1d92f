package shared

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// Errors from looking a claim up.
var (
	ErrUnknownClaim = errors.New("no such claim")
	ErrAmbiguous    = errors.New("more than one claim has an id that starts with")
)

// Claim is what this peer knows of one claim.
type Claim struct {
	ID endorse.ID

	// Offered means that the next four are known. Verdicts count without them.
	Offered  bool
	Content  endorse.ContentID
	Use      string
	Expires  endorse.Time
	Replaces endorse.ID

	// Text is the content, if HasText. It is untrusted unless Released.
	Text    string
	HasText bool
	Erased  bool

	Status           quorum.Status
	Accepts, Rejects int // standings; a dispute is among the rejects
	// Outlook says whether an unsettled claim is stuck, and what it needs.
	quorum.Outlook
	// Stalled means that it is offered, and has been unsettled since OpenSince, which is over [StallAfter] ago.
	Stalled   bool
	OpenSince endorse.Time
	// Own is the highest verdict by this peer's key or by its voter, or zero.
	Own quorum.Kind

	// Released means confirmed, and withheld by no guard.
	Released   bool
	Withheld   Guard      // only for a confirmed claim
	ReplacedBy endorse.ID // the next claim in the chain that hides it
	Expired    bool
	// Rivals are the confirmed claims for which GuardRival withholds it.
	Rivals []endorse.ID
	// Barred are the members for whom GuardAuthor withholds it.
	Barred []endorse.Key
	// Upheld means that it has been confirmed, as far as this peer can tell, though it may since be suspended.
	Upheld bool

	// When this peer first saw the claim, and last saw it become confirmed.
	Seen, ConfirmedAt endorse.Time
}

// Replaced reports whether a later claim hides this one.
func (c Claim) Replaced() bool { return !c.ReplacedBy.IsZero() }

// Retired reports whether it is replaced, and no longer served until its replacement is.
func (c Claim) Retired() bool { return c.Replaced() && !c.Released }

func (v *view) describe(id endorse.ID, row *claimRow) Claim {
	c := v.standing(id, row)
	if row.Terms != nil {
		state, text := loadContent(v.tx, row.Terms.Content)
		c.Text, c.HasText = string(text), state == contentHeld
	}
	if !row.Status.Settled() {
		c.Outlook = v.electorate.rule.Outlook(votes(v.entries(id)), v.electorate.Voters())
	}
	return c
}

func (v *view) standing(id endorse.ID, row *claimRow) Claim {
	c := Claim{
		ID: id, Status: row.Status, Accepts: row.Accepts, Rejects: row.Rejects, Own: row.Own, Upheld: row.Upheld,
		Erased: row.Content == contentErased, ReplacedBy: row.replacedBy(), Seen: row.Seen, ConfirmedAt: row.ConfirmedAt,
		Stalled: v.stalled(row), OpenSince: row.OpenSince,
	}
	if t := row.Terms; t != nil {
		c.Offered, c.Content, c.Use, c.Expires, c.Replaces = true, t.Content, t.Use, t.Expires, t.Replaces
		c.Expired = t.expired(v.now)
	}
	if row.Status == quorum.Confirmed {
		c.Withheld = v.withholds(id, row)
		c.Released = c.Withheld == ""
	}
	switch c.Withheld {
	case GuardRival:
		c.Rivals = v.rivals(id, row)
	case GuardAuthor:
		c.Barred = v.barredSponsors(row)
	}
	return c
}

func (v *view) find(id endorse.ID) (claimRow, error) {
	row := v.row(id)
	if !row.listed() {
		return row, fmt.Errorf("%w: %s", ErrUnknownClaim, id)
	}
	return row, nil
}

// Claim returns one claim, or [ErrUnknownClaim] if no record in the set names it.
func (t *Tier) Claim(id endorse.ID) (Claim, error) {
	return query(t, func(v *view) (Claim, error) {
		row, err := v.find(id)
		if err != nil {
			return Claim{}, err
		}
		return v.describe(id, &row), nil
	})
}

// Standing is [Tier.Claim] without the text and the outlook, which cost the most.
func (t *Tier) Standing(id endorse.ID) (Claim, error) {
	return query(t, func(v *view) (Claim, error) {
		row, err := v.find(id)
		return v.standing(id, &row), err
	})
}

// ClaimsFor returns the claims on exactly this content, for the given uses or,
// given none, for reading and for every use that was offered. Among them is the
// one with no expiry that replaces nothing, even if nobody has offered it:
// members who each met the content can confirm it without ever sending it.
func (t *Tier) ClaimsFor(content endorse.ContentID, uses ...string) ([]Claim, error) {
	return query(t, func(v *view) (claims []Claim, _ error) {
		if len(uses) == 0 {
			uses = append(v.offeredUses(content), endorse.UseRead)
		}
		for _, use := range slices.Compact(slices.Sorted(slices.Values(uses))) {
			if endorse.CheckUse(use) != nil {
				continue // no claim can name it
			}
			for id, row := range v.claimsOn(content, use) {
				claims = append(claims, v.describe(id, row))
			}
		}
		return claims, nil
	})
}

func (v *view) offeredUses(content endorse.ContentID) (uses []string) {
	for key := range v.tx.Scan(kv.Bounds{Prefix: rowKey(byContent, content[:])}) {
		if row := v.row(claimOf(key)); row.listed() {
			uses = append(uses, row.Terms.Use)
		}
	}
	return uses
}

func (v *view) claimsOn(content endorse.ContentID, use string) iter.Seq2[endorse.ID, *claimRow] {
	return func(yield func(endorse.ID, *claimRow) bool) {
		plain := endorse.Claim{Community: v.community, Content: content, Use: use}.ID()
		if row := v.row(plain); row.listed() && row.Terms == nil {
			row.Terms = &terms{Content: content, Use: use}
			row.Content, _ = loadContent(v.tx, content)
			if !yield(plain, &row) {
				return
			}
		}
		for key := range v.tx.Scan(kv.Bounds{Prefix: rowKey(byContent, content[:], []byte(use+"\x00"))}) {
			if row := v.row(claimOf(key)); row.listed() && row.Terms.Use == use && !yield(claimOf(key), &row) {
				return
			}
		}
	}
}

// Resolve returns the one claim whose id starts with prefix, or that holds the
// passage with that id. Its errors wrap [ErrUnknownClaim] or [ErrAmbiguous].
func (t *Tier) Resolve(prefix string) (endorse.ID, error) {
	if id, number, ok := ParsePassageID(prefix); ok && number > 0 {
		passages, err := t.Passages(id)
		if number <= len(passages) {
			id = passages[number-1].Claim
		}
		return id, err
	}
	unknown := fmt.Errorf("%w: %.80q", ErrUnknownClaim, prefix)
	zeros := "bafyrei" + strings.Repeat("a", 52) // the text of a digest of zeros
	if prefix == "" || len(prefix) > len(zeros) {
		return endorse.ID{}, unknown
	}
	// Ids with one prefix have neighbouring digests, from that of the prefix padded with zeros.
	least, err := endorse.ParseID(prefix + zeros[len(prefix):])
	if err != nil && !strings.HasPrefix(zeros, prefix) {
		return endorse.ID{}, unknown
	}
	return query(t, func(v *view) (found endorse.ID, _ error) {
		for key := range v.tx.Scan(kv.Bounds{Prefix: []byte{byID}, From: rowKey(byID, least[:])}) {
			if !strings.HasPrefix(claimOf(key).String(), prefix) {
				break
			}
			if !found.IsZero() {
				return found, fmt.Errorf("%w %q: give more of it", ErrAmbiguous, prefix)
			}
			found = claimOf(key)
		}
		if found.IsZero() {
			return found, unknown
		}
		return found, nil
	})
}

// query is read for a function with a result, which it discards on an error.
func query[T any](t *Tier, fn func(*view) (T, error)) (T, error) {
	var result, zero T
	err := t.read(func(v *view) (err error) {
		result, err = fn(v)
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}
