package mesh

import (
	"maps"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/peer"
)

// stranger is a connected peer that is not a member, or not yet.
type stranger struct {
	id       peer.ID
	since    time.Time
	attempts int
}

func (m *Mesh) noteStranger(id peer.ID) *stranger {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.strangers[id] == nil {
		m.strangers[id] = &stranger{id: id, since: time.Now()}
	}
	return m.strangers[id]
}

// mayAttempt counts one of a stranger's tries to become a member.
func (m *Mesh) mayAttempt(id peer.ID) bool {
	s := m.noteStranger(id)
	m.mu.Lock()
	defer m.mu.Unlock()
	s.attempts++
	return s.attempts <= strangerAttempts
}

// expelStrangers disconnects those that have had their time.
func (m *Mesh) expelStrangers() {
	m.mu.Lock()
	all := slices.SortedFunc(maps.Values(m.strangers), func(a, b *stranger) int { return b.since.Compare(a.since) })
	m.mu.Unlock()
	waiting := 0
	for _, s := range all {
		if m.isConnected(s.id) && m.findNeighbour(s.id) == nil {
			if waiting++; waiting <= maxStrangers && time.Since(s.since) < strangerGrace {
				continue
			}
			_ = m.host.Network().ClosePeer(s.id)
		}
		m.mu.Lock()
		delete(m.strangers, s.id)
		m.mu.Unlock()
	}
}

// credentials encodes the roster records that concern id.
func (m *Mesh) credentials(id peer.ID) []byte {
	key := keyOf(id)
	if key == nil {
		return nil
	}
	return appendItems(nil, asItems(m.replica.Credentials(key))...)
}

func (m *Mesh) receiveCredentials(wire []byte) error {
	items, err := parseItems(wire, maxCredentials)
	if err != nil {
		return err
	}
	return storeInAnyOrder(items, func(items []Item) ([]Outcome, error) {
		outcomes, err := m.receive(Roster, items)
		for i, outcome := range outcomes {
			if outcome == Stored {
				m.Publish(Roster, items[i])
			}
		}
		return outcomes, err
	})
}
