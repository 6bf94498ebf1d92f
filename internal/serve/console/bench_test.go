package console_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
)

// BenchmarkPages reports, for each page, its best time with 100,000 blocks over that with 1,000. It does so
// just after all of them were accepted, when the store still steps over the rows of what waited, and once it is compacted.
func BenchmarkPages(b *testing.B) {
	words := strings.Fields("card fee account savings limit transfer refund dispute travel reward annual monthly gold green business personal")
	var sites []*site
	var ids []*strings.Replacer
	for _, size := range []int{1000, 100_000} {
		s := newSite(b)
		for batch := range size / 1000 {
			documents := make([]gate.Document, 250)
			for i := range documents {
				n := batch*250 + i
				documents[i] = gate.Document{File: fmt.Sprint(n, ".md"), Text: fmt.Sprintf("# Article %d\n\nThe %s %s of product p%d is %d.\n\n## Terms\n\nThe %s rules hold.",
					n, words[n%16], words[n/16%16], n/3, n*7, words[n/4%16])}
			}
			s.serves(fmt.Sprint("source-", batch%2), "", documents...)
		}
		s.imports("source-0", "", gate.Document{File: "a.md", Text: "A new rule"}, gate.Document{File: "b.md", Text: "Another"})
		must(s.owner().Remember(gate.Memory{Text: "Gold tier", Subject: "ana"}))
		if !s.waitingNote(b).Has("seal") {
			b.Fatal("the review page has no pane")
		}
		first := must(s.node.Gate.List(local.Filter{}, 1))[0]
		sites, ids = append(sites, s), append(ids, strings.NewReplacer("BLOCK", first.ID, "DOCUMENT", first.Derivation.Document))
	}
	b.Run("fresh", func(b *testing.B) { timePages(b, sites, ids) })
	for _, s := range sites {
		must(0, s.node.Home.Store.Scrub(b.Context()))
	}
	b.Run("compacted", func(b *testing.B) { timePages(b, sites, ids) })
}

func timePages(b *testing.B, sites []*site, ids []*strings.Replacer) {
	for name, page := range map[string]string{
		"review": "review", "review-source": "review?source=source-0", "decisions": "decisions", "held": "held",
		"library": "library", "everything": "library?state=any&namespace=default", "source": "library?source=source-0", "no-match": "library?state=rejected",
		"search": "library?q=gold+refund", "search-all": "library?q=gold+refund&state=any", "customer": "customer?subject=ana", "customers": "customers",
		"text": "text?id=DOCUMENT", "edit": "edit?id=DOCUMENT", "add": "add", "block": "block?id=BLOCK", "revoke": "revoke?target=BLOCK", "supersede": "supersede?target=DOCUMENT",
		"people": "people", "agents": "permissions", "tools": "tools", "lists": "lists", "questions": "questions",
		"community": "community", "activity": "activity", "calls": "activity?event=call", "safety": "safety",
	} {
		b.Run(name, func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				for i, s := range sites {
					began := time.Now()
					if status, _ := fetch(s.browser, "GET", s.base+ids[i].Replace(page), nil); status != 200 {
						b.Fatalf("status %d", status)
					}
					times[i] = append(times[i], time.Since(began))
				}
			}
			// A page takes less than one turn on a busy processor, so any other figure measures the neighbours.
			small, large := slices.Min(times[0]).Seconds(), slices.Min(times[1]).Seconds()
			b.ReportMetric(large/small, "×small")
			b.ReportMetric(large*1000, "ms-large")
			b.ReportMetric(0, "ns/op")
		})
	}
}
