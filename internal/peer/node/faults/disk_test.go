package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/research/netsim"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/internal/tiers/kv/powercut"
)

var seed = flag.Uint64("seed", 1, "decides which unsynced data survives a power cut")

// A cut is what a power cut leaves of one peer, while the other runs on.
type cut struct {
	disk, other *powercut.Disk
	done        int // the steps that had returned
	at          string
}

// victim is a peer whose disk is copied before every write.
type victim struct {
	peer
	memory *powercut.Disk
	steps  []step
	done   atomic.Int64

	mu   sync.Mutex
	cuts []cut
}

func (v *victim) cutBeforeEveryWrite(other *victim) {
	v.disk = kvtest.BeforeWrites(v.memory, func(op errorfs.Op) error {
		v.mu.Lock()
		defer v.mu.Unlock()
		if op.Kind == errorfs.OpFileSyncData {
			time.Sleep(30 * time.Millisecond) // a slow disk, so that what is sent too early arrives
		}
		done, theirs := int(v.done.Load()), other.memory.Cut(100, 0)
		for _, kept := range []int{0, 50} {
			disk := v.memory.Cut(kept, *seed<<32+uint64(len(v.cuts)))
			v.cuts = append(v.cuts, cut{disk, theirs, done, fmt.Sprintf("write %d (%s), with %d%% of unsynced data", len(v.cuts)/2, op.Path, kept)})
		}
		return nil
	})
}

func (v *victim) run(t *testing.T, steps ...step) {
	for _, s := range steps {
		if err := s.do(&v.peer); err != nil {
			t.Fatalf("%s: %v", s.name, err)
		}
		v.steps = append(v.steps, s)
		v.done.Add(1)
	}
}

// signed returns the records by author that p holds.
func (p *peer) signed(author string) (ids []endorse.ID) {
	tier, err := p.Community.Tier()
	if err != nil {
		return nil
	}
	keep := func(wire, _ []byte) bool {
		if r := must(endorse.Parse(wire)); r.Author().String() == author {
			ids = append(ids, r.ID())
		}
		return true
	}
	for _, r := range tier.Roster().Records() {
		keep(r.Bytes(), nil)
	}
	must(0, tier.Scan(rangeset.Range{}, keep))
	return ids
}

func (p *peer) knowsItIsRevoked() bool {
	members, _ := p.Community.Members() // none before it joins
	return slices.ContainsFunc(members, func(m member.Peer) bool { return m.ID == p.Community.ID() && m.State == "revoked" })
}

func reopen(t *testing.T, disk vfs.FS, after string) *peer {
	t.Helper()
	p := &peer{disk: disk}
	if err := p.open(); err != nil {
		t.Fatalf("after %s: %v", after, err)
	}
	return p
}

func (v *victim) checkCuts(t *testing.T, rejoin func(p, other *peer, done int) error) {
	var last [2]map[string]string
	var lastDone, distinct int
	for _, c := range v.cuts {
		// Most writes leave what the one before did, since they are not synced yet.
		files := [2]map[string]string{kvtest.Files(t, c.disk, "/"), kvtest.Files(t, c.other, "/")}
		if c.done == lastDone && maps.Equal(files[0], last[0]) && maps.Equal(files[1], last[1]) {
			continue
		}
		last, lastDone, distinct = files, c.done, distinct+1

		p, other := reopen(t, c.disk, c.at), reopen(t, c.other.Cut(0, 0), c.at)
		var forgot error
		held := p.signed(v.Community.ID())
		if slices.ContainsFunc(other.signed(v.Community.ID()), func(sent endorse.ID) bool { return !slices.Contains(held, sent) }) {
			forgot = errors.New("it forgot a record that it had sent")
		}
		steps, done := v.steps, c.done
		if p.knowsItIsRevoked() { // which voids what it shared
			steps, done = nil, 0
		}
		if err := errors.Join(forgot, rejoin(p, other, c.done), survived(p, steps, done)); err != nil {
			t.Errorf("after %s: %v", c.at, err)
		}
		p.close()
		other.close()
	}
	t.Logf("%d writes, %d distinct cuts", len(v.cuts)/2, distinct)
}

// Nothing acknowledged is lost, nothing revoked returns, nothing sent is forgotten, the
// ledger verifies, an erasure is finished and a join can be repeated.
func TestPowerCutAtEveryWrite(t *testing.T) {
	if testing.Short() {
		t.Skip("it opens a peer for every write")
	}
	t.Parallel()
	steward, joiner := &victim{memory: powercut.NewDisk()}, &victim{memory: powercut.NewDisk()}
	steward.cutBeforeEveryWrite(joiner)
	joiner.cutBeforeEveryWrite(steward)
	connect := func(steward, joiner *peer) {
		network := netsim.New(1)
		steward.start(network.Add())
		joiner.start(network.Add())
	}
	must(0, errors.Join(steward.open(), joiner.open()))
	connect(&steward.peer, &joiner.peer)

	var invitation member.Invitation
	join := func(p *peer) error { return errOf(p.Community.Join(t.Context(), invitation.Text)) }
	members := func(p *peer) []member.Peer { return must(p.Community.Members()) }
	steward.run(t, founding(2), step{
		name: "invite",
		do: func(p *peer) (err error) {
			invitation, err = p.Community.Invite(member.InviteOptions{})
			return err
		},
		holds: func(p *peer) bool { return len(members(p)) == 2 || len(must(p.Community.Invitations())) == 1 },
	})
	invited := len(steward.steps)
	joiner.run(t, step{name: "let the invitation arrive", do: func(*peer) error { return nil }, holds: func(*peer) bool { return true }},
		step{name: "join", do: join, holds: func(p *peer) bool { return must(p.Community.Joined()) && len(members(p)) == 2 }})
	steward.run(t, step{name: "admit", do: func(*peer) error { return nil }, holds: func(p *peer) bool { return len(members(p)) == 2 }})
	joined := time.Now()
	eventually(t, "gossip flows", func() bool { return members(&joiner.peer)[0].HeardAt.After(joined.Add(time.Second / 2)) })
	steward.run(t, ownersDay(t, "The steward")...)
	joiner.run(t, ownersDay(t, "The joiner")[6:9]...)
	steward.run(t, step{
		name:  "revoke a member",
		do:    func(p *peer) error { return errOf(p.Community.Revoke(joiner.Community.ID())) },
		holds: func(p *peer) bool { m := members(p)[1]; return m.State == "revoked" && m.Accepts == 0 },
	})
	joiner.close()
	steward.run(t, largeRevocation(t)...)
	steward.close()

	steward.checkCuts(t, func(p, other *peer, done int) error {
		if done != invited {
			return nil
		}
		connect(p, other)
		return join(other)
	})
	joiner.checkCuts(t, func(p, other *peer, done int) error {
		if done != 1 {
			return nil
		}
		connect(other, p)
		return join(p)
	})
}

func TestFullDiskAtEveryWrite(t *testing.T) {
	if testing.Short() {
		t.Skip("it opens a peer for every write")
	}
	t.Parallel()
	fresh := powercut.NewDisk()
	reopen(t, fresh, "nothing").close()
	for failing := int64(1); ; failing++ {
		var writes atomic.Int64
		disk := fresh.Cut(0, 0)
		p := &peer{disk: kvtest.BeforeWrites(disk, func(errorfs.Op) error {
			if writes.Add(1) >= failing {
				return syscall.ENOSPC
			}
			return nil
		})}
		steps, done := append([]step{founding(1)}, ownersDay(t, "The owner")...), 0
		err := p.open()
		for err == nil && done < len(steps) {
			if err = steps[done].do(p); err == nil {
				done++
			}
		}
		at := fmt.Sprintf("a full disk at write %d", failing)
		if err != nil && (!errors.Is(err, syscall.ENOSPC) || errors.Is(err, kv.ErrDamaged)) {
			t.Errorf("%s: %v", at, err)
		}
		if p.Node != nil {
			if _, searched := p.Gate.Search(context.Background(), gate.Query{Text: "owner"}); err != nil && !errors.Is(searched, kv.ErrFailed) {
				t.Errorf("%s: a later search returned %v", at, searched)
			}
			_ = p.Close() // it has a checkpoint to write
		}
		p = reopen(t, disk, at)
		if err := survived(p, steps, done); err != nil {
			t.Errorf("after %s: %v", at, err)
		}
		if p.close(); writes.Load() < failing {
			t.Logf("%d writes", failing-1)
			return
		}
	}
}
