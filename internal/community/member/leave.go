package member

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// A Departure is what leaving a community does.
type Departure struct {
	Community string   `json:"community"`
	Name      string   `json:"name"`
	Confirmed int      `json:"confirmed" doc:"The confirmed claims, which this peer's agents can no longer read"`
	Retire    string   `json:"retire,omitempty" doc:"The key that a steward should retire: the others count it as a member until then"`
	Warnings  []string `json:"warnings"`
}

// PreviewLeave returns what [Member.Leave] would, and changes nothing.
func (m *Member) PreviewLeave() (Departure, error) {
	tier, err := m.Tier()
	if err != nil {
		return Departure{}, err
	}
	r := tier.Roster()
	others := slices.ContainsFunc(r.Members(), func(o roster.Member) bool { return o.Key != m.self && o.State == roster.Active })
	if others && r.IsSteward(m.self) {
		amend := "peer community amend --remove-steward " + m.ID()
		if len(r.Charter().Stewards) == 1 {
			amend += " --add-steward MEMBER"
		}
		return Departure{}, fmt.Errorf("%w: this peer is a steward, and the others would need its signature; first run: %s", ErrRefused, amend)
	}
	summary, err := tier.Summary()
	d := Departure{Community: r.Community().String(), Name: r.Charter().Name, Confirmed: summary.Claims[quorum.Confirmed]}
	if others && !r.Removed(m.self) {
		d.Retire = m.ID()
	}
	if net := m.mesh.Load(); d.Retire != "" && (net == nil || net.Stats().Connected == 0) {
		d.Warnings = append(d.Warnings, "no member is connected, so any offer or verdict that this peer has not yet sent is lost")
	}
	return d, err
}

// Leave hands over what this peer has signed, and then deletes its copy of the community. It signs
// nothing, since only a steward can sign a removal. letGo is called first, once no refusal is left.
func (m *Member) Leave(ctx context.Context, letGo func() error) (Departure, error) {
	m.entering.Lock()
	defer m.entering.Unlock()
	d, err := m.PreviewLeave()
	if err != nil {
		return Departure{}, err
	}
	if d.Retire != "" && len(d.Warnings) == 0 && !m.HandOver(ctx) {
		d.Warnings = append(d.Warnings, "no member was seen to hold all that this peer has signed")
	}
	if err := context.Cause(ctx); err != nil {
		return Departure{}, err
	}
	if err := letGo(); err != nil {
		return Departure{}, err
	}
	if err := write(m, membershipTable, membership{Leaving: true}); err != nil {
		return Departure{}, err
	}
	if m.onJoin != nil {
		m.onJoin(nil)
	}
	m.inbox.news.Raise()
	return d, errors.Join(m.tier.Swap(nil).Close(), m.finishLeaving())
}

// finishLeaving is safe to repeat after a crash. The marks on claims stay, so that a
// reviewer gets no second look if this peer comes back.
func (m *Member) finishLeaving() error {
	if err := shared.Discard(m.db); err != nil {
		return err
	}
	return m.space.Update(func(tx *kv.Tx) error {
		for key := range invitationTable.Under(tx) {
			invitationTable.Delete(tx, key)
		}
		membershipTable.Delete(tx, nil)
		return nil
	})
}
