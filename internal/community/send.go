package community

import (
	"context"
	"fmt"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/mesh"
	"github.com/witan/witan/internal/roster"
	"github.com/witan/witan/internal/tiers/shared"
)

// draft gathers the records of one act, under Member.signing.
type draft struct {
	*Member
	tier   *shared.Tier
	roster *roster.Roster
	me     roster.Member
	items  []shared.Item
}

// act lets compose sign records, stores them, and only then sends them. If
// compose fails, what it signed is forgotten.
func (m *Member) act(compose func(*draft) error) error {
	tier, err := m.Tier()
	if err != nil {
		return err
	}
	m.signing.Lock()
	defer m.signing.Unlock()
	d := &draft{Member: m, tier: tier, roster: tier.Roster()}
	d.me, _ = d.roster.Member(m.self)
	if err := compose(d); err != nil {
		return err
	}
	if err := store(tier, d.items); err != nil {
		return err
	}
	m.publish(d.items)
	return nil
}

func (d *draft) sign(at endorse.Time, body endorse.Body, content []byte) error {
	record, err := endorse.Sign(d.key, d.roster.Community(), at, body)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	d.items = append(d.items, shared.Item{Record: record, Content: content})
	return nil
}

func (m *Member) time() endorse.Time { return endorse.TimeOf(m.now()) }

// mayOffer and mayVote say why a record of that kind by me would not count.
func mayOffer(me roster.Member) error {
	if me.State != roster.Active {
		return ErrRemoved
	}
	return nil
}

func mayVote(me roster.Member) error {
	switch {
	case me.State != roster.Active:
		return ErrRemoved
	case me.Hub:
		return fmt.Errorf("%w: it was admitted as a hub", ErrNoVote)
	case me.Conflict:
		return fmt.Errorf("%w: it was admitted under two voters", ErrNoVote)
	}
	return nil
}

// store returns nil only if the tier holds every item.
func store(tier *shared.Tier, items []shared.Item) error {
	results, err := tier.Ingest(items)
	if err != nil {
		return err
	}
	for i, result := range results {
		if result.Err != nil {
			return fmt.Errorf("the %s was not stored: %w", items[i].Record.Kind(), result.Err)
		}
	}
	return nil
}

func (m *Member) publish(items []shared.Item) {
	if net := m.mesh.Load(); net != nil {
		for _, item := range items {
			net.Publish(meshKind(item.Record.Kind()), mesh.Item{Signed: item.Record.Bytes(), Content: item.Content})
		}
	}
}

func meshKind(kind endorse.Kind) mesh.Kind {
	switch {
	case kind.IsRoster():
		return mesh.Roster
	case kind == endorse.KindHeartbeat:
		return mesh.Heartbeat
	}
	return mesh.Record
}

// beat signs a heartbeat, and returns the time until the next.
func (m *Member) beat(context.Context) (time.Duration, error) {
	s := m.settings.Load()
	// Members tend to share their settings, so beat often enough for one's own.
	interval := max(time.Millisecond, min(s.Settle, s.ReadSilence/2, s.ToolSilence/2, maxBeatInterval))
	if m.tier.Load() == nil {
		return maxBeatInterval, nil
	}
	return interval, m.act(func(d *draft) error {
		if mayOffer(d.me) != nil {
			return nil
		}
		at, body, err := d.tier.NextHeartbeat()
		if err != nil {
			return err
		}
		return d.sign(at, body, nil)
	})
}
