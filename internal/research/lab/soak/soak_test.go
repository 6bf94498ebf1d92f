package soak

import (
	"context"
	"flag"
	"runtime"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/research/lab"
)

var length = flag.Duration("soak", 0, "soak 20 peers for this long, in place of 6 for a few rounds")

const minRounds = 8

func TestMain(m *testing.M) {
	mesh.Hush()
	runtime.MemProfileRate = 32 << 10
	m.Run()
}

func TestPeersUnderChurnAgreeAndStayLevel(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs many peers")
	}
	size, acts, pause := 6, 8, 5*time.Millisecond
	if *length > 0 {
		size, acts, pause = 20, 20, 150*time.Millisecond
	}
	gauges := newGauges()
	f := newFleet(t, size)
	defer f.close()
	work := func() {
		for range acts {
			f.act()
			time.Sleep(pause) // the pace of the load
		}
	}
	for round, start := 0, time.Now(); round < minRounds || time.Since(start) < *length; round++ {
		f.churn(work)
		f.settle()
		for _, g := range gauges {
			g.readings = append(g.readings, g.read())
		}
		t.Logf("%v: %d records, %d goroutines, %d files, %d KiB, and %d KiB of write buffers", time.Since(start).Round(time.Second),
			f.status(f.members[0]).Records, gauges[0].readings[round], gauges[1].readings[round], gauges[2].readings[round], writeBufferKiB())
	}
	f.checkAgreement()
	for _, g := range gauges {
		g.checkLevel(t)
	}
	f.close()
	for _, g := range gauges {
		g.checkReleased(t)
	}
}

// churn is one round of overlapping faults, with work going on throughout. The first half
// of the members never stop, since a restart would hide what they leak.
func (f *fleet) churn(work func()) {
	steady := len(f.members) / 2
	seats := f.random.Perm(len(f.members) - steady)
	leaver, sleepers := steady+seats[0], seats[1:3]

	for _, i := range sleepers {
		f.stop(steady + i)
	}
	work()
	f.partition()
	work()
	f.revoke(leaver)
	for _, i := range sleepers {
		f.start(steady + i)
		f.did["restarts"]++
	}
	work()
	f.net.cut()
	work()
	f.replace(leaver)
}

// checkAgreement checks that all members give each claim one status, that no claim of
// a member in good standing is lost, and that the soak did everything it is meant to.
func (f *fleet) checkAgreement() {
	want := f.statuses(f.members[0])
	for i, m := range f.members {
		if diff := cmp.Diff(want, f.statuses(m)); diff != "" {
			f.t.Errorf("member %d differs from the steward:\n%s", i, diff)
		}
		for _, claim := range m.shared {
			if want[claim] == "" {
				f.t.Errorf("member %d shared %s, which is lost", i, claim)
			}
		}
	}
	for _, what := range []string{"shares", "accepts", "rejects", "disputes", "connections cut"} {
		if f.did[what] == 0 {
			f.t.Errorf("there were no %s", what)
		}
	}
	f.t.Logf("did %v, and ended with %v", f.did, f.status(f.members[0]).Claims)
}

func await(t *testing.T, what string, holds func() bool) error {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	return lab.Until(ctx, what, func() (bool, error) { return holds(), nil })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
