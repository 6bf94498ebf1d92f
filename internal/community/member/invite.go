package member

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/kv"
)

// Seat says how a key is admitted. The zero Seat is a voter of its own.
type Seat struct {
	Voter  string `json:"voter,omitempty" doc:"Keys under one voter share one vote"`
	Family string `json:"family,omitempty" doc:"Voters that err together, such as those that use one model"`
	Hub    bool   `json:"hub,omitempty" doc:"Admit with no vote"`
}

func (s Seat) admission(key endorse.Key) endorse.Admission {
	return endorse.Admission{Member: key, Voter: s.Voter, Family: s.Family, Hub: s.Hub}
}

func (s Seat) check() error {
	if s.Hub && (s.Voter != "" || s.Family != "") {
		return fmt.Errorf("%w: a hub has no vote, so it takes no voter or family", ErrRefused)
	}
	return errors.Join(checkName("a voter's", s.Voter), checkName("a family's", s.Family))
}

// InviteOptions say whom an invitation admits.
type InviteOptions struct {
	Seat
	Uses int           // zero: one
	Life time.Duration // zero: DefaultInvitationLife
	// Addresses replace those at which this peer listens, or last did.
	Addresses []string
}

// Invitation describes one that this peer issued.
type Invitation struct {
	ID   string `json:"id"`
	Text string `json:"invitation,omitempty" doc:"The secret string, which is given only once"`
	Seat
	Uses      int       `json:"uses"`
	Left      int       `json:"left"`
	Expires   time.Time `json:"expires"`
	Suspended bool      `json:"suspended" doc:"It came from a backup, and admits nobody until the owner enables it"`
	Warnings  []string  `json:"warnings,omitempty"`
}

// issued is stored under the hash of its secret, so that a copy of the store admits nobody.
type issued struct {
	Seat      Seat          `json:"seat"`
	Uses      int           `json:"uses"`
	Expires   endorse.Time  `json:"expires"`
	Admitted  []endorse.Key `json:"admitted"`
	Cancelled bool          `json:"cancelled"`
	Suspended bool          `json:"suspended,omitempty"`
}

func invitationKey(secret []byte) kv.Key {
	sum := sha256.Sum256(secret)
	return kv.Key{hex.EncodeToString(sum[:])}
}

func (i issued) describe(key kv.Key) Invitation {
	return Invitation{ID: key[0][:12], Seat: i.Seat, Uses: i.Uses, Left: i.Uses - len(i.Admitted), Expires: i.Expires.Time(), Suspended: i.Suspended}
}

// Invite issues an invitation, which only this peer can redeem.
func (m *Member) Invite(o InviteOptions) (Invitation, error) {
	r, err := m.stewardship()
	if err != nil {
		return Invitation{}, err
	}
	row := issued{Seat: o.Seat, Uses: cmp.Or(o.Uses, 1), Expires: endorse.TimeOf(m.now().Add(cmp.Or(o.Life, DefaultInvitationLife)))}
	switch {
	case row.Uses < 1 || row.Uses > maxUses:
		return Invitation{}, fmt.Errorf("%w: an invitation has from 1 to %d uses", ErrRefused, maxUses)
	case o.Life < 0:
		return Invitation{}, fmt.Errorf("%w: an invitation cannot expire in the past", ErrRefused)
	}
	if err := o.check(); err != nil {
		return Invitation{}, err
	}
	inv := invitation{ticket: ticket{Community: r.Community(), Charter: r.CharterID(), Steward: m.self, Expires: row.Expires}}
	if inv.Addresses, err = m.addresses(o.Addresses); err != nil {
		return Invitation{}, err
	}
	sharing, err := m.sharesVote(r, o.Voter)
	if err != nil {
		return Invitation{}, err
	}
	rand.Read(inv.Secret[:])
	key := invitationKey(inv.Secret[:])
	err = m.space.Update(func(tx *kv.Tx) error {
		invitationTable.Put(tx, key, row)
		return nil
	})
	if err != nil {
		return Invitation{}, err
	}
	made := row.describe(key)
	made.Text, made.Warnings = inv.String(), sharing
	if !slices.ContainsFunc(inv.Addresses, func(a multiaddr.Multiaddr) bool { return !manet.IsIPLoopback(a) }) {
		made.Warnings = append(made.Warnings, "this peer listens on loopback, so only peers on this machine can join; "+
			"for others, run it with --listen /ip4/0.0.0.0/tcp/7420 and invite again")
	}
	if m.mesh.Load() == nil {
		made.Warnings = append(made.Warnings, "nobody can join until this peer runs: start it with peer up")
	}
	return made, nil
}

// sharesVote warns if a voter's name is in use. That is right for one person's second
// machine, and silently costs a vote if it is two people's name.
func (m *Member) sharesVote(r *roster.Roster, voter string) ([]string, error) {
	if voter == "" {
		return nil, nil
	}
	open, err := m.Invitations()
	var holder string
	switch {
	case slices.ContainsFunc(r.Members(), func(o roster.Member) bool { return o.Voter == voter && o.State != roster.Revoked }):
		holder = "a member"
	case slices.ContainsFunc(open, func(i Invitation) bool { return i.Voter == voter }):
		holder = "an open invitation"
	default:
		return nil, err
	}
	return []string{fmt.Sprintf("%s already has the name %q, so they will share one vote; "+
		"if this is for somebody else, cancel the invitation and choose another name", holder, voter)}, err
}

func (m *Member) addresses(texts []string) (addresses []multiaddr.Multiaddr, err error) {
	if net := m.mesh.Load(); len(texts) == 0 && net != nil {
		texts = net.Addrs()
	} else if len(texts) == 0 {
		last, err := read(m, networkTable)
		if err != nil {
			return nil, err
		}
		if texts = last.Addresses; len(texts) == 0 {
			return nil, fmt.Errorf("%w, and none has run here yet, so there is no address for the invitation", ErrOffline)
		}
	}
	if len(texts) > maxAddresses {
		return nil, fmt.Errorf("%w: an invitation holds at most %d addresses", ErrRefused, maxAddresses)
	}
	for _, text := range texts {
		address, err := multiaddr.NewMultiaddr(text)
		if err != nil || !mesh.Dialable(address) || len(text) > maxAddressLength {
			return nil, fmt.Errorf("%w: %.80q is not an address that others can dial, such as /dns4/hub.example/tcp/7420", ErrRefused, text)
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// Invitations lists those of this peer's invitations that can still admit somebody,
// now or once they are enabled.
func (m *Member) Invitations() (open []Invitation, err error) {
	now := m.time()
	err = m.space.View(func(tx *kv.Tx) error {
		for key, row := range invitationTable.Under(tx) {
			if row.unusable(now) == "" {
				open = append(open, row.describe(key))
			}
		}
		return nil
	})
	slices.SortFunc(open, func(a, b Invitation) int { return a.Expires.Compare(b.Expires) })
	return open, err
}

// CancelInvitation keeps an invitation from admitting anybody else.
func (m *Member) CancelInvitation(id string) error {
	return m.space.Update(func(tx *kv.Tx) error {
		key, row, err := findInvitation(tx, id)
		if err == nil {
			row.Cancelled = true
			invitationTable.Put(tx, key, row)
		}
		return err
	})
}

// findInvitation takes any unique prefix of an id.
func findInvitation(tx *kv.Tx, id string) (key kv.Key, row issued, _ error) {
	matches := 0
	for key, row = range invitationTable.Scan(tx, kv.Range{Starting: id}) {
		matches++
	}
	if id == "" || matches != 1 {
		return nil, issued{}, fmt.Errorf("%w: %d invitations have an id that starts with %.80q", ErrRefused, matches, id)
	}
	return key, row, nil
}

// cancelInvitationsOf stops revoked keys from coming back under new ones.
func (m *Member) cancelInvitationsOf(revoked []endorse.Key) error {
	return m.space.Update(func(tx *kv.Tx) error {
		for key, row := range invitationTable.Under(tx) {
			if slices.ContainsFunc(row.Admitted, func(k endorse.Key) bool { return slices.Contains(revoked, k) }) {
				row.Cancelled = true
				invitationTable.Put(tx, key, row)
			}
		}
		return nil
	})
}

// refusal is why a stranger is not admitted, in words that it may be told.
type refusal string

func (r refusal) Error() string { return string(r) }

func (i issued) unusable(now endorse.Time) refusal {
	switch {
	case i.Cancelled:
		return "it was cancelled"
	case len(i.Admitted) >= i.Uses:
		return "it is spent: all its uses are taken"
	case now >= i.Expires:
		return refusal("it expired at " + i.Expires.String())
	}
	return ""
}

func (l replica) Redeem(public ed25519.PublicKey, secret []byte) string {
	if len(public) != ed25519.PublicKeySize || endorse.Key(public).Check() != nil {
		return "that key cannot identify a member"
	}
	err := l.m.act(func(d *delivery) error { return d.admit(endorse.Key(public), secret) })
	if why, ok := errors.AsType[refusal](err); ok {
		return string(why)
	}
	if err != nil {
		l.m.log.Error("cannot admit a member", "error", err)
		return "the steward's peer could not store the admission; try again later"
	}
	l.m.beatNow.Raise() // earlier heartbeats were under another roster, and prove nothing to the newcomer
	return ""
}

// admit takes a use for key and signs its admission. The use is on disk first,
// with the key that took it: after a crash in between, that key alone can finish.
func (d *delivery) admit(key endorse.Key, secret []byte) error {
	if d.roster.Removed(key) {
		return refusal("this key was removed from the community, which is final; join from a new home")
	}
	return d.space.Update(func(tx *kv.Tx) error {
		row, ok := invitationTable.Get(tx, invitationKey(secret))
		resumed := slices.Contains(row.Admitted, key)
		if _, member := d.roster.Member(key); member {
			if ok && !resumed && row.unusable(d.time()) == "" { // one who left is back, and no other key may have its use
				row.Admitted = append(row.Admitted, key)
				invitationTable.Put(tx, invitationKey(secret), row)
			}
			return nil
		}
		switch {
		case !ok:
			return refusal("it is not one that this steward issued")
		case !d.roster.IsSteward(d.self):
			return refusal("the peer that issued it is no longer a steward")
		case row.Suspended: // even for a key that had begun: it may have been removed since
			return cmp.Or(row.unusable(d.time()), whySuspended(row.describe(invitationKey(secret))))
		case !resumed || row.Cancelled:
			if why := row.unusable(d.time()); why != "" {
				return why
			}
			row.Admitted = append(row.Admitted, key)
			invitationTable.Put(tx, invitationKey(secret), row)
		}
		d.log.Info("admitting a member", "member", key)
		return d.sign(d.time(), row.Seat.admission(key), nil)
	})
}

// stewardship returns the roster, if this peer is one of its stewards.
func (m *Member) stewardship() (*roster.Roster, error) {
	tier, err := m.Tier()
	if err != nil {
		return nil, err
	}
	r := tier.Roster()
	if !r.IsSteward(m.self) {
		return nil, roster.ErrNotSteward
	}
	return r, nil
}
