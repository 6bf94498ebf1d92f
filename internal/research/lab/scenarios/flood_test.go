package scenarios

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/quorum"
)

// tight is small enough that a test can exceed it cheaply.
var tight = member.Quota{Burst: 40, PerSecond: 0.5}

func tightQuotas(_ int, c *lab.PeerConfig) { c.OfferQuota, c.VerdictQuota = tight, tight }

// allowed is the most that one member's quota has let through since a time.
func allowed(since time.Time) int {
	return int(tight.Burst+tight.PerSecond*time.Since(since).Seconds()) + 2
}

func (h *hostile) spam(n int) (offers, verdicts []mesh.Item) {
	for i := range n {
		offer, id := h.offer(fmt.Sprint("spam ", i))
		offers, verdicts = append(offers, offer), append(verdicts, h.verdict(0, id, endorse.Accept))
	}
	return offers, verdicts
}

func TestAFloodIsDelayedAndDelaysNobodyElse(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 4, Rule: team, Setup: tightQuotas}, func(s *stage, h *hostile) {
		const flood = 80
		honest, began := s.Peers[:3], time.Now()
		h.say(slices.Concat(h.spam(flood))...)
		time.Sleep(time.Second)

		const facts = 10
		for i := range facts {
			s.share(member.Draft{Text: fmt.Sprint("fact ", i)}, honest[0])
		}
		s.await(time.Second, "honest records overtake the flood", func() bool {
			c := s.conduct(honest[1], honest[0])
			return c.Offers == facts && c.Accepts == facts
		})
		s.awaitRelease(s.share(fact, honest[0], honest[1:]...), honest...)
		for _, p := range honest {
			if c := s.conduct(p, h.Peer); max(c.Offers, c.Accepts) > allowed(began) || c.Offers == flood {
				s.t.Errorf("%s took %+v, and the quota allows %d", p.Name, c, allowed(began))
			}
		}
		s.agree(s.Peers...) // nothing is dropped for good
	})
}

func TestReplaysDoNotUseUpTheirAuthorsQuota(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 4, Rule: team, Setup: tightQuotas}, func(s *stage, h *hostile) {
		honest := s.Peers[:3]
		var claims []string
		for i := range 10 {
			claims = append(claims, s.share(member.Draft{Text: fmt.Sprint("fact ", i)}, honest[0], honest[1:]...))
		}
		s.agree(s.Peers...)
		h.serve(h.overheard(mesh.Record)...) // under other keys, so that every catch-up fetches them all
		time.Sleep(2 * aWhile)
		for range 5 {
			s.must(honest[1].Mesh().CatchUp(s.within(aWhile)))
		}

		for _, id := range claims {
			s.did(honest[0].Dispute(id, person, ""))
		}
		s.await(time.Second, "every dispute takes effect", func() bool { return s.conduct(honest[1], honest[0]).Disputes == len(claims) })
	})
}

// Content is outside the signature, so it can come later than its offer.
func TestContentCountsAgainstTheQuotaHoweverItComes(t *testing.T) {
	for name, deliver := range map[string]func(*hostile, mesh.Item){
		"fetched apart": func(h *hostile, offer mesh.Item) {
			h.locked(func() { h.contents[sha256.Sum256(offer.Content)] = offer.Content })
		},
		"with a second copy of the offer": func(h *hostile, offer mesh.Item) { h.gossip(offer) },
	} {
		t.Run(name, func(t *testing.T) {
			playAgainst(t, lab.Config{Peers: 2, Rule: trio, Setup: tightQuotas}, func(s *stage, h *hostile) {
				const offered, kib = 12, 16
				steward, began := s.Peers[0], time.Now()
				time.Sleep(time.Second)
				var offers []mesh.Item
				for i := range offered {
					offer, _ := h.offer(fmt.Sprint(i, strings.Repeat(".", kib<<10)))
					offers = append(offers, offer)
					h.gossip(mesh.Item{Signed: offer.Signed})
				}
				s.await(aWhile, "the bare offers arrive", func() bool { return s.conduct(steward, h.Peer).Offers == offered })
				for _, offer := range offers {
					deliver(h, offer)
					time.Sleep(time.Second / 10)
				}
				held := func() int {
					missing, err := s.tier(steward).MissingContent(endorse.ContentID{}, offered)
					s.must(err)
					return offered - len(missing)
				}
				time.Sleep(aWhile)
				if n := held(); n == 0 || (n-1)*kib > allowed(began) {
					s.t.Fatalf("it stored %d KiB, and the quota allows %d", n*kib, allowed(began))
				}
				h.say(offers...)
				s.await(patience, "the rest arrives", func() bool { return held() == offered })
			})
		})
	}
}

// A peer that was away may take in at once what members signed meanwhile. That
// allowance must not be granted anew for records that it already holds.
func TestARestartDoesNotRenewAFloodersBacklog(t *testing.T) {
	playAgainst(t, lab.Config{Peers: 2, Rule: trio, Setup: tightQuotas}, func(s *stage, h *hostile) {
		steward, began := s.Peers[0], time.Now()
		time.Sleep(4 * time.Minute)
		_, verdicts := h.spam(600)
		h.say(verdicts...)
		const restarts = 2
		for range restarts {
			time.Sleep(settle)
			s.must(steward.Restart())
		}
		time.Sleep(settle)
		if held, limit := s.conduct(steward, h.Peer).Accepts, allowed(began)+restarts*int(tight.Burst); held > limit || held < allowed(began)/2 {
			s.t.Errorf("it holds %d of the flooder's verdicts, and the quota allows %d", held, limit)
		}
	})
}

// A catch-up asks for only so many contents. Offers can name hashes that no
// content has, and that sort before every real one.
func TestOffersOfNothingDoNotKeepRealContentFromBeingAskedFor(t *testing.T) {
	var replica mesh.Replica
	setup := func(i int, c *lab.PeerConfig) {
		if i == 0 {
			c.Mesh.Intercept = func(l mesh.Replica) mesh.Replica {
				replica = l
				return l
			}
		}
	}
	playAgainst(t, lab.Config{Peers: 2, Rule: trio, Setup: setup}, func(s *stage, h *hostile) {
		const junk, perCatchUp = 30, 8
		for i := range byte(junk) {
			h.say(h.sign(0, endorse.Offer{Claim: endorse.Claim{Community: h.community(), Content: endorse.ContentID{31: i + 1}, Use: endorse.UseRead}}))
		}
		offer, _ := h.offer(fact.Text)
		h.say(mesh.Item{Signed: offer.Signed})
		s.agree(s.Peers...)
		s.Partition(s.Peers[:1])

		asked := map[[32]byte]bool{}
		for range junk/perCatchUp + 1 {
			n := 0
			s.must(replica.MissingContent(func(hash [32]byte) bool {
				asked[hash], n = true, n+1
				return n < perCatchUp
			}))
		}
		if !asked[sha256.Sum256(offer.Content)] {
			s.t.Errorf("it asks again and again for the same %d", len(asked))
		}
	})
}

func TestAFloodOfOffersLeavesVolunteersForAnHonestClaim(t *testing.T) {
	for name, limit := range map[string]struct {
		reviewTakes time.Duration
		budget      int
	}{
		"their time":   {5 * time.Second, 1000},
		"their budget": {time.Second / 10, 20},
	} {
		setup := func(_ int, c *lab.PeerConfig) {
			c.Settings.Budget = limit.budget
			c.Reviewer = lab.Reviewers{Takes: limit.reviewTakes}.For(0)
		}
		t.Run(name, func(t *testing.T) {
			playAgainst(t, lab.Config{Peers: 4, Rule: team, Setup: setup}, func(s *stage, h *hostile) {
				honest := s.Peers[:3]
				offers, _ := h.spam(60)
				h.say(offers...)
				time.Sleep(aWhile)
				s.awaitStatus(s.share(fact, honest[0]), quorum.Confirmed, honest...)
			})
		})
	}
}
