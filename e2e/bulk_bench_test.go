package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A chore is one long command of the owner's, and what an agent felt of it.
type chore struct {
	name  string
	took  time.Duration
	waits []time.Duration
}

// BenchmarkTargetBulk imports a source, confirms it, verifies the ledger and
// revokes the source, at two sizes. Meanwhile an agent writes and searches.
func BenchmarkTargetBulk(b *testing.B) {
	source := newEntries(b)
	small, smallMiB := runChores(b, source, *smallStore)
	large, largeMiB := runChores(b, source, 10**smallStore)
	for i, c := range large {
		b.ReportMetric(c.took.Seconds(), c.name+"-s")
		b.ReportMetric(c.took.Seconds()/10/small[i].took.Seconds(), c.name+"-per-item-large/small")
		b.ReportMetric(quantileMS(c.waits, 0.5), c.name+"-agent-p50-ms")
		b.ReportMetric(quantileMS(c.waits, 1), c.name+"-agent-worst-ms")
	}
	b.ReportMetric(smallMiB, "peak-MiB-small")
	b.ReportMetric(largeMiB, "peak-MiB-large")
	b.ReportMetric(0, "ns/op")
}

func runChores(b *testing.B, source *entries, size int) (chores []chore, peakMiB float64) {
	const notes = 100
	held, file := source.take(size), filepath.Join(b.TempDir(), "tickets.jsonl")
	var rows strings.Builder
	for _, e := range held {
		row, _ := json.Marshal(arguments{"text": e.text})
		fmt.Fprintf(&rows, "%s\n", row)
	}
	putFile(b, file, rows.String())

	p := newPeer(b).up()
	defer p.stop()
	token := p.agentToken("bot", "--mediated")
	agent, reader := p.mcp(token), p.mcp(token)
	defer agent.Close()
	defer reader.Close()
	var report struct {
		Added, Entries                   int
		Blocks, Invalidated, Quarantined []string
	}
	run := func(args ...string) {
		c, out := agent.servedDuring(p, args)
		if err := json.Unmarshal([]byte(out), &report); err != nil {
			b.Fatal(err)
		}
		chores = append(chores, c)
	}
	want := func(what string, got, least int) {
		if got < least {
			b.Fatalf("%s: %d, want %d", what, got, least)
		}
	}

	run("import", file, "--source", "tickets")
	want("imported", report.Added, size)
	run("confirm", "--source", "tickets", "--yes")
	want("confirmed", len(report.Blocks), size)
	for _, e := range held[:notes] {
		want("found", len(reader.search(e.ticket)), 1)
		reader.call("ack", "memory_write", arguments{"text": "Checked " + e.ticket})
	}
	run("audit", "verify")
	want("verified", report.Entries, size)
	run("revoke", "tickets", "--yes")
	want("invalidated", len(report.Invalidated), 2*size)
	want("held", len(report.Quarantined), notes)
	reader.mustFind(held[0].customer)
	return chores, p.peakMiB()
}

// servedDuring runs a command while h writes or searches every few milliseconds.
func (h *host) servedDuring(p *peer, args []string) (chore, string) {
	const pause = 5 * time.Millisecond
	c, done := chore{name: args[0]}, make(chan result, 1)
	go func() {
		began := time.Now()
		r := p.try(append(args, "--json")...)
		c.took = time.Since(began)
		done <- r
	}()
	for i := uint64(0); ; i++ {
		word := nthWord(i / 2)
		if i%2 == 0 {
			h.timed(&c.waits, &mcp.CallToolParams{Name: "memory_write", Arguments: arguments{"text": word + " " + c.name}})
		} else if found := h.timed(&c.waits, &mcp.CallToolParams{Name: "memory_search", Arguments: arguments{"query": word}}); !strings.Contains(found, word) {
			h.t.Fatalf("during %s, the note %s was not found: %s", c.name, word, found)
		}
		select {
		case r := <-done:
			if r.code != 0 {
				h.t.Fatalf("peer %s: exit %d\n%s", c.name, r.code, r.stderr)
			}
			return c, r.stdout
		case <-time.After(pause):
		}
	}
}

// peakMiB is the most memory that "peer up" has held, or 0 without Linux's /proc.
func (p *peer) peakMiB() float64 { return peakMiB(p.process.Process.Pid) }

func peakMiB(pid int) (kiB float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &kiB)
	return kiB / 1024
}
