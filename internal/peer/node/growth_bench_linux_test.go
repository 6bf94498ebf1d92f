package node

import (
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/tiers"
)

// These benchmarks give the processor time of some work after a long past, over
// that after a tenth of it. Level is 1. Their disk is in memory, so no sync hides the work.
const shortPast, longPast = 1000, 10_000

var (
	coder     = gate.Agent{Name: "coder"}
	assistant = gate.Agent{Name: "assistant", Mediated: true}
)

// An aged peer can be restarted, and its clock moved on.
type aged struct {
	*Node
	b       *testing.B
	disk    vfs.FS
	elapsed time.Duration
	written int
}

func newAged(b *testing.B) *aged {
	p := &aged{b: b, disk: vfs.NewMem()}
	p.open()
	b.Cleanup(func() { _ = p.Close() })
	return p
}

func (p *aged) check(_ any, err error) {
	if err != nil {
		p.b.Fatal(err)
	}
}

func (p *aged) open() {
	h, err := home.OpenOn(p.disk, "/home")
	p.check(h, err)
	elapsed := p.elapsed
	p.Node, err = Open(h, Options{Now: func() time.Time { return time.Now().Add(elapsed) }})
	p.check(nil, err)
	p.check(nil, p.Home.Config.Override("gate.wait", "0s"))
}

func (p *aged) do(agent gate.Agent, conversation string, op gate.Op) gate.Reply {
	c, err := p.Conversation(agent, gate.Session{ID: conversation})
	p.check(c, err)
	reply, err := c.Do(p.b.Context(), op)
	if p.check(reply, err); reply.Reply == gate.ReplyFail {
		p.b.Fatal(reply.Error)
	}
	return reply
}

func (p *aged) note(agent gate.Agent, conversation string) string {
	p.written++
	return p.do(agent, conversation, gate.Op{Op: gate.Write, Text: fmt.Sprint("Note ", p.written)}).ID
}

func processorTime(work func()) time.Duration {
	now := func() time.Duration {
		var used syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // it fails only for a bad argument
		return time.Duration(used.Utime.Nano() + used.Stime.Nano())
	}
	began := now()
	work()
	return now() - began
}

// compare takes turns between the two pasts. The work that live returns says how long it took.
func compare(b *testing.B, name string, turns int, live func(p *aged, past int) (work func() time.Duration)) {
	b.Run(name, func(b *testing.B) {
		works := []func() time.Duration{live(newAged(b), shortPast), live(newAged(b), longPast)}
		took := make([][]time.Duration, len(works))
		runtime.GC()
		for range turns {
			for i, work := range works {
				took[i] = append(took[i], work())
			}
		}
		slices.Sort(took[0])
		slices.Sort(took[1])
		b.ReportMetric(took[1][turns/2].Seconds()*1000, "long-ms")
		b.ReportMetric(float64(took[1][turns/2])/float64(took[0][turns/2]), "long/short")
		b.ReportMetric(0, "ns/op")
	})
}

func BenchmarkTargetNoteAfterReports(b *testing.B) {
	report := func(p *aged, session string) {
		p.written++
		p.check(nil, p.Report(coder, tiers.Scope{}, session, fmt.Sprint("Page ", p.written), "example.org"))
	}
	// It has read them all, so its first note must list each.
	compare(b, "the first", 1, func(p *aged, past int) func() time.Duration {
		p.note(coder, "chat")
		for range past {
			report(p, "session")
		}
		return func() time.Duration { return processorTime(func() { p.note(coder, "chat") }) }
	})
	compare(b, "a later one", 51, func(p *aged, past int) func() time.Duration {
		for i := range past {
			if report(p, "session"); i%100 == 0 {
				p.note(coder, "chat")
			}
		}
		return func() time.Duration {
			report(p, "session")
			return processorTime(func() { p.note(coder, "chat") })
		}
	})
	compare(b, "in a new conversation", 51, func(p *aged, past int) func() time.Duration {
		for range past {
			report(p, "session")
		}
		return func() time.Duration { return processorTime(func() { p.note(coder, fmt.Sprint(p.written)) }) }
	})
	// A connection that is joined to no session may be the one that the hooks are helping.
	compare(b, "beside a long session", 51, func(p *aged, past int) func() time.Duration {
		p.note(coder, "connection")
		for range past {
			p.do(coder, "session", gate.Op{Op: gate.Recall, ID: p.note(assistant, "elsewhere")})
		}
		return func() time.Duration {
			p.check(p.Context(coder, tiers.Scope{}, keeper.Prompt{Session: "session"}))
			return processorTime(func() { p.note(coder, "connection") })
		}
	})
}

func BenchmarkTargetStartUp(b *testing.B) {
	restart := func(p *aged) time.Duration {
		p.check(nil, p.Close())
		runtime.GC()
		return processorTime(func() {
			p.open()
			p.note(assistant, fmt.Sprint("after ", p.written))
			p.check(p.Gate.Panes(0))
		})
	}
	leaveUnanswered := func(p *aged, past int) {
		for range past {
			p.note(coder, "chat")
		}
		p.elapsed = 100 * 24 * time.Hour
	}
	compare(b, "after conversations", 21, func(p *aged, past int) func() time.Duration {
		for i := range past {
			p.do(assistant, fmt.Sprint(i), gate.Op{Op: gate.Recall, ID: p.note(assistant, fmt.Sprint(i))})
		}
		return func() time.Duration { return restart(p) }
	})
	compare(b, "after expired requests", 21, func(p *aged, past int) func() time.Duration {
		leaveUnanswered(p, past)
		restart(p)
		if expiries, err := p.Gate.Expiries(); expiries.Lately != past {
			p.b.Fatalf("%+v, %v", expiries, err)
		}
		return func() time.Duration { return restart(p) }
	})
	compare(b, "at which they all expire", 1, func(p *aged, past int) func() time.Duration {
		leaveUnanswered(p, past)
		return func() time.Duration { return restart(p) }
	})
}

func BenchmarkTargetRevoke(b *testing.B) {
	trust := func(p *aged, source string, n int) []string {
		owner, pieces := p.Gate.As(decide.Owner), make([]gate.Piece, n)
		for i := range pieces {
			pieces[i].Text = fmt.Sprint("Line ", i, " of ", source)
		}
		imported, err := owner.Import(source, "", pieces)
		p.check(imported, err)
		outcomes, err := owner.ConfirmBatch("", imported.Blocks...)
		p.check(outcomes, err)
		return outcomes[0].Blocks
	}
	revoke := func(p *aged, source string, falling int) time.Duration {
		return processorTime(func() {
			report, err := p.Gate.As(decide.Owner).Revoke(p.b.Context(), keeper.Target{Name: source})
			if fell := len(report.Invalidated) + len(report.Quarantined); fell < falling {
				p.b.Fatalf("%d blocks fell, want %d: %v", fell, falling, err)
			}
		})
	}
	compare(b, "one block of many", 21, func(p *aged, past int) func() time.Duration {
		trust(p, "others", past)
		return func() time.Duration {
			p.written++
			source := fmt.Sprint("source ", p.written)
			trust(p, source, 1)
			return revoke(p, source, 2)
		}
	})
	compare(b, "a whole source", 3, func(p *aged, past int) func() time.Duration {
		return func() time.Duration {
			p.written++
			source := fmt.Sprint("source ", p.written)
			trust(p, source, past)
			runtime.GC()
			return revoke(p, source, 2*past)
		}
	})
	compare(b, "what many conversations read", 1, func(p *aged, past int) func() time.Duration {
		read := trust(p, "forum", 1)[0]
		for i := range past {
			p.do(assistant, fmt.Sprint(i), gate.Op{Op: gate.Recall, ID: read})
			p.note(assistant, fmt.Sprint(i))
		}
		return func() time.Duration { return revoke(p, "forum", past) }
	})
}
