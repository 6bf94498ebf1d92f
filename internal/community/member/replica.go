package member

import (
	"cmp"
	"crypto/ed25519"
	"errors"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/community/roster"
)

// replica is a Member as the mesh sees it. Receive is in receive.go, Redeem in invite.go.
type replica struct{ m *Member }

var noRoster = roster.New(endorse.ID{})

func (m *Member) roster() *roster.Roster {
	if tier := m.tier.Load(); tier != nil {
		return tier.Roster()
	}
	return noRoster
}

func (l replica) Community() string { return l.m.roster().Community().String() }

func (l replica) IsMember(key ed25519.PublicKey) bool {
	return len(key) == ed25519.PublicKeySize && l.m.roster().MayConnect(endorse.Key(key))
}

func (l replica) Credentials(public ed25519.PublicKey) (wires [][]byte) {
	if len(public) != ed25519.PublicKeySize {
		return nil
	}
	for _, record := range credentials(l.m.roster(), endorse.Key(public)) {
		wires = append(wires, record.Bytes())
	}
	return wires
}

// credentials leaves out rival charters, so that a newcomer adopts r's chain.
func credentials(r *roster.Roster, key endorse.Key) (records []endorse.Verified) {
	if _, admitted := r.Member(key); !admitted && !r.Removed(key) && !r.IsSteward(key) {
		return nil
	}
	for _, record := range r.Records() {
		var relevant bool
		switch body := record.Body().(type) {
		case endorse.Charter:
			relevant = r.Adopted(record.CharterID())
		case endorse.Admission:
			relevant = body.Member == key
		case endorse.Removal:
			relevant = body.Member == key
		}
		if relevant {
			records = append(records, record)
		}
	}
	return records
}

func (l replica) Roster() [][]byte {
	if tier := l.m.tier.Load(); tier != nil {
		return tier.RosterRecords()
	}
	return nil
}

func (l replica) Heartbeats() [][]byte {
	tier := l.m.tier.Load()
	if tier == nil {
		return nil
	}
	latest, _ := tier.Heartbeats() // a tier that has failed vouches for nobody
	return latest
}

func (l replica) Index() *rangeset.Index {
	if tier := l.m.tier.Load(); tier != nil {
		return tier.Ranges()
	}
	return rangeset.NewIndex(rangeset.Sorted(nil))
}

func (l replica) Scan(r rangeset.Range, yield func(mesh.Item) bool) error {
	tier := l.m.tier.Load()
	if tier == nil {
		return nil
	}
	return tier.Scan(r, func(record, content []byte) bool { return yield(mesh.Item{Signed: record, Content: content}) })
}

func (l replica) MissingContent(yield func([32]byte) bool) error {
	tier, err := l.m.Tier()
	if errors.Is(err, ErrNoCommunity) {
		return nil
	}
	// A walk that was cut short is resumed, or offers of made-up hashes that sort
	// first would keep real content from ever being asked for.
	for after := *cmp.Or(l.m.askedUpTo.Swap(nil), new(endorse.ContentID)); ; {
		missing, err := tier.MissingContent(after, page)
		for _, after = range missing {
			if !yield(after) {
				l.m.askedUpTo.Store(&after)
				return nil
			}
		}
		if err != nil || len(missing) < page {
			return err
		}
	}
}

func (l replica) Content(hash [32]byte) ([]byte, bool) {
	tier := l.m.tier.Load()
	if tier == nil {
		return nil, false
	}
	content, err := tier.Content(hash)
	return content, err == nil
}
