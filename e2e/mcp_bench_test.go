package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/research/servermemory"
)

// A memoryServer is one side of a comparison, with the times of its calls.
type memoryServer struct {
	*host
	writing   func(...entry) *mcp.CallToolParams
	searching string
	writes    []time.Duration
	searches  []time.Duration
}

// timed makes a call that must succeed, and returns its result as JSON.
func (h *host) timed(took *[]time.Duration, call *mcp.CallToolParams) string {
	began := time.Now()
	result, err := h.CallTool(h.t.Context(), call)
	*took = append(*took, time.Since(began))
	if err != nil || result.IsError {
		h.t.Fatalf("%s: %v, %v", call.Name, result, err)
	}
	structured, _ := json.Marshal(result.StructuredContent)
	return string(structured)
}

func (s *memoryServer) write(e entry) { s.timed(&s.writes, s.writing(e)) }

func (s *memoryServer) mustFind(query, want string) {
	found := s.timed(&s.searches, &mcp.CallToolParams{Name: s.searching, Arguments: arguments{"query": query}})
	if !strings.Contains(found, want) {
		s.t.Fatalf("%s for %q lacks %q: %.500s", s.searching, query, want, found)
	}
}

// newBusyPeer lets one token do the work of a fleet. Its rate is still checked.
func newBusyPeer(b *testing.B) *peer {
	p := newPeer(b)
	p.run("config", "set", "api.rate", "100000")
	return p
}

// witanHolding has an agent write the entries.
func witanHolding(h *host, held []entry) *memoryServer {
	const writers = 32
	var all sync.WaitGroup
	for share := range slices.Chunk(held, len(held)/writers+1) {
		all.Go(func() {
			for _, e := range share {
				h.call("ack", "memory_write", arguments{"text": e.text})
			}
		})
	}
	all.Wait()
	return &memoryServer{host: h, searching: "memory_search", writing: func(e ...entry) *mcp.CallToolParams {
		return &mcp.CallToolParams{Name: "memory_write", Arguments: arguments{"text": e[0].text}}
	}}
}

func referenceHolding(b *testing.B, held []entry) *memoryServer {
	s := &memoryServer{host: connectHost(b, &mcp.CommandTransport{Command: servermemory.Command(b)}, ""), searching: "search_nodes"}
	s.writing = func(entries ...entry) *mcp.CallToolParams {
		var entities []arguments
		for _, e := range entries {
			entities = append(entities, arguments{"name": e.ticket, "entityType": "note", "observations": []string{e.text}})
		}
		return &mcp.CallToolParams{Name: "create_entities", Arguments: arguments{"entities": entities}}
	}
	for batch := range slices.Chunk(held, 1000) {
		s.timed(new([]time.Duration), s.writing(batch...))
	}
	return s
}

// BenchmarkTargetMCP times writes and searches on stdio. The servers take turns,
// so that all meet the same load. A third of the searches each are for a
// ticket, a customer and a phrase. The agents are mediated, but for an open one,
// each of whose notes is also queued for review.
func BenchmarkTargetMCP(b *testing.B) {
	source := newEntries(b)
	held := source.take(10 * *smallStore)
	few := held[:*smallStore]
	reference := referenceHolding(b, few)
	mediated := func(p *peer) *host { return p.mcp(p.agentToken("bot", "--mediated")) }
	large, alone := witanHolding(mediated(newBusyPeer(b)), held), witanHolding(mediated(newBusyPeer(b)), few)
	open := witanHolding(newBusyPeer(b).mcp(""), few)

	takeTurns(source, few, 30, reference, alone, open, large)
	report := func(work string, of func(*memoryServer) []time.Duration) {
		median := func(s *memoryServer) float64 { return quantileMS(of(s), 0.5) }
		b.ReportMetric(median(alone), work+"-ms")
		b.ReportMetric(median(reference), work+"-reference-ms")
		b.ReportMetric(median(reference)/median(alone), work+"-speedup")
		b.ReportMetric(median(reference)/median(open), work+"-speedup-open")
		b.ReportMetric(median(large)/median(alone), work+"-large/small")
	}
	report("write", func(s *memoryServer) []time.Duration { return s.writes })
	report("search", func(s *memoryServer) []time.Duration { return s.searches })
	b.ReportMetric(0, "ns/op")
}

// takeTurns has each server write and search alike, a few calls at a time.
func takeTurns(source *entries, held []entry, rounds int, servers ...*memoryServer) {
	const perRound = 4
	for range rounds {
		fresh, sought := source.take(3*perRound), make([]entry, 3*perRound)
		for i := range sought {
			sought[i] = pick(source.Rand, held)
		}
		sought[0] = fresh[0] // which shows that the timed writes are stored
		for _, s := range servers {
			for _, e := range fresh {
				s.write(e)
			}
			for e := range slices.Chunk(sought, 3) {
				s.mustFind(e[0].ticket, e[0].ticket)
				s.mustFind(e[1].customer, e[1].customer)
				s.mustFind(e[2].phrase, "-1") // any ticket: many entries share a phrase
			}
		}
		slices.Reverse(servers) // so that none always goes first
	}
}

var otherBinary = flag.String("against", "", "the peer `binary` that BenchmarkAgainstAnotherBuild compares with")

// BenchmarkAgainstAnotherBuild gives this build's median time for warm writes and
// searches on stdio, over that of another, such as the last release. Below 1 is faster.
func BenchmarkAgainstAnotherBuild(b *testing.B) {
	if *otherBinary == "" {
		b.Skip("name the other build with -against")
	}
	for _, kind := range []string{"open", "mediated"} {
		source := newEntries(b)
		held := source.take(*smallStore)
		serving := func(p *peer, program string) *memoryServer {
			p.program = program
			return witanHolding(p.mcp(p.agentToken("bot", fmt.Sprintf("--mediated=%t", kind == "mediated"))), held)
		}
		ours, theirs := serving(newBusyPeer(b), binary), serving(newPeer(b), *otherBinary)
		takeTurns(source, held, 200, ours, theirs)
		b.ReportMetric(quantileMS(ours.writes, 0.5)/quantileMS(theirs.writes, 0.5), "write-"+kind+"-x")
		b.ReportMetric(quantileMS(ours.searches, 0.5)/quantileMS(theirs.searches, 0.5), "search-"+kind+"-x")
	}
	b.ReportMetric(0, "ns/op")
}

// quantileMS is the time within which a share q of the calls were answered.
func quantileMS(took []time.Duration, q float64) float64 {
	slices.Sort(took)
	return took[int(q*float64(len(took)-1))].Seconds() * 1000
}
