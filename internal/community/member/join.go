package member

import (
	"context"
	"errors"
	"fmt"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/roster"
)

// Join shows an invitation to the steward that issued it, and returns the
// community's id once this peer is admitted and has caught up. It is safe to
// repeat: a key spends one use however often it asks, and a steward that cannot
// be reached spends none.
func (m *Member) Join(ctx context.Context, text string) (community string, err error) {
	inv, err := parseInvitation(text)
	if err != nil {
		return "", err
	}
	m.entering.Lock()
	defer m.entering.Unlock()
	joined, err := read(m, membershipTable)
	if err != nil {
		return "", err
	}
	switch r := m.roster(); {
	case !joined.Community.IsZero() && joined.Community != inv.Community:
		return "", m.errOtherCommunity()
	case r.Removed(m.self):
		return "", ErrRemoved
	case joined.CaughtUp:
		return inv.Community.String(), nil
	}
	if err := m.redeem(ctx, inv); err != nil {
		return "", err
	}
	if joined, err = read(m, membershipTable); err != nil {
		return "", err
	}
	joined.CaughtUp = true
	m.log.Info("joined a community", "community", inv.Community)
	return inv.Community.String(), write(m, membershipTable, joined)
}

// Joined reports whether this peer has created a community, or finished joining one.
func (m *Member) Joined() (bool, error) {
	joined, err := read(m, membershipTable)
	return joined.CaughtUp, err
}

func (m *Member) errOtherCommunity() error {
	return fmt.Errorf("%w, %q", ErrOtherCommunity, m.roster().Charter().Name)
}

func (m *Member) redeem(ctx context.Context, inv invitation) error {
	net := m.mesh.Load()
	if net == nil {
		return ErrOffline
	}
	shown := mesh.Invitation{Steward: inv.Steward[:], Secret: inv.Secret[:]}
	for _, address := range inv.Addresses {
		shown.Addrs = append(shown.Addrs, address.String())
	}
	err := net.Join(ctx, shown, func(credentials [][]byte) error { return m.adopt(inv, credentials) })
	switch refused, ok := errors.AsType[*mesh.RefusedError](err); {
	case ok:
		return fmt.Errorf("%w: %s", ErrInvitationRefused, refused.Reason)
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, mesh.ErrUnreachable) && m.time() >= inv.Expires:
		return fmt.Errorf("%w: it expired at %s, and its steward cannot be reached", ErrBadInvitation, inv.Expires)
	}
	return err
}

// adopt checks that the steward's answer leads from the community that the
// invitation names, through its charter, to this peer's admission.
func (m *Member) adopt(inv invitation, wires [][]byte) error {
	var records []endorse.Verified
	for _, wire := range wires {
		record, err := endorse.Parse(wire)
		if err != nil {
			return fmt.Errorf("the steward's answer cannot be read: %w", err)
		}
		verified, err := endorse.Verify(record, inv.Community)
		if err != nil {
			return fmt.Errorf("the steward's answer is not from the invitation's community: %w", err)
		}
		if record.Time().Time().Sub(m.now()) > endorse.MaxSkew {
			return fmt.Errorf("%w: this peer's clock is over 10 minutes behind the steward's; set it, and join again", ErrRefused)
		}
		records = append(records, verified)
	}
	r, err := roster.Restore(inv.Community, inv.Charter, records)
	if err == nil {
		err = r.Usable()
	}
	if err != nil {
		return fmt.Errorf("cannot follow the community's charter: %w", err)
	}
	if me, _ := r.Member(m.self); me.State != roster.Active {
		return errors.New("the steward's answer does not admit this peer")
	}
	return m.enter(r, false)
}

// enter makes this peer a member of r's community, unless it is one.
func (m *Member) enter(r *roster.Roster, caughtUp bool) error {
	if m.tier.Load() != nil {
		return nil
	}
	joined := membership{Community: r.Community(), CaughtUp: caughtUp}
	for _, record := range credentials(r, m.self) {
		joined.Credentials = append(joined.Credentials, record.Bytes())
	}
	if err := write(m, membershipTable, joined); err != nil {
		return err
	}
	return m.openTier(joined)
}
