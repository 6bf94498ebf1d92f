package member

import (
	"testing"
	"time"

	"github.com/witan/witan/internal/community/mesh"
)

func TestHeartbeatsDoNotGrowWithTheCommunity(t *testing.T) {
	const size = enoughBeats + 8
	w := newWorld(t, size, team)
	var timers []*heartbeatTimer
	for _, p := range w.peers {
		timers = append(timers, &heartbeatTimer{Member: p.Member})
	}
	// round lets the members take a turn each, and returns how many spoke.
	round := func(after time.Duration) (beats int) {
		w.pass(after)
		for i, p := range w.peers {
			before := timers[i].last
			if must(timers[i].step(t.Context())); timers[i].last.Equal(before) {
				continue
			}
			beats++
			_, body, err := must(p.Tier()).NextHeartbeat()
			check(t, err)
			for _, later := range w.peers[max(i+1, enoughBeats):] {
				later.receive(mesh.Heartbeat, p.forge(body))
			}
		}
		return beats
	}
	settle := DefaultSettings().Settle
	for _, step := range []struct {
		when  string
		after time.Duration
		want  int
	}{
		{"at the start", 0, size},
		{"once there are plenty", settle, enoughBeats},
		{"after a long quiet", maxQuiet, size},
	} {
		if got := round(step.after); got != step.want {
			t.Errorf("%s: %d heartbeats, want %d", step.when, got, step.want)
		}
	}

	last, pace := w.peers[size-1], timers[size-1]
	speaks := func() bool {
		before := pace.last
		must(pace.step(t.Context()))
		return !pace.last.Equal(before)
	}
	if last.configure(func(s *Settings) { s.Strict = true }); !speaks() {
		t.Error("a strict member kept quiet")
	}
	last.configure(func(s *Settings) { s.Strict = false })
	if w.pass(settle); !speaks() {
		t.Error("a member kept quiet though the others had fallen silent")
	}
}
