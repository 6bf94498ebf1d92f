package mesh

import (
	"context"
	"errors"
	"net"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/witan/witan/internal/community/rangeset"
)

var (
	errBusy      = errors.New("records are already arriving from another member")
	errTheyFirst = errors.New("the other peer has fewer records, and pulls first")
	errRejected  = errors.New("the other peer does not take this one for a member")
)

// pull is one catch-up: it fetches what one neighbour has and this peer lacks.
type pull struct {
	mesh   *Mesh
	from   *neighbour
	mutual bool // see hello
	polite bool // let a neighbour with fewer records pull first, after which the sets are probably equal
	whole  bool // ask for missing content, however lately it was asked for

	stream *stream
	mine   holdings
	theirs hello

	mu             sync.Mutex
	stored, wasted int
	news           []message // the first maxRelayed that were stored
}

func (p *pull) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	p.mesh.count.catchUps.Add(1)
	defer p.spread()
	return p.mesh.converse(ctx, p.from.id, syncProtocol, func(s *stream) error {
		p.stream = s
		if err := p.greet(); err != nil {
			if mute, ok := errors.AsType[net.Error](err); ok && mute.Timeout() && s.isOnlyCatchUp() {
				_ = s.raw.Conn().Close() // dead; tend dials again
			}
			return err
		}
		s.trust()
		p.mesh.gossip.include(p.from.id)
		// The roster says whose records count, and a heartbeat vouches for
		// records, so the order matters.
		if err := p.roster(); err != nil {
			return err
		}
		if err := p.reconcile(address); err != nil {
			return err
		}
		if err := p.records(ctx); err != nil {
			return err
		}
		if err := p.content(); err != nil {
			return err
		}
		return p.reconcile(Heartbeat)
	})
}

func (p *pull) greet() (err error) {
	m := p.mesh
	if p.mine, err = m.holdings(); err != nil {
		return err
	}
	p.mine.hello.mutual = p.mutual
	t, body, err := p.stream.call(frameHello, p.mine.hello.encode())
	if err == nil && t == frameStranger {
		if err := m.receiveCredentials(body); err != nil {
			return err
		}
		t, body, err = p.stream.call(frameItems, m.credentials(m.host.ID()))
	}
	if err != nil {
		return err
	}
	if t != frameHello {
		return errRejected
	}
	p.theirs, err = parseHello(body)
	return err
}

// roster gathers the whole difference before it stores any, because an
// admission can come before the charter that names its steward.
func (p *pull) roster() error {
	var items []Item
	size := 0
	err := p.missing(Roster, func(batch []Item) error {
		for _, item := range batch {
			size += len(item.Signed) + len(item.Content) + itemOverhead
		}
		if size > maxRosterBytes {
			return misbehaved("an oversized roster")
		}
		items = append(items, batch...)
		return nil
	})
	if err != nil {
		return err
	}
	if err := storeInAnyOrder(items, func(items []Item) ([]Outcome, error) { return p.store(Roster, items) }); err != nil {
		return err
	}
	if !p.mesh.isMember(p.from.id) {
		return errStranger
	}
	return nil
}

// storeInAnyOrder offers early items again for as long as others are stored.
func storeInAnyOrder(items []Item, store func([]Item) ([]Outcome, error)) error {
	for len(items) > 0 {
		outcomes, err := store(items)
		if err != nil || count(outcomes, Stored) == 0 {
			return err
		}
		var early []Item
		for i, outcome := range outcomes {
			if outcome == Early {
				early = append(early, items[i])
			}
		}
		items = early
	}
	return nil
}

func (p *pull) records(ctx context.Context) error {
	switch mine, theirs := p.mine.hello.sums[Record], p.theirs.sums[Record]; {
	case mine == theirs:
		return nil
	case p.polite && mine.Count > theirs.Count:
		return errTheyFirst
	}
	m := p.mesh
	before := m.count.caughtUp.Load()
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-time.After(turnPatience):
		if m.count.caughtUp.Load()-before >= turnProgress {
			return errBusy
		}
	case <-ctx.Done():
		return ctx.Err()
	}
	defer m.beforeFlood.Store(nil)
	return p.reconcile(Record)
}

// reconcile stores batches on every core while it reads the next.
func (p *pull) reconcile(kind Kind) error {
	storing, failed := errgroup.WithContext(context.Background())
	storing.SetLimit(min(runtime.GOMAXPROCS(0), maxStoring) + 1) // one more, to wait for the disk
	err := p.missing(kind, func(batch []Item) error {
		storing.Go(func() error {
			_, err := p.store(kind, batch)
			return err
		})
		return failed.Err()
	})
	if err := storing.Wait(); err != nil {
		return err
	}
	return err
}

// missing passes what the neighbour has of one set, and this peer lacks, to take.
func (p *pull) missing(kind Kind, take func([]Item) error) error {
	ask := func(query []byte) ([]byte, error) {
		if err := p.stream.write(frameQuery, append([]byte{byte(kind)}, query...)); err != nil {
			return nil, err
		}
		return p.stream.expect(frameAnswer)
	}
	return p.mine.sets[kind].Index().Missing(p.theirs.sums[kind], ask, func(ranges []rangeset.Range) error {
		return p.fetch(rangeset.AppendRanges([]byte{byte(kind)}, ranges...), take)
	})
}

func (p *pull) fetch(request []byte, take func([]Item) error) error {
	t, body, err := p.stream.call(frameFetch, request)
	for ; err == nil && t == frameItems && len(body) > 0; t, body, err = p.stream.read() {
		items, err := parseItems(body, maxBatchItems)
		if err != nil {
			return err
		}
		if err := take(items); err != nil {
			return err
		}
	}
	if err == nil && t != frameEnd {
		err = misbehaved("an unexpected frame")
	}
	return err
}

func (p *pull) content() error {
	if !p.whole && p.stored == 0 {
		return nil
	}
	var hashes []byte
	err := p.mesh.replica.MissingContent(func(hash [32]byte) bool {
		hashes = append(hashes, hash[:]...)
		return len(hashes) < 32*maxContentMissing
	})
	if err != nil {
		return err
	}
	for ask := range slices.Chunk(hashes, 32*maxContentAsk) {
		err := p.fetch(append([]byte{byte(Content)}, ask...), func(batch []Item) error {
			_, err := p.store(Content, batch)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pull) store(kind Kind, items []Item) ([]Outcome, error) {
	outcomes, err := p.mesh.receive(kind, items)
	if err != nil {
		return nil, err
	}
	if kind == Record {
		p.mesh.count.caughtUp.Add(count(outcomes, Stored))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, outcome := range outcomes {
		if outcome != Stored {
			p.wasted++
			continue
		}
		if p.stored++; p.stored <= maxRelayed && isSet(kind) {
			p.news = append(p.news, message{kind, items[i]})
		}
	}
	if kind == Record && p.stored > maxBatchItems {
		p.mesh.beforeFlood.Store(&p.mine.hello.sums[Record])
	}
	if count(outcomes, Invalid) > 0 {
		return nil, misbehaved("an invalid item")
	}
	return outcomes, nil
}

// spread passes on what this catch-up brought: gossip has probably missed the
// other neighbours too.
func (p *pull) spread() {
	if !slices.ContainsFunc(p.mesh.listNeighbours(), func(n *neighbour) bool { return n.id != p.from.id }) {
		return
	}
	if p.stored > maxRelayed {
		p.mesh.hurryAll()
		return
	}
	for _, news := range p.news {
		p.mesh.Publish(news.kind, news.item)
	}
}
