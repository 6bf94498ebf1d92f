package shared

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 for a new seed each run.
func TestMain(m *testing.M) {
	check(flag.Set("rapid.seed", "1"))
	os.Exit(m.Run())
}

const drawnMembers = 7

var drawnRules = []quorum.Params{
	team,
	{Rule: quorum.Margin, Quorum: 1, Weight: 1, Evict: 1},
	{Rule: quorum.Margin, Quorum: 2, Weight: 2, Evict: 3, Outside: 1},
	{Rule: quorum.Panel, Quorum: 2, Panel: 3, Bar: 2},
}

// drawHistory returns records on a few claims at a few times, so that ties,
// repeats, removals and changes of rule are common.
func drawHistory(t *rapid.T, w *world) []Item {
	member, base := rapid.IntRange(0, drawnMembers), w.now()
	at := func() endorse.Time { return base + endorse.Time(rapid.IntRange(1, 6).Draw(t, "time")) }
	var claims []endorse.Claim
	for i := range 4 {
		claim := w.claim(fmt.Sprint("text ", i))
		if i > 0 && rapid.Bool().Draw(t, "replaces") {
			claim.Replaces = claims[i-1].ID()
		}
		claims = append(claims, claim)
	}
	items, parent := slices.Clone(w.founding), w.id
	for range rapid.IntRange(20, 90).Draw(t, "records") {
		who, i := member.Draw(t, "member"), rapid.IntRange(0, len(claims)-1).Draw(t, "claim")
		switch roll := rapid.Uint64().Draw(t, "roll") * 0x9e3779b97f4a7c15 >> 32 % 40; {
		case roll < 29:
			kind := []endorse.VerdictKind{1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 3, 4}[roll%12]
			model := rapid.SampledFrom([]string{"", "m"}).Draw(t, "model")
			items = append(items, w.signAt(who, at(), endorse.Verdict{Claim: claims[i].ID(), Kind: kind, Model: model}))
		case roll < 35:
			offer := w.signAt(who, at(), endorse.Offer{Claim: claims[i]})
			offer.Content = fmt.Append(nil, "text ", i)
			items = append(items, offer)
		case roll < 37:
			cutoff := rapid.SampledFrom([]endorse.Time{0, at()}).Draw(t, "cutoff")
			items = append(items, w.signAt(0, at(), endorse.Removal{Member: w.key(who), Cutoff: cutoff}))
		case roll < 39:
			name := rapid.SampledFrom([]string{"", "a", "b"})
			items = append(items, w.signAt(0, at(), endorse.Admission{Member: w.key(who), Voter: name.Draw(t, "voter"), Family: name.Draw(t, "family")}))
		default:
			charter := w.founding[0].Record.Body().(endorse.Charter)
			charter.Parent, charter.Rule = parent, roster.RuleOf(rapid.SampledFrom(drawnRules).Draw(t, "rule"))
			items = append(items, w.signAt(0, at(), charter))
			parent = items[len(items)-1].Record.CharterID()
		}
	}
	return items
}

// facts are what every peer with the same records must agree on.
type facts struct {
	Set     map[endorse.ID]bool
	Status  map[endorse.ID]quorum.Status
	Accepts map[endorse.ID]int
	Conduct map[endorse.Key]Conduct
	Records map[endorse.Key]quorum.Record
	Totals  [4]int
}

func newFacts() facts {
	return facts{Set: map[endorse.ID]bool{}, Status: map[endorse.ID]quorum.Status{}, Accepts: map[endorse.ID]int{}, Conduct: map[endorse.Key]Conduct{},
		Records: map[endorse.Key]quorum.Record{}}
}

func (p *peer) facts() facts {
	f := newFacts()
	for _, item := range p.held() {
		f.Set[item.Record.ID()] = true
	}
	for _, c := range must(p.Claims(Filter{})) {
		f.Status[c.ID], f.Accepts[c.ID] = c.Status, c.Accepts
	}
	for key, activity := range must(p.Activity()) {
		if activity.Conduct != (Conduct{}) {
			f.Conduct[key] = activity.Conduct
		}
	}
	for key, m := range p.members {
		if m.Record != (quorum.Record{}) {
			f.Records[key] = m.Record
		}
	}
	for status, n := range must(p.Summary()).Claims {
		f.Totals[status] = n
	}
	return f
}

// slowFacts is the slow, obvious twin of the tier: the set by its definition, counted from nothing.
func slowFacts(r *roster.Roster, items []Item) facts {
	type slot struct {
		author endorse.Key
		claim  endorse.ID
		kind   endorse.VerdictKind
	}
	earliest, verdicts := map[slot]endorse.Verified{}, map[endorse.ID][]quorum.Verdict{}
	for _, item := range items {
		v := item.Record
		verdict, _ := v.Body().(endorse.Verdict)
		s := slot{v.Author(), v.ClaimID(), verdict.Kind}
		old, taken := earliest[s]
		if !s.claim.IsZero() && (!taken || v.Time() < old.Time() || v.Time() == old.Time() && v.ID().Compare(old.ID()) < 0) {
			earliest[s] = v
		}
	}
	for s, v := range earliest {
		if m, _ := r.Member(s.author); s.kind != 0 && r.Judge(v) == nil {
			verdicts[s.claim] = append(verdicts[s.claim], quorum.Verdict{Time: int64(v.Time()), Voter: m.Voter, Family: m.Family, Kind: quorum.Kind(s.kind)})
		}
	}
	f, offerers, voters := newFacts(), map[endorse.ID][]endorse.Key{}, map[endorse.ID][]string{}
	for s, v := range earliest {
		_, admitted := r.Member(s.author)
		if explains := s.kind == 0 && admitted && verdicts[s.claim] != nil; r.Judge(v) != nil && !explains {
			continue
		}
		d := r.Rule().Decide(verdicts[s.claim])
		f.Set[v.ID()], f.Status[s.claim], f.Accepts[s.claim] = true, d.Status, d.Accepts
		c := f.Conduct[s.author]
		*[]*int{&c.Offers, &c.Accepts, &c.Rejects, &c.Disputes, &c.Withdrawals}[s.kind]++
		c.AcceptedEvicted += count(s.kind == endorse.Accept && d.Status == quorum.Evicted)
		c.DisputesLost += count(s.kind == endorse.Dispute && d.Status == quorum.Confirmed)
		f.Conduct[s.author] = c
		if s.kind == 0 {
			m, _ := r.Member(s.author)
			offerers[s.claim], voters[s.claim] = append(offerers[s.claim], s.author), append(voters[s.claim], m.Voter)
		}
	}
	for claim, keys := range offerers {
		outcome := r.Rule().Course(verdicts[claim], voters[claim]).Outcome()
		for _, key := range keys {
			if record := f.Records[key]; outcome != quorum.Neutral {
				record.Add(outcome, 1)
				f.Records[key] = record
			}
		}
	}
	for status := range maps.Values(f.Status) {
		f.Totals[status]++
	}
	return f
}

// deliver sends items in some order and batching, with repeats and restarts,
// and then again, as catch-up does, until nothing is news.
func deliver(t *rapid.T, p *peer, items []Item, afterBatch func(taken []Item)) {
	var taken []Item
	for news := true; news; {
		news = false
		for rest := rapid.Permutation(items).Draw(t, "order"); len(rest) > 0; {
			batch := rest[:min(len(rest), rapid.IntRange(1, 30).Draw(t, "batch"))]
			rest, batch = rest[len(batch):], append(slices.Clip(batch), batch[0])
			for i, result := range must(p.Ingest(batch)) {
				if result.Outcome == Stored {
					news, taken = true, append(taken, batch[i])
				}
			}
			if rapid.IntRange(0, 9).Draw(t, "restart") == 9 {
				p.open()
			}
			afterBatch(taken)
		}
	}
}

func TestAnyOrderAndBatchingGivesTheSameStatusesRosterAndDigest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, rapid.SampledFrom(drawnRules).Draw(t, "rule"), drawnMembers-1)
		items := drawHistory(t, w)
		atOnce, piecemeal := w.emptyPeer(0, must(kv.InMemory())), w.emptyPeer(1, must(kv.InMemory()))
		must(atOnce.Ingest(items))
		deliver(t, piecemeal, items, func([]Item) { must(piecemeal.Summary()) })
		want := slowFacts(atOnce.Roster(), items)
		if diff := cmp.Diff([]any{want, want, atOnce.Roster().Members(), must(atOnce.Summary()).Digest},
			[]any{atOnce.facts(), piecemeal.facts(), piecemeal.Roster().Members(), must(piecemeal.Summary()).Digest}); diff != "" {
			t.Fatal(diff)
		}
	})
}

// After every batch, the incremental state is that of a count from nothing, and
// search finds exactly what is released.
func TestIncrementalStateEqualsAFullRecount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, rapid.SampledFrom(drawnRules).Draw(t, "rule"), drawnMembers-1)
		p := w.peer(0)
		p.allow(rapid.IntRange(1, 3).Draw(t, "allowance"))
		deliver(t, p, drawHistory(t, w), func(taken []Item) {
			if diff := cmp.Diff(slowFacts(p.Roster(), taken), p.facts()); diff != "" {
				t.Fatal(diff)
			}
			if w.wait(20 * time.Second); rapid.Bool().Draw(t, "heartbeats") {
				held := p.held()
				must(p.Ingest([]Item{p.heartbeat(1, held), p.heartbeat(2, held)}))
			}
			waiting, heldBack := 0, 0
			for _, c := range must(p.Claims(Filter{})) {
				if found := p.finds("text", c.ID); found != c.Released {
					t.Fatalf("found by search %v: %+v", found, c)
				}
				waiting += count(c.HasText && c.Own == 0 && !c.Status.Settled() && c.ReplacedBy.IsZero())
				heldBack += count(c.Withheld == GuardAuthor)
			}
			if got := must(p.Summary()).HeldBack; got != heldBack {
				t.Fatalf("%d claims are counted as held back, want %d", got, heldBack)
			}
			if queued := len(must(p.Queue(endorse.ID{}, 0))); queued != waiting || must(p.Summary()).Waiting != waiting {
				t.Fatalf("%d claims are queued, want %d", queued, waiting)
			}
		})
	})
}

func TestConcurrentIngestRecountAndSearchEndInTheSameState(t *testing.T) {
	w := newWorld(t, team, benchMembers)
	p := w.peer(0)
	p.onChange = nil
	items := slices.Concat(slices.Collect(w.history(batchRecords/4, 4))...)
	items = slices.Insert(items, len(items)-200, w.revoke(1))
	w.wait(time.Minute)
	p.store(w.sign(0, endorse.Admission{Member: w.key(benchMembers), Hub: true}), p.heartbeat(benchMembers, nil))

	const writers = 4
	var group sync.WaitGroup
	batches := slices.Collect(slices.Chunk(items, 50))
	for writer := range writers {
		group.Go(func() {
			for i := writer; i < len(batches); i += writers {
				must(p.Ingest(batches[i]))
				check(p.Recount(t.Context()))
				must(p.Summary())
				must(p.Index())
			}
		})
	}
	group.Wait()
	must(p.Ingest(items)) // offers that came before the verdicts that keep them
	if diff := cmp.Diff(slowFacts(p.Roster(), items), p.facts()); diff != "" {
		t.Fatal(diff)
	}
	atOnce := w.peer(1)
	for _, record := range p.Roster().Records() {
		items = append(items, Item{Record: record})
	}
	must(atOnce.Ingest(items))
	want, running := must(atOnce.Summary()).Digest, must(p.Summary()).Digest
	if p.open(); running != want || must(p.Summary()).Digest != want {
		t.Fatal("the digest depends on how writes interleaved")
	}
}
