package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
)

// cost runs a command, and returns its processor time and peak memory.
func (p *peer) cost(args ...string) (cpu time.Duration, peakMiB float64) {
	cmd := p.command(args...)
	noError(p.t, cmd.Run())
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// BenchmarkTargetVersion gives the processor time of a command that does nothing, over another build's.
func BenchmarkTargetVersion(b *testing.B) {
	if *otherBinary == "" {
		b.Skip("name the other build with -against")
	}
	ours, theirs := newPeer(b), newPeer(b)
	theirs.program = *otherBinary
	took := map[*peer][]time.Duration{}
	for range 201 {
		for _, p := range []*peer{ours, theirs} {
			cpu, _ := p.cost("version")
			took[p] = append(took[p], cpu)
		}
	}
	b.ReportMetric(quantileMS(took[ours], 0.5), "cpu-ms")
	b.ReportMetric(quantileMS(took[ours], 0.5)/quantileMS(took[theirs], 0.5), "cpu-x")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkTargetLineage exports one conversation, which read each of its notes before it wrote the next, as PROV.
func BenchmarkTargetLineage(b *testing.B) {
	const small, large = 2000, 20_000
	perNote := map[int][2]float64{}
	for _, notes := range []int{small, large} {
		p := newPeer(b)
		p.writeAndRecall(notes)
		file := filepath.Join(b.TempDir(), "lineage.json")
		// A child's peak starts from its parent's, so this process gives up its own.
		debug.FreeOSMemory()
		noError(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
		cpu, peak := p.cost("export", "--format", "prov", file)
		written, err := os.Stat(file)
		noError(b, err)
		perNote[notes] = [2]float64{cpu.Seconds() / float64(notes), float64(written.Size()) / float64(notes)}
		b.ReportMetric(cpu.Seconds(), fmt.Sprint("cpu-s-", notes))
		b.ReportMetric(peak, fmt.Sprint("peak-MiB-", notes))
	}
	b.ReportMetric(perNote[large][0]/perNote[small][0], "cpu-per-note-large/small")
	b.ReportMetric(perNote[large][1]/perNote[small][1], "bytes-per-note-large/small")
	b.ReportMetric(0, "ns/op")
}

func (p *peer) writeAndRecall(notes int) {
	h, err := home.Open(home.Dir(p.home))
	noError(p.t, err)
	n, err := node.Open(h, node.Options{})
	noError(p.t, err)
	defer n.Close()
	agent, err := n.Conversation(gate.Agent{Name: "bot", Mediated: true}, gate.Session{ID: "long"})
	noError(p.t, err)
	for i := range notes {
		note, err := agent.Do(p.t.Context(), gate.Op{Op: gate.Write, Text: fmt.Sprint("Note ", i)})
		noError(p.t, err)
		if read, err := agent.Do(p.t.Context(), gate.Op{Op: gate.Recall, ID: note.ID}); len(read.Blocks) != 1 {
			p.t.Fatalf("note %d was not read: %v", i, err)
		}
	}
}
