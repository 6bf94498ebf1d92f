package member

import (
	"errors"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/shared"
)

// What a member keeps for itself. None of it is ever sent.
const (
	membershipTable kv.Table[membership] = "member.community" // one row
	networkTable    kv.Table[network]    = "member.network"   // one row
	invitationTable kv.Table[issued]     = "member.invitations"
	spendingTable   kv.Table[time.Time]  = "member.reviews" // of the last hour, in order

	// Sets of claims.
	askedSet    kv.Set = "member.asked"    // put to the Reviewer, which gets one look
	skippedSet  kv.Set = "member.skipped"  // the owner will not judge them
	drawnSet    kv.Set = "member.drawn"    // for a spot check, which may be still to come
	searchedSet kv.Set = "member.wanted"   // an agent searched for something like them
	disputedSet kv.Set = "member.disputed" // since this peer accepted them
	revokedSet  kv.Set = "member.revoked"  // this peer offered them, and then revoked or disputed them
)

// membership is written before the shared tier is made, so that no crash leaves
// records whose community is unknown.
type membership struct {
	Community   endorse.ID `json:"community"`
	Credentials [][]byte   `json:"credentials"` // the roster records that admit this peer
	CaughtUp    bool       `json:"caught_up"`   // the join has finished
	// Leaving means that the shared tier is being deleted. Nothing else is set.
	Leaving bool `json:"leaving,omitempty"`
}

// network is how the peer last ran.
type network struct {
	Listen    []string `json:"listen"`
	Announce  []string `json:"announce"`
	Addresses []string `json:"addresses"`
}

// read returns a table's one row, or the zero row.
func read[T any](m *Member, table kv.Table[T]) (row T, err error) {
	err = m.space.View(func(tx *kv.Tx) error {
		row, _ = table.Get(tx, nil)
		return nil
	})
	return row, err
}

func write[T any](m *Member, table kv.Table[T], row T) error {
	return m.space.Update(func(tx *kv.Tx) error {
		table.Put(tx, nil, row)
		return nil
	})
}

func claimKey(id endorse.ID) kv.Key { return kv.Key{id.String()} }

func (m *Member) mark(set kv.Set, claims ...endorse.ID) error {
	if len(claims) == 0 {
		return nil
	}
	return m.space.Update(func(tx *kv.Tx) error {
		for _, id := range claims {
			if !set.Has(tx, claimKey(id)) {
				set.Add(tx, claimKey(id))
			}
		}
		return nil
	})
}

func (m *Member) unmark(set kv.Set, claims ...endorse.ID) error {
	return m.space.Update(func(tx *kv.Tx) error {
		for _, id := range claims {
			set.Delete(tx, claimKey(id))
		}
		return nil
	})
}

// marked returns the claims in set for which the mark still applies, and unmarks the rest.
func (m *Member) marked(tier *shared.Tier, set kv.Set, applies func(shared.Claim) bool) (claims []shared.Claim, err error) {
	var stale []endorse.ID
	err = m.space.View(func(tx *kv.Tx) error {
		for key := range set.Under(tx) {
			id, err := endorse.ParseID(key[0])
			if err != nil {
				return err
			}
			switch c, err := tier.Claim(id); {
			case err == nil && applies(c):
				claims = append(claims, c)
			case err == nil || errors.Is(err, shared.ErrUnknownClaim):
				stale = append(stale, id)
			default:
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return claims, m.unmark(set, stale...)
}
