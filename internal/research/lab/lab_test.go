package lab

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/quorum"
)

func TestMain(m *testing.M) {
	mesh.Hush()
	m.Run()
}

var team = quorum.Params{Rule: quorum.Margin, Quorum: 3, Weight: 1, Evict: 2, Hostile: 1}

// inVirtualTime runs test where waiting costs nothing. Its context ends after
// ten virtual minutes.
func inVirtualTime(t *testing.T, test func(context.Context, *testing.T)) {
	t.Helper()
	kvtest.InBubble(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(2 * time.Minute) }) // for libp2p's last timers
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
		defer cancel()
		test(ctx, t)
	})
}

func newLab(ctx context.Context, t testing.TB, c Config) *Lab {
	t.Helper()
	l, err := New(ctx, c)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEachFaultKeepsRecordsApartUntilItEnds(t *testing.T) {
	inVirtualTime(t, func(ctx context.Context, t *testing.T) {
		l := newLab(ctx, t, Config{Peers: 3, Rule: team})
		author, reader := l.Peers[1], l.Peers[2]
		for name, fault := range map[string]struct{ begin, end func() }{
			"partition": {func() { l.Partition([]*Peer{author}) }, l.Heal},
			"loss":      {func() { l.Net.SetLoss(1) }, func() { l.Net.SetLoss(0) }},
			"skew":      {func() { author.SetSkew(12 * time.Minute) }, func() { author.SetSkew(0) }},
			"power cut": {func() { must(t, reader.Kill()) }, func() { must(t, reader.Restart()) }},
		} {
			fault.begin()
			claim, err := author.Share(member.Draft{Text: "written during " + name})
			must(t, err)
			time.Sleep(time.Minute)
			read := func(m *member.Member) error { _, err := m.Claim(claim); return err }
			if err := reader.Do(read); err == nil || errors.Is(err, ErrDown) != (name == "power cut") {
				t.Errorf("during %s: %v", name, err)
			}
			fault.end()
			must(t, l.Converge(ctx))
			must(t, reader.Do(read))
		}
	})
}
