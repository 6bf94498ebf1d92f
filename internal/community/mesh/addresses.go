package mesh

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/record"
	ma "github.com/multiformats/go-multiaddr"
	"golang.org/x/time/rate"

	"github.com/witan/witan/internal/tiers/kv"
)

const savedContacts kv.Table[savedContact] = "mesh.addresses"

type savedContact struct {
	// Record is the member's latest signed peer record.
	Record []byte `json:"record"`
	// Reached is set once a dial to it has succeeded.
	Reached bool `json:"reached"`
}

// contact is where a member says that it is, and how dialling it has gone.
type contact struct {
	savedContact
	id    peer.ID
	seq   uint64
	addrs []ma.Multiaddr
	rank  uint64 // in this peer's order of preference

	changes  *rate.Limiter
	dialling bool
	failures int
	nextDial time.Time
}

// addressBook holds each member's addresses, this peer's too. Only a member can
// sign its own, so no other can misdirect it.
type addressBook struct {
	space    *kv.Space
	key      crypto.PrivKey
	self     peer.ID
	isMember func(peer.ID) bool
	order    maphash.Seed // private, so that nobody can choose a key to be preferred

	mu       sync.Mutex
	contacts map[peer.ID]contact
}

func openAddressBook(space *kv.Space, key crypto.PrivKey, isMember func(peer.ID) bool) (*addressBook, error) {
	self, err := peer.IDFromPrivateKey(key)
	if err != nil {
		return nil, err
	}
	b := &addressBook{space: space, key: key, self: self, isMember: isMember, order: maphash.MakeSeed(), contacts: map[peer.ID]contact{}}
	return b, space.View(func(tx *kv.Tx) error {
		for _, saved := range savedContacts.Under(tx) {
			if c, ok := parseContact(saved.Record); ok {
				c.Reached = saved.Reached
				b.put(c)
			}
		}
		return nil
	})
}

// parseContact verifies a signed peer record.
func parseContact(wire []byte) (contact, bool) {
	if len(wire) > maxAddressRecord {
		return contact{}, false
	}
	envelope, payload, err := record.ConsumeEnvelope(wire, peer.PeerRecordEnvelopeDomain)
	r, ok := payload.(*peer.PeerRecord)
	if err != nil || !ok || !r.PeerID.MatchesPublicKey(envelope.PublicKey) || len(r.Addrs) > maxAddresses {
		return contact{}, false
	}
	// Otherwise anyone could respell a record, and it would be news each time.
	if again, err := envelope.Marshal(); err != nil || !bytes.Equal(again, wire) {
		return contact{}, false
	}
	return contact{
		savedContact: savedContact{Record: bytes.Clone(wire)},
		id:           r.PeerID,
		seq:          r.Seq,
		addrs:        slices.DeleteFunc(r.Addrs, func(addr ma.Multiaddr) bool { return !isDirect(addr) }),
	}, true
}

func (b *addressBook) put(c contact) {
	if c.changes == nil {
		c.changes = rate.NewLimiter(rate.Every(moveInterval), moveBurst)
	}
	c.rank = maphash.String(b.order, string(c.id))
	b.contacts[c.id] = c
}

func (b *addressBook) receive(items []Item) ([]Outcome, error) {
	outcomes := make([]Outcome, len(items))
	var changed []peer.ID
	for i, item := range items {
		switch c, ok := parseContact(item.Signed); {
		case !ok || len(item.Content) > 0:
			outcomes[i] = Invalid
		case !b.isMember(c.id):
			outcomes[i] = Early
		case b.replace(c):
			outcomes[i], changed = Stored, append(changed, c.id)
		}
	}
	return outcomes, b.save(changed...)
}

// replace keeps c if it is its member's latest, and not too soon.
func (b *addressBook) replace(c contact) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	old := b.contacts[c.id]
	if cmp.Or(cmp.Compare(c.seq, old.seq), bytes.Compare(c.Record, old.Record)) <= 0 {
		return false
	}
	if old.changes != nil && c.id != b.self && !old.changes.Allow() {
		return false
	}
	c.Reached, c.dialling, c.changes = old.Reached, old.dialling, old.changes
	b.put(c)
	return true
}

func (b *addressBook) save(ids ...peer.ID) error {
	if len(ids) == 0 {
		return nil
	}
	return b.space.Update(func(tx *kv.Tx) error {
		for _, id := range ids {
			savedContacts.Put(tx, kv.Key{id.String()}, b.get(id).savedContact)
		}
		return nil
	})
}

func (b *addressBook) get(id peer.ID) contact {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.contacts[id]
}

// update signs this peer's addresses and returns the record, unless the latest
// one already has them. The new record outranks that one whatever the clock
// says, even if it came back from a member after a restore from backup.
func (b *addressBook) update(addrs []ma.Multiaddr) ([]byte, error) {
	old := b.get(b.self)
	if old.Record != nil && slices.EqualFunc(old.addrs, addrs, ma.Multiaddr.Equal) {
		return nil, nil
	}
	seq := max(old.seq+1, uint64(time.Now().UnixNano()))
	envelope, err := record.Seal(&peer.PeerRecord{PeerID: b.self, Addrs: addrs, Seq: seq}, b.key)
	if err != nil {
		return nil, err
	}
	wire, err := envelope.Marshal()
	if err != nil {
		return nil, err
	}
	b.replace(contact{savedContact: savedContact{Record: wire}, id: b.self, seq: seq, addrs: addrs})
	return wire, b.save(b.self)
}

// current returns the contacts of those that are still members.
func (b *addressBook) current() []contact {
	b.mu.Lock()
	all := slices.Collect(maps.Values(b.contacts))
	b.mu.Unlock()
	return slices.DeleteFunc(all, func(c contact) bool { return !b.isMember(c.id) })
}

func (b *addressBook) records() (records [][]byte) {
	for _, c := range b.current() {
		records = append(records, c.Record)
	}
	return records
}

// members returns the other members, in this peer's order of preference.
func (b *addressBook) members() []contact {
	others := slices.DeleteFunc(b.current(), func(c contact) bool { return c.id == b.self })
	slices.SortFunc(others, func(a, b contact) int { return cmp.Compare(a.rank, b.rank) })
	return others
}

// beginDial reports whether id is due a dial. If so, endDial must follow.
func (b *addressBook) beginDial(id peer.ID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	c := b.contacts[id]
	if c.dialling || time.Now().Before(c.nextDial) {
		return false
	}
	c.dialling = true
	b.contacts[id] = c
	return true
}

func (b *addressBook) endDial(dialled contact, reached bool) error {
	b.mu.Lock()
	c := b.contacts[dialled.id]
	c.dialling = false
	if reached {
		c.Reached, c.failures, c.nextDial = true, 0, time.Now().Add(minBackoff)
	} else if c.seq == dialled.seq { // newer addresses are tried at once
		longest := maxBackoff
		if !c.Reached {
			longest = max(longest, backoffPerContact*time.Duration(len(b.contacts)))
		}
		wait := min(minBackoff<<min(c.failures, 16), longest)
		c.failures, c.nextDial = c.failures+1, time.Now().Add(wait/2+rand.N(wait/2))
	}
	b.contacts[c.id] = c
	b.mu.Unlock()
	if reached && !dialled.Reached {
		return b.save(c.id)
	}
	return nil
}
