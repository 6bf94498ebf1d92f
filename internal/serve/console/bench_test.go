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

// BenchmarkPages reports, for each page, its median time with 100,000 blocks over that with 1,000.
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
			median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() }
			b.ReportMetric(median(1)/median(0), "×small")
			b.ReportMetric(median(1)*1000, "ms-large")
			b.ReportMetric(0, "ns/op")
		})
	}
}
