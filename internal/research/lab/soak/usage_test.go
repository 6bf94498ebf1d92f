package soak

import (
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
)

// maxGrowth is how far, in percent, the late readings' median may lie above the highest early
// one. The count of connections, and all that goes with it, varies by nearly that much.
const maxGrowth = 15

// A gauge is one resource of this process.
type gauge struct {
	name    string
	profile string // the one that shows who holds it
	read    func() int
	// residue is what may stay in use once every peer is closed.
	residue int

	before   int // any peer started
	readings []int
}

func newGauges() []*gauge {
	gauges := []*gauge{
		{name: "goroutines", profile: "goroutine", read: runtime.NumGoroutine, residue: 2},
		{name: "open files", profile: "goroutine", read: openFiles, residue: 2},
		{name: "KiB of live memory", profile: "heap", read: liveKiB, residue: 12 << 10},
	}
	for _, g := range gauges {
		g.before = g.read()
	}
	return gauges
}

// openFiles counts sockets too. It is zero on a system that does not list them.
func openFiles() int {
	open, _ := os.ReadDir("/dev/fd")
	return len(open)
}

// liveKiB leaves out the stores' write buffers, which double as records come, up to a limit of their own.
func liveKiB() int {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc+m.StackInuse)>>10 - writeBufferKiB()
}

// writeBufferKiB reads the heap profile, which TestMain makes fine enough to hold every buffer.
func writeBufferKiB() (total int) {
	n, _ := runtime.MemProfile(nil, false)
	sites := make([]runtime.MemProfileRecord, 2*n)
	n, _ = runtime.MemProfile(sites, false)
	for _, site := range sites[:n] {
		frames := runtime.CallersFrames(site.Stack())
		for frame, more := frames.Next(); more; frame, more = frames.Next() {
			if strings.HasSuffix(frame.Function, "(*DB).newMemTable") {
				total += int(site.InUseBytes() >> 10)
			}
		}
	}
	return total
}

// checkLevel compares the last quarter of the readings with the second. The first is the warm-up.
func (g *gauge) checkLevel(t *testing.T) {
	quarter := len(g.readings) / 4
	early := slices.Sorted(slices.Values(g.readings[quarter : 2*quarter]))
	late := slices.Sorted(slices.Values(g.readings[len(g.readings)-quarter:]))
	middle, last := (quarter-1)/2, quarter-1
	t.Logf("%s: early %d (%d to %d), late %d (%d to %d)", g.name, early[middle], early[0], early[last], late[middle], late[0], late[last])
	if late[middle] > early[last]*(100+maxGrowth)/100 {
		t.Errorf("%s grew by more than %d%%: %v", g.name, maxGrowth, g.readings)
		g.showHolders(t)
	}
}

// checkReleased waits until the process holds what it did before the peers started.
func (g *gauge) checkReleased(t *testing.T) {
	var now int
	if err := await(t, "the peers have released their "+g.name, func() bool { now = g.read(); return now <= g.before+g.residue }); err != nil {
		t.Error(err)
		g.showHolders(t)
	}
	t.Logf("%s: %d before the peers started, %d after they closed", g.name, g.before, now)
}

func (g *gauge) showHolders(t *testing.T) { _ = pprof.Lookup(g.profile).WriteTo(t.Output(), 1) }
