// Package member is what one member does: it creates or joins a community,
// admits and removes others, shares and judges claims, and keeps in touch.
//
// It holds the member's key, and so does all the signing. Whatever it signs is
// on disk before it is sent or acknowledged, so everything but joining also works
// with no network: catch-up delivers it later.
//
// Ids cross its boundary as text, and any unique prefix of one will do.
package member

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/internal/wait"
)

// Config is what a Member is made of. Only DB and Key are required.
type Config struct {
	DB       *kv.DB
	Key      ed25519.PrivateKey
	Settings *Settings // nil: DefaultSettings
	Reviewer Reviewer  // nil: only the owner judges
	// OnJoin is given the shared tier as soon as there is one: by Open, Create or Join.
	// Leave gives it nil.
	OnJoin func(*shared.Tier)
	// OnChange is told of durable changes to claims, by the call that made them.
	// It may read from the Member, but must not sign or wait for anything that does.
	OnChange func([]shared.Change)
	// OfferQuota and VerdictQuota replace the defaults, unless they are zero.
	OfferQuota, VerdictQuota Quota
	Now                      func() time.Time
	Log                      *slog.Logger
}

// Settings are the owner's choices. They can change while a Member runs.
type Settings struct {
	shared.Guards
	// Volunteer lets the Reviewer judge claims that no agent here has looked for.
	Volunteer bool
	// SpotChecks lets it judge a few that are already confirmed.
	SpotChecks bool
	// Budget is the most claims that it is asked about in an hour.
	Budget int
	// Round is the time in which about as many volunteers step forward as a claim
	// needs. It should be well over the time that a review takes. Zero means Settle.
	Round time.Duration
}

// DefaultSettings returns the settings of a new peer.
func DefaultSettings() Settings {
	return Settings{Guards: shared.DefaultGuards(), Volunteer: true, SpotChecks: true, Budget: 60}
}

// Member is one peer's part in at most one community. It is safe for concurrent use.
type Member struct {
	db       *kv.DB
	space    *kv.Space
	key      ed25519.PrivateKey
	self     endorse.Key
	reviewer Reviewer
	onJoin   func(*shared.Tier)
	onChange func([]shared.Change)
	now      func() time.Time
	log      *slog.Logger

	settings atomic.Pointer[Settings]
	tier     atomic.Pointer[shared.Tier] // nil while there is no community
	mesh     atomic.Pointer[mesh.Mesh]   // nil until Start
	verifier endorse.Verifier
	quotas   quotas
	inbox    inbox
	twin     twinWatch
	beatNow  wait.Signal
	amended  wait.Signal // another member changed the roster
	// askedUpTo is where the last walk of the missing contents stopped short.
	askedUpTo atomic.Pointer[endorse.ContentID]

	// signing is held from the check that a record may be signed until it is on disk.
	signing sync.Mutex
	// entering lets one Create, Join or Leave finish before the next starts.
	entering sync.Mutex

	stop    context.CancelFunc // ends what Start began
	running sync.WaitGroup
}

// Open returns the Member that c.DB holds, which need not be in a community yet.
// It starts nothing: see [Member.Start] and [Member.Run].
func Open(c Config) (*Member, error) {
	m := &Member{
		db: c.DB, space: c.DB.Space(kv.Community), key: c.Key, self: endorse.KeyOf(c.Key),
		reviewer: c.Reviewer, onJoin: c.OnJoin, onChange: c.OnChange, now: c.Now,
		log:    cmp.Or(c.Log, slog.New(slog.DiscardHandler)),
		quotas: quotas{offers: cmp.Or(c.OfferQuota, defaultOfferQuota), verdicts: cmp.Or(c.VerdictQuota, defaultVerdictQuota)},
	}
	if m.now == nil {
		m.now = time.Now
	}
	m.Configure(*cmp.Or(c.Settings, new(DefaultSettings())))
	joined, err := read(m, membershipTable)
	switch {
	case err != nil:
	case joined.Leaving:
		err = m.finishLeaving()
	case !joined.Community.IsZero():
		err = m.openTier(joined)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// openTier also finishes a create or join that a crash cut short.
func (m *Member) openTier(joined membership) error {
	tier, err := shared.Open(m.db, shared.Options{Community: joined.Community, Self: m.self, Guards: &m.settings.Load().Guards, Now: m.now, OnChange: m.changed})
	if err != nil {
		return err
	}
	var items []shared.Item
	for _, wire := range joined.Credentials {
		record, err := endorse.ReloadVerified(wire)
		if err != nil {
			return fmt.Errorf("the store is damaged: this peer's admission: %w", err)
		}
		items = append(items, shared.Item{Record: record})
	}
	if _, admitted := tier.Roster().Member(m.self); !admitted {
		if err := store(tier, items); err != nil {
			return err
		}
	}
	m.tier.Store(tier)
	m.Configure(*m.settings.Load())
	if m.onJoin != nil {
		m.onJoin(tier)
	}
	return nil
}

// Configure applies s at once.
func (m *Member) Configure(s Settings) {
	m.settings.Store(&s)
	if tier := m.tier.Load(); tier != nil {
		tier.SetGuards(s.Guards)
	}
	m.beatNow.Raise()
	m.inbox.news.Raise()
}

// Run does the work that needs no network, until ctx ends: it volunteers the
// Reviewer, and matches what agents look for. It must return before Close.
func (m *Member) Run(ctx context.Context) {
	v, tier := newVolunteer(m), m.tier.Load()
	m.repeat(ctx, &m.inbox.news, func(ctx context.Context) (time.Duration, error) {
		if now := m.tier.Load(); now != tier { // its plans were for another community
			v, tier = newVolunteer(m), now
		}
		return v.step(ctx)
	})
}

// Start puts the Member on the network. With no address to listen
// at, it listens as it did last time. Call it at most once.
func (m *Member) Start(o mesh.Options) error {
	last, err := read(m, networkTable)
	if err != nil {
		return err
	}
	if len(o.Listen) == 0 {
		o.Listen = last.Listen
		if len(o.Announce) == 0 {
			o.Announce = last.Announce
		}
	}
	o.Log = cmp.Or(o.Log, m.log)
	net, err := mesh.Start(m.key, replica{m}, m.space, o)
	if err != nil {
		return err
	}
	m.mesh.Store(net)
	var ctx context.Context
	ctx, m.stop = context.WithCancel(context.Background())
	m.running.Go(func() { m.repeat(ctx, &m.beatNow, (&heartbeatTimer{Member: m}).step) })
	m.running.Go(func() { m.repeat(ctx, &m.amended, m.recount) })
	return write(m, networkTable, network{Listen: o.Listen, Announce: o.Announce, Addresses: net.Addrs()})
}

// Close stops the Member. It leaves the database open.
func (m *Member) Close() (err error) {
	if net := m.mesh.Swap(nil); net != nil {
		m.stop()
		m.running.Wait()
		err = net.Close()
	}
	if tier := m.tier.Load(); tier != nil {
		err = errors.Join(err, tier.Close())
	}
	return err
}

// ID returns this peer's key, as a libp2p peer id.
func (m *Member) ID() string { return m.self.String() }

// Tier returns the community's records for reading, or ErrNoCommunity.
func (m *Member) Tier() (*shared.Tier, error) {
	if tier := m.tier.Load(); tier != nil {
		return tier, nil
	}
	return nil, ErrNoCommunity
}

// Mesh returns the network, or nil before Start.
func (m *Member) Mesh() *mesh.Mesh { return m.mesh.Load() }

// recount keeps a long recount off the network's goroutines, so that the
// revocation that caused it is passed on at once, and later verdicts are heard.
func (m *Member) recount(ctx context.Context) (time.Duration, error) {
	if tier := m.tier.Load(); tier != nil {
		return time.Hour, tier.Recount(ctx)
	}
	return time.Hour, nil
}

// repeat runs step until ctx ends: again after the pause that it returns, or sooner on a signal.
func (m *Member) repeat(ctx context.Context, sooner *wait.Signal, step func(context.Context) (time.Duration, error)) {
	for ctx.Err() == nil {
		raised := sooner.Next()
		pause, err := step(ctx)
		if err != nil && ctx.Err() == nil {
			m.log.Error("community work failed", "error", err)
			pause = maxBeatInterval
		}
		select {
		case <-ctx.Done():
		case <-raised:
		case <-time.After(pause):
		}
	}
}
