package lab

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/research/netsim"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/kv/powercut"
	"github.com/witan/witan/internal/tiers/shared"
)

// ErrDown means that a peer has been killed, and not restarted.
var ErrDown = errors.New("the peer is down")

// PeerConfig is what sets one peer apart. The lab fills in the store and the
// clock, and the mesh's transport.
type PeerConfig struct {
	member.Config
	Seat member.Seat
	Mesh mesh.Options
}

// Peer is one member, with its disk, its clock and its place in the network.
type Peer struct {
	// Member is nil while the peer is down. If another goroutine may kill the
	// peer, reach it through Do.
	*member.Member
	Name    string
	Key     ed25519.PrivateKey
	Machine *netsim.Machine

	config   PeerConfig
	loopback bool
	skew     atomic.Int64

	life sync.RWMutex   // written to start and stop
	disk *powercut.Disk // nil until the first start
	stop func() error

	looked    sync.Map // the claims that its reviewer was asked about
	reviews   atomic.Int64
	reviewing atomic.Int32
}

func (l *Lab) newPeer(i int) *Peer {
	settings := DefaultSettings()
	if l.config.Settings != nil {
		settings = *l.config.Settings
	}
	seed := derive(l.config.Seed, "key", i)
	c := PeerConfig{Config: member.Config{Key: ed25519.NewKeyFromSeed(seed[:]), Settings: &settings}}
	if l.config.Setup != nil {
		l.config.Setup(i, &c)
	}
	return &Peer{Name: fmt.Sprintf("peer %d", i+1), Key: c.Key, Machine: l.Net.Add(), config: c, loopback: l.config.Loopback}
}

// Now is the peer's clock.
func (p *Peer) Now() time.Time { return time.Now().Add(time.Duration(p.skew.Load())) }

// SetSkew puts the peer's clock ahead of true time, or behind it if d is negative.
func (p *Peer) SetSkew(d time.Duration) { p.skew.Store(int64(d)) }

// Reviews returns how often its reviewer has been asked.
func (p *Peer) Reviews() int { return int(p.reviews.Load()) }

// Do calls f, and keeps the peer up meanwhile. It returns ErrDown if it is not up.
func (p *Peer) Do(f func(*member.Member) error) error {
	if !p.life.TryRLock() { // waiting on a lock would stop virtual time
		return ErrDown
	}
	defer p.life.RUnlock()
	if p.Member == nil {
		return ErrDown
	}
	return f(p.Member)
}

// Kill cuts the peer's power: it says no goodbye, and its disk keeps only what was synced.
func (p *Peer) Kill() error {
	p.life.Lock()
	defer p.life.Unlock()
	if p.Member == nil {
		return nil
	}
	p.Machine.SetUnplugged(true)
	p.Member, p.disk = nil, p.disk.Cut(0, 0)
	return p.stop()
}

// Restart starts the peer from its disk, first killing it if it is up. To give
// it another address, call Machine.Move in between.
func (p *Peer) Restart() error {
	if err := p.Kill(); err != nil {
		return err
	}
	p.life.Lock()
	defer p.life.Unlock()
	open := kv.Open
	if p.disk == nil {
		p.disk, open = powercut.NewDisk(), kv.Create
	}
	db, err := open("store", kv.Options{FS: p.disk})
	if err != nil {
		return err
	}
	if err := p.start(db); err != nil {
		return errors.Join(fmt.Errorf("%s cannot start: %w", p.Name, err), db.Close())
	}
	return nil
}

func (p *Peer) start(db *kv.DB) error {
	c := p.config
	c.DB, c.Now = db, p.Now
	if c.Reviewer != nil {
		c.Reviewer = watchedReviewer{c.Reviewer, p}
	}
	if !p.loopback {
		p.Machine.SetUnplugged(false)
		c.Mesh.Listen, c.Mesh.Sockets = p.Machine.Listen(), p.Machine.Sockets()
	}
	m, err := member.Open(c.Config)
	if err != nil {
		return err
	}
	if err := m.Start(c.Mesh); err != nil {
		return errors.Join(err, m.Close())
	}
	ctx, cancel := context.WithCancel(context.Background())
	var volunteer sync.WaitGroup
	volunteer.Go(func() { m.Run(ctx) })
	p.Member, p.stop = m, func() error {
		cancel()
		volunteer.Wait()
		return errors.Join(m.Close(), db.Close())
	}
	return nil
}

// watchedReviewer keeps a peer's account of its reviews.
type watchedReviewer struct {
	member.Reviewer
	peer *Peer
}

func (w watchedReviewer) ReviewOffer(ctx context.Context, o shared.Offer) (gate.Verdict, decide.Principal, error) {
	w.peer.reviewing.Add(1)
	defer w.peer.reviewing.Add(-1)
	w.peer.reviews.Add(1)
	w.peer.looked.Store(o.Claim, true)
	return w.Reviewer.ReviewOffer(ctx, o)
}

// hasWork reports whether the peer's reviewer is busy, or will yet volunteer.
func (p *Peer) hasWork() bool {
	if p.config.Reviewer == nil || p.config.Seat.Hub {
		return false
	}
	var queue []shared.Claim
	_ = p.Do(func(m *member.Member) error { // a store that has failed shows in its digest
		tier, err := m.Tier()
		if err == nil {
			queue, err = tier.Queue(endorse.ID{}, 0)
		}
		return err
	})
	return p.reviewing.Load() > 0 || slices.ContainsFunc(queue, func(c shared.Claim) bool {
		_, looked := p.looked.Load(c.ID)
		return !looked && c.Wants(p.config.Seat.Family)
	})
}
