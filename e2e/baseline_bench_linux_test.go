package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sys/unix"

	"github.com/witan/witan/internal/research/fts5"
)

var (
	keptHomes  = flag.String("homes", "", "a `folder` where BenchmarkTargetBaseline keeps the stores that it fills, and finds them again")
	coldStarts = flag.Int("starts", 7, "how often BenchmarkTargetBaseline starts each server")
)

// BenchmarkTargetBaseline sets "peer mcp" and its background peer beside a server on
// SQLite FTS5. The two hold the same entries, and take turns. Each ratio is ours
// over theirs, so below 1 is better: "-x" of median times, "-cpu-x" of processor time.
func BenchmarkTargetBaseline(b *testing.B) {
	baseline := fts5.Build(b)
	b.Run("small", func(b *testing.B) { besideBaseline(b, baseline, *smallStore) })
	b.Run("large", func(b *testing.B) { besideBaseline(b, baseline, 10**smallStore) })
}

func besideBaseline(b *testing.B, baseline fts5.Server, size int) {
	source := newEntries(b)
	held := source.take(size)
	old := func() entry { return pick(source.Rand, held) }
	m := newMatch(b, baseline, held)
	m.measureFirstAnswer(old)

	for _, r := range m.turns {
		r.start()
		defer r.stop()
	}
	m.measureWarm("identifier", old, func(r *rival, e entry) { r.mustFind(e.ticket, e.ticket) })
	m.measureWarm("two-words", old, func(r *rival, e entry) {
		if r == m.theirs {
			r.mustFind(e.customer, "-1") // in a large store, short texts with one of the names can crowd it out
		} else {
			r.mustFind(e.customer, e.customer)
		}
	})
	m.measureWarm("common-words", old, func(r *rival, e entry) { r.mustFind(e.phrase, "-1") }) // any ticket
	var last entry
	m.measureWarm("write", source.next, func(r *rival, e entry) { r.write(e); last = e })
	for _, r := range m.turns {
		r.mustFind(last.ticket, last.ticket) // which shows that the timed writes are stored
	}
	b.ReportMetric(0, "ns/op")
}

// A match is the two servers, and the order in which they go next.
type match struct {
	b            *testing.B
	ours, theirs *rival
	turns        []*rival
}

// newMatch works on copies, so that kept stores are the same for every run.
func newMatch(b *testing.B, baseline fts5.Server, held []entry) *match {
	filled, p := filledStores(b, baseline, held), newPeer(b)
	copies := filepath.Dir(p.home)
	noError(b, exec.Command("cp", "-a", filled+"/.", copies).Run())
	unix.Sync() // or the first timed sync would write them out
	token, err := os.ReadFile(filepath.Join(copies, "token"))
	noError(b, err)
	p.env = []string{"WITAN_TOKEN=" + string(token)}

	ours := &rival{b: b, peer: p, command: func() *exec.Cmd { return p.command("mcp") }}
	theirs := &rival{b: b, command: func() *exec.Cmd { return baseline.Command(filepath.Join(copies, "fts5.db")) }}
	return &match{b, ours, theirs, []*rival{ours, theirs}}
}

// filledStores returns a folder with a home, its agent's token, and the baseline's database.
func filledStores(b *testing.B, baseline fts5.Server, held []entry) string {
	dir := filepath.Join(cmp.Or(*keptHomes, b.TempDir()), fmt.Sprint(len(held)))
	if _, err := os.Stat(filepath.Join(dir, "token")); err == nil {
		return dir
	}
	noError(b, os.MkdirAll(dir, 0o700))
	for _, unfinished := range []string{"home", "fts5.db"} {
		noError(b, os.RemoveAll(filepath.Join(dir, unfinished)))
	}

	p := newBusyPeer(b)
	token := p.agentToken("bot", "--mediated")
	noError(b, witanHolding(p.mcp(token), held).Close())
	p.run("down")
	noError(b, exec.Command("cp", "-a", p.home, dir).Run())

	var texts []string
	for _, e := range held {
		texts = append(texts, e.text)
	}
	baseline.Load(b, filepath.Join(dir, "fts5.db"), texts)
	if b.Failed() {
		b.FailNow()
	}
	noError(b, os.WriteFile(filepath.Join(dir, "token"), []byte(token), 0o600)) // last, so it marks a finished folder
	return dir
}

func (m *match) takeTurns(turn func(*rival)) {
	for _, r := range m.turns {
		turn(r)
	}
	slices.Reverse(m.turns) // so that neither always goes first
}

// measureFirstAnswer times a search for a ticket from before any process runs.
// One start of each is not counted, since it may have to upgrade a kept store.
func (m *match) measureFirstAnswer(sought func() entry) {
	took, cpu, memory := map[*rival][]time.Duration{}, map[*rival][]time.Duration{}, map[*rival]float64{}
	for round := range 1 + *coldStarts {
		e := sought()
		m.takeTurns(func(r *rival) {
			began := time.Now()
			r.start()
			defer r.stop()
			r.mustFind(e.ticket, e.ticket)
			if round > 0 {
				took[r], cpu[r] = append(took[r], time.Since(began)), append(cpu[r], r.cpuTime())
				memory[r] = max(memory[r], r.residentMiB())
			}
		})
	}
	m.report("first", "ms", func(r *rival) float64 { return quantileMS(took[r], 0.5) })
	m.report("first-cpu", "ms", func(r *rival) float64 { return quantileMS(cpu[r], 0.5) })
	m.report("first-memory", "MiB", func(r *rival) float64 { return memory[r] })
}

// measureWarm has both servers make the same calls, a few at a time. Processor time
// runs through the other's turns too, so that work put off until after an answer counts.
func (m *match) measureWarm(work string, next func() entry, call func(*rival, entry)) {
	const warmUp, rounds, perRound = 3, 30, 10
	play := func(rounds int) {
		for range rounds {
			var batch [perRound]entry
			for i := range batch {
				batch[i] = next()
			}
			m.takeTurns(func(r *rival) {
				for _, e := range batch {
					call(r, e)
				}
			})
		}
	}
	play(warmUp)
	cpu := map[*rival]time.Duration{}
	for _, r := range m.turns {
		r.writes, r.searches, cpu[r] = nil, nil, -r.cpuTime()
	}
	play(rounds)
	for _, r := range m.turns {
		cpu[r] += r.cpuTime()
	}
	m.report(work, "ms", func(r *rival) float64 { return quantileMS(slices.Concat(r.writes, r.searches), 0.5) })
	m.report(work+"-cpu", "ms", func(r *rival) float64 { return cpu[r].Seconds() * 1000 / (rounds * perRound) })
}

// report gives our figure, and its ratio to theirs.
func (m *match) report(name, unit string, of func(*rival) float64) {
	ours, theirs := of(m.ours), of(m.theirs)
	m.b.ReportMetric(ours, name+"-"+unit)
	m.b.ReportMetric(ours/theirs, name+"-x")
}

// A rival is a memory server that can be started again and again.
type rival struct {
	*memoryServer
	b       *testing.B
	command func() *exec.Cmd
	peer    *peer // if it is ours
	process *exec.Cmd
}

func (r *rival) start() {
	r.process = r.command()
	r.memoryServer = witanHolding(connectHost(r.b, &mcp.CommandTransport{Command: r.process}, ""), nil) // the tools are named alike
}

func (r *rival) stop() {
	pids := r.pids()
	noError(r.b, r.Close())
	if r.peer != nil {
		r.peer.run("down")
	}
	for _, pid := range pids {
		awaitExit(r.b, pid)
	}
}

func (r *rival) pids() []int {
	if r.peer != nil {
		return slices.Compact([]int{r.process.Process.Pid, r.peer.holder()})
	}
	return []int{r.process.Process.Pid}
}

// cpuTime reads each process's own clock, since /proc counts only in hundredths of a second.
func (r *rival) cpuTime() (total time.Duration) {
	for _, pid := range r.pids() {
		var used unix.Timespec
		noError(r.b, unix.ClockGettime(int32(^pid<<3|2), &used)) // the id that clock_getcpuclockid(3) gives
		total += time.Duration(used.Nano())
	}
	return total
}

// residentMiB adds up the processes' memory, with the pages that they share counted once.
func (r *rival) residentMiB() (total float64) {
	for _, pid := range r.pids() {
		rollup, err := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		noError(r.b, err)
		_, share, _ := strings.Cut(string(rollup), "Pss:")
		var kiB float64
		_, err = fmt.Sscan(share, &kiB)
		noError(r.b, err)
		total += kiB / 1024
	}
	return total
}
