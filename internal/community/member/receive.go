package member

import (
	"errors"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/shared"
)

// Receive is the one way in for what others signed: parse, verify as a batch,
// charge each author's quota, store.
func (l replica) Receive(kind mesh.Kind, items []mesh.Item) ([]mesh.Outcome, error) {
	m, outcomes := l.m, make([]mesh.Outcome, len(items))
	tier := m.tier.Load()
	if tier == nil {
		return outcomes, nil
	}
	if kind == mesh.Content {
		return outcomes, m.receiveContent(tier, items, outcomes)
	}
	r, began := tier.Roster(), m.now()
	var (
		batch   []shared.Item
		places  []int
		charges []charge
	)
	for i, record := range m.verify(r, kind, items, outcomes) {
		if record.Kind() == 0 {
			continue
		}
		var c charge
		if _, known := r.Member(record.Author()); known && kind != mesh.Roster && record.Author() != m.self {
			if c = chargeFor(record, items[i].Content); !m.quotas.take(tier, c, began) {
				continue // Ignored: catch-up brings it again
			}
		}
		batch, places, charges = append(batch, shared.Item{Record: record, Content: items[i].Content}), append(places, i), append(charges, c)
	}
	results, err := tier.Ingest(batch)
	if err != nil {
		return nil, err
	}
	if kind == mesh.Roster {
		m.amended.Raise()
	}
	var beats []endorse.Verified
	for j, result := range results {
		outcomes[places[j]] = outcomeOf(result)
		if result.Outcome != shared.Stored && charges[j].cost > 0 {
			m.quotas.refund(charges[j])
		} else if result.Outcome == shared.Stored && kind == mesh.Heartbeat {
			beats = append(beats, batch[j].Record)
		}
		if record := batch[j].Record; kind == mesh.Heartbeat && record.Author() == m.self {
			m.twin.heard(record.Time(), began)
		}
	}
	m.chase(tier, beats, endorse.TimeOf(began))
	return outcomes, nil
}

// verify returns a record for each item. It is zero where the item failed, and outcomes says how.
func (m *Member) verify(r *roster.Roster, kind mesh.Kind, items []mesh.Item, outcomes []mesh.Outcome) []endorse.Verified {
	records := make([]endorse.Record, len(items))
	for i, item := range items {
		switch record, err := endorse.Parse(item.Signed); {
		case errors.Is(err, endorse.ErrFormat): // its sender may just have upgraded first
		case err != nil || meshKind(record.Kind()) != kind:
			outcomes[i] = mesh.Invalid
		default:
			records[i] = record
		}
	}
	verified, errs := m.verifier.Verify(records, r.Community())
	for i, err := range errs {
		if err != nil && records[i].Kind() != 0 {
			outcomes[i] = mesh.Invalid
		}
	}
	return verified
}

func outcomeOf(result shared.Result) mesh.Outcome {
	switch {
	case result.Outcome == shared.Stored:
		return mesh.Stored
	case result.Outcome == shared.Invalid:
		return mesh.Invalid
	case result.Outcome == shared.Early && errors.Is(result.Err, roster.ErrEarly): // and not merely dated ahead
		return mesh.Early
	}
	return mesh.Ignored
}

// receiveContent charges each content to a member who offered it. Otherwise
// bare offers would buy 64 KiB of every peer's disk for the price of one record.
func (m *Member) receiveContent(tier *shared.Tier, items []mesh.Item, outcomes []mesh.Outcome) error {
	var paid [][]byte
	seen := map[endorse.ContentID]bool{}
	for i, item := range items {
		id := endorse.ContentIDOf(item.Content)
		if seen[id] || len(item.Content) > endorse.MaxContent {
			continue
		}
		seen[id] = true
		authors, err := tier.Awaited(id)
		if err != nil {
			return err
		}
		pays := func(author endorse.Key) bool {
			return author == m.self || m.quotas.take(tier, charge{account{author, endorse.KindOffer}, kib(item.Content)}, m.now())
		}
		if slices.ContainsFunc(authors, pays) {
			paid, outcomes[i] = append(paid, item.Content), mesh.Stored
		}
	}
	return tier.AddContent(paid...)
}
