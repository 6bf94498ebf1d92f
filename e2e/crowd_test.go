package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// nthWord is all consonants, so that search neither splits nor stems it.
func nthWord(n uint64) string {
	return strings.Map(func(digit rune) rune { return rune("bcfhjkmpqx"[digit-'0']) }, fmt.Sprintf("%05d", n))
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
