// Package lab runs throwaway communities of whole peers: real keys, signatures,
// stores, gossip and catch-up, with simulated reviewers. It is the demo, the
// simulator's network level, and the bench for whole-peer tests.
//
// Stores are in memory. Peers speak QUIC over a simulated network, unless the
// lab is on loopback, so a lab also runs in the virtual time of testing/synctest.
// A seed fixes keys, verdicts and faults, but not the order of events.
package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/research/netsim"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
)

// Config describes a community.
type Config struct {
	Peers int
	Rule  quorum.Params
	Seed  uint64
	// Settings are every peer's. Nil means DefaultSettings.
	Settings *member.Settings
	// Setup, if set, adjusts the i-th peer before it starts. Peer 0 is the steward.
	Setup func(i int, c *PeerConfig)
	// Loopback uses real sockets, which other processes can join. Faults in the
	// network then have no effect.
	Loopback bool
}

// DefaultSettings are a new peer's, but quick and with no limit on reviews.
func DefaultSettings() member.Settings {
	s := member.DefaultSettings()
	s.Settle, s.Budget = 2*time.Second, 1<<30
	return s
}

// Lab is a running community. Call its own methods from one goroutine; those of
// its peers and its network are safe for concurrent use.
type Lab struct {
	Peers []*Peer
	// Net sets delay and loss.
	Net *netsim.Network

	config Config
}

// New starts the peers, and returns once all have joined and hold the same roster.
func New(ctx context.Context, c Config) (*Lab, error) {
	if c.Peers < 1 || c.Peers > MaxPeers {
		return nil, fmt.Errorf("%w: one process runs from 1 to %d peers, not %d", quorum.ErrImpossible, MaxPeers, c.Peers)
	}
	l := &Lab{Net: netsim.New(c.Seed), config: c}
	var err error
	for len(l.Peers) < c.Peers && err == nil {
		_, err = l.Add(ctx)
	}
	if err == nil {
		err = l.Converge(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Add starts one more peer, and returns once it has joined and caught up.
func (l *Lab) Add(ctx context.Context) (*Peer, error) {
	p := l.newPeer(len(l.Peers))
	if err := p.Restart(); err != nil {
		return nil, err
	}
	l.Peers = append(l.Peers, p)
	if len(l.Peers) == 1 {
		_, err := p.Create("lab", l.config.Rule, p.config.Seat)
		return p, err
	}
	invitation, err := l.Peers[0].Invite(member.InviteOptions{Seat: p.config.Seat})
	if err == nil {
		_, err = p.Join(ctx, invitation.Text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot join: %w", p.Name, err)
	}
	return p, nil
}

// Close stops every peer.
func (l *Lab) Close() (err error) {
	for _, p := range l.Peers {
		p.Machine.SetUnplugged(true) // or the last would spend the time redialling the first
	}
	for _, p := range l.Peers {
		err = errors.Join(err, p.Kill())
	}
	return err
}

// Partition drops all traffic between groups. The peers that it does not name
// are one more group.
func (l *Lab) Partition(groups ...[]*Peer) {
	machines := make([][]*netsim.Machine, len(groups))
	for i, group := range groups {
		for _, p := range group {
			machines[i] = append(machines[i], p.Machine)
		}
	}
	l.Net.Partition(machines...)
}

// Heal ends a partition.
func (l *Lab) Heal() { l.Net.Partition() }

// Converge waits until the given peers have one digest. With none given, it
// waits for all that are up.
func (l *Lab) Converge(ctx context.Context, peers ...*Peer) error {
	if len(peers) == 0 {
		peers = l.Peers
	}
	return Until(ctx, "the peers hold the same records", func() (bool, error) {
		digest, err := commonDigest(peers)
		return digest != "", err
	})
}

// Rest waits until the peers that are up have one digest, and no reviewer has
// anything left to do. It assumes that peers with reviewers volunteer.
func (l *Lab) Rest(ctx context.Context) error {
	calm, last := 0, ""
	return Until(ctx, "the reviews end and the peers hold the same records", func() (bool, error) {
		digest, err := commonDigest(l.Peers)
		if digest == "" || digest != last || slices.ContainsFunc(l.Peers, (*Peer).hasWork) {
			calm = 0
		}
		calm, last = calm+1, digest
		return calm > calmPolls, err
	})
}

// commonDigest returns "" unless the peers that are up agree.
func commonDigest(peers []*Peer) (common string, err error) {
	for _, p := range peers {
		var status member.Status
		err := p.Do(func(m *member.Member) (err error) {
			status, err = m.Status()
			return err
		})
		switch {
		case errors.Is(err, ErrDown):
		case err != nil:
			return "", err
		case common != "" && status.Digest != common:
			return "", nil
		default:
			common = status.Digest
		}
	}
	return common, nil
}

// Until polls a condition until it holds or fails, or ctx ends.
func Until(ctx context.Context, what string, holds func() (bool, error)) error {
	for pause := time.Millisecond; ; pause = min(2*pause, maxPoll) {
		if ok, err := holds(); ok || err != nil {
			return err
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return fmt.Errorf("waiting until %s: %w", what, err)
		}
	}
}

// derive makes a seed for one purpose, so that no draw depends on the order of others.
func derive(seed uint64, purpose ...any) [32]byte {
	return sha256.Sum256(fmt.Appendln(fmt.Appendln(nil, seed), purpose...))
}

func dice(seed uint64, purpose ...any) *rand.Rand {
	return rand.New(rand.NewChaCha8(derive(seed, purpose...)))
}
