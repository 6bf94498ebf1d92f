package member

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/shared"
)

// heartbeatTimer decides when a member signs a heartbeat.
//
// Every peer stores every heartbeat, so one from each member in each interval
// would cost a community the square of its size. A release needs only f+1, so a
// member that has just heard plenty keeps quiet, as in the Trickle algorithm.
type heartbeatTimer struct {
	*Member
	last time.Time
}

// step signs a heartbeat if one is needed, and returns the time until it should look again.
func (p *heartbeatTimer) step(context.Context) (time.Duration, error) {
	tier, s := p.tier.Load(), p.settings.Load()
	if tier == nil {
		return maxBeatInterval, nil
	}
	// Members tend to share their settings, so beat as one's own would need.
	interval := max(time.Millisecond, min(s.Settle, s.ReadSilence/2, s.ToolSilence/2, maxBeatInterval))
	r, now, pause := tier.Roster(), p.now(), interval
	if enough := max(enoughBeats, 2*(r.Rule().Hostile+1)); len(r.Voters()) > enough && !s.Strict {
		pause -= rand.N(interval / 4) // or a fleet that started together would always speak together
		if now.Sub(p.last).Abs() < maxQuiet && tier.HeardSince(endorse.TimeOf(now.Add(-interval))) >= enough {
			return pause, nil
		}
	}
	p.last = now
	return pause, p.beat()
}

func (m *Member) beat() error {
	if err := m.act((*delivery).redate); err != nil {
		return err
	}
	return m.act(func(d *delivery) error {
		if mayOffer(d.me) != nil {
			return nil
		}
		at, body, err := d.tier.NextHeartbeat()
		if err != nil {
			return err
		}
		m.twin.signed(at)
		return d.sign(at, body, nil)
	})
}

// chase starts a catch-up if a heartbeat vouches for records that have not come.
func (m *Member) chase(tier *shared.Tier, beats []endorse.Verified, arrived endorse.Time) {
	unproved := func(beat endorse.Verified) bool { return tier.HeardAt(beat.Author()) < min(beat.Time(), arrived) }
	if net := m.mesh.Load(); net != nil && slices.ContainsFunc(beats, unproved) {
		net.Hurry()
	}
}
