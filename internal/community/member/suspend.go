package member

import (
	"fmt"

	"github.com/witan/witan/internal/tiers/kv"
)

// SuspendInvitations keeps every invitation so far from admitting anybody until it is enabled.
func (m *Member) SuspendInvitations() error {
	return m.space.Update(func(tx *kv.Tx) error {
		for key, row := range invitationTable.Under(tx) {
			row.Suspended = true
			invitationTable.Put(tx, key, row)
		}
		return nil
	})
}

// whySuspended is told only to the holder of the invitation's secret, whose hash its id is.
func whySuspended(i Invitation) refusal {
	return refusal("it is suspended, because the steward's peer was restored from a backup; the steward can run: peer community invitations enable " + i.ID)
}

// EnableInvitation ends the suspension of one invitation, if it is suspended.
func (m *Member) EnableInvitation(id string) (enabled Invitation, err error) {
	now := m.time()
	err = m.space.Update(func(tx *kv.Tx) error {
		key, row, err := findInvitation(tx, id)
		if err != nil {
			return err
		}
		if why := row.unusable(now); why != "" {
			return fmt.Errorf("%w: %w; issue another with: peer community invite", ErrRefused, why)
		}
		enabled = enable(tx, key, row)
		return nil
	})
	return enabled, err
}

// EnableInvitations ends the suspension of all that [Member.Invitations] lists, and returns those that had one.
func (m *Member) EnableInvitations() (enabled []Invitation, err error) {
	now := m.time()
	err = m.space.Update(func(tx *kv.Tx) error {
		for key, row := range invitationTable.Under(tx) {
			if row.Suspended && row.unusable(now) == "" {
				enabled = append(enabled, enable(tx, key, row))
			}
		}
		return nil
	})
	return enabled, err
}

func enable(tx *kv.Tx, key kv.Key, row issued) Invitation {
	row.Suspended = false
	invitationTable.Put(tx, key, row)
	return row.describe(key)
}
