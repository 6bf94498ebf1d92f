package member

import (
	"context"
	"fmt"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/shared"
)

// delivery gathers the records of one act, under Member.signing.
type delivery struct {
	*Member
	tier   *shared.Tier
	roster *roster.Roster
	me     roster.Member
	items  []shared.Item
}

// act lets compose sign records, stores them, and only then sends them. If
// compose fails, what it signed is forgotten. If it changed the roster, act
// returns after the recount, which holds up no other act.
func (m *Member) act(compose func(*delivery) error) error {
	tier, err := m.Tier()
	if err != nil {
		return err
	}
	d := &delivery{Member: m, tier: tier}
	if err := d.send(compose); err != nil {
		return err
	}
	if slices.ContainsFunc(d.items, func(item shared.Item) bool { return item.Record.Kind().IsRoster() }) {
		return tier.Recount(context.Background())
	}
	return nil
}

func (d *delivery) send(compose func(*delivery) error) error {
	d.signing.Lock()
	defer d.signing.Unlock()
	d.roster = d.tier.Roster()
	d.me, _ = d.roster.Member(d.self)
	if err := compose(d); err != nil {
		return err
	}
	if err := store(d.tier, d.items); err != nil {
		return err
	}
	d.publish(d.items)
	return nil
}

func (d *delivery) sign(at endorse.Time, body endorse.Body, content []byte) error {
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
