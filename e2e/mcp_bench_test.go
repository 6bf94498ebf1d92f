package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// nthWord is all consonants, so that search neither splits nor stems it.
func nthWord(n uint64) string {
	return strings.Map(func(digit rune) rune { return rune("bcfhjkmpqx"[digit-'0']) }, fmt.Sprintf("%05d", n))
}

// randomNote draws words from a fixed vocabulary with Zipf's frequencies, so
// that a larger store has more matches for each query, as a real one does.
func randomNote(words *rand.Zipf, length int) string {
	note := make([]string, length)
	for i := range note {
		note[i] = nthWord(words.Uint64())
	}
	return strings.Join(note, " ")
}

// BenchmarkMCP times a write and a search through "peer mcp" on stores of two
// sizes. It alternates between them, so that both meet the same load.
func BenchmarkMCP(b *testing.B) {
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 20_000)
	sizes, hosts := []int{1_000, 10_000}, []*host{}
	for _, size := range sizes {
		p := newPeer(b)
		h := p.mcp(p.agentToken("bot", "--mediated"))
		for range size / 50 {
			var writers sync.WaitGroup
			for range 50 {
				text := randomNote(words, 12)
				writers.Go(func() { h.call("ack", "memory_write", arguments{"text": text}) })
			}
			writers.Wait()
		}
		hosts = append(hosts, h)
	}
	compare := func(want, tool, argument string, length int) func(*testing.B) {
		return func(b *testing.B) {
			took := make([][]time.Duration, len(hosts))
			small, large := hosts[0].cpuMS(), hosts[1].cpuMS()
			for b.Loop() {
				args := arguments{argument: randomNote(words, length)}
				for i, h := range hosts {
					began := time.Now()
					h.call(want, tool, args)
					took[i] = append(took[i], time.Since(began))
				}
			}
			for i, size := range sizes {
				b.ReportMetric(quantileMS(took[i], 0.5), fmt.Sprintf("p50-ms@%d", size))
			}
			b.ReportMetric(quantileMS(took[1], 0.5)/quantileMS(took[0], 0.5), "p50-ratio")
			// On a busy machine, waiting for a core flatters the ratio of times.
			if small, large = hosts[0].cpuMS()-small, hosts[1].cpuMS()-large; small > 0 {
				b.ReportMetric(small/float64(b.N), "cpu-ms@1000")
				b.ReportMetric(large/small, "cpu-ratio")
			}
			b.ReportMetric(0, "ns/op")
		}
	}
	b.Run("search", compare("blocks", "memory_search", "query", 3))
	b.Run("write", compare("ack", "memory_write", "text", 12))
}

// cpuMS is the processor time that "peer mcp" has used, or 0 without Linux's /proc.
func (h *host) cpuMS() (total float64) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", h.pid))
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		for _, field := range fields[13:15] { // user and system, in hundredths of a second
			ticks, _ := strconv.ParseFloat(field, 64)
			total += 10 * ticks
		}
	}
	return total
}

func quantileMS(took []time.Duration, q float64) float64 {
	slices.Sort(took)
	return took[int(q*float64(len(took)))].Seconds() * 1000
}

// crowd is many conversations on one peer, spread over ten namespaces.
type crowd []*host

const crowdNamespaces = 10

func newCrowd(t testing.TB, size int) (c crowd) {
	p := newPeer(t).up()
	api := p.status().API
	for n := range crowdNamespaces {
		token := p.agentToken(fmt.Sprint("bot", n), "--mediated", "--namespace", fmt.Sprint("team", n))
		for range size / crowdNamespaces {
			c = append(c, mcpOverHTTP(t, api, token, withHeaders{}))
		}
	}
	return c
}

// converse has every conversation write a note and search, all at once. Then
// each must find exactly the notes of its own namespace.
func (c crowd) converse(round int) (took []time.Duration) {
	word, team := nthWord(uint64(round)), len(c)/crowdNamespaces
	note := func(i int) string { return fmt.Sprintf("%s from host%04d", word, i) }
	took = make([]time.Duration, 2*len(c))
	var all sync.WaitGroup
	for i, h := range c {
		all.Go(func() {
			began := time.Now()
			h.call("ack", "memory_write", arguments{"text": note(i)})
			took[i] = time.Since(began)
		})
	}
	all.Wait()
	for i, h := range c {
		all.Go(func() {
			began := time.Now()
			got := h.search(word)
			took[len(c)+i] = time.Since(began)
			var want []string
			for j := range team {
				want = append(want, note(i/team*team+j))
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				h.t.Errorf("conversation %d found %q, want %q", i, got, want)
			}
		})
	}
	all.Wait()
	return took
}

func TestConversationsAtOnceLoseNothingAndStayApart(t *testing.T) {
	t.Parallel()
	newCrowd(t, 40).converse(0)
}

// BenchmarkConversations runs 200 MCP sessions over HTTP at once. It fails if a
// note is lost or crosses a namespace.
func BenchmarkConversations(b *testing.B) {
	c := newCrowd(b, 200)
	var took []time.Duration
	for round := 0; b.Loop(); round++ {
		took = append(took, c.converse(round)...)
	}
	b.ReportMetric(float64(len(took))/b.Elapsed().Seconds(), "calls/s")
	b.ReportMetric(quantileMS(took, 0.5), "p50-ms")
	b.ReportMetric(quantileMS(took, 0.99), "p99-ms")
	b.ReportMetric(0, "ns/op")
}
